package sqlite

import (
	"context"
	"database/sql"
)

// Tx is a transaction of the writer. A [sql.Tx] would start a goroutine for itself and one for each query, only to
// watch a context.
type Tx struct{ conn *sql.Conn }

// Transact runs change in a transaction, and commits unless it fails. Change must close its rows.
func (db *DB) Transact(change func(*Tx) error) error {
	conn, err := db.Writer.Conn(context.Background())
	if err != nil {
		return err
	}
	defer conn.Close()
	defer db.rest.Reset(restTime)
	tx, committed := &Tx{conn}, false
	defer func() { // Also if BEGIN fails, as it does after a rollback that failed.
		if !committed {
			_, _ = tx.Exec(`ROLLBACK`) // After some errors SQLite has done so itself.
		}
	}()
	if err := Run(tx, `BEGIN IMMEDIATE`); err != nil {
		return err
	}
	if err := change(tx); err != nil {
		return err
	}
	err = Run(tx, `COMMIT`)
	committed = err == nil
	return err
}

// Exec is [sql.Tx.Exec].
func (tx *Tx) Exec(statement string, args ...any) (sql.Result, error) {
	return tx.conn.ExecContext(context.Background(), statement, args...)
}

// Query is [sql.Tx.Query].
func (tx *Tx) Query(query string, args ...any) (*sql.Rows, error) {
	return tx.conn.QueryContext(context.Background(), query, args...)
}

// QueryRow is [sql.Tx.QueryRow].
func (tx *Tx) QueryRow(query string, args ...any) *sql.Row {
	return tx.conn.QueryRowContext(context.Background(), query, args...)
}
