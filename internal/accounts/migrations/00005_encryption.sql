-- +goose Up
CREATE TABLE e2e_identities (
    user INTEGER PRIMARY KEY REFERENCES users ON DELETE CASCADE,
    seed BLOB NOT NULL -- encrypted JSON
);

CREATE TABLE e2e_keyrings (
    network INTEGER PRIMARY KEY REFERENCES networks ON DELETE CASCADE,
    state   BLOB NOT NULL -- encrypted JSON
);

-- The encrypted lines and keys that have arrived, so that a restart opens no door to replays.
CREATE TABLE e2e_seen (
    network INTEGER NOT NULL REFERENCES networks ON DELETE CASCADE,
    hash    BLOB    NOT NULL,
    expires INTEGER NOT NULL,
    PRIMARY KEY (network, hash)
) WITHOUT ROWID;
CREATE INDEX e2e_seen_by_expiry ON e2e_seen (expires);
