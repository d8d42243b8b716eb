package history

import (
	"context"
	"database/sql"
	"time"

	"lurker/internal/irctext"
	"lurker/internal/sqlite"
)

// NickInfo is what the user has recorded about a nick.
type NickInfo struct {
	NetworkID    int64
	Nick         string // as first stored
	Note         string
	NoteTime     time.Time
	Relay        bool // a bot that carries other people's words
	RelayPattern string

	id sql.NullInt64
}

const selectNicks = `SELECT id, network, name, note, note_time, relay, relay_pattern FROM nicks `

func scanNickInfo(rows *sql.Rows) (*NickInfo, error) {
	n := new(NickInfo)
	return n, rows.Scan(&n.id, &n.NetworkID, &n.Nick, &n.Note, sqlite.Time(&n.NoteTime), &n.Relay, &n.RelayPattern)
}

// NickInfo returns the record of a nick, which is blank if there is none.
func (s *Store) NickInfo(network int64, nick string) (*NickInfo, error) {
	return s.nickInfo(s.db.Reader, network, nick)
}

func (s *Store) nickInfo(db sqlite.Querier, network int64, nick string) (*NickInfo, error) {
	candidates, err := sqlite.All(db, scanNickInfo, selectNicks+`WHERE network = ? AND fold = ?`, network, irctext.Loose.Fold(nick))
	if info := pick(s.casemap(network), nick, candidates, func(n *NickInfo) string { return n.Nick }); info != nil {
		return info, err
	}
	return &NickInfo{NetworkID: network, Nick: nick}, err
}

// SetNote stores a note on a nick. An empty one deletes it.
func (s *Store) SetNote(ctx context.Context, network int64, nick, note string) (*NickInfo, error) {
	return s.changeNick(ctx, network, nick, func(_ *txn, n *NickInfo) {
		if n.Note, n.NoteTime = note, time.Now().UTC(); note == "" {
			n.NoteTime = time.Time{}
		}
	})
}

// SetRelay marks a nick as a relay bot, or unmarks it.
func (s *Store) SetRelay(ctx context.Context, network int64, nick string, marked bool, pattern string) (*NickInfo, error) {
	return s.changeNick(ctx, network, nick, func(t *txn, n *NickInfo) {
		t.namingChanged = true
		if n.Relay, n.RelayPattern = marked, pattern; !marked {
			n.RelayPattern = ""
		}
	})
}

func (s *Store) changeNick(ctx context.Context, network int64, nick string, change func(*txn, *NickInfo)) (*NickInfo, error) {
	return changeValue(ctx, s, func(t *txn) (*NickInfo, error) {
		return t.changeNick(network, nick, func(n *NickInfo) { change(t, n) })
	})
}

func (t *txn) changeNick(network int64, nick string, change func(*NickInfo)) (*NickInfo, error) {
	n, err := t.store.nickInfo(t, network, nick)
	if err != nil {
		return nil, err
	}
	if change(n); n.Note == "" && !n.Relay {
		_, err = t.Exec(`DELETE FROM nicks WHERE id = ?`, n.id)
	} else {
		_, err = t.Exec(`INSERT OR REPLACE INTO nicks VALUES (?, ?, ?, ?, ?, ?, ?, ?)`, n.id, network, n.Nick,
			irctext.Loose.Fold(n.Nick), n.Note, max(0, n.NoteTime.UnixMilli()), n.Relay, n.RelayPattern)
	}
	return n, err
}
