package sqlite

import (
	"errors"
	"path/filepath"
	"testing"
	"testing/fstest"

	"lurker/internal/fault"
	"lurker/internal/rig"
)

func TestFailedTransactionLeavesNothingAndFreesTheWriter(t *testing.T) {
	db, err := Open(t.Context(), filepath.Join(t.TempDir(), "test.db"), fstest.MapFS{"migrations/1_notes.sql": {
		Data: []byte("-- +goose Up\nCREATE TABLE notes (id INTEGER PRIMARY KEY, parent REFERENCES notes DEFERRABLE INITIALLY DEFERRED);")}})
	rig.Check(t, err)
	defer db.Close()
	addAnd := func(then func(*Tx) error) error {
		return fault.Contain(func() error {
			return db.Transact(func(tx *Tx) error {
				rig.Check(t, Run(tx, `INSERT INTO notes DEFAULT VALUES`))
				return then(tx)
			})
		})
	}
	stored := 0
	for name, fail := range map[string]func(*Tx) error{
		"an error":                   func(*Tx) error { return errors.New("no") },
		"a panic":                    func(*Tx) error { panic("no") },
		"a refused commit":           func(tx *Tx) error { return Run(tx, `INSERT INTO notes (parent) VALUES (404)`) },
		"a rollback of SQLite's own": func(tx *Tx) error { return Run(tx, `INSERT OR ROLLBACK INTO notes SELECT * FROM notes`) },
	} {
		rig.Equal(t, addAnd(fail) != nil, true, name)
		rig.Check(t, addAnd(func(*Tx) error { return nil }))
		count, err := First(db.Reader, Value[int], `SELECT count(*) FROM notes`)
		rig.Check(t, err)
		stored++
		rig.Equal(t, count, stored, name)
	}
}
