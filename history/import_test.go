package history_test

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"lurker/history"
	"lurker/internal/rig"
)

// importLog imports what otto said in #tea in batches of a size, and returns how many lines were added.
func (m *model) importLog(t rapid.TB, log []history.Record, size int, dryRun bool) (added int) {
	log = slices.Clone(log)
	for i := range log {
		log[i].NetworkID, log[i].Target, log[i].Kind, log[i].Nick = m.network, "#tea", history.Channel, "otto"
	}
	tallies, err := m.Import(context.Background(), func(yield func([]history.Record, error) bool) {
		for batch := range slices.Chunk(log, size) {
			if !yield(batch, nil) {
				return
			}
		}
	}, dryRun)
	if err != nil {
		t.Fatal(err)
	}
	for _, tally := range tallies {
		added += tally.Added
	}
	return added
}

func (m *model) teaTexts(t rapid.TB) (texts []string) {
	buffer, err := m.Buffer(m.network, "#tea")
	if err != nil {
		t.Fatal(err)
	}
	for row, err := range m.Stored(buffer.ID, buffer.LastID) {
		if err != nil {
			t.Fatal(err)
		}
		texts = append(texts, row.Text)
	}
	return texts
}

// drawLog draws a log with few words and short pauses, so that many lines are equal. Its times are in whole units.
func drawLog(t *rapid.T, unit time.Duration) (log []history.Record, texts []string) {
	at := modelEpoch
	for range rapid.IntRange(1, 25).Draw(t, "lines") {
		at = at.Add(time.Duration(rapid.SampledFrom([]int{0, 0, 1, 2, 9, 70, 400}).Draw(t, "pause")) * time.Second)
		r := history.Record{Time: at.Truncate(unit), Text: rapid.SampledFrom([]string{"yes", "yes please", "no"}).Draw(t, "text")}
		if unit == time.Minute {
			r.Flags = history.ToTheMinute
		}
		log, texts = append(log, r), append(texts, r.Text)
	}
	return log, texts
}

var (
	logUnit   = rapid.SampledFrom([]time.Duration{time.Second, time.Minute})
	batchSize = rapid.IntRange(1, 30)
)

func TestResumedImportGivesTheLogOnce(t *testing.T) {
	t.Parallel()
	m := newModel(t)
	m.check(t, func(t *rapid.T) {
		log, want := drawLog(t, logUnit.Draw(t, "unit"))
		part := slices.Clone(log[:rapid.IntRange(0, len(log)).Draw(t, "stop")])
		missing := len(log) - len(part)
		if last := len(part) - 1; last >= 0 && rapid.Bool().Draw(t, "cut off") {
			part[last].Text, part[last].Flags = part[last].Text[:1], part[last].Flags|history.Unfinished
			missing++
		}
		m.importLog(t, part, batchSize.Draw(t, "size"), false)
		size := batchSize.Draw(t, "size")
		added := []int{m.importLog(t, log, size, true), m.importLog(t, log, size, false), m.importLog(t, log, 7, false), m.importLog(t, part, 7, false)}
		if got := m.teaTexts(t); !slices.Equal(got, want) || !slices.Equal(added, []int{missing, missing, 0, 0}) {
			t.Fatalf("added %v of %d missing, and got %q, want %q", added, missing, got, want)
		}
	})
}

func TestImportFillsOnlyWhatWasNotLogged(t *testing.T) {
	t.Parallel()
	m := newModel(t)
	m.check(t, func(t *rapid.T) {
		exact, want := drawLog(t, time.Second)
		lag := time.Duration(rapid.IntRange(-3000, 3000).Draw(t, "lag")) * time.Millisecond
		var live history.Entry
		for _, r := range exact {
			if rapid.Bool().Draw(t, "logged") {
				live.Messages = append(live.Messages, &history.Message{Target: "#tea", Time: r.Time.Add(lag), Nick: "Otto", Text: "\x02" + r.Text})
			}
		}
		m.store(t, live)
		if logUnit.Draw(t, "unit") == time.Minute {
			for i := range exact {
				exact[i].Time, exact[i].Flags = exact[i].Time.Truncate(time.Minute), history.ToTheMinute
			}
		}
		added := []int{m.importLog(t, exact, batchSize.Draw(t, "size"), false), m.importLog(t, exact, batchSize.Draw(t, "size"), false)}
		if fmt.Sprint(added) != fmt.Sprint([]int{len(want) - len(live.Messages), 0}) {
			t.Fatalf("added %v to %d of %d lines", added, len(live.Messages), len(want))
		}
	})
}

func TestPlaybackAfterAnImportIsNotDoubled(t *testing.T) {
	t.Parallel()
	m := newModel(t)
	m.network++
	m.importLog(t, []history.Record{{Time: modelEpoch, Text: "yes", Flags: history.ToTheMinute}, {Time: modelEpoch.Add(65 * time.Second), Text: "no"}}, 10, false)
	var playback history.Entry
	replay := new(history.Replay)
	for i, text := range []string{"\x02yes", "yes", "no", "no"} {
		at := modelEpoch.Add(time.Duration(42+10*i) * time.Second)
		playback.Messages = append(playback.Messages, &history.Message{Target: "#tea", Time: at, Nick: "otto", Text: text, MsgID: fmt.Sprint("m", i), Replay: replay})
	}
	m.store(t, playback)
	rig.Equal(t, m.teaTexts(t), []string{"yes", "no", "yes", "no"})
}

func TestTwoCopiesOfALogAreOne(t *testing.T) {
	t.Parallel()
	m := newModel(t)
	for _, size := range []int{1, 10} {
		m.network++
		line := func(copy int, text string, flags history.Flags) history.Record {
			return history.Record{Log: history.Log{Copy: copy}, Time: modelEpoch, Text: text, Flags: flags}
		}
		m.importLog(t, []history.Record{
			line(1, "same", 0), line(1, "same", 0), line(1, "cut o", history.Unfinished),
			line(2, "same", 0), line(2, "same", 0), line(2, "cut off", 0), line(2, "more", 0),
		}, size, false)
		rig.Equal(t, m.teaTexts(t), []string{"same", "same", "cut off", "more"}, "in batches of", size)
	}
}

// Uproar's channels can be renamed, and two can share a name.
func TestImportFindsABufferByItsOutsideKey(t *testing.T) {
	t.Parallel()
	m := newModel(t)
	m.network++
	m.store(t, history.Entry{Messages: []*history.Message{{Target: "#tea", OutsideKey: "c1", Time: modelEpoch, Nick: "otto", Text: "edited", MsgID: "m1"}}})
	record := func(key, text, msgid string) history.Record {
		return history.Record{Log: history.Log{NetworkID: m.network, Target: "#old", Kind: history.Channel, OutsideKey: key},
			Time: modelEpoch, Nick: "otto", Text: text, MsgID: msgid}
	}
	for range 2 {
		_, err := m.Import(t.Context(), func(yield func([]history.Record, error) bool) {
			yield([]history.Record{record("c1", "as first said", "m1"), record("c1", "missed", "m2"), record("c2", "elsewhere", "m3")}, nil)
		}, false)
		rig.Check(t, err)
		rig.Equal(t, m.teaTexts(t), []string{"missed", "edited"})
		buffers, err := m.Buffers(m.network)
		rig.Check(t, err)
		rig.Equal(t, len(buffers), 2)
	}
}
