-- +goose Up
CREATE TABLE networks (
    id      INTEGER PRIMARY KEY,
    casemap TEXT NOT NULL
);

-- Names are looked up by their loosest fold, then compared by the network's rule, so that a change of
-- that rule rewrites nothing.
CREATE TABLE buffers (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    network     INTEGER NOT NULL,
    name        TEXT    NOT NULL,
    fold        TEXT    NOT NULL,
    kind        TEXT    NOT NULL,
    outside_key TEXT    NOT NULL DEFAULT '',
    last_id     INTEGER NOT NULL DEFAULT 0,
    last_time   INTEGER NOT NULL DEFAULT 0,
    read_id     INTEGER NOT NULL DEFAULT 0,
    unread      INTEGER NOT NULL DEFAULT 0,
    mentions    INTEGER NOT NULL DEFAULT 0,
    closed      INTEGER NOT NULL DEFAULT 0,
    muted       INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX buffers_by_name ON buffers (network, fold);
CREATE INDEX buffers_by_key ON buffers (network, outside_key) WHERE outside_key != '';

CREATE TABLE messages (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    buffer   INTEGER NOT NULL,
    time     INTEGER NOT NULL,
    type     INTEGER NOT NULL,
    flags    INTEGER NOT NULL,
    nick     TEXT    NOT NULL,
    userhost TEXT    NOT NULL,
    text     TEXT    NOT NULL,
    msgid    TEXT    NOT NULL,
    extra    TEXT    NOT NULL
);
CREATE INDEX messages_by_buffer ON messages (buffer);
CREATE INDEX mentions ON messages (id) WHERE flags & 2;
CREATE INDEX bookmarks ON messages (id) WHERE flags & 16;

-- Holds no text: the terms are made in Go, and every hit is checked there.
CREATE VIRTUAL TABLE search USING fts5(
    terms, content = '', detail = none, columnsize = 0, tokenize = "ascii tokenchars '#@^~='"
);
-- To seek in a common word's list, newest first, FTS5 decodes a whole page of it. This is a quarter of the usual size.
INSERT INTO search (search, rank) VALUES ('pgsz', 1000);

-- Turns a span of time into a span of ids.
CREATE TABLE hours (
    hour     INTEGER PRIMARY KEY,
    first_id INTEGER NOT NULL,
    last_id  INTEGER NOT NULL
);

CREATE TABLE nicks (
    id            INTEGER PRIMARY KEY,
    network       INTEGER NOT NULL,
    name          TEXT    NOT NULL,
    fold          TEXT    NOT NULL,
    note          TEXT    NOT NULL,
    note_time     INTEGER NOT NULL,
    relay         INTEGER NOT NULL,
    relay_pattern TEXT    NOT NULL
);
CREATE INDEX nicks_by_name ON nicks (network, fold);
