package history_test

import (
	"path/filepath"
	"testing"
	"time"

	"lurker/history"
	"lurker/internal/rig"
)

func TestAPanicInTheWriterCostsOneEntry(t *testing.T) {
	store, err := history.Open(t.Context(), filepath.Join(t.TempDir(), "history.db"))
	rig.Check(t, err)
	defer store.Close()
	line := func(text string) []*history.Message {
		return []*history.Message{{NetworkID: 1, Target: "#tea", Kind: history.Channel, Time: time.Now(), Nick: "otto", Text: text}}
	}
	busy, appended := make(chan struct{}), make(chan struct{})
	store.Append(history.Entry{Messages: line("one"), Then: func() {
		close(busy)
		<-appended // So that the rest make one batch.
		panic("a subscriber's bug")
	}})
	<-busy
	store.Append(history.Entry{Messages: line("two")})
	store.Append(history.Entry{Messages: line("poison"), Revisions: []*history.Revision{nil}})
	store.Append(history.Entry{Messages: line("three")})
	close(appended)
	rig.Check(t, store.Sync(t.Context()))

	buffer, err := store.Buffer(1, "#tea")
	rig.Check(t, err)
	page, err := store.Page(buffer.ID, history.Window{Limit: 10})
	rig.Check(t, err)
	var texts []string
	for _, m := range page.Messages {
		texts = append(texts, m.Text)
	}
	rig.Equal(t, texts, []string{"one", "two", "1 lines of #tea were lost while history could not be stored", "three"})
}
