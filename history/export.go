package history

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"lurker/internal/irctext"
	"lurker/internal/sqlite"
)

// State is what history keeps about a network beside its lines, in the form that exports have.
type State struct {
	Casemap  irctext.Casemap `json:"casemap,omitempty"`
	KeepDays int             `json:"keepDays,omitempty"`
	Buffers  []BufferState   `json:"buffers"`
	Nicks    []NickState     `json:"nicks"`
}

// BufferState is a buffer in a [State].
type BufferState struct {
	ID         int64  `json:"id"`
	Name       string `json:"name"`
	Kind       Kind   `json:"kind"`
	OutsideKey string `json:"outsideKey,omitempty"`
	Closed     bool   `json:"closed,omitempty"`
	Muted      bool   `json:"muted,omitempty"`
	KeepDays   *int   `json:"keepDays,omitempty"`
}

// Log returns the log from which the buffer's lines are imported into a network.
func (b *BufferState) Log(network int64) Log {
	log := Log{NetworkID: network, Target: b.Name, Kind: b.Kind, OutsideKey: b.OutsideKey}
	if b.Kind == Server {
		log.Target = ServerBuffer(network)
	}
	return log
}

// NickState is a [NickInfo] in a [State].
type NickState struct {
	Nick         string    `json:"nick"`
	Note         string    `json:"note,omitempty"`
	NoteTime     time.Time `json:"noteTime,omitzero"`
	Relay        bool      `json:"relay,omitempty"`
	RelayPattern string    `json:"relayPattern,omitempty"`
}

// State returns the state of a network.
func (s *Store) State(network int64) (State, error) {
	state := State{Casemap: s.casemap(network), Buffers: []BufferState{}}
	rules, rulesErr := s.Retentions()
	buffers, buffersErr := sqlite.All(s.db.Reader, scanBuffer, selectBuffers+`WHERE network = ? ORDER BY id`, network)
	days := map[int64]*int{}
	for _, rule := range rules {
		if days[rule.BufferID] = &rule.Days; rule.NetworkID == network && rule.BufferID == 0 {
			state.KeepDays = rule.Days
		}
	}
	for _, b := range buffers {
		state.Buffers = append(state.Buffers, BufferState{b.ID, b.Name, b.Kind, b.OutsideKey, b.Closed, b.Muted, days[b.ID]})
	}
	var err error
	state.Nicks, err = sqlite.All(s.db.Reader, func(rows *sql.Rows) (NickState, error) {
		n, err := scanNickInfo(rows)
		return NickState{n.Nick, n.Note, n.NoteTime, n.Relay, n.RelayPattern}, err
	}, selectNicks+`WHERE network = ? ORDER BY fold`, network)
	return state, errors.Join(rulesErr, buffersErr, err)
}

// ImportState adds what a network lacks of a state, and overwrites nothing. Retention rules come along
// only into a network without history, where they cannot delete any.
func (s *Store) ImportState(ctx context.Context, network int64, state State) error {
	return s.change(ctx, func(t *txn) error {
		t.namingChanged = true
		if s.casemap(network) == "" && state.Casemap != "" {
			if err := t.setCasemap(Casemap{network, state.Casemap}); err != nil {
				return err
			}
		}
		inUse, err := sqlite.First(t, sqlite.Value[bool], `SELECT true FROM buffers WHERE network = ?
			UNION ALL SELECT true FROM retention WHERE network = ?`, network, network)
		if err == nil && !inUse && state.KeepDays > 0 {
			err = t.setRetention(Retention{network, 0, state.KeepDays})
		}
		for i := 0; i < len(state.Buffers) && err == nil; i++ {
			err = t.importBuffer(network, &state.Buffers[i], !inUse)
		}
		for i := 0; i < len(state.Nicks) && err == nil; i++ {
			err = t.importNick(network, &state.Nicks[i])
		}
		return err
	})
}

func (t *txn) importBuffer(network int64, state *BufferState, withRetention bool) error {
	record := Record{Log: state.Log(network), Time: time.Now()}
	if err := record.Check(); err != nil {
		return fmt.Errorf("the buffer %.100q cannot be imported: %w", state.Name, err)
	}
	buffer, created, err := t.bufferOfLog(record.Log)
	if !created || err != nil {
		return err
	}
	if buffer.Closed, buffer.Muted = state.Closed, state.Muted; !withRetention || state.KeepDays == nil {
		return nil
	}
	return t.setRetention(Retention{network, buffer.ID, max(0, *state.KeepDays)})
}

func (t *txn) importNick(network int64, state *NickState) error {
	_, err := t.changeNick(network, state.Nick, func(n *NickInfo) {
		if n.Note == "" {
			n.Note, n.NoteTime = state.Note, state.NoteTime
		}
		if !n.Relay {
			n.Relay, n.RelayPattern = state.Relay, state.RelayPattern
		}
	})
	return err
}

// Stored yields the rows of a buffer, or for 0 of all buffers, up to an id. They come in order and as
// they are stored, but for channel keys. Nothing is held open between pages, so a slow reader keeps nobody waiting.
func (s *Store) Stored(buffer, upTo int64) iter.Seq2[*Message, error] {
	const page = 2000
	condition := `m.buffer = ?`
	if buffer == 0 {
		condition = `0 = ?`
	}
	return func(yield func(*Message, error) bool) {
		for after := int64(0); ; {
			messages, err := sqlite.All(s.db.Reader, scanMessage, selectMessages+`WHERE `+condition+` AND m.id > ? AND m.id <= ?
				ORDER BY m.id LIMIT ?`, buffer, after, upTo, page)
			if err != nil {
				yield(nil, err)
				return
			}
			for _, m := range messages {
				if after = m.ID; !yield(m.withoutKeys(), nil) {
					return
				}
			}
			if len(messages) < page {
				return
			}
		}
	}
}

// withoutKeys returns a row with any channel key that it sets or removes masked.
func (m *Message) withoutKeys() *Message {
	for i, change := range m.Modes {
		if !strings.HasSuffix(change.Mode, "k") || change.Param == "" || change.Param == "*" {
			continue
		}
		masked, words := *m, strings.Fields(m.Text)
		for at := 1; at < len(words); at++ {
			if words[at] == change.Param {
				words[at] = irctext.Masked
			}
		}
		masked.Text, masked.Modes = strings.Join(words, " "), slices.Clone(m.Modes)
		masked.Modes[i].Param = irctext.Masked
		m = &masked
	}
	return m
}
