-- +goose Up
CREATE TABLE users (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    name        TEXT    NOT NULL UNIQUE COLLATE NOCASE,
    password    TEXT    NOT NULL, -- argon2id, or empty for an account that has only tokens
    admin       INTEGER NOT NULL,
    paused      INTEGER NOT NULL DEFAULT 0,
    preferences TEXT    NOT NULL DEFAULT '{}',
    created     INTEGER NOT NULL
);

CREATE TABLE networks (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    user     INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,
    name     TEXT    NOT NULL COLLATE NOCASE,
    trusted  INTEGER NOT NULL,
    settings BLOB    NOT NULL, -- encrypted JSON
    memory   BLOB    NOT NULL, -- encrypted JSON
    UNIQUE (user, name)
);

CREATE TABLE tokens (
    id        INTEGER PRIMARY KEY AUTOINCREMENT,
    user      INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,
    label     TEXT    NOT NULL,
    hash      BLOB    NOT NULL UNIQUE,
    rights    TEXT    NOT NULL, -- JSON
    created   INTEGER NOT NULL,
    last_used INTEGER NOT NULL DEFAULT 0,
    revoked   INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX tokens_by_user ON tokens (user);

-- Values that belong to the whole instance.
CREATE TABLE instance (
    key   TEXT PRIMARY KEY,
    value BLOB NOT NULL -- encrypted JSON
);
