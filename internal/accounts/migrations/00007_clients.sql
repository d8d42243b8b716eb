-- +goose Up
-- How far each named IRC client has read a network, for the backlog on its return.
CREATE TABLE clients (
    network   INTEGER NOT NULL REFERENCES networks ON DELETE CASCADE,
    name      TEXT    NOT NULL,
    delivered INTEGER NOT NULL, -- a message id
    seen      INTEGER NOT NULL,
    PRIMARY KEY (network, name)
) WITHOUT ROWID;
