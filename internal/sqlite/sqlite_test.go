package sqlite

import (
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"
	"testing/synctest"
	"time"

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
