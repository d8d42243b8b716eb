//go:build !sqlite_fts5

package sqlite

// Without the tag, SQLite would lack FTS5 and fail only at run time.
var _ int = "build with -tags sqlite_fts5"
