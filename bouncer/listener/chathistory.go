package listener

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"lurker/history"
	"lurker/internal/irctext"
)

const maxHistory = 1000

// point is a place in history: a message, a time, or with neither no limit at all.
type point struct {
	msgid string
	id    int64 // once the msgid has been looked up
	time  time.Time
}

func parsePoint(text string) (p point, ok bool) {
	switch kind, value, _ := strings.Cut(text, "="); kind {
	case "msgid":
		return point{msgid: value}, value != ""
	case "timestamp":
		p.time, ok = parseTime(value)
	}
	return p, ok
}

// parseTime reads a server-time. The zero time means "no limit" to history, so it is moved just past that.
func parseTime(text string) (time.Time, bool) {
	t, err := time.Parse(time.RFC3339, text)
	if earliest := time.UnixMilli(1); t.Before(earliest) {
		t = earliest
	}
	return t, err == nil
}

func (p point) compare(other point) int {
	if p.id != 0 && other.id != 0 {
		return cmp.Compare(p.id, other.id)
	}
	return p.time.Compare(other.time)
}

// between returns the window strictly between two points.
func between(after, before point, forward bool) history.Window {
	w := history.Window{After: after.id, Before: before.id, Forward: forward}
	if after.id == 0 && !after.time.IsZero() {
		w.Since = after.time.Add(time.Millisecond)
	}
	if before.id == 0 {
		w.Until = before.time
	}
	return w
}

// historyQuery is a CHATHISTORY command.
type historyQuery struct {
	subcommand, target string
	points             [2]point
	limit              int
}

// historyParams says how many parameters each subcommand has, itself included.
var historyParams = map[string]int{"LATEST": 4, "BEFORE": 4, "AFTER": 4, "AROUND": 4, "BETWEEN": 5, "TARGETS": 4}

func parseHistoryQuery(params []string) (q historyQuery, err error) {
	if len(params) == 0 {
		return q, failure{"INVALID_PARAMS", "*", "Insufficient parameters"}
	}
	q.subcommand = strings.ToUpper(params[0])
	switch wanted := historyParams[q.subcommand]; {
	case wanted == 0:
		return q, failure{"INVALID_PARAMS", params[0], "Unknown command"}
	case len(params) < wanted:
		return q, failure{"INVALID_PARAMS", q.subcommand, "Insufficient parameters"}
	case len(params) > wanted:
		return q, failure{"INVALID_PARAMS", q.subcommand, "Too many parameters"}
	}
	selectors, limit := params[1:len(params)-1], params[len(params)-1]
	if q.subcommand != "TARGETS" {
		q.target, selectors = selectors[0], selectors[1:]
	}
	for i, text := range selectors {
		var ok bool
		q.points[i], ok = parsePoint(text)
		if !ok && (text != "*" || q.subcommand != "LATEST") || q.subcommand == "TARGETS" && q.points[i].msgid != "" {
			return q, failure{"INVALID_PARAMS", q.subcommand, text, "Invalid timestamp or msgid"}
		}
	}
	if q.limit, err = strconv.Atoi(limit); err != nil || q.limit < 0 {
		return q, failure{"INVALID_PARAMS", q.subcommand, limit, "Invalid limit"}
	}
	q.limit = min(q.limit, maxHistory)
	return q, nil
}

func (c *client) onChathistory(r *request) error {
	q, err := parseHistoryQuery(r.Params)
	if err != nil {
		return err
	} else if q.subcommand == "TARGETS" {
		return failWith(c.sendTargets(q), "MESSAGE_ERROR", q.subcommand, "*")
	}
	var rows []*history.Message
	buffer, err := c.findBuffer(q.target)
	if buffer != nil {
		q.target = buffer.Name
		rows, err = c.readHistory(buffer, q)
	} else if err == nil && c.status.Support.IsChannel(q.target) && c.channel(q.target) == nil {
		return failure{"INVALID_TARGET", q.subcommand, q.target, "There is no history of this channel"}
	}
	if err == nil {
		c.inBatch(func() { c.sendRows(rows) }, "chathistory", q.target)
	}
	return failWith(err, "MESSAGE_ERROR", q.subcommand, q.target)
}

// findBuffer returns the conversation that a client means by a target, or nil.
func (c *client) findBuffer(target string) (*history.Buffer, error) {
	if c.network == 0 || !irctext.IsToken(target) {
		return nil, nil
	}
	return c.caller.FindBuffer(c.network, target)
}

func (c *client) readHistory(buffer *history.Buffer, q historyQuery) ([]*history.Message, error) {
	for i, p := range q.points {
		if p.msgid != "" {
			m, err := c.caller.MessageByMsgID(buffer, p.msgid)
			if m == nil {
				return nil, err
			}
			q.points[i] = point{id: m.ID, time: m.Time}
		}
	}
	read := func(w history.Window, limit int) ([]*history.Message, error) {
		w.Limit, w.Types, w.Hide = limit, c.playable(), history.Ignored
		page, err := c.caller.Page(buffer, w)
		for _, m := range page.Messages {
			m.Kind = buffer.Kind
		}
		return page.Messages, err
	}
	switch first, second := q.points[0], q.points[1]; {
	case q.subcommand == "LATEST":
		return read(between(first, point{}, false), q.limit)
	case q.subcommand == "BEFORE":
		return read(between(point{}, first, false), q.limit)
	case q.subcommand == "AFTER":
		return read(between(first, point{}, true), q.limit)
	case q.subcommand == "BETWEEN" && first.compare(second) <= 0:
		return read(between(first, second, true), q.limit)
	case q.subcommand == "BETWEEN":
		return read(between(second, first, false), q.limit)
	case first.id != 0:
		return read(history.Window{Around: first.id}, q.limit)
	}
	next, err := read(history.Window{Since: q.points[0].time, Forward: true}, 1)
	if err != nil {
		return nil, err
	} else if len(next) == 0 {
		return read(history.Window{}, q.limit)
	}
	return read(history.Window{Around: next[0].ID}, q.limit)
}

// sendTargets goes by the lines that the client can fetch, or it would open windows with nothing to show.
func (c *client) sendTargets(q historyQuery) (err error) {
	from, to := q.points[0].time, q.points[1].time
	backwards := from.After(to)
	if backwards {
		from, to = to, from
	}
	var targets []history.Target
	if c.network != 0 {
		if targets, err = c.caller.Targets(c.network, c.playable(), from, to); err != nil {
			return err
		}
	}
	if count := min(q.limit, len(targets)); backwards {
		targets = targets[len(targets)-count:]
	} else {
		targets = targets[:count]
	}
	c.inBatch(func() {
		for _, target := range targets {
			c.reply("CHATHISTORY", "TARGETS", target.Name, irctext.FormatTime(target.Latest))
		}
	}, "draft/chathistory-targets")
	return nil
}
