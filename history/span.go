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

func hourOf(t time.Time) int64 { return t.Unix() / 3600 }

// spanOf returns the span between two times, either of which may be zero for no limit.
func spanOf(db sqlite.Querier, since, until time.Time) (span, error) {
	s := everything
	if since.IsZero() && until.IsZero() {
		return s, nil
	}
	firstHour, lastHour := s.since, s.until
	if !since.IsZero() {
		s.since, firstHour = since.UnixMilli(), hourOf(since)
	}
	if !until.IsZero() {
		s.until, lastHour = until.UnixMilli(), hourOf(until)
	}
	return sqlite.First(db, func(rows *sql.Rows) (span, error) {
		err := rows.Scan(&s.firstID, &s.lastID)
		return s, err
	}, `SELECT coalesce(min(first_id), 1), coalesce(max(last_id), 0) FROM hours WHERE hour BETWEEN ? AND ?`, firstHour, lastHour)
}
