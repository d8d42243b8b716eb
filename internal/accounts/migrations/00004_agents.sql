-- +goose Up
CREATE TABLE activity (
    id            INTEGER PRIMARY KEY AUTOINCREMENT,
    user          INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,
    time          INTEGER NOT NULL,
    credential    TEXT    NOT NULL,
    agent         TEXT    NOT NULL,
    action        TEXT    NOT NULL,
    network       TEXT    NOT NULL,
    target        TEXT    NOT NULL,
    text          TEXT    NOT NULL, -- without passwords
    state         TEXT    NOT NULL,
    error         TEXT    NOT NULL,
    error_message TEXT    NOT NULL
);
CREATE INDEX activity_by_user ON activity (user);
CREATE INDEX activity_by_credential ON activity (credential, time) WHERE state != 'throttled';

-- The users who have stopped their agents' writes.
CREATE TABLE agent_stops (
    user INTEGER PRIMARY KEY REFERENCES users ON DELETE CASCADE
);

CREATE TABLE outages (
    network INTEGER NOT NULL REFERENCES networks ON DELETE CASCADE,
    began   INTEGER NOT NULL,
    ended   INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX outages_by_network ON outages (network, ended);
