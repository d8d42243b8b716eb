package logfile

import (
	"bytes"
	"cmp"
	"database/sql"
	"fmt"
	"io"
	"iter"
	"net/url"
	"os"

	"lurker/history"
	"lurker/internal/irctext"
	"lurker/internal/sqlite"
)

// database is how a program keeps its logs in SQLite.
type database struct {
	table, column string // of the messages, by which the program is recognized
	networks      string // a query for the keys of networks
	rows          string // a query for the fields of a databaseRow, in which the table is m
	network       func(key string) string
	parse         func(*databaseRow, *history.Record) error
}

type databaseRow struct {
	id                                   int64
	network, target, time, kind, content string
}

// readHead returns the first bytes of a file.
func readHead(path string, size int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, size))
}

// openDatabase returns nil for a file that is not SQLite's.
func openDatabase(path string) (*sql.DB, error) {
	const writeVersion, wal = 18, 2
	head, err := readHead(path, 100)
	if len(head) < 100 || !bytes.HasPrefix(head, []byte("SQLite format 3\x00")) {
		return nil, err
	}
	options := "mode=ro"
	// Even to read, SQLite would make a WAL beside a file that was closed in that mode.
	if _, err := os.Stat(path + "-wal"); err != nil && head[writeVersion] == wal {
		options += "&immutable=1"
	}
	return sql.Open("sqlite3", (&url.URL{Scheme: "file", Path: path, RawQuery: options}).String())
}

func (s *Source) addDatabase(path string, d database) (bool, error) {
	db, err := openDatabase(path)
	if db == nil {
		return false, err
	}
	defer db.Close()
	if fits, err := sqlite.First(db, sqlite.Value[bool], `SELECT true FROM pragma_table_info(?) WHERE name = ?`, d.table, d.column); !fits {
		return false, err
	}
	keys, err := sqlite.All(db, sqlite.Value[sql.NullString], d.networks)
	c, names, log := new(container), map[string]string{}, history.Log{Copy: len(s.containers)}
	for _, key := range keys {
		names[key.String] = d.network(key.String)
		c.networks = append(c.networks, names[key.String])
	}
	c.read = func(into map[string]int64) iter.Seq2[history.Record, error] {
		return func(yield func(history.Record, error) bool) {
			if err := s.eachRow(path, c.size, d, func(row *databaseRow) bool {
				r := history.Record{Log: log}
				if r.NetworkID, r.Target = into[names[row.network]], row.target; r.NetworkID == 0 {
					return true
				}
				err := d.parse(row, &r)
				if err == nil {
					err = s.complete(&r)
				}
				return !s.accept(err, path, row.id) || yieldLines(r, yield)
			}); err != nil {
				yield(history.Record{}, fmt.Errorf("%s: %w", path, err))
			}
		}
	}
	s.containers = append(s.containers, c)
	return true, err
}

// eachRow reads a page at a time, so that a program that is still running can write in between.
func (s *Source) eachRow(path string, size int64, d database, visit func(*databaseRow) bool) error {
	db, err := openDatabase(path)
	if db == nil {
		return cmp.Or(err, errMalformed)
	}
	defer db.Close()
	last, err := sqlite.First(db, sqlite.Value[int64], `SELECT coalesce(max(rowid), 0) FROM `+d.table)
	for after, before := int64(0), s.done; after < last && err == nil; {
		var page []*databaseRow
		if page, err = sqlite.All(db, s.scanRow, d.rows+` WHERE m.rowid > ? ORDER BY m.rowid LIMIT 2000`, after); len(page) == 0 {
			break
		}
		for _, row := range page {
			if after = row.id; !visit(row) {
				return nil
			}
		}
		s.done = before + int64(float64(size)*float64(after)/float64(last))
	}
	return err
}

func (s *Source) scanRow(rows *sql.Rows) (*databaseRow, error) {
	var id int64
	var network, target, time, kind, content sql.RawBytes
	err := rows.Scan(&id, &network, &target, &time, &kind, &content)
	decode := func(raw []byte) string { return irctext.Decode(raw, s.options.Charset) }
	return &databaseRow{id, string(network), decode(target), string(time), string(kind), decode(content)}, err
}
