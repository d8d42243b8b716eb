package history

import (
	"database/sql"
	"fmt"
	"slices"
	"strconv"

	"lurker/internal/sqlite"
)

// FTS5 walks and seeks many times faster towards higher rowids than towards lower ones, and searches go from
// new to old. So a line's rowid in the index is this minus its id. Until the year 2109 that fits in 6 bytes.
const mirror = 1<<42 - 1

// FTS5 writes a segment for each commit, which takes twice as long as all the rest of storing one line. So
// up to this many lines that come alone wait in the table unindexed, and then enter the index together.
const maxUnindexed = 16

const insertTerms = `INSERT INTO search (rowid, terms) SELECT CAST(key AS INTEGER), value FROM json_each(?)`

// addToIndex indexes messages, or lets a single one wait.
func (t *txn) addToIndex(messages []*Message) error {
	if len(messages) != 1 || t.store.unindexed >= maxUnindexed {
		return t.index(insertTerms, messages)
	}
	terms := appendTerms(nil, messages[0])
	if len(terms) == 0 {
		return nil
	}
	t.store.unindexed++
	_, err := t.Exec(`INSERT INTO unindexed (rowid, terms) VALUES (?, ?)`, mirror-messages[0].ID, string(terms))
	return err
}

// index runs one statement over a JSON object of rowids and terms, because FTS5 writes a new segment after each
// statement, and whenever the rowids fall. Terms hold nothing that JSON would escape. The lines that wait go first.
func (t *txn) index(statement string, messages []*Message) error {
	const usualSize = 128
	object := append(make([]byte, 0, usualSize*len(messages)), '{')
	for _, m := range slices.Backward(messages) {
		if m.terms == "" && m.MsgID == "" {
			continue
		}
		object = append(strconv.AppendInt(append(object, '"'), mirror-m.ID, 10), `":"`...)
		object = append(appendTerms(object, m), `",`...)
	}
	if len(object) == 1 {
		return nil
	}
	object[len(object)-1] = '}'
	t.store.unindexed = 0
	_, err := t.Exec(`INSERT INTO search (rowid, terms) SELECT rowid, terms FROM unindexed; DELETE FROM unindexed`)
	if err == nil {
		_, err = t.Exec(statement, string(object))
	}
	return err
}

// reindex indexes the lines above the id in the table reindex, where a migration that empties the index puts 0.
// Each step is a transaction, so a crash loses no more than one.
func (s *Store) reindex() error {
	const step = 5000
	for {
		after, err := sqlite.All(s.db.Writer, sqlite.Value[int64], `SELECT after_id FROM reindex`)
		if len(after) == 0 || err != nil {
			return err
		}
		err = s.transact(func(t *txn) error {
			messages, err := sqlite.All(t, scanMessage, selectMessages+`WHERE m.id > ? ORDER BY m.id LIMIT ?`, after[0], step)
			if err != nil {
				return err
			} else if len(messages) == 0 {
				return sqlite.Run(t, `DELETE FROM reindex`)
			}
			for _, m := range messages {
				m.terms = textTerms(m)
			}
			t.unindexed = messages
			return sqlite.Run(t, `UPDATE reindex SET after_id = ?`, messages[len(messages)-1].ID)
		})
		if err != nil {
			return err
		}
	}
}

// candidates asks for the rows of a span that meet a condition and may match an expression. Those that wait for
// the index always may, so the caller checks each.
type candidates struct {
	expression string
	within     span
	oldest     bool   // walk from the old end
	condition  string // empty, or ends in AND
	args       []any  // of the condition
}

// SQLite merges the halves of the query, since each comes in the order of its first column.
var selectCandidates = fmt.Sprintf(`SELECT i.rowid, %s FROM %%s i CROSS JOIN messages m ON m.id = %d - i.rowid
	CROSS JOIN buffers b ON b.id = m.buffer WHERE %%s i.rowid BETWEEN ? AND ? AND m.time >= ? AND m.time < ? `, columnsAfterID, mirror)

// each visits the rows as they are stored, until visit returns false.
func (c candidates) each(db sqlite.Querier, visit func(*Message) bool) error {
	order := "ASC"
	if c.oldest {
		order = "DESC"
	}
	query := fmt.Sprintf(selectCandidates, "search", c.condition) + `AND search MATCH ? UNION ALL ` +
		fmt.Sprintf(selectCandidates, "unindexed", c.condition) + `ORDER BY 1 ` + order
	half := append(slices.Clip(c.args), mirror-c.within.lastID, mirror-c.within.firstID, c.within.since, c.within.until)
	return sqlite.Each(db, func(rows *sql.Rows) (*Message, error) {
		m, err := scanMessage(rows)
		m.ID = mirror - m.ID
		return m, err
	}, visit, query, slices.Concat(half, []any{c.expression}, half)...)
}
