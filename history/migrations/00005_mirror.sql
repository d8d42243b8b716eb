-- +goose Up
DROP TABLE search;
DROP TABLE unindexed;

-- Holds no text: the terms are made in Go, and every hit is checked there. Its rowids fall as ids rise.
CREATE VIRTUAL TABLE search USING fts5(
    terms, content = '', detail = none, columnsize = 0, tokenize = "ascii tokenchars '#@^~=+'"
);
-- To seek in a common word's list, FTS5 decodes a page of it. This is a quarter of the usual size.
INSERT INTO search (search, rank) VALUES ('pgsz', 1000);
-- The words of a deleted line leave the index at once, and not at some later merge.
INSERT INTO search (search, rank) VALUES ('secure-delete', 1);
-- With more, a few new segments can make an unfinished merge report that it has nothing to do.
INSERT INTO search (search, rank) VALUES ('usermerge', 2);

-- Lines that have yet to enter the search index, under the rowids that they will have there.
CREATE TABLE unindexed (
    rowid INTEGER PRIMARY KEY,
    terms TEXT NOT NULL
);

-- Has a row while the index lacks the lines above an id.
CREATE TABLE reindex (after_id INTEGER NOT NULL);
INSERT INTO reindex SELECT 0 FROM messages LIMIT 1;
