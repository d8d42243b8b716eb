package history

import (
	"lurker/internal/fault"
	"lurker/internal/sqlite"
)

// Message returns the message with this id, or an error if there is none.
func (s *Store) Message(id int64) (*Message, error) { return s.message(s.db.Reader, id) }

func (s *Store) message(db sqlite.Querier, id int64) (*Message, error) {
	m, err := sqlite.First(db, s.scanShown, selectMessages+`WHERE m.id = ?`, id)
	if m == nil && err == nil {
		return nil, fault.New(fault.NotFound, "there is no such message")
	}
	return m, err
}

// MessageByMsgID returns the message that the network knows by msgid, or nil.
func (s *Store) MessageByMsgID(buffer int64, msgid string) (*Message, error) {
	m, err := byMsgID(s.db.Reader, buffer, msgid)
	if m == nil {
		return nil, err
	}
	return s.Unwrap(m), err
}

func byMsgID(db sqlite.Querier, buffer int64, msgid string) (found *Message, err error) {
	err = candidates{expression: quote(string(appendMsgIDTerm(nil, buffer, msgid))), within: everything,
		condition: `m.buffer = ? AND m.msgid = ? AND `, args: []any{buffer, msgid}}.each(db, func(m *Message) bool {
		found = m
		return false
	})
	return found, err
}

// Reactions returns the rows that react to a message.
func (s *Store) Reactions(to *Message) ([]*Message, error) {
	return sqlite.All(s.db.Reader, scanMessage, selectMessages+`WHERE m.buffer = ? AND m.id > ? AND m.type = ?
		AND nullif(m.extra, '') ->> 'replyTo' = ?`, to.BufferID, to.ID, Reaction, to.MsgID)
}
