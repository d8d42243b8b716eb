package history_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"lurker/history"
	"lurker/internal/rig"
	"lurker/internal/rig/property"
)

// model is a real store in which each case of a property gets a network of its own.
type model struct {
	*history.Store
	network int64
}

var modelEpoch = time.Date(2024, 3, 1, 0, 0, 0, 0, time.UTC)

func newModel(t *testing.T) *model {
	store, err := history.Open(t.Context(), filepath.Join(t.TempDir(), "history.db"))
	rig.Check(t, err)
	t.Cleanup(func() { rig.Check(t, store.Close()) })
	return &model{Store: store}
}

// check runs a property, each time on an empty network.
func (m *model) check(t *testing.T, holds func(*rapid.T)) {
	property.Check(t, func(t *rapid.T) {
		m.network++
		holds(t)
	})
}

func (m *model) store(t rapid.TB, entry history.Entry) {
	for _, row := range entry.Messages {
		row.NetworkID, row.Kind = m.network, history.Channel
	}
	stored := make(chan struct{})
	entry.Then = func() { close(stored) }
	m.Append(entry)
	select {
	case <-stored:
	case <-time.After(rig.Patience):
		t.Fatal("not stored:", m.Err())
	}
}

// Times come in any order, as they do from servers.
var (
	modelTime = rapid.Map(rapid.IntRange(0, 12), func(n int) time.Time { return modelEpoch.Add(time.Duration(n) * 25 * time.Minute) })
	modelRow  = rapid.Custom(func(t *rapid.T) *history.Message {
		return &history.Message{
			Target: rapid.SampledFrom([]string{"#tea", "#TEA", "#den"}).Draw(t, "target"), Time: modelTime.Draw(t, "time"),
			Type:  rapid.SampledFrom([]history.Type{history.Privmsg, history.Notice, history.Join, history.Mode}).Draw(t, "type"),
			Flags: rapid.SampledFrom([]history.Flags{0, history.Self, history.Mention, history.Direct, history.Ignored}).Draw(t, "flags"),
			Nick:  "otto", Text: "oolong",
		}
	})
)

func rowsWhere(rows []*history.Message, keep func(*history.Message) bool) []*history.Message {
	return slices.DeleteFunc(slices.Clone(rows), func(row *history.Message) bool { return !keep(row) })
}

func requireSameRows(t rapid.TB, got, want []*history.Message, context any) {
	t.Helper()
	describe := func(rows []*history.Message) (lines []string) {
		for _, row := range rows {
			lines = append(lines, fmt.Sprint(row.ID, " ", row.Text))
		}
		return lines
	}
	if got, want := describe(got), describe(want); !slices.Equal(got, want) {
		t.Fatalf("%+v\n got %q\nwant %q", context, got, want)
	}
}

func TestPagesCoverAPeriodExactlyOnce(t *testing.T) {
	m := newModel(t)
	m.check(t, func(t *rapid.T) {
		rows := rapid.SliceOfN(modelRow, 1, 70).Draw(t, "rows")
		m.store(t, history.Entry{Messages: rows})
		window := history.Window{
			Since: rapid.OneOf(rapid.Just(time.Time{}), modelTime).Draw(t, "since"), Until: rapid.OneOf(rapid.Just(time.Time{}), modelTime).Draw(t, "until"),
			Forward: rapid.Bool().Draw(t, "forward"), Limit: rapid.IntRange(1, 9).Draw(t, "limit"),
			Counted: rapid.SampledFrom([]history.Types{history.AnyType, history.Chat}).Draw(t, "counted"),
		}
		want := rowsWhere(rows, func(row *history.Message) bool {
			return row.BufferID == rows[0].BufferID && !row.Time.Before(window.Since) && (window.Until.IsZero() || row.Time.Before(window.Until))
		})

		var got []*history.Message
		for more := true; more; {
			page, err := m.Page(rows[0].BufferID, window)
			if err != nil {
				t.Fatal(err)
			}
			counted := len(rowsWhere(page.Messages, func(row *history.Message) bool { return window.Counted.Has(row.Type) }))
			hasBehind, isFirst := page.HasNewer, len(got) == 0
			if more = page.HasOlder; window.Forward {
				more, hasBehind = page.HasNewer, page.HasOlder
			}
			if counted > window.Limit || more && counted < window.Limit || hasBehind == isFirst || !isFirst && len(page.Messages) == 0 {
				t.Fatalf("%+v gave %+v", window, page)
			}
			if len(page.Messages) > 0 && window.Forward {
				got, window.After = append(got, page.Messages...), page.Messages[len(page.Messages)-1].ID
			} else if len(page.Messages) > 0 {
				got, window.Before = slices.Concat(page.Messages, got), page.Messages[0].ID
			}
		}
		requireSameRows(t, got, want, window)
	})
}

func TestPageAroundARowHasItInTheMiddle(t *testing.T) {
	m := newModel(t)
	m.check(t, func(t *rapid.T) {
		rows := rapid.SliceOfN(modelRow, 1, 40).Draw(t, "rows")
		m.store(t, history.Entry{Messages: rows})
		rows = rowsWhere(rows, func(row *history.Message) bool { return row.BufferID == rows[0].BufferID })
		at, side := rapid.IntRange(0, len(rows)-1).Draw(t, "at"), rapid.IntRange(0, 5).Draw(t, "side")
		page, err := m.Page(rows[0].BufferID, history.Window{Around: rows[at].ID, Limit: 2*side + 1})
		first, end := max(0, at-side), min(len(rows), at+side+1)
		requireSameRows(t, page.Messages, rows[first:end], err)
		if page.HasOlder != (first > 0) || page.HasNewer != (end < len(rows)) {
			t.Fatalf("rows %d to %d of %d gave %+v", first, end, len(rows), page)
		}
	})
}

func TestKeptCountsEqualARecount(t *testing.T) {
	m := newModel(t)
	m.check(t, func(t *rapid.T) {
		rows := []*history.Message{modelRow.Draw(t, "first")}
		m.store(t, history.Entry{Messages: slices.Clone(rows)})
		everStored, markers := slices.Clone(rows), map[int64]int64{}
		pick := func(t *rapid.T) *history.Message {
			return everStored[rapid.IntRange(0, len(everStored)-1).Draw(t, "row")]
		}
		lastOf := func(buffer int64) (id int64) {
			for _, row := range rowsWhere(rows, func(row *history.Message) bool { return row.BufferID == buffer }) {
				id = row.ID
			}
			return id
		}
		t.Repeat(map[string]func(*rapid.T){
			"append": func(t *rapid.T) {
				more := rapid.SliceOfN(modelRow, 1, 5).Draw(t, "rows")
				m.store(t, history.Entry{Messages: more})
				rows, everStored = append(rows, more...), append(everStored, more...)
			},
			"delete": func(t *rapid.T) {
				gone := pick(t)
				m.store(t, history.Entry{Revisions: []*history.Revision{{Of: gone, Delete: true}}})
				rows = rowsWhere(rows, func(row *history.Message) bool { return row != gone })
			},
			"mark read": func(t *rapid.T) {
				row := pick(t)
				if _, err := m.MarkRead(t.Context(), row.BufferID, row.ID); err != nil {
					t.Fatal(err)
				}
				markers[row.BufferID] = max(markers[row.BufferID], min(row.ID, lastOf(row.BufferID)))
			},
			"": func(t *rapid.T) {
				buffers, err := m.Buffers(m.network)
				if err != nil || len(buffers) == 0 {
					t.Fatal("no buffers:", err)
				}
				for _, b := range buffers {
					unread := rowsWhere(rows, func(row *history.Message) bool {
						return row.BufferID == b.ID && row.ID > markers[b.ID] && row.IsUnread()
					})
					want := [4]int64{lastOf(b.ID), markers[b.ID], int64(len(unread)), int64(len(rowsWhere(unread, (*history.Message).Alerts)))}
					if got := [4]int64{b.LastID, b.ReadID, int64(b.Unread), int64(b.Mentions)}; got != want {
						t.Fatalf("%s has the last id, marker, unread and mentions %v, want %v", b.Name, got, want)
					}
				}
			},
		})
	})
}
