-- +goose Up
CREATE INDEX expiring ON messages (extra ->> 'expires') WHERE instr(extra, '"expires":');
