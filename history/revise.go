package history

import (
	"context"
	"encoding/json"
	"time"

	"lurker/internal/sqlite"
)

// Revision edits or deletes a stored message.
type Revision struct {
	// Of is a message that was appended before, or names one by its buffer and MsgID.
	Of     *Message
	Delete bool
	Text   string // replaces the text, unless Delete is set

	// Result is the row after the edit or before the deletion, and nil if there was none.
	Result *Message
}

func (t *txn) revise(r *Revision) (err error) {
	if r.Result, err = t.locate(r.Of); r.Result == nil || err != nil {
		return err
	}
	m := r.Result
	if r.Delete {
		return t.remove([]*Message{m})
	}
	if m.Text == r.Text {
		return nil
	}
	if err := t.unindex([]*Message{m}); err != nil {
		return err
	}
	m.Text, m.Flags = r.Text, m.Flags|Edited
	m.terms = textTerms(m)
	t.unindexed = append(t.unindexed, m)
	_, err = t.Exec(`UPDATE messages SET text = ?, flags = ? WHERE id = ?`, m.Text, m.Flags, m.ID)
	return err
}

func (t *txn) locate(of *Message) (*Message, error) {
	if err := t.flush(); err != nil {
		return nil, err
	}
	if of.ID != 0 {
		return sqlite.First(t, scanMessage, selectMessages+`WHERE m.id = ?`, of.ID)
	}
	buffer, err := t.bufferFor(&Message{NetworkID: of.NetworkID, Target: of.Target, OutsideKey: of.OutsideKey, Placement: IfExists})
	if buffer == nil || err != nil {
		return nil, err
	}
	return byMsgID(t, buffer.ID, of.MsgID)
}

// unindex tells FTS5 which terms to forget, since it keeps no text from which to work them out.
func (t *txn) unindex(messages []*Message) error {
	for _, m := range messages {
		m.terms = textTerms(m)
	}
	return t.index(`INSERT INTO search (search, rowid, terms)
		SELECT 'delete', CAST(key AS INTEGER), value FROM json_each(?)`, messages)
}

// remove deletes messages of one buffer, given as stored and in order of id.
func (t *txn) remove(messages []*Message) error {
	buffer, err := t.track(bufferByID(t, messages[0].BufferID))
	if err != nil {
		return err
	}
	if err := t.unindex(messages); err != nil {
		return err
	}
	ids := make([]int64, len(messages))
	for i, m := range messages {
		ids[i] = m.ID
		buffer.count(m, -1)
	}
	list, _ := json.Marshal(ids)
	if _, err := t.Exec(`DELETE FROM messages WHERE id IN (SELECT value FROM json_each(?));
		DELETE FROM expiring WHERE id IN (SELECT value FROM json_each(?))`, string(list), string(list)); err != nil {
		return err
	}
	last, err := sqlite.First(t, scanMessage, selectMessages+`WHERE m.buffer = ? ORDER BY m.id DESC LIMIT 1`, buffer.ID)
	if last == nil {
		buffer.LastID, buffer.LastTime = 0, time.Time{}
	} else if last.ID != buffer.LastID {
		buffer.LastID, buffer.LastTime = last.ID, last.Time
	}
	return err
}

// SetBookmark saves a message, or forgets that it was saved.
func (s *Store) SetBookmark(ctx context.Context, id int64, saved bool) (*Message, error) {
	return changeValue(ctx, s, func(t *txn) (*Message, error) {
		m, err := s.message(t, id)
		if err != nil {
			return nil, err
		}
		if m.Flags &^= Bookmarked; saved {
			m.Flags |= Bookmarked
		}
		_, err = t.Exec(`UPDATE messages SET flags = ? WHERE id = ?`, m.Flags, id)
		return m, err
	})
}
