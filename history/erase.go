package history

import (
	"context"
	"database/sql"
	"fmt"
	"slices"

	"lurker/internal/sqlite"
)

// The words of a deleted line can leave the index in two ways. Cutting them out costs as much as storing 50 lines.
// Marking them is cheap, but the whole index must then be rewritten. So deletions go the first way until, with
// the one at hand, they would cost about as much as that rewrite.

// How much is done in one transaction, during which new lines wait.
const (
	cutStep  = 100  // lines
	markStep = 2000 // lines
	pageStep = 200
)

const usedPages = `(SELECT page_count - freelist_count FROM pragma_page_count, pragma_freelist_count)`

// deleteWhere deletes the rows of a buffer that meet a condition, in steps between which logging goes on.
// [Store.shrink] must follow.
func (s *Store) deleteWhere(ctx context.Context, buffer int64, within span, condition string, args ...any) (count int, err error) {
	query := selectMessages + `WHERE m.buffer = ? AND ` + inSpan + condition
	rest := func() []any { return slices.Concat([]any{buffer}, within.args(), args) }
	var expected int
	if err := s.db.Reader.QueryRowContext(ctx, `SELECT count(*) FROM (`+query+`)`, rest()...).Scan(&expected); err != nil {
		return 0, err
	}
	for {
		messages, err := changeValue(ctx, s, func(t *txn) (*[]*Message, error) {
			messages, err := t.deleteSome(query, rest(), max(0, expected-count))
			return &messages, err
		})
		if err != nil || len(*messages) == 0 {
			return count, err
		}
		count, within = count+len(*messages), within.after((*messages)[len(*messages)-1].ID)
		// A step of a merge ends when it has written enough, so one that found only marked words would not end.
		// This many lines are about half of the index.
		tooMany, err := sqlite.First(s.db.Reader, sqlite.Value[bool], `SELECT total(lines * marked) > 15 * `+usedPages+` FROM deletions`)
		if tooMany {
			err = s.purgeIndex(ctx)
		}
		if err != nil {
			return count, err
		}
	}
}

// deleteSome deletes and returns the first rows of a query, which has about so many.
func (t *txn) deleteSome(query string, args []any, expected int) ([]*Message, error) {
	mark, err := sqlite.First(t, sqlite.Value[bool], `SELECT total(marked) > 0 OR total(lines) + ? > `+usedPages+` / 8 FROM deletions`, expected)
	if err != nil {
		return nil, err
	}
	step, remove := cutStep, t.remove
	if mark {
		step, remove = markStep, t.removeByMarking
	}
	messages, err := sqlite.All(t, scanMessage, query+` ORDER BY m.id LIMIT ?`, append(args, step)...)
	if len(messages) == 0 || err != nil {
		return nil, err
	}
	if err := remove(messages); err != nil {
		return nil, err
	}
	_, err = t.Exec(`INSERT INTO deletions (lines, marked) VALUES (?, ?)`, len(messages), mark)
	return messages, err
}

func (t *txn) removeByMarking(messages []*Message) error {
	const setCutting = `INSERT INTO search (search, rank) VALUES ('secure-delete', ?)`
	if _, err := t.Exec(setCutting, 0); err != nil {
		return err
	}
	if err := t.remove(messages); err != nil {
		return err
	}
	_, err := t.Exec(setCutting, 1)
	return err
}

// shrink removes the last copies of deleted lines: from the index, the file's free pages and its WAL.
func (s *Store) shrink(ctx context.Context) error {
	if err := s.purgeIndex(ctx); err != nil {
		return err
	}
	free, err := sqlite.First(s.db.Reader, sqlite.Value[int], `PRAGMA freelist_count`)
	for ; free > 0 && err == nil; free -= pageStep {
		err = s.change(ctx, func(t *txn) error {
			// The statement frees one page for each row that is read.
			_, err := sqlite.All(t, func(*sql.Rows) (any, error) { return nil, nil }, fmt.Sprintf(`PRAGMA incremental_vacuum(%d)`, pageStep))
			return err
		})
	}
	if err != nil {
		return err
	}
	return s.db.EmptyWAL(ctx)
}

// purgeIndex rewrites the index if words in it are marked, also by a deletion that was interrupted.
func (s *Store) purgeIndex(ctx context.Context) error {
	var last int64
	var marked bool
	err := s.db.Reader.QueryRow(`SELECT coalesce(max(id), 0), total(marked) > 0 FROM deletions`).Scan(&last, &marked)
	// FTS5 is only sure to drop the marks if the segments that it merges lie on more than one level. So the first
	// merge leaves one of several pages on a higher level, and the second starts with a tiny one on the lowest.
	if marked && err == nil {
		if err = s.mergeIndex(ctx, padding(), pageStep); err == nil {
			err = s.mergeIndex(ctx, "~", -pageStep)
		}
	}
	if last == 0 || err != nil {
		return err
	}
	return s.change(ctx, func(t *txn) error {
		_, err := t.Exec(`DELETE FROM deletions WHERE id <= ?`, last)
		return err
	})
}

// padding returns terms that fill several pages of the index, and that no search asks for.
func padding() string {
	var terms []byte
	for n := range int64(2000) {
		terms = appendTerm(append(terms, " ~"...), '~', n)
	}
	return string(terms)
}

// mergeIndex adds a segment with terms of no message, and merges until there is nothing left to merge.
// A negative count of pages has all segments merged into one.
func (s *Store) mergeIndex(ctx context.Context, filler string, pages int) error {
	for more := true; more; filler, pages = "", pageStep {
		merged, err := changeValue(ctx, s, func(t *txn) (*bool, error) { return t.mergeSome(filler, pages) })
		if err != nil {
			return err
		}
		more = *merged
	}
	return nil
}

// mergeSome reports whether there was anything to merge, which FTS5 tells only by the count of changed rows.
func (t *txn) mergeSome(filler string, pages int) (*bool, error) {
	before, err := sqlite.First(t, sqlite.Value[int64], `SELECT total_changes()`)
	if err == nil && filler != "" {
		_, err = t.Exec(`INSERT INTO search (rowid, terms) VALUES (0, ?)`, filler)
	}
	if err == nil {
		_, err = t.Exec(`INSERT INTO search (search, rank) VALUES ('merge', ?)`, pages)
	}
	if err != nil {
		return nil, err
	}
	merged, err := sqlite.First(t, sqlite.Value[bool], `SELECT total_changes() - ? > 1`, before)
	return &merged, err
}
