package accounts

import (
	"lurker/internal/sqlite"
)

// maxClientNames is how many names a network remembers. Those unseen for longest are forgotten.
const maxClientNames = 100

// Delivered returns the id up to which a named IRC client has had a network's messages, or 0 for a new name.
func (s *Store) Delivered(network int64, client string) (int64, error) {
	return sqlite.First(s.db.Reader, sqlite.Value[int64], `SELECT delivered FROM clients WHERE network = ? AND name = ?`, network, client)
}

// SetDelivered moves that id forward.
func (s *Store) SetDelivered(network int64, client string, id int64) error {
	if err := s.exec(`INSERT INTO clients VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE
		SET delivered = max(delivered, excluded.delivered), seen = excluded.seen`, network, client, id, now()); err != nil {
		return err
	}
	return s.exec(`DELETE FROM clients WHERE network = ?1 AND name IN
		(SELECT name FROM clients WHERE network = ?1 ORDER BY seen DESC LIMIT -1 OFFSET ?2)`, network, maxClientNames)
}
