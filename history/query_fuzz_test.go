package history_test

import (
	"path/filepath"
	"strings"
	"testing"

	"lurker/history"
	"lurker/internal/rig"
)

func TestQueryFiltersAreTakenOut(t *testing.T) {
	q := history.ParseQuery(`From:otto tea from:"pia" -from:kit in:#tea on:"home net" after:7d before:2024 has:link has:cake from: to:x`)
	rig.Equal(t, [][]string{q.From, q.NotFrom, q.In, q.On, {q.After, q.Before}},
		[][]string{{"otto", "pia"}, {"kit"}, {"#tea"}, {"home net"}, {"7d", "2024"}})
	rig.Equal(t, q.Matches("tea has:cake, from to:x https://example.test"), true, "the rest is text")
	rig.Equal(t, q.Matches("tea has:cake, from to:x"), false, "without a link")
}

// No query is an error, and the index finds a line exactly when the query matches it.
func FuzzSearch(f *testing.F) {
	for _, seed := range [][2]string{
		{`C++`, "I like c++."}, {`"green tea" -black OR`, "\x033green\x03 tea or"}, {`tea* OR "`, "teapot"}, {`東京 😀`, "東京タワー😀"},
		{`https://example.org/a?b=1`, "see https://example.org/a?b=1"}, {`NEAR(a b) ^x {y}: *`, "\\\xff\x7f"}, {`- -- -* "" has:link`, "www.x"},
	} {
		f.Add(seed[0], seed[1])
	}
	store, err := history.Open(f.Context(), filepath.Join(f.TempDir(), "history.db"))
	rig.Check(f, err)
	defer store.Close()
	m := &model{Store: store}
	f.Fuzz(func(t *testing.T, asked, text string) {
		m.network++
		text = strings.ToValidUTF8(text, "?") // as every line is once decoded
		m.store(t, history.Entry{Messages: []*history.Message{{Target: "#tea", Time: modelEpoch, Text: text}}})
		query := history.ParseQuery(asked)
		hits, err := m.Search(t.Context(), history.Search{Query: query, Networks: []int64{m.network}, Limit: 1})
		rig.Check(t, err)
		rig.Equal(t, len(hits.Messages) == 1, query.Matches(text), "found")
		rig.Equal(t, len(query.Marks(text)), len(text), "marks")
	})
}
