package mcp

import (
	"context"
	"maps"
	"slices"
	"time"

	"lurker/bouncer"
	"lurker/history"
	"lurker/internal/irctext"
)

const (
	bytesPerToken  = 3.5 // Chat is full of nicks, times and typos, which take more tokens than prose.
	frameBytes     = 250 // the keys, the cursor and leftOut
	firstDMLines   = 3
	mostDMLines    = 200
	mostOutages    = 5
	mentionContext = 2
	longestLine    = 500 // characters
)

// briefing is a [bouncer.Digest] cut to a size.
type briefing struct {
	DMs      []*conversation `json:"dms"`
	Mentions []*conversation `json:"mentions"`
	Channels []*conversation `json:"channels"`
	Offline  []outage        `json:"offline"`
	LeftOut  map[string]int  `json:"leftOut,omitempty"`
	Cursor   int64           `json:"cursor"`

	caller   *bouncer.Caller
	digest   bouncer.Digest
	networks map[int64]string
	used     int
	shown    map[int64]bool // the mentions, some of which come as the context of others
	err      error
}

type conversation struct {
	NetworkID int64    `json:"networkId"`
	Network   string   `json:"network"`
	Target    string   `json:"target"`
	ID        int64    `json:"id,omitempty"` // of a mention
	Unread    int      `json:"unread,omitempty"`
	Mentions  int      `json:"mentions,omitempty"`
	Muted     bool     `json:"muted,omitempty"`
	After     int64    `json:"after,omitempty"` // where the missed lines start
	Lines     []string `json:"lines,omitempty"`

	earlier []*history.Message // fetched, and not yet among Lines
	heard   int                // how many of Lines count as unread
}

type outage struct {
	Network string  `json:"network"`
	From    *string `json:"from"`
	To      *string `json:"to"` // null while it lasts
}

func catchUp(_ context.Context, c *bouncer.Caller, a struct {
	Cursor    int64  `json:"cursor,omitempty" jsonschema:"From an earlier result: report only what came later, read or not."`
	Since     string `json:"since,omitempty" jsonschema:"Report what came from this time on, read or not: a date (2026-03-01), a time or a span back from now (12h, 7d)."`
	MaxTokens int    `json:"maxTokens,omitempty" default:"4000" max:"20000" jsonschema:"About how many tokens the answer may take; at least 200."`
}) (any, error) {
	since, _, err := period{Since: a.Since}.times(time.UTC)
	if err != nil {
		return nil, err
	}
	return brief(c, a.Cursor, since, a.MaxTokens)
}

func brief(c *bouncer.Caller, cursor int64, since time.Time, tokens int) (*briefing, error) {
	digest, err := c.CatchUp(cursor, since)
	if err != nil {
		return nil, err
	}
	b := &briefing{DMs: []*conversation{}, Mentions: []*conversation{}, Channels: []*conversation{}, Offline: []outage{},
		Cursor: digest.Cursor, caller: c, digest: digest, used: frameBytes, shown: map[int64]bool{}}
	b.networks, b.err = networkNames(c)
	// Each part first fills up to a share of the budget, so that a flood of one kind cannot hide the others.
	for _, step := range []struct {
		add   func(limit int)
		share float64
	}{
		{b.addOutages, 0.6}, {b.addDMs, 0.5}, {b.addDMLines, 0.5}, {b.addMentions, 0.85}, {b.addChannels, 1},
		{b.addDMs, 1}, {b.addDMLines, 1}, {b.addMentions, 1},
	} {
		step.add(int(float64(max(tokens, 200)) * bytesPerToken * step.share))
	}
	b.countLeftOut()
	return b, b.err
}

// take uses up the room for a value, if that keeps within the limit.
func (b *briefing) take(value any, limit int) bool {
	size := len(encode(value)) + len(",")
	if b.err != nil || b.used+size > limit {
		return false
	}
	b.used += size
	return true
}

func (b *briefing) addOutages(limit int) {
	for _, o := range b.digest.Outages[:min(mostOutages, len(b.digest.Outages))] {
		entry := outage{b.networks[o.NetworkID], timeOrNull(o.Began, time.DateTime), timeOrNull(o.Ended, time.DateTime)}
		if !b.take(entry, limit) {
			return
		}
		b.Offline = append(b.Offline, entry)
	}
}

func (b *briefing) entryOf(missed bouncer.Missed) *conversation {
	return &conversation{NetworkID: missed.NetworkID, Network: b.networks[missed.NetworkID], Target: missed.Name,
		Unread: missed.Lines, Muted: missed.Muted, After: missed.After}
}

func (b *briefing) addDMs(limit int) {
	for _, missed := range b.digest.DMs[len(b.DMs):] {
		if b.err != nil {
			return
		}
		dm := b.entryOf(missed)
		dm.earlier, b.err = b.caller.MissedLines(missed, mostDMLines)
		for range min(firstDMLines, len(dm.earlier)) {
			dm.extend()
		}
		if !b.take(dm, limit) {
			return
		}
		b.DMs = append(b.DMs, dm)
	}
}

// extend puts the next earlier line in front.
func (dm *conversation) extend() {
	m := dm.earlier[len(dm.earlier)-1]
	dm.earlier, dm.Lines = dm.earlier[:len(dm.earlier)-1], slices.Insert(dm.Lines, 0, datedLine(m))
	if m.IsUnread() {
		dm.heard++
	}
}

// addDMLines lengthens the conversations in turn, a line at a time.
func (b *briefing) addDMLines(limit int) {
	for grown := true; grown; {
		grown = false
		for _, dm := range b.DMs {
			if len(dm.earlier) > 0 && b.take(datedLine(dm.earlier[len(dm.earlier)-1]), limit) {
				dm.extend()
				grown = true
			}
		}
	}
}

func (b *briefing) addMentions(limit int) {
	for _, m := range b.digest.Mentions {
		if b.shown[m.ID] || b.err != nil {
			continue
		}
		var before, after []*history.Message
		before, after, b.err = b.caller.Context(m, mentionContext)
		mention := &conversation{NetworkID: m.NetworkID, Network: b.networks[m.NetworkID], Target: m.Target, ID: m.ID}
		rows := slices.DeleteFunc(slices.Concat(before, []*history.Message{m}, after), func(row *history.Message) bool {
			return row.Is(history.Ignored) || b.shown[row.ID]
		})
		for _, row := range rows {
			mention.Lines = append(mention.Lines, datedLine(row))
		}
		if !b.take(mention, limit) {
			return
		}
		b.Mentions = append(b.Mentions, mention)
		for _, row := range rows {
			b.shown[row.ID] = true
		}
	}
}

func (b *briefing) addChannels(limit int) {
	for _, missed := range b.digest.Channels {
		channel := b.entryOf(missed)
		if channel.Mentions = missed.Alerts; !b.take(channel, limit) {
			return
		}
		b.Channels = append(b.Channels, channel)
	}
}

func (b *briefing) countLeftOut() {
	b.LeftOut = map[string]int{"dms": len(b.digest.DMs) - len(b.DMs), "channels": len(b.digest.Channels) - len(b.Channels),
		"offline": len(b.digest.Outages) - len(b.Offline)}
	for _, missed := range b.digest.DMs {
		b.LeftOut["dmLines"] += missed.Lines
	}
	for _, dm := range b.DMs {
		b.LeftOut["dmLines"] -= dm.heard
	}
	for _, missed := range b.digest.Channels {
		b.LeftOut["mentions"] += missed.Alerts
	}
	for _, m := range b.digest.Mentions {
		if b.shown[m.ID] {
			b.LeftOut["mentions"]--
		}
	}
	maps.DeleteFunc(b.LeftOut, func(_ string, count int) bool { return count <= 0 })
}

func datedLine(m *history.Message) string {
	layout := "01-02 15:04 "
	if m.Time.Year() != time.Now().UTC().Year() {
		layout = "2006-" + layout
	}
	return irctext.Shorten(oneLine(m.Time.Format(layout)+said(m)), longestLine)
}
