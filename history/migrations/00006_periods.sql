-- +goose Up
-- Sums up 128 hours each, so that a span of years takes few rows.
CREATE TABLE periods (
    period   INTEGER PRIMARY KEY,
    first_id INTEGER NOT NULL,
    last_id  INTEGER NOT NULL
);
INSERT INTO periods SELECT hour >> 7, min(first_id), max(last_id) FROM hours GROUP BY 1;
