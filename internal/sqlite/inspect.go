package sqlite

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/mattn/go-sqlite3"
)

// ErrDamaged is the cause of an [Inspect] that found a file broken.
var ErrDamaged = errors.New("damaged")

// Inspect opens a file that may be in use, for reading only. It first checks every page and index, those
// of FTS5 too, and that the format is one that the migrations in files know.
func Inspect(ctx context.Context, path string, files fs.FS) (*DB, error) {
	conn, err := connect(path, 1, "_query_only=on")
	if err != nil {
		return nil, err
	}
	var verdict string
	err = conn.QueryRowContext(ctx, `PRAGMA integrity_check(1)`).Scan(&verdict)
	switch e, _ := errors.AsType[sqlite3.Error](err); {
	case e.Code == sqlite3.ErrCorrupt || e.Code == sqlite3.ErrNotADB:
		err = fmt.Errorf("%w: %w", ErrDamaged, err)
	case err == nil && verdict != "ok":
		err = fmt.Errorf("%w: %s", ErrDamaged, verdict)
	case err == nil:
		err = RefuseNewer(path, files)
	}
	if err != nil {
		conn.Close()
		return nil, err
	}
	return newDB(conn, conn), nil
}
