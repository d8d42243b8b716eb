package upstream

import (
	"cmp"
	"strings"
	"time"

	"lurker/bouncer/link"
	"lurker/history"
	"lurker/internal/irctext"
)

// onChat handles PRIVMSG, NOTICE and TAGMSG.
func (c *conn) onChat(in *incoming) {
	if c.isMe(in.Name) && c.takeEcho(in) {
		in.event.Line = nil
		return
	}
	kind, buffer, _ := c.bufferOf(in)
	if len(c.utterances) > 0 && !c.status.Caps["echo-message"] && !c.isMe(in.Name) {
		// What may be an answer must not come before what we said.
		c.settle(func(u *utterance) bool { return c.goesTo(u, buffer) })
	}
	watch := &c.replay
	if channel := c.roster.channel(buffer); kind == history.Channel && channel != nil {
		watch = &channel.replay
	}
	replay := watch.of(in)
	if c.recordChat(in, replay); replay == nil && in.Command == "PRIVMSG" && !c.isMe(in.Name) {
		c.answerCTCP(in)
	}
}

// bufferOf returns where a chat line belongs, and the rank that it was limited to.
func (c *conn) bufferOf(in *incoming) (kind history.Kind, name, statusPrefix string) {
	statusPrefix, name = c.status.Support.SplitStatus(in.Params[0])
	switch {
	case c.status.Support.IsChannel(name):
		return history.Channel, name, statusPrefix
	case in.isFromServer() || !c.welcomed || strings.HasPrefix(name, "$"):
		return history.Server, "", ""
	case c.isMe(in.Name):
		name, _, _ = strings.Cut(name, "@") // As in nick@server.
		return history.DM, name, ""
	}
	return history.DM, in.Name, ""
}

func (c *conn) recordChat(in *incoming, replay *history.Replay) {
	if flags, ok := c.decrypt(in, replay); ok {
		c.recordPlain(in, replay, flags)
	} else {
		in.event.Line = nil
	}
}

func (c *conn) recordPlain(in *incoming, replay *history.Replay, flags history.Flags) {
	buffer, name, statusPrefix := c.bufferOf(in)
	self := c.welcomed && c.isMe(in.Name)
	if buffer != history.Channel && len(in.Params) > 1 {
		if self {
			in.Params[1], _ = irctext.Redact(name, in.Params[1])
		} else if buffer == history.Server || irctext.IsService(name) {
			in.Params[1] = c.withoutSecrets(in.Params[1])
		}
	}
	kind, text, placement := history.Privmsg, in.Param(1), history.Create
	switch ctcp, argument, isCTCP := irctext.CTCP(text); {
	case in.Command == "TAGMSG":
		kind, text, placement = history.Reaction, cmp.Or(in.Tags["+draft/react"], in.Tags["+react"]), history.IfExists
		if text == "" {
			return
		}
	case isCTCP && ctcp == "ACTION" && in.Command == "PRIVMSG":
		kind, text = history.Action, argument
	case isCTCP && in.Command == "NOTICE" && !self:
		buffer, name, kind, text = history.Server, "", history.Notice, "CTCP "+ctcp+" reply: "+argument
	case isCTCP:
		return
	case in.Command == "NOTICE":
		kind = history.Notice
	}
	m := in.record(buffer, name, kind, text)
	m.Placement, m.Replay, m.StatusPrefix, m.Flags = placement, replay, statusPrefix, flags
	m.ReplyTo = cmp.Or(in.Tags["+reply"], in.Tags["+draft/reply"])
	if self {
		m.Flags |= history.Self
	} else if buffer == history.DM {
		m.Flags |= history.Direct
	}
}

// answerCTCP answers the usual queries itself, a few at most, so that a flood of them cannot get us
// thrown off. Attached clients never see those, and so the asker gets one answer.
func (c *conn) answerCTCP(in *incoming) {
	query, answer, _ := irctext.CTCP(in.Params[1])
	switch query {
	case "PING":
	case "VERSION":
		answer = "lurker " + c.driver.Version
	case "TIME":
		answer = time.Now().UTC().Format(time.RFC1123)
	case "CLIENTINFO":
		answer = "ACTION CLIENTINFO PING TIME VERSION"
	default:
		return
	}
	in.event.Line = nil
	if c.isConnected() && irctext.IsToken(in.Name) && len(answer) < 200 && c.ctcpReplies.Allow() {
		c.post(link.Request{Lines: []string{"NOTICE " + in.Name + " :\x01" + query + " " + answer + "\x01"}, Quiet: true})
	}
}
