package listener

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"lurker/bouncer/link"
	"lurker/history"
)

const (
	maxBacklog      = 5000 // lines of each buffer
	maxFirstBacklog = 100
	receiptPrefix   = "lurker-"
)

// delivery follows how far a client without chathistory has got, in message ids. A line counts as delivered
// only when the client answers a PING sent behind it: a socket takes lines long after its peer has gone.
type delivery struct {
	tracked    bool
	backlogEnd int64 // lines up to here are not sent live
	passed     int64 // the last that was dealt with
	shown      int64 // the last that was sent
	asked      int64 // the last for which a receipt was asked
	saved      int64
}

// playBacklog sends what the client missed, or to a new one what the user has not read.
func (c *client) playBacklog() error {
	// An earlier connection of this client may linger, with receipts that it has yet to save.
	var after int64
	for _, other := range c.server.siblings(c) {
		if other.network == c.network && other.name == c.name {
			after = max(after, other.delivered.Load())
		}
	}
	stored, err := c.caller.Delivered(c.network, c.name)
	if err != nil {
		return err
	}
	buffers, err := c.caller.Buffers(c.network)
	if err != nil {
		return err
	}
	after = max(after, stored)
	end := max(after, 1)
	for _, buffer := range buffers {
		end = max(end, buffer.LastID)
	}
	c.delivered.Store(after)
	c.delivery = delivery{backlogEnd: end, saved: stored}
	for _, buffer := range slices.Backward(buffers) {
		if err := c.playMissed(buffer, after); err != nil {
			return err
		}
	}
	c.delivery.tracked, c.delivery.passed = true, end
	c.askForReceipt()
	c.saveDelivery()
	return nil
}

func (c *client) playMissed(buffer *history.Buffer, after int64) error {
	window := history.Window{After: after, Before: c.delivery.backlogEnd + 1, Limit: maxBacklog,
		Types: history.Chat, Hide: history.Ignored | history.Imported}
	if after == 0 {
		window.After, window.Limit = buffer.ReadID, maxFirstBacklog
	}
	if buffer.Kind == history.Server || buffer.LastID <= window.After || c.err != nil {
		return nil
	}
	page, err := c.caller.Page(buffer, window)
	if len(page.Messages) == 0 || err != nil {
		return err
	}
	c.delivery.shown = c.delivery.backlogEnd
	if buffer.Kind == history.Channel && c.channel(buffer.Name) == nil {
		saved, err := c.caller.SavedChannels(c.network)
		if err != nil {
			return err
		} else if !saved.Channel(c.status.Support.Casemap, buffer.Name).Join {
			if after != 0 {
				c.notice(fmt.Sprintf("You missed lines in %s, and are no longer there. For them, say: history %[1]s %d", buffer.Name, len(page.Messages)))
			}
			return nil
		}
		c.introduce(&link.Channel{Name: buffer.Name}).stale = true
	}
	if page.HasOlder && after != 0 {
		c.notice(fmt.Sprintf("You missed more in %s than the %d lines that follow; search finds the rest.", buffer.Name, maxBacklog))
	}
	c.inBatch(func() {
		for _, m := range page.Messages {
			m.Kind = buffer.Kind
			c.sendChat(c.lineOf(m), m)
		}
	}, "chathistory", buffer.Name)
	return nil
}

func (c *client) askForReceipt() {
	switch d := &c.delivery; {
	case !d.tracked:
	case d.shown <= c.delivered.Load():
		c.delivered.Store(d.passed)
	case d.shown > d.asked:
		d.asked = d.shown
		c.send(line{command: "PING", params: []string{receiptPrefix + strconv.FormatInt(d.passed, 10)}})
	}
}

func (c *client) onPong(r *request) error {
	for _, param := range r.Params {
		token, isReceipt := strings.CutPrefix(param, receiptPrefix)
		if id, err := strconv.ParseInt(token, 10, 64); isReceipt && err == nil && id > c.delivered.Load() {
			c.delivered.Store(min(id, c.delivery.passed))
			c.askForReceipt()
		}
	}
	return nil
}

func (c *client) saveDelivery() {
	if id := c.delivered.Load(); c.delivery.tracked && id > c.delivery.saved {
		if err := c.caller.SetDelivered(c.network, c.name, id); err != nil {
			c.log().Debug("could not store an IRC client's place", "error", err)
		} else {
			c.delivery.saved = id
		}
	}
}
