package history_test

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"lurker/history"
	"lurker/internal/rig"
)

func TestExpiryErasesAllButBookmarks(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "history.db")
	store, err := history.Open(t.Context(), path)
	rig.Check(t, err)
	defer store.Close()
	m := &model{store, 1}
	fileHolds := func(text string) bool {
		file, err := os.ReadFile(path)
		rig.Check(t, err)
		return strings.Contains(string(file), text)
	}
	log := []history.Record{{Time: modelEpoch.Add(-time.Hour), Text: "quincewood"}, {Time: modelEpoch, Text: "saved", Flags: history.Bookmarked}}
	for n := range 3000 {
		log = append(log, history.Record{Time: modelEpoch, Text: fmt.Sprint("zebrawood ", n)})
	}
	m.importLog(t, log, len(log), false)
	rig.Check(t, m.SetRetention(t.Context(), history.Retention{NetworkID: 1, Days: 30}))
	deleted, err := m.Expire(t.Context(), modelEpoch.AddDate(0, 0, 30))
	rig.Check(t, err)
	// The others are on their last day. One line is cut out of the index, where many are marked.
	rig.Equal(t, slices.Collect(maps.Values(deleted)), []int{1})
	rig.Equal(t, fileHolds("uincewood"), false)

	// Each run is interrupted a little later than the one before, and the last must finish their work.
	for patience := time.Millisecond; ; patience *= 2 {
		ctx, cancel := context.WithTimeout(t.Context(), patience)
		_, err = m.Expire(ctx, modelEpoch.AddDate(0, 0, 31))
		interrupted := ctx.Err() != nil
		if cancel(); !interrupted {
			break
		}
	}
	rig.Check(t, err)
	rig.Equal(t, m.teaTexts(t), []string{"saved"})
	rig.Equal(t, fileHolds("ebrawood"), false)
}
