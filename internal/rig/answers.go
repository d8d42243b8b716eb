package rig

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Usual is the [Handler] of a server that grants every request.
func (c *Conn) Usual(line Line) (answer []string) {
	if handler, known := usualAnswers[line.Command]; known {
		answer = handler(c, line)
	} else {
		answer = []string{c.numeric(421, line.Command+" :Unknown command")}
	}
	if !c.registered && !c.negotiating && c.nick != "*" && c.user != "" {
		c.registered = true
		answer = append(answer, c.welcome()...)
	}
	return answer
}

var usualAnswers = map[string]Handler{
	"AUTHENTICATE": (*Conn).authenticate,
	"AWAY":         (*Conn).away,
	"CAP":          (*Conn).negotiate,
	"JOIN":         (*Conn).join,
	"KICK":         (*Conn).relay,
	"MODE":         (*Conn).mode,
	"NAMES":        func(c *Conn, l Line) []string { return c.names(l.Param(0)) },
	"NICK":         (*Conn).rename,
	"NOTICE":       (*Conn).echo,
	"PART":         (*Conn).relay,
	"PASS":         func(*Conn, Line) []string { return nil },
	"PING":         func(_ *Conn, l Line) []string { return []string{":irc.test PONG irc.test :" + l.Param(0)} },
	"PONG":         func(*Conn, Line) []string { return nil },
	"PRIVMSG":      (*Conn).echo,
	"QUIT":         func(c *Conn, _ Line) []string { return c.HangUp("ERROR :Goodbye") },
	"TIME":         func(c *Conn, _ Line) []string { return []string{c.numeric(391, "irc.test :Teatime")} },
	"TOPIC":        (*Conn).relay,
	"USER":         func(c *Conn, l Line) []string { c.user = l.Param(0); return nil },
	"WHO":          func(c *Conn, l Line) []string { return []string{c.numeric(315, l.Param(0)+" :End of WHO")} },
	"WHOIS":        (*Conn).whois,
}

func (c *Conn) numeric(code int, rest string) string {
	return fmt.Sprintf("%03d %s %s", code, c.nick, rest)
}

func (c *Conn) welcome() []string {
	const usual = "CASEMAPPING=rfc1459 CHANTYPES=# PREFIX=(ov)@+ CHANMODES=beIq,k,l,imnst MODES=4 STATUSMSG=@+ NICKLEN=30 EXCEPTS INVEX "
	tokens := map[string]string{}
	for token := range strings.FieldsSeq(usual + c.config.ISupport) {
		name, _, _ := strings.Cut(token, "=")
		tokens[name] = token
	}
	return []string{
		c.numeric(1, ":Welcome "+c.mask()),
		c.numeric(5, strings.Join(slices.Sorted(maps.Values(tokens)), " ")+" :are supported"),
		c.numeric(375, ":Message of the day"), c.numeric(372, ":The kettle is on"), c.numeric(376, ":End of MOTD"),
	}
}

func (c *Conn) negotiate(l Line) []string {
	start := ":irc.test CAP " + c.nick
	c.negotiating = l.Param(0) != "END"
	switch l.Param(0) {
	case "LS":
		return []string{start + " LS :" + c.config.Caps}
	case "REQ":
		c.caps = append(c.caps, strings.Fields(l.Param(1))...)
		return []string{start + " ACK :" + l.Param(1)}
	}
	return nil
}

// relay sends a line back, as the others on the network would see it.
func (c *Conn) relay(l Line) []string {
	message := l.Copy()
	message.Tags, message.Prefix = nil, nil
	return []string{":" + c.mask() + " " + message.String()}
}

func (c *Conn) echo(l Line) []string {
	if !slices.Contains(c.caps, "echo-message") {
		return nil
	}
	return c.relay(l)
}

func (c *Conn) rename(l Line) (answer []string) {
	if c.registered {
		answer = c.relay(l)
	}
	c.nick = l.Param(0)
	return answer
}

func (c *Conn) join(l Line) (answer []string) {
	for channel := range strings.SplitSeq(l.Param(0), ",") {
		answer = append(answer, ":"+c.mask()+" JOIN "+channel)
		answer = append(answer, c.names(channel)...)
	}
	return answer
}

func (c *Conn) names(channel string) (answer []string) {
	for some := range slices.Chunk(strings.Fields(c.config.Members+" "+c.nick), 20) {
		answer = append(answer, c.numeric(353, "= "+channel+" :"+strings.Join(some, " ")))
	}
	return append(answer, c.numeric(366, channel+" :End of NAMES"))
}

func (c *Conn) mode(l Line) []string {
	switch {
	case len(l.Params) == 1:
		return []string{c.numeric(324, l.Param(0)+" +nt")}
	case len(l.Params) == 2 && strings.TrimPrefix(l.Param(1), "+") == "b":
		return []string{c.numeric(368, l.Param(0)+" :End of bans")}
	}
	return c.relay(l)
}

func (c *Conn) away(l Line) []string {
	if l.Param(0) == "" {
		return []string{c.numeric(305, ":You are back")}
	}
	return []string{c.numeric(306, ":You are away")}
}

func (c *Conn) whois(l Line) []string {
	nick := l.Trailing()
	return []string{c.numeric(311, nick+" "+nick+" users.test * :Real "+nick), c.numeric(318, nick+" :End of WHOIS")}
}
