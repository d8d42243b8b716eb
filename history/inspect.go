package history

import (
	"context"

	"lurker/internal/sqlite"
)

// Inspect checks a file that may be in use, as [sqlite.Inspect] does.
func Inspect(ctx context.Context, path string) error {
	db, err := sqlite.Inspect(ctx, path, migrations)
	if err != nil {
		return err
	}
	return db.Close()
}
