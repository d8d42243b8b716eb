package accounts

import (
	"context"
	"database/sql"
	"path/filepath"

	"lurker/internal/sqlite"
)

// Inspection is what [Inspect] has found in a sound database.
type Inspection struct {
	Users  map[int64]string // names by id
	KeyErr error            // why the secret key does not fit
}

// Inspect checks the database of a data folder that may be in use, and changes nothing in it.
func Inspect(ctx context.Context, dataDir, secretKey string) (*Inspection, error) {
	db, err := sqlite.Inspect(ctx, filepath.Join(dataDir, "lurker.db"), migrations)
	if err != nil {
		return nil, err
	}
	defer db.Close()
	found := &Inspection{Users: map[int64]string{}}
	_, err = sqlite.All(db.Reader, func(rows *sql.Rows) (name string, err error) {
		var id int64
		err = rows.Scan(&id, &name)
		found.Users[id] = name
		return name, err
	}, `SELECT id, name FROM users`)
	if len(found.Users) > 0 { // Until then there is nothing to lose, and unlock might make a key.
		found.KeyErr = (&Store{db: db}).unlock(filepath.Join(dataDir, "secret.key"), secretKey)
	}
	return found, err
}
