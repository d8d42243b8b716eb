package history

import (
	"database/sql"
	"math"
	"time"

	"lurker/internal/sqlite"
)

// span selects rows by time, together with the ids between which such rows lie. Ids are in order of
// arrival, which is nearly that of time, so the ids do most of the work through the primary key.
type span struct {
	firstID, lastID int64 // inclusive
	since, until    int64 // Unix milliseconds; until is exclusive
}

var everything = span{0, math.MaxInt64, math.MinInt64, math.MaxInt64}

const inSpan = `m.id BETWEEN ? AND ? AND m.time >= ? AND m.time < ? `

func (s span) args() []any { return []any{s.firstID, s.lastID, s.since, s.until} }

func (s span) before(id int64) span {
	if id > 0 {
		s.lastID = min(s.lastID, id-1)
	}
	return s
}

func (s span) after(id int64) span {
	s.firstID = max(s.firstID, min(id, math.MaxInt64-1)+1)
	return s
}

const hourMillis = 3_600_000

func hourOf(t time.Time) int64 { return t.UnixMilli() / hourMillis }

// widenHour notes that an hour has rows with these ids.
func (t *txn) widenHour(hour, firstID, lastID int64) error {
	const orWiden = ` ON CONFLICT DO UPDATE SET first_id = min(first_id, excluded.first_id), last_id = max(last_id, excluded.last_id)`
	if err := sqlite.Run(t, `INSERT INTO hours VALUES (?, ?, ?)`+orWiden, hour, firstID, lastID); err != nil {
		return err
	}
	return sqlite.Run(t, `INSERT INTO periods VALUES (? >> 7, ?, ?)`+orWiden, hour, firstID, lastID)
}

// spanOf returns the span between two times, either of which may be zero for no limit.
func spanOf(db sqlite.Querier, since, until time.Time) (span, error) {
	s := everything
	if !since.IsZero() {
		s.since = since.UnixMilli()
	}
	if !until.IsZero() {
		s.until = until.UnixMilli()
	}
	return s.tighten(db)
}

func (s span) isTimed() bool { return s.since != everything.since || s.until != everything.until }

func (s span) holdsTime(t time.Time) bool { return s.since <= t.UnixMilli() && t.UnixMilli() < s.until }

// tighten leaves out the ids, at either end, that no hour of the span has. It reads the periods that lie wholly in
// the span, and the hours of those that lie in it partly.
func (s span) tighten(db sqlite.Querier) (span, error) {
	if !s.isTimed() {
		return s, nil
	}
	return sqlite.First(db, func(rows *sql.Rows) (tight span, err error) {
		err = rows.Scan(&tight.firstID, &tight.lastID)
		return span{max(s.firstID, tight.firstID), min(s.lastID, tight.lastID), s.since, s.until}, err
	}, `WITH touched AS NOT MATERIALIZED (
			SELECT *, period > ?1 >> 7 AND period < ?2 >> 7 AND first_id >= ?3 AND last_id <= ?4 AS whole
			FROM periods WHERE period BETWEEN ?1 >> 7 AND ?2 >> 7 AND last_id >= ?3 AND first_id <= ?4
		) SELECT coalesce(min(first_id), 1), coalesce(max(last_id), 0) FROM (
			SELECT first_id, last_id FROM touched WHERE whole UNION ALL
			SELECT h.first_id, h.last_id FROM touched CROSS JOIN hours h ON hour BETWEEN max(?1, period << 7) AND min(?2, period << 7 | 127)
			WHERE NOT whole AND h.last_id >= ?3 AND h.first_id <= ?4
		)`,
		s.since/hourMillis, s.until/hourMillis, s.firstID, s.lastID)
}

// skipStrays moves the end at which a walk of a buffer starts. One line from a wrong clock stretches a span over
// all the ids between it and the other lines of its time, and the walk would read them all.
func (s span) skipStrays(db sqlite.Querier, buffer int64, order string) (span, error) {
	const fewRows = 100 // are read sooner than the table of hours
	for s.isTimed() {
		rest, passed := s, 0
		err := sqlite.Each(db, func(rows *sql.Rows) (m Message, err error) {
			err = rows.Scan(&m.ID, sqlite.Time(&m.Time))
			return m, err
		}, func(m Message) bool {
			if hour := hourOf(m.Time); s.since/hourMillis <= hour && hour <= s.until/hourMillis {
				return false
			} else if order == "DESC" {
				rest.lastID = m.ID - 1
			} else {
				rest.firstID = m.ID + 1
			}
			passed++
			return passed < fewRows
		}, `SELECT id, time FROM messages WHERE buffer = ? AND id BETWEEN ? AND ? ORDER BY id `+order, buffer, s.firstID, s.lastID)
		if passed < fewRows || err != nil {
			return rest, err
		}
		if s, err = rest.tighten(db); s == rest || err != nil {
			return s, err
		}
	}
	return s, nil
}
