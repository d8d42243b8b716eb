package history

import (
	"time"

	"lurker/internal/sqlite"
)

// Expired returns messages whose [Extra.Expires] has passed, for the caller to delete.
func (s *Store) Expired(limit int) ([]*Message, error) {
	// The condition repeats that of the partial index, which SQLite picks only by the query's text.
	return sqlite.All(s.db.Reader, scanMessage, selectMessages+`WHERE instr(m.extra, '"expires":') AND m.extra ->> 'expires' <= ? LIMIT ?`,
		time.Now().UnixMilli(), limit)
}
