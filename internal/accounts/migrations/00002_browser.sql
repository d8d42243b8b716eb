-- +goose Up
CREATE TABLE sessions (
    id        INTEGER PRIMARY KEY AUTOINCREMENT,
    user      INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,
    hash      BLOB    NOT NULL UNIQUE,
    device    TEXT    NOT NULL,
    address   TEXT    NOT NULL,
    push      BLOB, -- encrypted JSON
    created   INTEGER NOT NULL,
    last_used INTEGER NOT NULL
);
CREATE INDEX sessions_by_user ON sessions (user);

CREATE TABLE invites (
    id      INTEGER PRIMARY KEY AUTOINCREMENT,
    inviter INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,
    hash    BLOB    NOT NULL UNIQUE,
    label   TEXT    NOT NULL,
    admin   INTEGER NOT NULL,
    expires INTEGER NOT NULL
);
