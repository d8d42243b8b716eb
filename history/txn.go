package history

import (
	"strings"
	"time"

	"lurker/internal/irctext"
	"lurker/internal/sqlite"
)

// txn is one transaction of the writer. It gathers rows, index terms and buffer counts, to write each
// kind in as few statements as it can.
type txn struct {
	*sqlite.Tx
	store *Store
	now   int64

	byPlace       map[place]*Buffer // also holds nil for those that do not exist
	buffers       map[int64]*Buffer // saved by finish
	unwritten     []*Message
	unindexed     []*Message
	namingChanged bool
}

func newTxn(s *Store) *txn {
	return &txn{store: s, now: time.Now().UnixMilli(), byPlace: map[place]*Buffer{}, buffers: map[int64]*Buffer{}}
}

func (t *txn) apply(entry *Entry) error {
	if entry.Casemap != nil {
		if err := t.setCasemap(*entry.Casemap); err != nil {
			return err
		}
	}
	for _, m := range entry.Messages {
		if err := t.add(m); err != nil {
			return err
		}
	}
	for _, revision := range entry.Revisions {
		if err := t.revise(revision); err != nil {
			return err
		}
	}
	return nil
}

func (t *txn) setCasemap(c Casemap) error {
	if _, err := t.Exec(`INSERT OR REPLACE INTO networks (id, casemap) VALUES (?, ?)`, c.NetworkID, c.Rule); err != nil {
		return err
	}
	clear(t.byPlace)
	return t.store.loadNaming(t) // The lines behind this entry go by the new rule already.
}

func (t *txn) add(m *Message) error {
	m.ID = 0
	buffer, err := t.bufferFor(m)
	if buffer == nil || err != nil {
		return err
	}
	m.BufferID, m.Target, m.Kind = buffer.ID, buffer.Name, buffer.Kind
	m.Time = time.UnixMilli(m.Time.UnixMilli()).UTC()
	if m.Replay != nil {
		if known, err := t.isKnown(m); known || err != nil {
			return err
		}
	}
	// Ids follow the local clock, which leaves room between them for imported lines.
	t.store.lastID = max(t.store.lastID+1, t.now)
	m.ID = t.store.lastID
	m.Replay.claim(m.ID, m)
	t.unwritten = append(t.unwritten, m)
	t.unindexed = append(t.unindexed, m)
	buffer.note(m)

	if m.Type == Nick && buffer.Kind == DM && t.store.casemap(m.NetworkID).Equal(m.Nick, buffer.Name) {
		return t.follow(buffer, m.NewNick)
	}
	return nil
}

// follow renames a DM after its peer, unless there is a conversation under the new name already.
func (t *txn) follow(buffer *Buffer, nick string) error {
	taken, err := t.buffer(buffer.NetworkID, nick)
	if err != nil || taken != nil && taken != buffer {
		return err
	}
	return t.rename(buffer, nick)
}

func (t *txn) rename(buffer *Buffer, name string) error {
	buffer.Name = name
	clear(t.byPlace)
	_, err := t.Exec(`UPDATE buffers SET name = ?, fold = ? WHERE id = ?`, name, irctext.Loose.Fold(name), buffer.ID)
	return err
}

const (
	// A failure ends the whole transaction. OR FAIL spares SQLite copying pages in order to undo one statement.
	insertHead = `INSERT OR FAIL INTO messages (id, buffer, time, type, flags, nick, userhost, text, msgid, extra) VALUES `
	insertRow  = `(?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`
	manyRows   = 16
)

// Two sizes of statement are enough, and stay in the statement cache.
var insertMany = insertHead + strings.Repeat(insertRow+", ", manyRows-1) + insertRow

// writeRows makes the gathered messages visible to this transaction's queries.
func (t *txn) writeRows() error {
	hours := map[int64][2]int64{}
	var args []any
	for rows := t.unwritten; len(rows) > 0; {
		statement, count := insertMany, manyRows
		if len(rows) < manyRows {
			statement, count = insertHead+insertRow, 1
		}
		args = args[:0]
		for _, m := range rows[:count] {
			args = append(args, m.ID, m.BufferID, m.Time.UnixMilli(), int64(m.Type), int64(m.Flags),
				m.Nick, m.Userhost, m.Text, m.MsgID, m.encode())
			if m.Expires != 0 {
				if _, err := t.Exec(`INSERT INTO expiring VALUES (?, ?)`, m.ID, m.Expires); err != nil {
					return err
				}
			}
			span, ok := hours[hourOf(m.Time)]
			if !ok {
				span[0] = m.ID
			}
			hours[hourOf(m.Time)] = [2]int64{min(span[0], m.ID), max(span[1], m.ID)}
		}
		if err := sqlite.Run(t, statement, args...); err != nil {
			return err
		}
		rows = rows[count:]
	}
	t.unwritten = t.unwritten[:0]
	for hour, span := range hours {
		if err := t.widenHour(hour, span[0], span[1]); err != nil {
			return err
		}
	}
	return nil
}

// flush writes the gathered messages and indexes them.
func (t *txn) flush() error {
	if err := t.writeRows(); err != nil {
		return err
	}
	messages := t.unindexed
	t.unindexed = nil
	return t.addToIndex(messages)
}

func (t *txn) finish() error {
	if err := t.flush(); err != nil {
		return err
	}
	for _, b := range t.buffers {
		if err := t.save(b); err != nil {
			return err
		}
	}
	return nil
}
