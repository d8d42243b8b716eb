package upstream

import (
	"fmt"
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

func (c *conn) historyPage() int { return min(c.status.Support.Limit("CHATHISTORY", 100), 500) }

// fillGap asks for what was said after a time.
func (c *conn) fillGap(target string, after time.Time) {
	if !c.status.Caps["draft/chathistory"] || after.IsZero() || !irctext.IsToken(target) {
		return
	}
	c.filling[c.roster.casemap.Fold(target)] = after
	// Other lines may share the last one's millisecond; history drops the doubles.
	c.post(link.Request{Quiet: true, Lines: []string{fmt.Sprintf("CHATHISTORY AFTER %s timestamp=%s %d",
		target, irctext.FormatTime(after.Add(-time.Millisecond)), c.historyPage())}})
}

func (c *conn) continueGap(g *gap) {
	key := c.roster.casemap.Fold(g.target)
	after, asked := c.filling[key]
	delete(c.filling, key)
	if asked && g.lines >= c.historyPage() {
		if !g.last.After(after) { // A whole page within one millisecond.
			g.last = after.Add(time.Millisecond)
		}
		c.fillGap(g.target, g.last)
	}
}

// fillPrivateGaps asks who wrote to us while we were gone.
func (c *conn) fillPrivateGaps() {
	if c.status.Caps["draft/chathistory"] && !c.gapStart.IsZero() {
		c.post(link.Request{Quiet: true, Lines: []string{fmt.Sprintf("CHATHISTORY TARGETS timestamp=%s timestamp=%s %d",
			irctext.FormatTime(c.gapStart), irctext.FormatTime(time.Now().Add(time.Hour)), c.historyPage())}})
	}
}

func (c *conn) onHistoryTarget(in *incoming) {
	if target := in.Params[1]; strings.EqualFold(in.Params[0], "TARGETS") && !c.status.Support.IsChannel(target) && len(c.filling) < maxChannels {
		c.fillGap(target, c.gapStart)
	}
}

// onHistoricLine stores what was said, and lets nothing from the past change the present.
func (c *conn) onHistoricLine(in *incoming) {
	g := in.batch.gap
	g.lines, g.last = g.lines+1, in.time
	if isChat(in.Command) {
		if c.recordChat(in, &g.pass); len(in.event.Messages) > 0 {
			in.event.Line = in.Message
			c.emit(&in.event)
		}
	}
}
