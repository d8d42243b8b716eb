package history

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"lurker/internal/rig"
	"lurker/internal/sqlite"
)

// indexed lists each rowid with its terms. The lines that wait are among them, and the fillers of merges are not.
func indexed(t *testing.T, s *Store) []string {
	_, err := s.db.Writer.Exec(`CREATE VIRTUAL TABLE IF NOT EXISTS vocabulary USING fts5vocab(search, instance);
		INSERT INTO search (rowid, terms) SELECT rowid, terms FROM unindexed; DELETE FROM unindexed`)
	rig.Check(t, err)
	rows, err := sqlite.All(s.db.Writer, sqlite.Value[string],
		`SELECT doc || ' ' || group_concat(term, ' ' ORDER BY term) FROM vocabulary WHERE doc > 0 GROUP BY doc`)
	rig.Check(t, err)
	return rows
}

// A search checks its candidates, so it would not show terms that a deletion has left behind.
func TestIndexThatWasKeptUpEqualsARebuiltOne(t *testing.T) {
	path := filepath.Join(t.TempDir(), "history.db")
	store, err := Open(t.Context(), path)
	rig.Check(t, err)
	defer func() { rig.Check(t, store.Close()) }()
	random, now := rand.New(rand.NewPCG(1, 2)), time.Now()
	pieces := strings.Fields("to be or a oolong \x02t\x02ea Café 東京 c++ -> 😀 www.example.test")
	text := func() (text string) {
		for range 1 + random.IntN(5) {
			text += pieces[random.IntN(len(pieces))] + " "
		}
		return text
	}
	for range 6 {
		records := make([]Record, 400)
		for i := range records {
			records[i] = Record{Log: Log{NetworkID: 1, Target: "#tea", Kind: Channel}, Nick: "pia", Text: text(),
				Time: now.Add(-time.Duration(random.IntN(100*24*3600)) * time.Second)}
		}
		slices.SortFunc(records, func(a, b Record) int { return a.Time.Compare(b.Time) })
		_, err := store.Import(t.Context(), func(yield func([]Record, error) bool) { yield(records, nil) }, false)
		rig.Check(t, err)
		rig.Check(t, store.SetRetention(t.Context(), Retention{NetworkID: 1, Days: 20 + random.IntN(80)}))
		_, err = store.Expire(t.Context(), now)
		rig.Check(t, err)
		for i := range 20 {
			m := &Message{NetworkID: 1, Target: "#tea", Kind: Channel, Time: now, Nick: "otto", Text: text(), MsgID: fmt.Sprint(random.Int())}
			entry := Entry{Messages: []*Message{m}}
			if i%3 == 0 {
				entry.Revisions = []*Revision{{Of: m, Text: text(), Delete: i%2 == 0}}
			}
			store.Append(entry)
			rig.Check(t, store.Sync(t.Context()))
		}
	}
	kept := indexed(t, store)
	lines, err := sqlite.First(store.db.Reader, sqlite.Value[int], `SELECT count(*) FROM messages`)
	rig.Check(t, err)
	rig.Equal(t, len(kept), lines)

	_, err = store.db.Writer.Exec(`INSERT INTO search (search) VALUES ('delete-all'); INSERT INTO reindex VALUES (0)`)
	rig.Check(t, err)
	rig.Check(t, store.Close())
	store, err = Open(t.Context(), path)
	rig.Check(t, err)
	rig.Equal(t, indexed(t, store), kept)
}
