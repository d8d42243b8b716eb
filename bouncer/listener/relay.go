package listener

import (
	"cmp"
	"errors"
	"slices"

	"lurker/bouncer"
	"lurker/history"
	"lurker/internal/irctext"
)

func (c *client) eventsReady() <-chan struct{} {
	if c.events == nil {
		return nil
	}
	return c.events.Ready()
}

// relay passes on what has happened.
func (c *client) relay() {
	if c.events == nil || c.err != nil {
		return
	}
	events, err := c.events.Take()
	if errors.Is(err, bouncer.ErrBehind) {
		c.hangUp("This client fell too far behind; connect again for what it missed")
	} else if err != nil {
		c.hangUpOn(err)
	}
	if !c.isAttached() {
		return
	}
	c.within(nil, func() {
		for i := 0; i < len(events) && c.err == nil; i++ {
			c.onEvent(events[i])
		}
		c.askForReceipt()
	})
}

func (c *client) onEvent(event *bouncer.Event) {
	if event.NetworkChanged {
		c.onNetworkChanged(event.NetworkID)
	}
	if event.NetworkID != c.network || c.network == 0 {
		return
	}
	if event.Status != nil {
		c.onStatus(event)
	} else if event.NetworkChanged {
		c.followError()
	}
	if event.Buffer != nil {
		c.onBufferChanged(event.Buffer)
	}
	own := c.requestOf(event)
	switch {
	case event.Line == nil:
		c.relayRows(event, own)
	case own == nil:
		c.relayLine(event, nil)
	default:
		own.told = own.told || event.Private
		c.within(&own.response, func() { c.relayLine(event, own) })
	}
	for _, m := range event.Messages {
		c.delivery.passed = max(c.delivery.passed, m.ID)
	}
	if event.Outcome != nil && slices.Contains(c.pending, own) {
		c.conclude(own, event.Outcome.Err)
	}
}

// requestOf returns the request of this client's that has caused an event, or nil.
func (c *client) requestOf(event *bouncer.Event) *request {
	if !c.caller.Caused(event) {
		return nil
	}
	own, _ := event.Origin.Label.(*request)
	return cmp.Or(own, c.awaited)
}

// relayRows passes on an event that has no line of its own.
func (c *client) relayRows(event *bouncer.Event, own *request) {
	for _, name := range event.Changed {
		c.followChannel(name)
	}
	for _, m := range event.Messages {
		switch {
		case m.Type == history.Error && m.Numeric != "" && event.Origin == nil:
			c.onOwnRefusal(m)
		case m.Kind != history.Server && (history.Chat.Has(m.Type) || m.Type == history.Reaction):
			if m.Kind == history.Channel && c.channel(m.Target) == nil {
				c.followChannel(m.Target)
			}
			response := c.response
			if own != nil {
				response = &own.response
			}
			c.within(response, func() { c.relayChat(c.lineOf(m), m, own != nil) })
		}
	}
}

// onOwnRefusal tells of what the network refused the bouncer itself, such as its return to a channel.
func (c *client) onOwnRefusal(m *history.Message) {
	if ch := c.channel(m.Target); ch != nil && ch.stale {
		// A kick, unlike a part, leaves the client's window open.
		c.reply("KICK", ch.name, c.nick, "Could not rejoin: "+m.Text)
		delete(c.channels, c.fold(ch.name))
	} else {
		c.notice("The network says: " + m.Text)
	}
}

// capsOfCommands holds the commands that only some clients may get.
var capsOfCommands = map[string]capSet{
	"ACCOUNT": capAccountNotify, "AWAY": capAwayNotify, "SETNAME": capSetname, "TAGMSG": capMessageTags, "REDACT": 0,
}

func (c *client) relayLine(event *bouncer.Event, own *request) {
	l := lineFrom(event.Line)
	var row *history.Message
	if len(event.Messages) > 0 {
		row = event.Messages[0]
		l.time = row.Time // Read markers and history requests must find the line by it.
	}
	if needed, limited := capsOfCommands[l.command]; limited && !c.caps.has(needed) {
		return
	}
	if irctext.IsChat(l.command) && len(l.params) > 0 {
		c.relayChat(l, row, own != nil)
	} else if adapt := adapters[l.command]; adapt == nil || adapt(c, &l, event) {
		c.send(l)
	}
}

// relayChat passes on a PRIVMSG, NOTICE or TAGMSG. Its row is nil if history has none.
func (c *client) relayChat(l line, row *history.Message, own bool) {
	if row != nil && (row.Is(history.Ignored) || row.Kind != history.Server && row.ID <= c.delivery.backlogEnd) {
		return
	}
	ctcp, _, isCTCP := irctext.CTCP(l.param(1))
	isCTCP = isCTCP && ctcp != "ACTION"
	switch {
	case own:
		if c.caps.has(capEchoMessage) {
			c.sendChat(l, row)
		}
		if c.isMe(l.params[0]) { // A note to oneself is delivered as well as echoed.
			c.within(nil, func() { c.sendChat(l, row) })
		}
	case isCTCP && c.isMe(l.nick()): // Another client's; this one would answer it.
	case isCTCP && l.command == "PRIVMSG" && ctcp != "DCC" && !c.isNewest():
	default:
		if c.sendChat(l, row); row != nil {
			c.delivery.shown = max(c.delivery.shown, row.ID)
		}
	}
}

// isNewest picks the one client that gets a CTCP query which the bouncer does not answer itself.
func (c *client) isNewest() bool {
	for _, other := range slices.Backward(c.server.siblings(c)) {
		if other.network == c.network {
			return other == &c.attachment
		}
	}
	return false
}
