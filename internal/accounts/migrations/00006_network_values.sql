-- +goose Up
-- What a driver keeps that is too large, or changes too often, to be rewritten with the network.
CREATE TABLE network_values (
    network INTEGER NOT NULL REFERENCES networks ON DELETE CASCADE,
    key     TEXT    NOT NULL,
    value   BLOB    NOT NULL, -- encrypted JSON
    PRIMARY KEY (network, key)
);
