-- +goose Up
-- OAuth clients.
CREATE TABLE apps (
    id            TEXT PRIMARY KEY, -- random, or the URL of a metadata document
    name          TEXT    NOT NULL,
    site          TEXT    NOT NULL,
    redirect_uris TEXT    NOT NULL, -- JSON
    secret_hash   BLOB,             -- NULL for a public client
    registrant    TEXT    NOT NULL, -- the address that registered it, until a user approves it
    created       INTEGER NOT NULL
);

CREATE TABLE grants (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    user        INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,
    app         TEXT    NOT NULL REFERENCES apps,
    rights      TEXT    NOT NULL, -- JSON
    resource    TEXT    NOT NULL, -- empty for none in particular
    destination TEXT    NOT NULL, -- the redirect URI that the user approved
    created     INTEGER NOT NULL,
    last_used   INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX grants_by_user ON grants (user);
CREATE INDEX grants_by_app ON grants (app);

-- Authorization codes, access tokens and refresh tokens.
CREATE TABLE tickets (
    hash         BLOB PRIMARY KEY,
    grant_id     INTEGER NOT NULL REFERENCES grants ON DELETE CASCADE,
    kind         TEXT    NOT NULL,
    resource     TEXT    NOT NULL,
    redirect_uri TEXT    NOT NULL, -- of a code, as its request gave it
    challenge    TEXT    NOT NULL, -- of a code
    expires      INTEGER NOT NULL,
    spent        INTEGER NOT NULL DEFAULT 0
) WITHOUT ROWID;
CREATE INDEX tickets_by_grant ON tickets (grant_id, kind);
CREATE INDEX tickets_by_expiry ON tickets (expires);
