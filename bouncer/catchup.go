package bouncer

import (
	"cmp"
	"math"
	"slices"
	"time"

	"lurker/history"
	"lurker/internal/accounts"
	"lurker/internal/fault"
)

const maxMissedMentions = 200

// Missed is what has been said in one buffer since the user, or the agent, last looked.
type Missed struct {
	*history.Buffer
	history.Stretch
	history.Counts
}

// Digest is what has been missed everywhere.
type Digest struct {
	DMs      []Missed           // people before services, then newest first
	Channels []Missed           // busiest first, and the muted last
	Mentions []*history.Message // the newest of those in channels, newest first
	Outages  []accounts.Outage  // newest first
	Cursor   int64
}

// CatchUp sums up what has happened after a cursor, or since a time, or with neither after the read markers.
func (c *Caller) CatchUp(cursor int64, since time.Time) (digest Digest, err error) {
	store, err := c.visibleHistory(accounts.Read, 0)
	if err != nil {
		return digest, err
	} else if cursor != 0 && !since.IsZero() {
		return digest, fault.Invalid("give a cursor or since, not both")
	} else if _, err := c.checkCursor(cursor); err != nil {
		return digest, err
	}
	buffers, err := c.Buffers(0)
	if err != nil {
		return digest, err
	}
	digest.Cursor = max(cursor, headOf(buffers))
	byMarkers := cursor == 0 && since.IsZero()
	stretch := history.Stretch{After: cursor, Last: headOf(buffers), Since: since}
	var counts map[int64]history.Counts
	if !byMarkers {
		if counts, err = store.CountNews(stretch); err != nil {
			return digest, err
		}
	}
	for _, b := range buffers {
		missed := Missed{b, stretch, counts[b.ID]}
		if byMarkers {
			missed.After, missed.Lines, missed.Alerts = b.ReadID, b.Unread, b.Mentions
		}
		if missed.Lines > 0 && b.Kind == history.DM {
			digest.DMs = append(digest.DMs, missed)
		} else if missed.Lines > 0 && b.Kind == history.Channel {
			digest.Channels = append(digest.Channels, missed)
		}
	}
	slices.SortFunc(digest.DMs, func(a, b Missed) int {
		return cmp.Or(cmp.Compare(min(b.Alerts, 1), min(a.Alerts, 1)), cmp.Compare(b.LastID, a.LastID))
	})
	loudness := func(m Missed) int {
		if m.Muted {
			return 0
		}
		return m.Lines
	}
	slices.SortStableFunc(digest.Channels, func(a, b Missed) int { return cmp.Compare(loudness(b), loudness(a)) })
	if digest.Mentions, err = mentionsIn(store, digest.Channels); err != nil {
		return digest, err
	}
	if byMarkers {
		cursor = lastLook(buffers, slices.Concat(digest.DMs, digest.Channels))
	}
	if since.IsZero() {
		since = time.UnixMilli(cursor) // Ids follow the clock.
	}
	digest.Outages, err = c.outages(since)
	return digest, err
}

func mentionsIn(store *history.Store, channels []Missed) (mentions []*history.Message, err error) {
	all, stretches, wanted := history.Stretch{After: math.MaxInt64}, map[int64]history.Stretch{}, 0
	for _, missed := range channels {
		if missed.Alerts > 0 {
			all = history.Stretch{After: min(all.After, missed.After), Last: max(all.Last, missed.Last), Since: missed.Since}
			stretches[missed.ID], wanted = missed.Stretch, wanted+missed.Alerts
		}
	}
	if wanted == 0 {
		return nil, nil
	}
	err = store.EachMention(all, func(m *history.Message) bool {
		if stretch := stretches[m.BufferID]; m.ID > stretch.After && m.ID <= stretch.Last {
			mentions = append(mentions, m)
		}
		return len(mentions) < min(wanted, maxMissedMentions)
	})
	return mentions, err
}

// lastLook returns the oldest read marker that has news behind it, or else the newest of all. A buffer that is
// muted or was never read says nothing about when the user was last here.
func lastLook(buffers []*history.Buffer, missed []Missed) (id int64) {
	for _, b := range buffers {
		id = max(id, b.ReadID)
	}
	for _, m := range missed {
		if m.ReadID != 0 && !m.Muted {
			id = min(id, m.ReadID)
		}
	}
	return id
}

func (c *Caller) outages(since time.Time) (all []accounts.Outage, err error) {
	networks, err := c.visibleNetworks(accounts.Read)
	for _, n := range networks {
		outages, err := c.bouncer.accounts.Outages(n.id, since)
		if err != nil {
			return nil, err
		}
		all = append(all, outages...)
	}
	slices.SortFunc(all, func(a, b accounts.Outage) int { return b.Began.Compare(a.Began) })
	return all, err
}

// MissedLines returns the newest lines of what was missed in a buffer, with the user's own among them.
func (c *Caller) MissedLines(missed Missed, limit int) ([]*history.Message, error) {
	page, err := c.Page(missed.Buffer, history.Window{After: missed.After, Before: missed.Last + 1, Since: missed.Since,
		Limit: limit, Types: history.Chat, Hide: history.Ignored | history.Imported})
	return page.Messages, err
}
