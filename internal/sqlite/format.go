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
	known := int64(len(migrations))
	if current, _ := First(db, Value[int64], `SELECT max(version_id) FROM goose_db_version`); current > known {
		return fmt.Errorf("%s: %w", path, errNewer(current, known))
	}
	return nil
}

func errNewer(current, known int64) error {
	return fmt.Errorf("written by a newer lurker (format %d; this one reads up to %d)", current, known)
}
