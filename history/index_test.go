package history_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"lurker/history"
	"lurker/internal/rig"
)

// A line that comes alone waits before it enters the index, and is found, edited and deleted all the same.
func TestLinesThatComeAlone(t *testing.T) {
	path := filepath.Join(t.TempDir(), "history.db")
	m := &model{network: 1}
	open := func() {
		var err error
		m.Store, err = history.Open(t.Context(), path)
		rig.Check(t, err)
	}
	open()
	defer func() { rig.Check(t, m.Close()) }()

	var tea int64
	find := func(query string, oldest bool) (texts []string) {
		hits, err := m.Search(t.Context(), history.Search{Query: history.ParseQuery(query), Buffers: []int64{tea}, Limit: 100, Oldest: oldest})
		rig.Check(t, err)
		for _, hit := range hits.Messages {
			texts = append(texts, hit.Text)
		}
		if !oldest {
			slices.Reverse(texts)
		}
		return texts
	}
	var want []string
	for i := range 60 {
		row := &history.Message{Target: "#tea", Time: modelEpoch, Nick: "otto", Text: fmt.Sprint("oolong ", i), MsgID: fmt.Sprint("m", i)}
		m.store(t, history.Entry{Messages: []*history.Message{row}})
		m.store(t, history.Entry{Messages: []*history.Message{{Target: "#den", Time: modelEpoch, Nick: "otto", Text: "oolong elsewhere"}}})
		tea = row.BufferID
		found, err := m.MessageByMsgID(tea, row.MsgID)
		if found == nil || found.ID != row.ID {
			t.Fatalf("line %d by its msgid: %v, %v", i, found, err)
		}
		switch i {
		case 20, 50:
			m.store(t, history.Entry{Revisions: []*history.Revision{{Of: row, Delete: true}}})
		case 21:
			m.store(t, history.Entry{Revisions: []*history.Revision{{Of: row, Text: "sencha"}}})
		case 25:
			rig.Check(t, m.Close())
			open()
			fallthrough
		default:
			want = append(want, row.Text)
		}
		rig.Equal(t, find("oolong", i%2 == 0), want, "after line", i)
	}
	rig.Equal(t, find("sencha", false), []string{"sencha"})
}
