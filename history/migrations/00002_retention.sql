-- +goose NO TRANSACTION
-- +goose Up
-- Lets the file shrink in small steps. VACUUM makes the setting take hold.
PRAGMA auto_vacuum = INCREMENTAL;
VACUUM;

-- The words of a deleted line leave the index at once, and not at some later merge.
INSERT INTO search (search, rank) VALUES ('secure-delete', 1);

CREATE TABLE IF NOT EXISTS retention (
    network INTEGER NOT NULL,
    buffer  INTEGER NOT NULL, -- 0 for the whole network
    days    INTEGER NOT NULL, -- 0 for ever
    PRIMARY KEY (network, buffer)
) WITHOUT ROWID;
