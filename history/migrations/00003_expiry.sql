-- +goose Up
-- The lines that disappear. An index on their JSON would make every insert of lines keep a statement journal.
CREATE TABLE expiring (
    id INTEGER PRIMARY KEY,
    at INTEGER NOT NULL
);
CREATE INDEX expiring_by_time ON expiring (at);
