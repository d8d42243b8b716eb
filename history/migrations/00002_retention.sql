-- +goose NO TRANSACTION
-- +goose Up
-- Lets the file shrink in small steps. VACUUM makes the setting take hold.
PRAGMA auto_vacuum = INCREMENTAL;
VACUUM;

-- The words of a deleted line leave the index at once, and not at some later merge.
INSERT INTO search (search, rank) VALUES ('secure-delete', 1);
-- With more, a few new segments can make an unfinished merge report that it has nothing to do.
INSERT INTO search (search, rank) VALUES ('usermerge', 2);

CREATE TABLE IF NOT EXISTS retention (
    network INTEGER NOT NULL,
    buffer  INTEGER NOT NULL, -- 0 for the whole network
    days    INTEGER NOT NULL, -- 0 for ever
    PRIMARY KEY (network, buffer)
) WITHOUT ROWID;

-- The steps of deletion since the file was last shrunk.
CREATE TABLE IF NOT EXISTS deletions (
    id     INTEGER PRIMARY KEY AUTOINCREMENT,
    lines  INTEGER NOT NULL,
    marked INTEGER NOT NULL -- their words are still in the index, marked as deleted
);
