package upstream

import (
	"cmp"
	"strings"
	"time"

	"gopkg.in/irc.v4"

	"lurker/bouncer/link"
	"lurker/history"
	"lurker/internal/irctext"
)

// incoming is a line from the server, and the event that its handler makes of it.
type incoming struct {
	*irc.Message
	time    time.Time
	server  string // the name of the one that we are connected to
	batch   *batch // which holds the line
	closes  *batch
	request *request // which drew the line, if any
	event   link.Event
}

// audience says who hears of a line.
type audience uint8

const (
	everyone audience = iota // though a numeric that answers a request goes to the asker alone
	state                    // the same, but a numeric is logged only if the user asked for it
	nobody                   // the connection's own business
)

type command struct {
	handle    func(*conn, *incoming)
	minParams int
	audience  audience
}

var commands = map[string]command{
	"PING":         {(*conn).onPing, 0, nobody},
	"PONG":         {(*conn).onPong, 1, nobody},
	"CAP":          {(*conn).onCap, 3, nobody},
	"AUTHENTICATE": {(*conn).onAuthenticate, 1, nobody},
	"BATCH":        {(*conn).onBatch, 1, nobody},
	"ACK":          {nil, 0, nobody},
	"ERROR":        {(*conn).onError, 0, nobody},
	"CHATHISTORY":  {(*conn).onHistoryTarget, 2, nobody},

	"PRIVMSG": {(*conn).onChat, 2, everyone},
	"NOTICE":  {(*conn).onChat, 2, everyone},
	"TAGMSG":  {(*conn).onChat, 1, everyone},
	"JOIN":    {(*conn).onJoin, 1, everyone},
	"PART":    {(*conn).onPart, 1, everyone},
	"KICK":    {(*conn).onKick, 2, everyone},
	"QUIT":    {(*conn).onQuit, 0, everyone},
	"NICK":    {(*conn).onNick, 1, everyone},
	"MODE":    {(*conn).onMode, 2, everyone},
	"TOPIC":   {(*conn).onTopic, 1, everyone},
	"INVITE":  {(*conn).onInvite, 2, everyone},
	"AWAY":    {(*conn).onAway, 0, everyone},
	"ACCOUNT": {(*conn).onAccount, 1, everyone},
	"CHGHOST": {(*conn).onChghost, 2, everyone},
	"WALLOPS": {(*conn).onServerWord, 1, everyone},
	"FAIL":    {(*conn).onServerWord, 1, everyone},
	"WARN":    {(*conn).onServerWord, 1, everyone},
	"NOTE":    {(*conn).onServerWord, 1, everyone},

	"001": {(*conn).onWelcome, 1, everyone},
	"004": {(*conn).onServerInfo, 1, everyone},
	"005": {(*conn).onSupport, 2, everyone},
	"221": {(*conn).onUserModes, 2, state},
	"305": {(*conn).onOwnAway, 0, everyone},
	"306": {(*conn).onOwnAway, 0, everyone},
	"315": {(*conn).onEndOfWho, 2, state},
	"324": {(*conn).onChannelModes, 3, state},
	"329": {nil, 0, state},
	"331": {(*conn).onTopicReply, 2, state},
	"332": {(*conn).onTopicReply, 3, state},
	"333": {(*conn).onTopicSetter, 4, state},
	"352": {(*conn).onWho, 7, state},
	"353": {(*conn).onNames, 3, state},
	"366": {(*conn).onEndOfNames, 2, state},
	"376": {(*conn).onEndOfMotd, 0, everyone},
	"396": {(*conn).onOwnHost, 2, everyone},
	"422": {(*conn).onEndOfMotd, 0, everyone},
	"432": {(*conn).onNickRefused, 0, everyone},
	"433": {(*conn).onNickRefused, 0, everyone},
	"436": {(*conn).onNickRefused, 0, everyone},
	"437": {(*conn).onNickRefused, 0, everyone},
	"464": {(*conn).onRejected, 0, everyone},
	"465": {(*conn).onRejected, 0, everyone},
	"470": {(*conn).onForwarded, 3, everyone},
	"900": {(*conn).onLoggedIn, 3, everyone},
	"901": {(*conn).onLoggedOut, 0, everyone},
	"902": {(*conn).onSASLFailure, 0, everyone},
	"903": {(*conn).onSASLSuccess, 0, everyone},
	"904": {(*conn).onSASLFailure, 0, everyone},
	"905": {(*conn).onSASLFailure, 0, everyone},
	"906": {(*conn).onSASLFailure, 0, everyone},
}

func (c *conn) handle(line *irc.Message) {
	in := &incoming{Message: line, time: c.heardAt, server: c.serverName}
	if sent, err := time.Parse(time.RFC3339, line.Tags["time"]); err == nil && link.IsWritable(sent) {
		in.time = sent
	}
	command, numeric := commands[in.Command], irctext.IsNumeric(in.Command)
	if len(in.Params) < command.minParams {
		c.receive(received{err: irctext.ErrMalformed})
		return
	}
	if len(c.batches) > 0 {
		in.batch = c.batches[in.Tags["batch"]]
	}
	if in.batch.isHistory() {
		c.onHistoricLine(in)
		return
	}
	if in.request = c.attribute(in, command.audience); in.request != nil {
		in.event.Origin, in.event.Private = in.request.Origin, numeric && !in.isNews()
	}
	// The registration burst is no use to a client, which is welcomed on its own terms.
	if command.audience != nobody && c.isConnected() {
		in.event.Line = line
	}
	if command.handle != nil {
		command.handle(c, in)
	}
	if numeric {
		c.logNumeric(in, command.audience)
	}
	if in.request != nil && command.audience != nobody {
		c.onReply(in)
	}
	c.emit(&in.event)
	if in.request != nil {
		c.review(in)
	}
}

func (c *conn) emit(event *link.Event) {
	if event.Private && event.Origin == nil {
		event.Line, event.Private = nil, false // The link itself asked.
	}
	if event.Line != nil || len(event.Messages) > 0 || len(event.Revisions) > 0 || len(event.Changed) > 0 {
		c.host.Emit(event)
	}
}

// record adds a row for the line to a buffer, and returns it for the handler to complete.
func (in *incoming) record(buffer history.Kind, target string, kind history.Type, text string) *history.Message {
	if buffer != history.Server && !irctext.IsToken(target) { // Nobody could name such a buffer.
		buffer, target = history.Server, ""
	}
	m := &history.Message{Kind: buffer, Target: target, Time: in.time, Type: kind, Nick: in.Name, Userhost: in.userhost(),
		Text: text, MsgID: in.Tags["msgid"]}
	in.event.Messages = append(in.event.Messages, m)
	return m
}

func (in *incoming) userhost() string {
	if in.User == "" && in.Host == "" {
		return ""
	}
	return in.User + "@" + in.Host
}

func (in *incoming) isFromServer() bool {
	return in.User == "" && (in.Name == "" || in.Name == in.server || strings.Contains(in.Name, "."))
}

func (c *conn) isMe(nick string) bool { return c.status.Support.Casemap.Equal(nick, c.status.Nick) }

// logNumeric puts a reply into the server buffer, or a refusal where it belongs.
func (c *conn) logNumeric(in *incoming, audience audience) {
	asked := in.request != nil && in.request.Origin != nil && !in.isNews()
	if in.request != nil && in.request.Quiet && !in.isNews() || audience == state && !asked {
		return
	}
	m := in.record(history.Server, "", history.Motd, strings.Join(in.Params[min(1, len(in.Params)):], " "))
	m.Nick, m.Userhost, m.Numeric = "", "", in.Command
	if in.isRefusal() {
		m.Type = history.Error
		// WHOIS promises its answer, whatever it is, in the server buffer.
		if subject := in.Param(1); c.status.Support.IsChannel(subject) || in.request != nil && in.request.speaks {
			_, m.Target = c.status.Support.SplitStatus(subject)
			m.Kind, m.Placement = history.Channel, history.OrServer
		}
	}
}

func (c *conn) onServerWord(in *incoming) {
	kind := history.Notice
	if in.Command == "FAIL" {
		kind = history.Error
	}
	if in.event.Private = in.request != nil; in.request == nil || !in.request.Quiet {
		in.record(history.Server, "", kind, strings.Join(in.Params, " "))
	}
}

func (c *conn) onPing(in *incoming) { c.write(cmp.Or(commandLine("PONG", in.Trailing()), "PONG")) }

func (c *conn) onEndOfMotd(*incoming) { c.finishRegistration() }

func (c *conn) onRejected(in *incoming) {
	if !c.welcomed {
		c.fail(serverError("the server refused the connection: " + in.Trailing()))
	}
}
