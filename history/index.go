package history

import (
	"slices"
	"strconv"
)

// FTS5 writes a segment for each commit, which takes twice as long as all the rest of storing one line. So
// up to this many lines that come alone wait in the table unindexed, and then enter the index together.
const maxUnindexed = 16

// addToIndex indexes messages, or lets a single one wait.
func (t *txn) addToIndex(messages []*Message) error {
	if len(messages) != 1 || t.store.unindexed >= maxUnindexed {
		return t.index(`INSERT INTO search (rowid, terms) SELECT CAST(key AS INTEGER), value FROM json_each(?)`, messages)
	}
	terms := appendTerms(nil, messages[0])
	if len(terms) == 0 {
		return nil
	}
	t.store.unindexed++
	_, err := t.Exec(`INSERT INTO unindexed VALUES (?, ?)`, messages[0].ID, string(terms))
	return err
}

// index runs one statement over a JSON object of ids and terms, because FTS5 writes a new segment
// after each statement. Terms hold nothing that JSON would escape. The lines that wait go first.
func (t *txn) index(statement string, messages []*Message) error {
	const usualSize = 128
	object := append(make([]byte, 0, usualSize*len(messages)), '{')
	for _, m := range messages {
		if m.terms == "" && m.MsgID == "" {
			continue
		}
		object = append(strconv.AppendInt(append(object, '"'), m.ID, 10), `":"`...)
		object = append(appendTerms(object, m), `",`...)
	}
	if len(object) == 1 {
		return nil
	}
	object[len(object)-1] = '}'
	t.store.unindexed = 0
	_, err := t.Exec(`INSERT INTO search (rowid, terms) SELECT id, terms FROM unindexed; DELETE FROM unindexed`)
	if err == nil {
		_, err = t.Exec(statement, string(object))
	}
	return err
}

// selectCandidates returns the query, and its arguments, for the rows of a span that meet a condition and
// may match an expression. Those that wait for the index always may, so the caller checks each.
// The condition is empty or ends in AND.
func selectCandidates(expression string, within span, order, condition string, args ...any) (string, []any) {
	half := func(table, id string) string {
		return `SELECT ` + id + `, ` + columnsAfterID + ` FROM ` + table + ` CROSS JOIN messages m ON m.id = ` + id + `
			CROSS JOIN buffers b ON b.id = m.buffer WHERE ` + condition + id + ` BETWEEN ? AND ? AND m.time >= ? AND m.time < ? `
	}
	// SQLite merges the halves, since each comes in the order of its first column.
	return half(`search`, `search.rowid`) + `AND search MATCH ? UNION ALL ` + half(`unindexed u`, `u.id`) + `ORDER BY 1 ` + order,
		slices.Concat(args, within.args(), []any{expression}, args, within.args())
}
