package history

import (
	"cmp"
	"database/sql"
	"slices"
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
	const clockSlack = 10 * time.Minute
	targets, err := sqlite.All(s.db.Reader, func(rows *sql.Rows) (t Target, err error) {
		err = rows.Scan(&t.Name, sqlite.Time(&t.Latest))
		return t, err
	}, `SELECT name, (SELECT min(time, last_time) FROM messages WHERE buffer = b.id AND id > ?1 - ?2 AND time > ?1
			AND (1 << type) & ?3 AND NOT flags & ?4 ORDER BY id DESC LIMIT 1)
		FROM buffers b WHERE network = ?5 AND kind != 'server' AND last_time > ?1`,
		after.UnixMilli(), clockSlack.Milliseconds(), int64(types), int64(Ignored), network)
	// SQLite would run the inner query again to filter by it.
	targets = slices.DeleteFunc(targets, func(t Target) bool { return t.Latest.IsZero() || !t.Latest.Before(before) })
	slices.SortFunc(targets, func(a, b Target) int { return cmp.Or(a.Latest.Compare(b.Latest), cmp.Compare(a.Name, b.Name)) })
	return targets, err
}
