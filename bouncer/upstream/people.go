package upstream

import (
	"strings"
	"time"

	"lurker/bouncer/link"
	"lurker/history"
	"lurker/internal/irctext"
)

// recordEverywhere adds a row to each buffer that we share with the line's sender.
func (c *conn) recordEverywhere(in *incoming, kind history.Type, text string, extra history.Extra) {
	for _, name := range c.roster.person(in.Name).channelNames() {
		in.recordIn(name, kind, text).Extra = extra
	}
	if c.isMe(in.Name) {
		in.record(history.Server, "", kind, text).Extra = extra
	} else if in.Name != "" && !c.status.Support.IsChannel(in.Name) {
		m := in.record(history.DM, in.Name, kind, text)
		m.Extra, m.Placement = extra, history.IfExists
	}
}

func (c *conn) onQuit(in *incoming) {
	if c.isMe(in.Name) {
		in.event.Line = nil // The connection's end says the rest, and a client must not take it for its own.
		return
	}
	c.recordEverywhere(in, history.Quit, in.Param(0), history.Extra{})
	c.roster.drop(c.roster.person(in.Name))
	c.onNickFreed(in.Name)
}

func (c *conn) onNick(in *incoming) {
	nick := in.Params[0]
	if !irctext.IsToken(nick) {
		return
	}
	if in.request != nil && in.request.has("NICK") && in.Name == nick {
		in.Name = c.status.Nick // InspIRCd 3 puts the new nick in the prefix of a labeled NICK.
	}
	c.recordEverywhere(in, history.Nick, "", history.Extra{NewNick: nick})
	if p := c.roster.person(in.Name); p != nil {
		c.roster.rename(p, nick)
	}
	if !c.isMe(in.Name) {
		c.onNickFreed(in.Name)
		return
	}
	// A nick that the user asked for is kept; one that services force on us is not.
	if in.request != nil && in.request.Origin != nil {
		c.host.Remember(func(m *link.Memory) { m.Nick = nick })
	}
	c.status.Nick = nick
	// After a collision the server names us by an id, which starts with a digit.
	c.regaining = (c.regaining || '0' <= nick[0] && nick[0] <= '9') && !c.isMe(c.wantedNick())
	c.publishStatus()
}

func (c *conn) onAway(in *incoming) {
	if p := c.roster.person(in.Name); p != nil {
		p.away = in.Param(0) != ""
		in.event.Changed = p.channelNames()
	}
}

func (c *conn) onOwnAway(in *incoming) {
	c.status.Away = in.Command == "306"
	if p := c.roster.person(c.status.Nick); p != nil {
		p.away = c.status.Away
		in.event.Changed = p.channelNames()
	}
	c.publishStatus()
}

func (c *conn) onAccount(in *incoming) {
	if p := c.roster.person(in.Name); p != nil {
		p.account = strings.TrimPrefix(in.Params[0], "*")
	}
}

func (c *conn) onChghost(in *incoming) {
	userhost := in.Params[0] + "@" + in.Params[1]
	c.recordEverywhere(in, history.Chghost, "", history.Extra{NewIdent: in.Params[0], NewHost: in.Params[1]})
	if p := c.roster.person(in.Name); p != nil {
		p.userhost = userhost
	}
	if c.isMe(in.Name) {
		c.setUserhost(userhost)
	}
}

func (c *conn) onOwnHost(in *incoming) {
	if user, _, known := strings.Cut(c.status.Userhost, "@"); strings.Contains(in.Params[1], "@") {
		c.setUserhost(in.Params[1])
	} else if known {
		c.setUserhost(user + "@" + in.Params[1])
	}
}

func (c *conn) setUserhost(userhost string) {
	if userhost != "" && userhost != c.status.Userhost {
		c.status.Userhost = userhost
		c.publishStatus()
	}
}

// WHO on a larger channel costs more than knowing who is away is worth.
const (
	maxWhoMembers    = 2000
	maxPolledMembers = 200
)

func (c *conn) askWhoIsAway(ch *channel) {
	if size := len(ch.members); size <= maxPolledMembers || size <= maxWhoMembers && c.status.Caps["away-notify"] {
		c.inquire("WHO " + ch.name)
	}
}

func (c *conn) awayInterval() time.Duration { return 5 * c.driver.PingInterval }

// pollAway keeps away states fresh where the server does not report their changes.
func (c *conn) pollAway() {
	if !c.status.Caps["away-notify"] && len(c.background) == 0 {
		for _, ch := range c.roster.channels {
			c.askWhoIsAway(ch)
		}
	}
	c.after(c.awayInterval(), c.pollAway)
}

func (c *conn) onWho(in *incoming) {
	if p := c.roster.person(in.Params[5]); p != nil {
		p.userhost, p.away = in.Params[2]+"@"+in.Params[3], strings.HasPrefix(in.Params[6], "G")
	}
}

func (c *conn) onEndOfWho(in *incoming) {
	if ch := c.roster.channel(in.Params[1]); ch != nil {
		in.event.Changed = []string{ch.name}
	}
}

func (c *conn) onUserModes(in *incoming) { c.changeUserModes("", in.Params[1]) }

func (c *conn) changeUserModes(modes, changes string) {
	adds := true
	for _, letter := range changes {
		if letter == '+' || letter == '-' {
			adds = letter == '+'
		} else if modes = strings.ReplaceAll(modes, string(letter), ""); adds {
			modes += string(letter)
		}
	}
	c.status.UserModes = modes
	c.publishStatus()
}
