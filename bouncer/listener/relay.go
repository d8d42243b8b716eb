package listener

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"gopkg.in/irc.v4"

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
	var own *request
	if c.caller.Caused(event) {
		own, _ = event.Origin.Label.(*request)
		own = cmp.Or(own, c.awaited)
	}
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

// adapters fit a line to the client and note what it changes. They report whether to send it.
var adapters = map[string]func(*client, *line, *bouncer.Event) bool{
	"JOIN":    (*client).adaptJoin,
	"PART":    func(c *client, l *line, _ *bouncer.Event) bool { return c.noteDeparture(l.nick(), l.param(0)) },
	"KICK":    func(c *client, l *line, _ *bouncer.Event) bool { return c.noteDeparture(l.param(1), l.param(0)) },
	"NICK":    (*client).adaptNick,
	"CHGHOST": (*client).adaptChghost,
	"INVITE": func(c *client, l *line, _ *bouncer.Event) bool {
		return c.caps.has(capInviteNotify) || c.isMe(l.param(0))
	},
	"005": func(*client, *line, *bouncer.Event) bool { return false }, // It comes as a status too.
	"319": (*client).adaptWhoisChannels,
	"352": (*client).adaptWho,
	"353": (*client).adaptNames,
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
	if isChat(l.command) && len(l.params) > 0 {
		c.relayChat(l, row, own != nil)
	} else if adapt := adapters[l.command]; adapt == nil || adapt(c, &l, event) {
		c.send(l)
	}
}

func lineFrom(message *irc.Message) line {
	l := line{tags: message.Tags, msgid: message.Tags["msgid"], account: message.Tags["account"],
		command: message.Command, params: message.Params}
	if message.Prefix != nil {
		l.source = message.Prefix.String()
	}
	l.time, _ = time.Parse(time.RFC3339, message.Tags["time"])
	return l
}

func (l *line) nick() string {
	nick, _, _ := strings.Cut(l.source, "!")
	return nick
}

func (l *line) param(i int) string {
	if i < len(l.params) {
		return l.params[i]
	}
	return ""
}

// setParam leaves the old parameters alone, since all of a user's clients share them.
func (l *line) setParam(i int, value string) {
	l.params = slices.Clone(l.params)
	l.params[i] = value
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

func (c *client) adaptJoin(l *line, _ *bouncer.Event) bool {
	name := l.param(0)
	if l.params = c.joinParams(name, cmp.Or(l.param(1), l.account), cmp.Or(l.param(2), l.nick())); !c.isMe(l.nick()) {
		return true
	}
	// The welcome is made of state that is a little ahead of the events, and so may have told of this.
	if ch := c.channel(name); ch == nil || ch.stale {
		c.channels[c.fold(name)] = &channel{name: name}
		c.send(*l)
		c.sendJoinMarker(name)
	}
	return false
}

func (c *client) noteDeparture(nick, channel string) bool {
	known := c.channel(channel) != nil
	if c.isMe(nick) {
		delete(c.channels, c.fold(channel))
	}
	return known
}

func (c *client) adaptNick(l *line, _ *bouncer.Event) bool {
	if c.isMe(l.nick()) {
		c.nick = l.param(0)
		return true
	}
	return !c.isMe(l.param(0))
}

// adaptChghost has the person seem to reconnect, for a client that does not know the command.
func (c *client) adaptChghost(l *line, event *bouncer.Event) bool {
	if c.caps.has(capChghost) || c.isMe(l.nick()) || len(event.Changed) == 0 {
		return c.caps.has(capChghost)
	}
	nick := l.nick()
	c.send(line{time: l.time, source: l.source, command: "QUIT", params: []string{"Changing host"}})
	for _, name := range event.Changed {
		member := c.member(name, nick)
		c.send(line{time: l.time, source: nick + "!" + l.param(0) + "@" + l.param(1), command: "JOIN",
			params: c.joinParams(name, member.Account, nick)})
		if member.Modes != "" {
			c.reply("MODE", append([]string{name, "+" + member.Modes}, slices.Repeat([]string{nick}, len(member.Modes))...)...)
		}
	}
	return false
}

func (c *client) adaptNames(l *line, _ *bouncer.Event) bool {
	return adaptList(l, func(entry string) string { return c.namesEntry(c.status.Support.SplitRanks(entry)) })
}

func (c *client) adaptWhoisChannels(l *line, _ *bouncer.Event) bool {
	return adaptList(l, func(entry string) string {
		if ranks, name := c.status.Support.SplitRanks(entry); c.status.Support.IsChannel(name) {
			return c.symbols(ranks) + name
		}
		return entry
	})
}

// adaptList rewrites each word of a line's last parameter.
func adaptList(l *line, adapt func(string) string) bool {
	if last := len(l.params) - 1; last > 0 {
		entries := strings.Fields(l.params[last])
		for i, entry := range entries {
			entries[i] = adapt(entry)
		}
		l.setParam(last, strings.Join(entries, " "))
	}
	return true
}

func (c *client) adaptWho(l *line, _ *bouncer.Event) bool {
	const flagsAt = 6
	flags := l.param(flagsAt)
	if at := strings.IndexAny(flags, c.status.Support.RankSymbols); at >= 0 {
		ranks, rest := c.status.Support.SplitRanks(flags[at:])
		l.setParam(flagsAt, flags[:at]+c.symbols(ranks)+rest)
	}
	return true
}
