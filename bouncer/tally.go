package bouncer

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"lurker/history"
	"lurker/internal/accounts"
	"lurker/internal/irctext"
)

// Tally counts what was said in a buffer.
type Tally struct {
	Lines    int
	Speakers []*Speaker     // the most talkative first
	ByDay    map[string]int // by date; only the days with lines
	ByHour   [24]int
}

// Speaker is somebody who has spoken in a buffer.
type Speaker struct {
	Nick  string
	Lines int
	Last  time.Time
}

// Tally counts a buffer's chat lines between two times, by the days and hours of a zone.
func (c *Caller) Tally(ctx context.Context, buffer *history.Buffer, since, until time.Time, zone *time.Location) (Tally, error) {
	tally := Tally{ByDay: map[string]int{}}
	store, err := c.historyFor(accounts.Read, buffer.NetworkID, buffer.Name)
	if err != nil {
		return tally, err
	}
	speakers := map[string]*Speaker{}
	quarters := map[time.Time]int{} // Every zone's hours begin at a quarter, and converting each line is slow.
	err = store.EachSpeaker(ctx, buffer, since, until, func(nick string, at time.Time) {
		key := irctext.Loose.Fold(nick)
		speaker := speakers[key]
		if speaker == nil {
			speaker = new(Speaker)
			speakers[key] = speaker
		}
		if speaker.Lines++; !at.Before(speaker.Last) {
			speaker.Nick, speaker.Last = nick, at
		}
		quarters[at.Truncate(15*time.Minute)]++
	})
	for quarter, lines := range quarters {
		tally.Lines += lines
		tally.ByDay[quarter.In(zone).Format(time.DateOnly)] += lines
		tally.ByHour[quarter.In(zone).Hour()] += lines
	}
	tally.Speakers = slices.SortedFunc(maps.Values(speakers), func(a, b *Speaker) int {
		return cmp.Or(cmp.Compare(b.Lines, a.Lines), strings.Compare(a.Nick, b.Nick))
	})
	return tally, err
}
