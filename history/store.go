// Package history keeps one user's buffers, messages, read markers and notes in one SQLite file, and
// searches them.
package history

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"sync/atomic"

	"lurker/internal/irctext"
	"lurker/internal/sqlite"
)

//go:embed migrations
var migrations embed.FS

// Store is one user's history. It is safe for concurrent use.
type Store struct {
	db     *sqlite.DB
	queue  *queue
	naming atomic.Pointer[naming]

	// Owned by the writer.
	lastID    int64
	unindexed int // roughly: a restart or a rollback leaves it too low

	importing chan struct{} // held by the one import that runs
}

// naming is what every read needs in order to interpret names. It is replaced whole after a change.
type naming struct {
	casemaps map[int64]irctext.Casemap
	relays   map[int64][]relayBot
}

// Open opens or creates the file at path.
func Open(ctx context.Context, path string) (*Store, error) {
	db, err := sqlite.Open(ctx, path, migrations)
	if err != nil {
		return nil, err
	}
	s := &Store{db: db, queue: newQueue(), importing: make(chan struct{}, 1)}
	s.lastID, err = lastID(db.Writer)
	if err == nil {
		err = s.loadNaming(db.Writer)
	}
	if err == nil {
		err = s.reindex()
	}
	if err != nil {
		db.Close()
		return nil, err
	}
	go s.write()
	return s, nil
}

// Close stores what is queued and closes the file.
func (s *Store) Close() error {
	return errors.Join(s.queue.close(), s.db.Close())
}

func (s *Store) loadNaming(db sqlite.Querier) error {
	names := &naming{casemaps: map[int64]irctext.Casemap{}, relays: map[int64][]relayBot{}}
	_, err := sqlite.All(db, func(rows *sql.Rows) (id int64, err error) {
		var casemap irctext.Casemap
		err = rows.Scan(&id, &casemap)
		names.casemaps[id] = casemap
		return id, err
	}, `SELECT id, casemap FROM networks`)
	if err != nil {
		return err
	}
	bots, err := sqlite.All(db, scanNickInfo, selectNicks+`WHERE relay`)
	if err != nil {
		return err
	}
	for _, bot := range bots {
		names.relays[bot.NetworkID] = append(names.relays[bot.NetworkID], newRelayBot(bot))
	}
	s.naming.Store(names)
	return nil
}

func (s *Store) casemap(network int64) irctext.Casemap { return s.naming.Load().casemaps[network] }

// pick returns the candidate that the network would call name, preferring the exact spelling.
func pick[T any](casemap irctext.Casemap, name string, candidates []*T, nameOf func(*T) string) (found *T) {
	for _, candidate := range candidates {
		if nameOf(candidate) == name {
			return candidate
		} else if found == nil && casemap.Equal(nameOf(candidate), name) {
			found = candidate
		}
	}
	return found
}

// DeleteNetwork removes a network's buffers, messages and notes.
func (s *Store) DeleteNetwork(ctx context.Context, network int64) error {
	if err := s.Sync(ctx); err != nil {
		return err
	}
	buffers, err := s.Buffers(network)
	if err != nil {
		return err
	}
	for _, buffer := range buffers {
		if _, err := s.deleteWhere(ctx, buffer.ID, everything, ""); err != nil {
			return err
		}
	}
	err = s.change(ctx, func(t *txn) error {
		t.namingChanged = true
		_, err := t.Exec(`DELETE FROM buffers WHERE network = ?; DELETE FROM nicks WHERE network = ?;
			DELETE FROM retention WHERE network = ?; DELETE FROM networks WHERE id = ?`, network, network, network, network)
		return err
	})
	if err != nil {
		return err
	}
	return s.shrink(ctx)
}
