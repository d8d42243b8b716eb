package listener

import (
	"cmp"
	"strings"
	"time"

	"lurker/bouncer"
	"lurker/bouncer/link"
	"lurker/history"
	"lurker/internal/irctext"
)

// lineOf turns a row of history back into a line.
func (c *client) lineOf(m *history.Message) line {
	m = m.AsSent()
	nick, target := m.Nick, m.StatusPrefix+m.Target
	// A client files a private line by the nicks in it, so those are given as they are now.
	if isSpeech := history.Chat.Has(m.Type) || m.Type == history.Reaction; isSpeech && !c.isChannelRow(m) {
		if nick = c.nick; !m.Is(history.Self) {
			nick, target = m.Target, c.nick
		}
	}
	l := line{time: m.Time, msgid: m.MsgID, account: m.Account, source: maskOf(cmp.Or(nick, serverName), m.Userhost)}
	if m.ReplyTo != "" || m.Type == history.Reaction {
		l.tags = bouncer.ReplyTags(&history.Message{MsgID: m.ReplyTo})
	}
	switch m.Type {
	case history.Privmsg:
		l.command, l.params = "PRIVMSG", []string{target, m.Text}
	case history.Action:
		l.command, l.params = "PRIVMSG", []string{target, irctext.Action(m.Text)}
	case history.Reaction:
		l.command, l.params = "TAGMSG", []string{target}
		l.tags[bouncer.ReactTag] = m.Text
	case history.Join:
		l.command, l.params = "JOIN", c.joinParams(target, m.Account, nick)
	case history.Part:
		l.command, l.params = "PART", []string{target, m.Text}
	case history.Quit:
		l.command, l.params = "QUIT", []string{m.Text}
	case history.Kick:
		l.command, l.params = "KICK", []string{target, m.Kicked, m.Text}
	case history.Nick:
		l.command, l.params = "NICK", []string{m.NewNick}
	case history.Mode:
		l.command, l.params = "MODE", append([]string{target}, strings.Fields(m.Text)...)
	case history.Topic:
		l.command, l.params = "TOPIC", []string{target, m.Text}
	case history.Invite:
		l.command, l.params = "INVITE", []string{m.Invited, m.Channel}
	case history.Chghost:
		l.command, l.params = "CHGHOST", []string{m.NewIdent, m.NewHost}
	default:
		l.command, l.params = "NOTICE", []string{target, m.Text}
	}
	return l
}

func (c *client) isChannelRow(m *history.Message) bool {
	return m.Kind == history.Channel || c.status.Support.IsChannel(m.Target)
}

// playable returns the types of rows that the client can take in a batch of history.
func (c *client) playable() history.Types {
	types := history.Chat
	if !c.caps.has(capEventPlayback) {
		return types
	}
	types |= 1<<history.Join | 1<<history.Part | 1<<history.Quit | 1<<history.Kick | 1<<history.Nick | 1<<history.Mode | 1<<history.Topic
	for kind, needed := range map[history.Type]capSet{
		history.Reaction: capMessageTags, history.Invite: capInviteNotify, history.Chghost: capChghost,
	} {
		if c.caps.has(needed) {
			types |= 1 << kind
		}
	}
	return types
}

// sendRows sends history that the client has asked for.
func (c *client) sendRows(rows []*history.Message) {
	for _, m := range rows {
		if l := c.lineOf(m); history.Chat.Has(m.Type) {
			c.sendText(l, c.remarks(m, true))
		} else {
			c.send(l)
		}
	}
}

// remarks returns what must be said before a row's text, since the line itself cannot say it.
func (c *client) remarks(m *history.Message, old bool) (remarks string) {
	if old && !c.caps.has(capServerTime) {
		layout := "[2006-01-02 15:04:05 MST] "
		if time.Since(m.Time) < 12*time.Hour {
			layout = "[15:04:05 MST] "
		}
		remarks = m.Time.Local().Format(layout)
	}
	return remarks + exposure(m)
}

// exposure returns the mark of a line that came in the clear on an encrypted channel.
func exposure(m *history.Message) string {
	if m.Is(history.Unencrypted) {
		return "[unencrypted] "
	}
	return ""
}

// sendChat sends a chat line that the client has not asked for. Its row may be nil.
func (c *client) sendChat(l line, row *history.Message) {
	var remarks string
	if row != nil {
		remarks = c.remarks(row, row.Replay != nil || row.ID <= c.delivery.backlogEnd)
	}
	_, target := c.status.Support.SplitStatus(l.params[0])
	ownPrivate := !c.status.Support.IsChannel(target) && c.isMe(l.nick()) && !c.isMe(target)
	switch {
	case l.command == "TAGMSG":
		if c.caps.has(capMessageTags) && (!ownPrivate || c.caps.has(capEchoMessage|capSelfMessage)) {
			c.send(l)
		}
	case ownPrivate && !c.caps.has(capEchoMessage|capSelfMessage):
		// Such a client would show the line as one that the user had received from themselves.
		text := l.param(1)
		if _, action, ok := irctext.CTCP(text); ok {
			text = "* " + c.nick + " " + action
		}
		c.sendText(line{time: l.time, source: serviceMask(serviceNick), command: "NOTICE", params: []string{c.nick, text}},
			remarks+"You to "+target+": ")
	default:
		c.sendText(l, remarks)
	}
}

// sendText sends a PRIVMSG or NOTICE, in several lines if it came from somewhere with fewer limits than IRC.
func (c *client) sendText(l line, remarks string) {
	if l.source == link.KeyringNick { // Its remarks name the browser's command.
		l.setParam(1, strings.ReplaceAll(l.param(1), " /e2e ", " /msg "+link.KeyringNick+" "))
	}
	text := l.param(1)
	room := c.status.Support.LineLength() - len(": ") - len(l.source) - len(l.command) - len(" ") - len(l.params[0]) - len(" :")
	if remarks == "" && len(text) <= room && irctext.IsOneLine(text) {
		c.send(l)
		return
	}
	enclose := func(text string) string { return text }
	if ctcp, argument, ok := irctext.CTCP(text); ctcp == "ACTION" {
		enclose, text = irctext.Action, argument
	} else if ok {
		c.send(l)
		return
	}
	const leastRoom = 100
	for _, piece := range irctext.Split(text, max(leastRoom, room-len(remarks)-len(enclose("")))) {
		l.params = []string{l.params[0], enclose(remarks + piece)}
		c.send(l)
		l.msgid = "" // It names one line.
	}
}
