package history

import (
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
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
	idsOf := map[time.Time][]int64{}
	for _, row := range rows {
		idsOf[row.Time] = append(idsOf[row.Time], row.ID)
	}
	for range 500 {
		since, until := someHour(), someHour()
		loose := span{rows[random.IntN(150)].ID, rows[150+random.IntN(150)].ID, since.UnixMilli(), until.UnixMilli()}
		want := span{math.MaxInt64, 0, loose.since, loose.until}
		for hour, ids := range idsOf {
			if first, last := ids[0], ids[len(ids)-1]; !hour.Before(since) && !hour.After(until) && last >= loose.firstID && first <= loose.lastID {
				want.firstID, want.lastID = min(want.firstID, max(first, loose.firstID)), max(want.lastID, min(last, loose.lastID))
			}
		}
		if want.lastID == 0 {
			want.firstID = loose.firstID
		}
		got, err := loose.tighten(store.db.Reader)
		if got != want || err != nil {
			t.Fatalf("got %v, %v; want %v", got, err, want)
		}
	}
}

// With no time to spare, a search ends only if it skips the lines between. If it cannot, it must still be cut off.
func TestDatedSearchGetsPastAWrongClock(t *testing.T) {
	t.Parallel()
	store, err := Open(t.Context(), filepath.Join(t.TempDir(), "history.db"))
	rig.Check(t, err)
	defer store.Close()
	noon := time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	at := func(hours int) time.Time { return noon.Add(time.Duration(hours) * time.Hour) }
	rows := make([]*Message, 20_000)
	for i := range rows {
		rows[i] = &Message{NetworkID: 1, Target: "#tea", Kind: Channel, Text: "oolong", Time: noon}
	}
	last := len(rows) - 1
	for row, hours := range map[int]int{0: 1, last: 2, 1: 5, last - 1: 5} {
		rows[row].Time = at(hours)
	}
	store.Append(Entry{Messages: rows})
	rig.Check(t, store.Sync(t.Context()))
	for _, query := range []string{"", "oolong", "ool*"} {
		for _, oldest := range []bool{false, true} {
			find := func(since, until int) (ids []int64, rounds int) {
				search := Search{Query: ParseQuery(query), Since: at(since), Until: at(until),
					Networks: []int64{1}, Oldest: oldest, Limit: 10, Budget: 1}
				for more := true; more; rounds++ {
					hits, err := store.Search(t.Context(), search)
					rig.Check(t, err)
					for _, hit := range hits.Messages {
						ids = append(ids, hit.ID)
					}
					if more = hits.CutOffAt != 0; oldest {
						search.After = hits.CutOffAt
					} else {
						search.Before = hits.CutOffAt
					}
				}
				return slices.Sorted(slices.Values(ids)), rounds
			}
			ids, rounds := find(1, 3)
			rig.Equal(t, ids, []int64{rows[0].ID, rows[last].ID}, query, oldest)
			rig.Equal(t, rounds, 1, query, oldest)
			ids, rounds = find(5, 6)
			rig.Equal(t, ids, []int64{rows[1].ID, rows[last-1].ID}, query, oldest)
			rig.Equal(t, rounds, 2, query, oldest)
		}
	}
}
