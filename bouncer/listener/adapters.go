package listener

import (
	"cmp"
	"slices"
	"strings"

	"lurker/bouncer"
	"lurker/bouncer/link"
)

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
	"354": (*client).adaptWhox,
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
		member := cmp.Or(c.caller.Member(c.ctx, c.network, name, nick), new(link.Member))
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

func (c *client) adaptWho(l *line, _ *bouncer.Event) bool { return c.adaptFlags(l, 6) }

// adaptWhox finds the flags by the fields that were asked for, as in "WHO #tea %tcnf,42". Those come in a fixed order.
func (c *client) adaptWhox(l *line, event *bouncer.Event) bool {
	asked := c.requestOf(event)
	if asked == nil {
		return true
	}
	_, fields, _ := strings.Cut(strings.ToLower(asked.Param(1)), "%")
	fields, _, _ = strings.Cut(fields, ",")
	at := 1
	for _, field := range "tcuihsn" {
		if strings.ContainsRune(fields, field) {
			at++
		}
	}
	return !strings.Contains(fields, "f") || c.adaptFlags(l, at)
}

// adaptFlags rewrites the ranks in a parameter such as "H*@+".
func (c *client) adaptFlags(l *line, param int) bool {
	flags := l.param(param)
	if at := strings.IndexAny(flags, c.status.Support.RankSymbols); at >= 0 {
		ranks, rest := c.status.Support.SplitRanks(flags[at:])
		l.setParam(param, flags[:at]+c.symbols(ranks)+rest)
	}
	return true
}
