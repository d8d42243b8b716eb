package sqlite

import (
	"path/filepath"
	"testing"
	"testing/fstest"

	"lurker/internal/rig"
)

func TestInspectAcceptsAnOlderFormatWithoutMigratingIt(t *testing.T) {
	path := filepath.Join(t.TempDir(), "old.db")
	files := fstest.MapFS{"migrations/1_old.sql": {Data: []byte("-- +goose Up\nCREATE TABLE old (id);")}}
	db, err := Open(t.Context(), path, files)
	rig.Check(t, err)
	rig.Check(t, db.Close())

	files["migrations/2_new.sql"] = &fstest.MapFile{Data: []byte("-- +goose Up\nCREATE TABLE new (id);")}
	db, err = Inspect(t.Context(), path, files)
	rig.Check(t, err)
	defer db.Close()
	tables, err := All(db.Reader, Value[string], `SELECT name FROM sqlite_schema WHERE name IN ('old', 'new')`)
	rig.Check(t, err)
	rig.Equal(t, tables, []string{"old"})
}
