package history

import (
	"context"
	"database/sql"
	"strconv"
	"time"

	"lurker/internal/fault"
	"lurker/internal/irctext"
	"lurker/internal/sqlite"
)

// Kind says what a buffer holds.
type Kind string

// The kinds of buffers.
const (
	Channel Kind = "channel"
	DM      Kind = "dm"
	Server  Kind = "server"
)

// ServerBuffer returns the name of the buffer for what a network itself says.
func ServerBuffer(network int64) string { return ":server:" + strconv.FormatInt(network, 10) }

// Buffer is a conversation. Its counts are kept up to date on writing.
type Buffer struct {
	ID         int64
	NetworkID  int64
	Name       string
	Kind       Kind
	OutsideKey string
	LastID     int64 // 0 while it is empty
	LastTime   time.Time
	ReadID     int64 // the read marker
	Unread     int
	Mentions   int  // the unread lines that alert
	Closed     bool // hidden until somebody speaks there
	Muted      bool
}

const selectBuffers = `SELECT id, network, name, kind, outside_key, last_id, last_time, read_id, unread, mentions,
	closed, muted FROM buffers `

func scanBuffer(rows *sql.Rows) (*Buffer, error) {
	b := new(Buffer)
	return b, rows.Scan(&b.ID, &b.NetworkID, &b.Name, (*string)(&b.Kind), &b.OutsideKey, &b.LastID, sqlite.Time(&b.LastTime),
		&b.ReadID, &b.Unread, &b.Mentions, &b.Closed, &b.Muted)
}

func (t *txn) save(b *Buffer) error {
	lastTime := max(0, b.LastTime.UnixMilli())
	if lastTime > t.now+(10*time.Minute).Milliseconds() { // A line from the future would keep its buffer first for ever.
		lastTime = t.now
	}
	_, err := t.Exec(`UPDATE buffers SET last_id = ?, last_time = ?, read_id = ?, unread = ?, mentions = ?, closed = ?,
		muted = ? WHERE id = ?`, b.LastID, lastTime, b.ReadID, b.Unread, b.Mentions, b.Closed, b.Muted, b.ID)
	return err
}

// note takes a new message into the counts.
func (b *Buffer) note(m *Message) {
	b.LastID = max(b.LastID, m.ID)
	if m.Time.After(b.LastTime) {
		b.LastTime = m.Time
	}
	b.count(m, +1)
	if !m.Is(Imported) && (Chat.Has(m.Type) && !m.Is(Ignored) || m.Type == Join) {
		b.Closed = false
	}
}

func (b *Buffer) count(m *Message, step int) {
	if m.ID > b.ReadID && m.IsUnread() && b.Kind != Server {
		b.Unread += step
		if m.Alerts() {
			b.Mentions += step
		}
	}
}

// Buffers returns a network's buffers, or all for network 0: by network, and then newest first.
func (s *Store) Buffers(network int64) ([]*Buffer, error) {
	return sqlite.All(s.db.Reader, scanBuffer, selectBuffers+`WHERE ? IN (0, network)
		ORDER BY network, last_time DESC, last_id DESC`, network)
}

// Buffer returns the buffer that the network would call name, or nil.
func (s *Store) Buffer(network int64, name string) (*Buffer, error) {
	return s.findBuffer(s.db.Reader, network, name)
}

// BufferByID returns a buffer, or an error if there is none.
func (s *Store) BufferByID(id int64) (*Buffer, error) { return bufferByID(s.db.Reader, id) }

func bufferByID(db sqlite.Querier, id int64) (*Buffer, error) {
	buffer, err := sqlite.First(db, scanBuffer, selectBuffers+`WHERE id = ?`, id)
	if buffer == nil && err == nil {
		return nil, fault.New(fault.NotFound, "there is no such buffer")
	}
	return buffer, err
}

func bufferByKey(db sqlite.Querier, network int64, key string) (*Buffer, error) {
	return sqlite.First(db, scanBuffer, selectBuffers+`WHERE network = ? AND outside_key = ? AND outside_key != ''`, network, key)
}

func (s *Store) findBuffer(db sqlite.Querier, network int64, name string) (*Buffer, error) {
	candidates, err := sqlite.All(db, scanBuffer, selectBuffers+`WHERE network = ? AND fold = ?`, network, irctext.Loose.Fold(name))
	return pick(s.casemap(network), name, candidates, func(b *Buffer) string { return b.Name }), err
}

// track returns the transaction's one copy of a buffer.
func (t *txn) track(buffer *Buffer, err error) (*Buffer, error) {
	if buffer == nil || err != nil {
		return nil, err
	}
	if t.buffers[buffer.ID] == nil {
		t.buffers[buffer.ID] = buffer
	}
	return t.buffers[buffer.ID], nil
}

func (t *txn) buffer(network int64, name string) (buffer *Buffer, err error) {
	buffer, ok := t.byPlace[place{network, name}]
	if !ok {
		buffer, err = t.track(t.store.findBuffer(t, network, name))
		t.byPlace[place{network, name}] = buffer
	}
	return buffer, err
}

// bufferFor returns the buffer in which a message belongs, or nil if it belongs in none.
func (t *txn) bufferFor(m *Message) (buffer *Buffer, err error) {
	if m.OutsideKey == "" {
		buffer, err = t.buffer(m.NetworkID, m.Target)
	} else {
		buffer, err = t.track(bufferByKey(t, m.NetworkID, m.OutsideKey))
		if buffer == nil && err == nil {
			buffer, err = t.adopt(m)
		}
		if buffer != nil && buffer.Name != m.Target {
			err = t.rename(buffer, m.Target)
		}
	}
	switch {
	case buffer != nil || err != nil || m.Placement == IfExists:
		return buffer, err
	case m.Placement == OrServer:
		return t.bufferFor(&Message{NetworkID: m.NetworkID, Target: ServerBuffer(m.NetworkID), Kind: Server})
	}
	clear(t.byPlace)
	id, err := sqlite.First(t, sqlite.Value[int64], `INSERT INTO buffers (network, name, fold, kind, outside_key)
		VALUES (?, ?, ?, ?, ?) RETURNING id`, m.NetworkID, m.Target, irctext.Loose.Fold(m.Target), m.Kind, m.OutsideKey)
	return t.track(&Buffer{ID: id, NetworkID: m.NetworkID, Name: m.Target, Kind: m.Kind, OutsideKey: m.OutsideKey}, err)
}

// OpenBuffer returns a buffer that is not closed, making it if need be.
func (s *Store) OpenBuffer(ctx context.Context, network int64, name string, kind Kind) (*Buffer, error) {
	return changeValue(ctx, s, func(t *txn) (*Buffer, error) {
		buffer, err := t.bufferFor(&Message{NetworkID: network, Target: name, Kind: kind})
		if err == nil {
			buffer.Closed = false
		}
		return buffer, err
	})
}

func (s *Store) changeBuffer(ctx context.Context, id int64, change func(*txn, *Buffer) error) (*Buffer, error) {
	return changeValue(ctx, s, func(t *txn) (*Buffer, error) {
		buffer, err := t.track(bufferByID(t, id))
		if err != nil {
			return nil, err
		}
		return buffer, change(t, buffer)
	})
}

// CloseBuffer hides a buffer, and marks it read, until somebody speaks there.
func (s *Store) CloseBuffer(ctx context.Context, id int64) (*Buffer, error) {
	return s.changeBuffer(ctx, id, func(t *txn, b *Buffer) error {
		b.Closed = true
		return t.markRead(b, b.LastID)
	})
}

// SetMuted switches a buffer's notifications off or on.
func (s *Store) SetMuted(ctx context.Context, id int64, muted bool) (*Buffer, error) {
	return s.changeBuffer(ctx, id, func(_ *txn, b *Buffer) error {
		b.Muted = muted
		return nil
	})
}

// MarkRead moves a buffer's read marker forward to a message id. It never moves back.
func (s *Store) MarkRead(ctx context.Context, id, upTo int64) (*Buffer, error) {
	return s.changeBuffer(ctx, id, func(t *txn, b *Buffer) error { return t.markRead(b, upTo) })
}

func (t *txn) markRead(b *Buffer, upTo int64) error {
	upTo = min(upTo, b.LastID)
	if upTo <= b.ReadID {
		return nil
	}
	// Count the shorter side: what the marker passes, or what it leaves.
	first, err := sqlite.First(t, sqlite.Value[int64], `SELECT id FROM messages WHERE buffer = ? AND id > ? ORDER BY id LIMIT 1`, b.ID, b.ReadID)
	if err != nil {
		return err
	}
	from, to, step := b.ReadID, upTo, -1
	if b.LastID-upTo <= upTo-first {
		from, to, step = upTo, b.LastID, +1
		b.Unread, b.Mentions = 0, 0
	}
	if b.ReadID = upTo; b.Kind == Server {
		return nil
	}
	var counts Counts
	err = t.QueryRow(`SELECT `+countNews+`WHERE `+isNews+`AND m.buffer = ? AND m.id > ? AND m.id <= ?`, b.ID, from, to).Scan(&counts.Lines, &counts.Alerts)
	b.Unread, b.Mentions = b.Unread+step*counts.Lines, b.Mentions+step*counts.Alerts
	return err
}
