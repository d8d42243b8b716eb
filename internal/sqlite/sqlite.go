// Package sqlite opens and migrates the project's database files.
package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/mattn/go-sqlite3"
	"github.com/pressly/goose/v3"
)

const (
	driver      = "lurker-sqlite"
	maxReaders  = 4
	busyTimeout = "5000" // milliseconds
	// Readers close when idle, so that a quiet user holds little page cache.
	idleTime = 30 * time.Second
	// A writer that rests frees its page cache. The heap limit would leave it the pages of its largest transaction.
	restTime = 2 * time.Second
)

func init() {
	sql.Register(driver, &sqlite3.SQLiteDriver{ConnectHook: func(conn *sqlite3.SQLiteConn) error {
		// These pragmas have no DSN form. The heap limit is shared by every open file.
		_, err := conn.Exec(`PRAGMA soft_heap_limit = 134217728; PRAGMA journal_size_limit = 8388608;
			PRAGMA temp_store = MEMORY; PRAGMA secure_delete = FAST`, nil)
		return err
	}})
}

// DB is one file with a single writing connection and a pool of readers, which WAL keeps out of
// each other's way.
type DB struct {
	Writer, Reader *sql.DB

	rest      *time.Timer
	shrinking sync.Mutex // A connection that is in use would close only later.
}

func newDB(writer, reader *sql.DB) *DB {
	db := &DB{Writer: writer, Reader: reader}
	db.rest = time.AfterFunc(restTime, func() {
		db.shrinking.Lock()
		defer db.shrinking.Unlock()
		_, _ = writer.Exec(`PRAGMA shrink_memory`)
	})
	return db
}

// Open creates the file if needed and applies the migrations in the folder "migrations" of files.
func Open(ctx context.Context, path string, files fs.FS) (*DB, error) {
	if err := createPrivate(path); err != nil {
		return nil, err
	}
	writer, writerErr := connect(path, 1, "_journal_mode=WAL&_synchronous=NORMAL&_foreign_keys=on&_txlock=immediate")
	reader, readerErr := connect(path, maxReaders, "_query_only=on")
	if err := errors.Join(writerErr, readerErr); err != nil {
		return nil, err
	}
	// The writer stays open and so keeps the WAL's index, which a reader could not make again on a full disk.
	reader.SetConnMaxIdleTime(idleTime)
	db := newDB(writer, reader)
	if err := migrate(ctx, writer, files); err != nil {
		db.Close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return db, nil
}

// createPrivate makes the file before SQLite does, which then gives its WAL the same mode.
func createPrivate(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	return file.Close()
}

func connect(path string, connections int, options string) (*sql.DB, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	dsn := url.URL{Scheme: "file", Path: path, RawQuery: "mode=rw&_busy_timeout=" + busyTimeout + "&_stmt_cache_size=32&_mutex=no&" + options}
	db, err := sql.Open(driver, dsn.String())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(connections)
	db.SetMaxIdleConns(connections)
	return db, nil
}

func migrate(ctx context.Context, db *sql.DB, files fs.FS) error {
	migrations, err := fs.Sub(files, "migrations")
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(goose.DialectSQLite3, db, migrations)
	if err != nil {
		return err
	}
	current, known, err := provider.GetVersions(ctx)
	if err != nil || current == known {
		return err
	}
	if current > known {
		return errNewer(current, known)
	}
	_, err = provider.Up(ctx)
	return err
}

// Close closes every connection. The writer goes last, so that it folds the WAL into the file.
func (db *DB) Close() error {
	db.rest.Stop()
	db.shrinking.Lock()
	defer db.shrinking.Unlock()
	return errors.Join(db.Reader.Close(), db.Writer.Close())
}

// EmptyWAL folds the WAL into the file and truncates it. It never keeps the writer waiting for a reader,
// so while there are long reads it gives up, and leaves the WAL to be overwritten.
func (db *DB) EmptyWAL(ctx context.Context) error {
	for range 20 {
		if busy, err := db.checkpoint(ctx); !busy || err != nil {
			return err
		}
		time.Sleep(50 * time.Millisecond)
	}
	return nil
}

func (db *DB) checkpoint(ctx context.Context) (busy bool, err error) {
	conn, err := db.Writer.Conn(ctx)
	if err != nil {
		return false, err
	}
	defer conn.Close()
	ctx = context.WithoutCancel(ctx) // The timeout must be put back.
	if _, err := conn.ExecContext(ctx, `PRAGMA busy_timeout = 0`); err != nil {
		return false, err
	}
	err = conn.QueryRowContext(ctx, `PRAGMA wal_checkpoint(TRUNCATE)`).Scan(&busy, new(int), new(int))
	_, resetErr := conn.ExecContext(ctx, `PRAGMA busy_timeout = `+busyTimeout)
	return busy, errors.Join(err, resetErr)
}

// Snapshot writes a database that may be in use to a new file, as it is at one moment.
func Snapshot(ctx context.Context, path, to string) error {
	db, err := connect(path, 1, "")
	if err != nil {
		return err
	}
	defer db.Close()
	if err := createPrivate(to); err != nil {
		return err
	}
	_, err = db.ExecContext(ctx, `VACUUM INTO ?`, to)
	return err
}

// Querier is a pool or a transaction.
type Querier interface {
	Query(query string, args ...any) (*sql.Rows, error)
}

// Each calls visit for each row of a query, until it returns false.
func Each[T any](db Querier, scan func(*sql.Rows) (T, error), visit func(T) bool, query string, args ...any) error {
	rows, err := db.Query(query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		value, err := scan(rows)
		if err != nil || !visit(value) {
			return err
		}
	}
	return rows.Err()
}

// All returns every row of a query.
func All[T any](db Querier, scan func(*sql.Rows) (T, error), query string, args ...any) ([]T, error) {
	values := []T{}
	err := Each(db, scan, func(value T) bool {
		values = append(values, value)
		return true
	}, query, args...)
	return values, err
}

// First returns the first row of a query, or the zero value if there is none.
func First[T any](db Querier, scan func(*sql.Rows) (T, error), query string, args ...any) (first T, err error) {
	err = Each(db, scan, func(value T) bool {
		first = value
		return false
	}, query, args...)
	return first, err
}

// Run runs a statement that has no rows. Unlike with Exec, the driver binds all arguments in one call into C.
func Run(db Querier, statement string, args ...any) error {
	_, err := First(db, Value[any], statement, args...)
	return err
}

// Value scans a row of one column.
func Value[T any](rows *sql.Rows) (value T, err error) {
	err = rows.Scan(&value)
	return value, err
}

// Time scans Unix milliseconds into t. Zero and NULL give the zero time.
func Time(t *time.Time) sql.Scanner { return (*millis)(t) }

type millis time.Time

func (m *millis) Scan(value any) error {
	if ms, _ := value.(int64); ms != 0 {
		*m = millis(time.UnixMilli(ms).UTC())
	}
	return nil
}

// IsDuplicate reports whether err is the breach of a UNIQUE constraint.
func IsDuplicate(err error) bool {
	e, ok := errors.AsType[sqlite3.Error](err)
	return ok && e.ExtendedCode == sqlite3.ErrConstraintUnique
}
