package history

import (
	"math/rand/v2"
	"path/filepath"
	"testing"
	"time"

	"lurker/internal/rig"
)

func TestDatedWalkSkipsWhatLiesBetweenItAndAWrongClock(t *testing.T) {
	store, err := Open(t.Context(), filepath.Join(t.TempDir(), "history.db"))
	rig.Check(t, err)
	defer store.Close()
	noon := time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	rows := make([]*Message, 1001)
	for i := range rows {
		rows[i] = &Message{NetworkID: 1, Target: "#tea", Kind: Channel, Nick: "otto", Time: noon.Add(time.Duration(i-500) * time.Hour)}
	}
	store.Append(Entry{Messages: []*Message{{NetworkID: 1, Target: "#den", Kind: Channel, Time: noon.AddDate(9, 0, 0)}}})
	store.Append(Entry{Messages: rows})
	store.Append(Entry{Messages: []*Message{{NetworkID: 1, Target: "#den", Kind: Channel, Time: noon.AddDate(-9, 0, 0)}}})
	rig.Check(t, store.Sync(t.Context()))
	skip := func(since, until time.Time, order string) span {
		within, err := spanOf(store.db.Reader, since, until)
		rig.Check(t, err)
		within, err = within.skipStrays(store.db.Reader, rows[0].BufferID, order)
		rig.Check(t, err)
		return within
	}
	rig.Equal(t, skip(noon, time.Time{}, "ASC").firstID, rows[500].ID)
	rig.Equal(t, skip(time.Time{}, noon.Add(time.Minute), "DESC").lastID, rows[500].ID)
}

func TestSpanIsAsTightAsTheHoursAllow(t *testing.T) {
	store, err := Open(t.Context(), filepath.Join(t.TempDir(), "history.db"))
	rig.Check(t, err)
	defer store.Close()
	random := rand.New(rand.NewPCG(1, 2))
	someHour := func() time.Time { return time.Unix((random.Int64N(2000)-300)*3600, 0) }
	rows := make([]*Message, 300)
	for i := range rows {
		rows[i] = &Message{NetworkID: 1, Target: "#tea", Kind: Channel, Time: someHour()}
	}
	store.Append(Entry{Messages: rows})
	rig.Check(t, store.Sync(t.Context()))
	for range 500 {
		since, until := someHour(), someHour()
		want := span{1, 0, since.UnixMilli(), until.UnixMilli()}
		for _, row := range rows {
			if row.Time.Before(since) || row.Time.After(until) {
				continue
			} else if want.lastID == 0 {
				want.firstID = row.ID
			}
			want.lastID = row.ID
		}
		got, err := spanOf(store.db.Reader, since, until)
		if got != want || err != nil {
			t.Fatalf("got %v, %v; want %v", got, err, want)
		}
	}
}
