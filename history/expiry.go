package history

import (
	"time"

	"lurker/internal/sqlite"
)

// Expired returns messages whose [Extra.Expires] has passed, for the caller to delete.
func (s *Store) Expired(limit int) ([]*Message, error) {
	return sqlite.All(s.db.Reader, scanMessage, selectMessages+`WHERE m.id IN (SELECT id FROM expiring WHERE at <= ? LIMIT ?)`,
		time.Now().UnixMilli(), limit)
}
