// Package accounts stores users, their networks and their credentials, in lurker.db. It checks no
// permissions: that is the bouncer's job.
package accounts

import (
	"context"
	"crypto/cipher"
	"embed"
	"encoding/json"
	"fmt"
	"path/filepath"
	"time"

	"lurker/internal/sqlite"
)

//go:embed migrations
var migrations embed.FS

// Store is the instance's own database. It is safe for concurrent use.
type Store struct {
	db     *sqlite.DB
	cipher cipher.AEAD
}

// Open opens or creates the database in a data folder. Without a secretKey, the folder's own is used.
func Open(ctx context.Context, dataDir, secretKey string) (*Store, error) {
	db, err := sqlite.Open(ctx, filepath.Join(dataDir, "lurker.db"), migrations)
	if err != nil {
		return nil, err
	}
	s := &Store{db: db}
	if err := s.unlock(filepath.Join(dataDir, "secret.key"), secretKey); err != nil {
		db.Close()
		return nil, err
	}
	return s, nil
}

// Close closes the database.
func (s *Store) Close() error { return s.db.Close() }

// Value reads what [Store.SetValue] has stored under a key. It leaves value alone if there is nothing.
func (s *Store) Value(key string, value any) error {
	return s.readSealed(value, `SELECT value FROM instance WHERE key = ?`, key)
}

// SetValue stores a value of the whole instance, encrypted.
func (s *Store) SetValue(key string, value any) error {
	return s.exec(`INSERT OR REPLACE INTO instance VALUES (?, ?)`, key, s.seal(value))
}

func (s *Store) exec(statement string, args ...any) error {
	_, err := s.db.Writer.Exec(statement, args...)
	return err
}

func (s *Store) insert(statement string, args ...any) (id int64, err error) {
	result, err := s.db.Writer.Exec(statement, args...)
	if err != nil {
		return 0, err
	}
	return result.LastInsertId()
}

func now() int64 { return time.Now().UnixMilli() }

// asJSON stores a value of our own types, all of which marshal.
func asJSON(value any) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(text)
}

// fromJSON scans a column of JSON text.
type fromJSON struct{ into any }

func (j fromJSON) Scan(value any) error {
	text, ok := value.(string)
	if !ok {
		return fmt.Errorf("a JSON column holds %T", value)
	}
	return json.Unmarshal([]byte(text), j.into)
}
