package sqlite

import (
	"fmt"
	"io/fs"
)

// RefuseNewer returns an error if a file has had more migrations than files holds. It says nothing of a file that
// cannot be read, and changes none.
func RefuseNewer(path string, files fs.FS) error {
	migrations, err := fs.ReadDir(files, "migrations")
	if err != nil {
		return err
	}
	db, err := connect(path, 1, "_query_only=on")
	if err != nil {
		return err
	}
	defer db.Close()
	if current, _ := First(db, Value[int], `SELECT max(version_id) FROM goose_db_version`); current > len(migrations) {
		return fmt.Errorf("%s: written by a newer lurker (format %d; this one reads up to %d)", path, current, len(migrations))
	}
	return nil
}
