package sqlite

import (
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"
	"testing/synctest"
	"time"

	"github.com/mattn/go-sqlite3"

	"lurker/internal/rig"
)

func TestIdleFileNeedsNoNewSpaceToBeRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "test.db")
		db, err := Open(t.Context(), path, fstest.MapFS{"migrations/1_notes.sql": {Data: []byte("-- +goose Up\nCREATE TABLE notes (text);")}})
		rig.Check(t, err)
		defer db.Close()
		_, err = First(db.Reader, Value[int], `SELECT count(*) FROM notes`)
		rig.Check(t, err)

		time.Sleep(3 * idleTime) // on the test's own clock
		rig.Equal(t, db.Reader.Stats().OpenConnections, 0, "readers")
		_, err = os.Stat(path + "-shm")
		rig.Check(t, err)
	})
}

func TestStatementsAreCompiledOnce(t *testing.T) {
	db, err := Open(t.Context(), filepath.Join(t.TempDir(), "test.db"), fstest.MapFS{"migrations/1_notes.sql": {
		Data: []byte("-- +goose Up\nCREATE TABLE notes (kind, text); CREATE INDEX urgent ON notes (text) WHERE kind = 1;")}})
	rig.Check(t, err)
	defer db.Close()
	conn, err := db.Writer.Conn(t.Context())
	rig.Check(t, err)
	compiled := 0
	rig.Check(t, conn.Raw(func(raw any) error {
		raw.(*sqlite3.SQLiteConn).RegisterAuthorizer(func(action int, _, _, _ string) int {
			if action == sqlite3.SQLITE_SELECT {
				compiled++
			}
			return sqlite3.SQLITE_OK
		})
		return nil
	}))
	rig.Check(t, conn.Close())
	for _, query := range []string{`SELECT text FROM notes WHERE kind = ?`, `SELECT text FROM notes LIMIT ?`} {
		compiled = 0
		for value := range 5 {
			_, err := All(db.Writer, Value[string], query, value)
			rig.Check(t, err)
		}
		rig.Equal(t, compiled, 1, query)
	}
}
