package upstream

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"lurker/bouncer/link"
	"lurker/history"
	"lurker/internal/irctext"
)

// replayWatch spots what a server replays unasked: lines from before we connected or joined.
type replayWatch struct {
	since time.Time
	pass  *history.Replay
}

func newReplayWatch(since time.Time) replayWatch { return replayWatch{since, new(history.Replay)} }

func (w *replayWatch) of(in *incoming) *history.Replay {
	if in.time.Before(w.since) {
		return w.pass
	}
	return nil
}

// gap is one batch of history.
type gap struct {
	target string
	pass   history.Replay
	lines  int
	last   time.Time
}

// fill is history that we have asked for and not yet got in full.
type fill struct {
	target string
	after  time.Time
}

func (c *conn) hasHistory() bool {
	return c.status.Caps["draft/chathistory"] && c.status.Caps["server-time"]
}

func (c *conn) historyPage() int { return min(c.status.Support.Limit("CHATHISTORY", 100), 500) }

// fillGap asks for what was said after a time, or from where a lost connection cut the last fill short.
func (c *conn) fillGap(target string, after time.Time) {
	key := c.roster.casemap.Fold(target)
	if unfinished, ok := c.filling[key]; ok && unfinished.after.Before(after) {
		after = unfinished.after
	}
	if !c.hasHistory() || after.IsZero() || !irctext.IsToken(target) || len(c.filling) > link.MaxChannels {
		return
	}
	c.filling[key] = fill{target, after}
	// Other lines may share the last one's millisecond; history drops the doubles.
	c.inquire(fmt.Sprintf("CHATHISTORY AFTER %s timestamp=%s %d", target, irctext.FormatTime(after.Add(-time.Millisecond)), c.historyPage()))
	// Ahead of the surveys: the longer it waits, the more live lines are stored before it.
	for i := len(c.background) - 1; i > 0 && !c.background[i-1].has("CHATHISTORY"); i-- {
		c.background[i-1], c.background[i] = c.background[i], c.background[i-1]
	}
}

// keepGapOpen notes where a channel's gap began, before the row of a refused JOIN becomes its newest.
func (c *conn) keepGapOpen(channel string) {
	key := c.roster.casemap.Fold(channel)
	if _, noted := c.filling[key]; !noted && c.hasHistory() && c.status.Support.IsChannel(channel) {
		if after := c.host.LastSeen(channel); !after.IsZero() {
			c.filling[key] = fill{channel, after}
		}
	}
}

func (c *conn) continueGap(g *gap) {
	key := c.roster.casemap.Fold(g.target)
	asked, ok := c.filling[key]
	delete(c.filling, key)
	if ok && g.lines >= c.historyPage() && !g.last.Before(asked.after) {
		if g.last.Equal(asked.after) { // A whole page within one millisecond.
			g.last = g.last.Add(time.Millisecond)
		}
		c.fillGap(g.target, g.last)
	}
}

// fillPrivateGaps asks who wrote to us while we were gone.
func (c *conn) fillPrivateGaps() {
	if !c.hasHistory() || c.gapStart.IsZero() {
		return
	}
	for _, unfinished := range slices.Collect(maps.Values(c.filling)) {
		if !c.status.Support.IsChannel(unfinished.target) {
			c.fillGap(unfinished.target, unfinished.after)
		}
	}
	c.post(link.Request{Quiet: true, Lines: []string{fmt.Sprintf("CHATHISTORY TARGETS timestamp=%s timestamp=%s %d",
		irctext.FormatTime(c.gapStart), irctext.FormatTime(time.Now().Add(time.Hour)), c.historyPage())}})
}

func (c *conn) onHistoryTarget(in *incoming) {
	target := in.Params[1]
	if _, asked := c.filling[c.roster.casemap.Fold(target)]; !asked && strings.EqualFold(in.Params[0], "TARGETS") && !c.status.Support.IsChannel(target) {
		c.fillGap(target, c.gapStart)
	}
}

// onHistoricLine stores what was said, and lets nothing from the past change the present.
func (c *conn) onHistoricLine(in *incoming) {
	g := in.batch.gap
	g.lines, g.last = g.lines+1, in.time
	if irctext.IsChat(in.Command) {
		if c.recordChat(in, &g.pass); len(in.event.Messages) > 0 {
			in.event.Line = in.Message
			c.emit(&in.event)
		}
	}
}
