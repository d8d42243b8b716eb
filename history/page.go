package history

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"lurker/internal/sqlite"
)

// maxUncounted bounds the rows that a page holds beyond its limit, as after a netsplit.
const maxUncounted = 2000

// Window selects consecutive rows of a buffer. With no cursor it is the newest rows.
type Window struct {
	Before, After, Around int64     // message ids; Before and After are exclusive
	Since, Until          time.Time // Until is exclusive
	// Forward takes the rows from the old end of what the above allow.
	Forward bool
	Limit   int
	Types   Types // the rows to return; 0 for all
	Hide    Flags // rows with any of these are left out
	Counted Types // the rows that use up the limit; 0 for all
}

// Page is a run of messages, oldest first. HasOlder and HasNewer look no further than the window's times.
type Page struct {
	Messages           []*Message
	HasOlder, HasNewer bool
}

// Page returns the rows of a buffer that a window selects.
func (s *Store) Page(buffer int64, w Window) (page Page, err error) {
	whole, err := spanOf(s.db.Reader, w.Since, w.Until)
	if err != nil {
		return page, err
	}
	// Every page is two walks away from one point, of which one may only look whether there is a row.
	older, newer := whole.after(w.After).before(w.Before), whole.after(w.After).before(w.Before)
	olderLimit, newerLimit := w.Limit, 0
	switch {
	case w.Around > 0:
		older, newer = older.before(w.Around), newer.after(w.Around-1)
		olderLimit, newerLimit = w.Limit/2, w.Limit-w.Limit/2
	case w.Forward:
		older.firstID, older.lastID = whole.firstID, min(whole.lastID, w.After)
		olderLimit, newerLimit = 0, w.Limit
	case w.Before > 0:
		newer = whole.after(w.Before - 1)
	default:
		newer = span{firstID: 1}
	}
	if page.Messages, page.HasOlder, err = s.walk(buffer, w, older, "DESC", olderLimit); err != nil {
		return page, err
	}
	slices.Reverse(page.Messages)
	later, hasNewer, err := s.walk(buffer, w, newer, "ASC", newerLimit)
	page.Messages, page.HasNewer = append(page.Messages, later...), hasNewer
	return page, err
}

func (s *Store) walk(buffer int64, w Window, within span, order string, limit int) (messages []*Message, more bool, err error) {
	if within.firstID > within.lastID || within.lastID == 0 {
		return nil, false, nil
	}
	if within, err = within.skipStrays(s.db.Reader, buffer, order); err != nil {
		return nil, false, err
	}
	counted, most := cmp.Or(w.Counted, AnyType), limit+maxUncounted
	messages = make([]*Message, 0, limit)
	err = sqlite.Each(s.db.Reader, s.scanShown, func(m *Message) bool {
		if more = limit == 0 || len(messages) == most; more {
			return false
		}
		if messages = append(messages, m); counted.Has(m.Type) {
			limit--
		}
		return true
	}, selectMessages+`WHERE m.buffer = ? AND (1 << m.type) & ? AND NOT m.flags & ? AND `+inSpan+`ORDER BY m.id `+order,
		append([]any{buffer, int64(cmp.Or(w.Types, AnyType)), int64(w.Hide)}, within.args()...)...)
	return messages, more, err
}

// LastID returns a cursor that every message stored from now on is above.
func (s *Store) LastID() (int64, error) { return lastID(s.db.Reader) }

func lastID(db sqlite.Querier) (int64, error) {
	return sqlite.First(db, sqlite.Value[int64], `SELECT seq FROM sqlite_sequence WHERE name = 'messages'`)
}

// Flagged returns the mentions or the bookmarks below an id (0 for the newest), newest first.
func (s *Store) Flagged(flag Flags, before int64, limit int) ([]*Message, error) {
	// The flag is spelled out because SQLite picks a partial index only by the query's text.
	return sqlite.All(s.db.Reader, s.scanShown,
		selectMessages+fmt.Sprintf(`WHERE m.flags & %d AND m.id < ? ORDER BY m.id DESC LIMIT ?`, flag),
		cmp.Or(before, math.MaxInt64), limit)
}
