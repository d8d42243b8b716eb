package history

import (
	"database/sql"
	"time"

	"lurker/internal/sqlite"
)

// Target is a conversation, and the time of its latest line.
type Target struct {
	Name   string
	Latest time.Time
}

// Targets returns a network's conversations whose latest line lies strictly between two times, oldest first. Only the
// rows of the given types count, and none of somebody who is ignored.
func (s *Store) Targets(network int64, types Types, after, before time.Time) ([]Target, error) {
	// An id is the time of arrival, which ends each walk, and last_time overrules a stamp from the future.
	return sqlite.All(s.db.Reader, func(rows *sql.Rows) (t Target, err error) {
		err = rows.Scan(&t.Name, sqlite.Time(&t.Latest))
		return t, err
	}, `SELECT b.name, min(m.time, b.last_time) AS latest FROM buffers b CROSS JOIN messages m ON m.id = (
			SELECT id FROM messages WHERE buffer = b.id AND id > ?1 - ?2 AND time > ?1 AND (1 << type) & ?3 AND NOT flags & ?4
			ORDER BY id DESC LIMIT 1)
		WHERE b.network = ?5 AND b.kind != 'server' AND b.last_time > ?1 AND latest < ?6 ORDER BY latest, m.id`,
		after.UnixMilli(), (10 * time.Minute).Milliseconds(), int64(types), int64(Ignored), network, before.UnixMilli())
}
