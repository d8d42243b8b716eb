package history

import (
	"time"

	"lurker/internal/sqlite"
)

// Replay is one pass of a server over lines that it may have sent before. Each stored row accounts for
// one line of a pass, so two equal lines in it both stay. The zero value is ready for use.
type Replay struct {
	claims map[int64]*Message // owned by the writer
}

// maxClaims bounds a pass that never ends, as when a server's clock has been set back.
const maxClaims = 10_000

func (r *Replay) claim(id int64, by *Message) {
	if r == nil || by.MsgID != "" && by.ID == id {
		return // A new row with a msgid can only ever be matched by that.
	}
	if r.claims == nil || len(r.claims) >= maxClaims {
		r.claims = map[int64]*Message{}
	}
	r.claims[id] = by
}

// isKnown reports whether a replayed message is stored already.
func (t *txn) isKnown(m *Message) (known bool, err error) {
	if err := t.writeRows(); err != nil {
		return false, err
	}
	// Replays often lose the milliseconds, and our own lines may have been timed by our clock.
	slack := time.Second
	if m.Is(Self) {
		slack = 5 * time.Second
	}
	span, err := spanOf(t, m.Time.Add(-widestSlack), m.Time.Add(loggedSlack))
	if err != nil {
		return false, err
	}
	same := func(row *Message) bool {
		if row.Is(Imported) { // Another program has timed and worded it.
			return gistOf(row) == gistOf(m) && mayRecord(m, row)
		}
		return row.Nick == m.Nick && row.Text == m.Text
	}
	err = sqlite.Each(t, scanMessage, func(row *Message) bool {
		if row.MsgID != "" && m.MsgID != "" {
			known = row.MsgID == m.MsgID
		} else if by := m.Replay.claims[row.ID]; (by == nil || by == m) && same(row) {
			known = true
			m.Replay.claim(row.ID, m)
		}
		return !known
	}, selectMessages+`WHERE m.buffer = ? AND m.type = ? AND (m.flags & ? OR m.time >= ? AND m.time < ?) AND `+inSpan,
		append([]any{m.BufferID, m.Type, int64(Imported), m.Time.Add(-slack).UnixMilli(), m.Time.Add(slack).UnixMilli()}, span.args()...)...)
	return known, err
}
