package upstream

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"lurker/bouncer/link"
	"lurker/history"
	"lurker/internal/irctext"
)

// join packs channels into as few lines as the server takes.
func (c *conn) join(channels []link.SavedChannel) {
	link.KeysFirst(channels)
	var lines, names, keys []string
	line := func() string {
		return strings.TrimSpace("JOIN " + strings.Join(names, ",") + " " + strings.Join(keys, ","))
	}
	for _, saved := range channels {
		full := len(line())+len(saved.Name)+len(saved.Key)+3 > c.status.Support.LineLength() || len(names) == c.joinLimit()
		if full && len(names) > 0 {
			lines, names, keys = append(lines, line()), nil, nil
		}
		if names = append(names, saved.Name); saved.Key != "" {
			keys = append(keys, saved.Key)
		}
	}
	if len(names) > 0 {
		c.post(link.Request{Lines: append(lines, line())})
	}
}

func (c *conn) joinLimit() int {
	for entry := range strings.SplitSeq(c.status.Support.Value("TARGMAX", ""), ",") {
		if limit, err := strconv.Atoi(strings.TrimPrefix(entry, "JOIN:")); err == nil && limit > 0 {
			return limit
		}
	}
	return irctext.Unlimited
}

func (c *conn) remember(name string, change func(*link.SavedChannel)) {
	c.host.Remember(func(m *link.Memory) { m.ChangeChannel(c.roster.casemap, name, change) })
}

// keyUsed returns the key with which a request asked to join a channel.
func (c *conn) keyUsed(name string) string {
	for _, r := range slices.Backward(c.inflight) {
		for _, line := range r.lines {
			names, keys := strings.Split(line.Param(0), ","), strings.Split(line.Param(1), ",")
			at := slices.IndexFunc(names, func(asked string) bool { return c.roster.casemap.Equal(asked, name) })
			if line.Command == "JOIN" && at >= 0 && at < len(keys) {
				return keys[at]
			}
		}
	}
	return ""
}

// recordIn adds a row to a channel whose state the line changes.
func (in *incoming) recordIn(name string, kind history.Type, text string) *history.Message {
	in.event.Changed = append(in.event.Changed, name)
	return in.record(history.Channel, name, kind, text)
}

func (c *conn) onJoin(in *incoming) {
	name := in.Params[0]
	if !c.status.Support.IsChannel(name) || !irctext.IsToken(name) || in.Name == "" {
		return
	}
	if c.isMe(in.Name) {
		c.onOwnJoin(in, name)
	}
	ch := c.roster.channel(name)
	if ch == nil {
		return
	}
	p := c.roster.add(ch, in.Name, in.userhost())
	m := in.recordIn(ch.name, history.Join, "")
	if len(in.Params) > 2 && in.Params[1] != "*" {
		p.account, m.Account = in.Params[1], in.Params[1]
	}
}

func (c *conn) onOwnJoin(in *incoming, name string) {
	c.roster.enter(name, in.time)
	c.setUserhost(in.userhost())
	key := c.keyUsed(name)
	c.remember(name, func(saved *link.SavedChannel) { saved.Join, saved.Key = true, cmp.Or(key, saved.Key) })
	delete(c.refusedJoins, c.roster.casemap.Fold(name))
	if c.hasHistory() {
		c.fillGap(name, c.host.LastSeen(name))
	}
}

func (c *conn) onPart(in *incoming) {
	if ch := c.roster.channel(in.Params[0]); ch != nil {
		in.recordIn(ch.name, history.Part, in.Param(1))
		c.depart(ch, in.Name)
	}
}

func (c *conn) onKick(in *incoming) {
	if ch := c.roster.channel(in.Params[0]); ch != nil {
		in.recordIn(ch.name, history.Kick, in.Param(2)).Kicked = in.Params[1]
		c.withdrawKey(ch, in.Params[1])
		c.depart(ch, in.Params[1])
	}
}

func (c *conn) depart(ch *channel, nick string) {
	if !c.isMe(nick) {
		c.roster.remove(ch, c.roster.person(nick))
		return
	}
	c.roster.leave(ch)
	c.stopJoining(ch.name)
}

func (c *conn) stopJoining(name string) {
	c.remember(name, func(saved *link.SavedChannel) { saved.Join = false })
}

func (c *conn) onForwarded(in *incoming) { c.stopJoining(in.Params[1]) }

func (c *conn) onTopic(in *incoming) {
	if ch := c.roster.channel(in.Params[0]); ch != nil {
		ch.topic, ch.topicSetBy, ch.topicSetAt = in.Param(1), in.Name, in.time
		in.recordIn(ch.name, history.Topic, ch.topic)
	}
}

func (c *conn) onTopicReply(in *incoming) {
	if ch := c.roster.channel(in.Params[1]); ch != nil {
		if ch.topic = ""; in.Command == "332" {
			ch.topic = in.Params[2]
		}
		in.event.Changed = []string{ch.name}
	}
}

func (c *conn) onTopicSetter(in *incoming) {
	seconds, err := strconv.ParseInt(in.Params[3], 10, 64)
	if ch := c.roster.channel(in.Params[1]); ch != nil && err == nil {
		ch.topicSetBy, ch.topicSetAt = in.Params[2], time.Unix(seconds, 0)
	}
}

func (c *conn) onMode(in *incoming) {
	text := strings.Join(in.Params[1:], " ")
	if c.isMe(in.Params[0]) {
		c.changeUserModes(c.status.UserModes, in.Params[1])
		in.record(history.Server, "", history.Mode, text)
	} else if ch := c.roster.channel(in.Params[0]); ch != nil {
		changes := c.status.Support.ParseModes(in.Params[1:])
		c.applyModes(ch, changes)
		in.recordIn(ch.name, history.Mode, text).Modes = changes
	}
}

func (c *conn) onChannelModes(in *incoming) {
	if ch := c.roster.channel(in.Params[1]); ch != nil {
		ch.modes = nil
		c.applyModes(ch, c.status.Support.ParseModes(in.Params[2:]))
		in.event.Changed = []string{ch.name}
	}
}

func (c *conn) applyModes(ch *channel, changes []irctext.ModeChange) {
	support := c.status.Support
	for _, change := range changes {
		switch letter := change.Letter(); {
		case strings.Contains(support.RankModes, letter):
			if p := c.roster.person(change.Param); change.Adds() {
				ch.setRanks(p, support.SortRanks(ch.ranks[p]+letter))
			} else {
				ch.setRanks(p, strings.ReplaceAll(ch.ranks[p], letter, ""))
			}
		case !strings.Contains(support.ListModes, letter):
			ch.changeMode(change)
		}
		// Servers show a stand-in for the key to those who may not see it.
		if change.Mode == "+k" && irctext.IsToken(change.Param) && change.Param != "*" && change.Param != "<key>" {
			c.remember(ch.name, func(saved *link.SavedChannel) { saved.Key = change.Param })
		} else if change.Mode == "-k" {
			c.remember(ch.name, func(saved *link.SavedChannel) { saved.Key = "" })
		}
	}
}

func (c *conn) onNames(in *incoming) {
	ch := c.roster.channel(in.Params[len(in.Params)-2])
	if ch == nil {
		return
	}
	if ch.listed == nil {
		ch.name = strings.Clone(in.Params[len(in.Params)-2]) // Some servers echo a JOIN as it was typed.
		ch.listed = map[*person]bool{}
	}
	for entry := range strings.FieldsSeq(in.Trailing()) {
		ranks, mask := c.status.Support.SplitRanks(entry)
		nick, userhost, _ := strings.Cut(mask, "!")
		if nick == "" || len(ch.listed) >= maxMembers {
			continue
		}
		p := c.roster.add(ch, nick, userhost)
		// Without multi-prefix the list shows only the highest rank, which says nothing of those below.
		if known := ch.ranks[p]; !c.status.Caps["multi-prefix"] && ranks != "" && strings.Contains(known, ranks) {
			ranks = known[strings.Index(known, ranks):]
		}
		ch.setRanks(p, ranks)
		ch.listed[p] = true
	}
}

func (c *conn) onEndOfNames(in *incoming) {
	ch := c.roster.channel(in.Params[1])
	if ch == nil {
		return
	}
	c.roster.removeAll(ch, func(p *person) bool { return ch.listed != nil && !ch.listed[p] && !c.isMe(p.nick) })
	ch.listed = nil
	in.event.Changed = []string{ch.name}
	if !ch.surveyed {
		ch.surveyed = true
		c.inquire("MODE " + ch.name)
		c.askWhoIsAway(ch)
	}
}

func (c *conn) onInvite(in *incoming) {
	buffer, name := history.Server, ""
	if ch := c.roster.channel(in.Params[1]); ch != nil {
		buffer, name = history.Channel, ch.name
	}
	m := in.record(buffer, name, history.Invite, "")
	if m.Invited, m.Channel = in.Params[0], in.Params[1]; c.isMe(m.Invited) {
		m.Flags |= history.Mention
	}
}
