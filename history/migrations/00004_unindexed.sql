-- +goose Up
-- Lines that have yet to enter the search index.
CREATE TABLE unindexed (
    id    INTEGER PRIMARY KEY,
    terms TEXT NOT NULL
);
