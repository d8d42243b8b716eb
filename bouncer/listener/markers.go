package listener

import (
	"time"

	"lurker/history"
	"lurker/internal/irctext"
)

// lastRow returns the newest row of a window, or nil.
func (c *client) lastRow(buffer *history.Buffer, window history.Window) (*history.Message, error) {
	window.Limit = 1
	page, err := c.caller.Page(buffer, window)
	if len(page.Messages) == 0 {
		return nil, err
	}
	return page.Messages[0], err
}

// marker returns the time of the last line read, and whether that is news to the client. History keeps
// an id, whose time can go back when a gap is filled; a client's marker must not.
func (c *client) marker(buffer *history.Buffer) (at time.Time, moved bool, err error) {
	if buffer.ReadID != 0 {
		var m *history.Message
		if m, err = c.lastRow(buffer, history.Window{Before: buffer.ReadID + 1}); m != nil && m.Time.After(c.markers[buffer.ID]) {
			c.markers[buffer.ID], moved = m.Time, true
		}
	}
	return c.markers[buffer.ID], moved, err
}

func (c *client) sendMarker(target string, at time.Time) {
	if at.IsZero() {
		c.reply("MARKREAD", target, "*")
	} else {
		c.reply("MARKREAD", target, "timestamp="+irctext.FormatTime(at))
	}
}

func (c *client) sendJoinMarker(channel string) {
	if !c.caps.has(capReadMarker) {
		return
	}
	var at time.Time
	if buffer, _ := c.findBuffer(channel); buffer != nil {
		at, _, _ = c.marker(buffer) // One that cannot be read is one that is not known.
	}
	c.sendMarker(channel, at)
}

func (c *client) onBufferChanged(buffer *history.Buffer) {
	if c.caps.has(capReadMarker) && buffer.Kind != history.Server {
		if at, moved, _ := c.marker(buffer); moved {
			c.sendMarker(buffer.Name, at)
		}
	}
}

func (c *client) onMarkRead(r *request) error {
	if len(r.Params) == 0 {
		return failure{"NEED_MORE_PARAMS", "Missing parameters"}
	}
	read, ok := parsePoint(r.Param(1))
	if len(r.Params) > 1 && (!ok || read.msgid != "") {
		return failure{"INVALID_PARAMS", r.Params[1], "Invalid timestamp"}
	}
	var at time.Time
	buffer, err := c.findBuffer(r.Params[0])
	if buffer != nil && ok {
		buffer, err = c.markRead(buffer, read.time)
	}
	if buffer != nil && err == nil {
		at, _, err = c.marker(buffer)
	}
	if err == nil {
		c.sendMarker(r.Params[0], at)
	}
	return failWith(err, "INTERNAL_ERROR", r.Params[0])
}

func (c *client) markRead(buffer *history.Buffer, upTo time.Time) (*history.Buffer, error) {
	m, err := c.lastRow(buffer, history.Window{After: buffer.ReadID, Until: upTo.Add(time.Millisecond)})
	if m == nil {
		return buffer, err
	}
	return c.caller.MarkRead(c.ctx, buffer.ID, m.ID)
}
