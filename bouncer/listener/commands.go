package listener

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"gopkg.in/irc.v4"

	"lurker/internal/fault"
	"lurker/internal/irctext"
)

const (
	maxLabel            = 64
	maxLinesBeforeLogin = 100
)

// request is a client's line, and its response.
type request struct {
	*irc.Message
	response

	// For one that is pending:
	since time.Time
	told  bool   // the network's own answer has been passed on
	then  func() // if it only waits for its turn
}

// phase says when a command is taken.
type phase uint8

const (
	attached phase = iota
	beforeLogin
	always
)

type command struct {
	handle    func(*client, *request) error
	minParams int
	phase     phase
}

// Any other command goes to the network.
var commands = map[string]command{
	"CAP":          {(*client).onCap, 1, always},
	"AUTHENTICATE": {(*client).onAuthenticate, 1, always},
	"PASS":         {(*client).onPass, 1, beforeLogin},
	"USER":         {(*client).onUser, 1, beforeLogin},
	"NICK":         {(*client).onNick, 1, always},
	"PING":         {(*client).onPing, 1, always},
	"PONG":         {(*client).onPong, 0, always},
	"QUIT":         {(*client).onQuit, 0, always},
	"BOUNCER":      {(*client).onBouncer, 1, always},

	"PRIVMSG":     {(*client).onChat, 2, attached},
	"NOTICE":      {(*client).onChat, 2, attached},
	"TAGMSG":      {(*client).onChat, 1, attached},
	"JOIN":        {(*client).onJoin, 1, attached},
	"PART":        {(*client).onPart, 1, attached},
	"MODE":        {(*client).onMode, 1, attached},
	"AWAY":        {(*client).onAway, 0, attached},
	"CHATHISTORY": {(*client).onChathistory, 0, attached},
	"SEARCH":      {(*client).onSearch, 0, attached},
	"MARKREAD":    {(*client).onMarkRead, 0, attached},
	"LURKER":      {(*client).onServiceCommand, 0, attached},
	"ZNC":         {(*client).onServiceCommand, 0, attached},
}

func (c *client) handle(message *irc.Message) {
	r := &request{Message: message}
	if label := r.Tags["label"]; c.caps.has(capLabeledResponse) && c.caps.has(capBatch) && len(label) <= maxLabel {
		r.label = label
	}
	c.within(&r.response, func() {
		switch command, known := commands[r.Command]; {
		case command.phase == attached && !c.isAttached():
			c.numeric("451", "You have not logged in. "+howToLogIn)
		case command.phase == beforeLogin && c.isAttached():
			c.numeric("462", "You have logged in already")
		case len(r.Params) < command.minParams:
			c.numeric("461", r.Command, "Not enough parameters")
		case known:
			c.refuse(r, command.handle(c, r))
		default:
			c.refuse(r, c.forward(r))
		}
	})
	if !slices.Contains(c.pending, r) {
		c.finish(&r.response)
	}
	if c.isAttached() || c.err != nil {
		return
	}
	if c.linesRead++; c.linesRead > maxLinesBeforeLogin {
		c.hangUp("Too many lines without a login")
	} else if c.nick != "*" && c.username != "" && !c.negotiating {
		c.register()
	}
}

// failure is a FAIL reply: a code, any context, and a text.
type failure []string

func (f failure) Error() string { return f[len(f)-1] }

// failWith gives an error of the bouncer's the code and context that a specification has for it.
func failWith(err error, codeAndContext ...string) error {
	if _, ok := errors.AsType[failure](err); ok || err == nil {
		return err
	}
	return failure(append(codeAndContext, fault.Public(err).Message))
}

// refuse tells the client of an error, if there is one.
func (c *client) refuse(r *request, err error) {
	if f, ok := errors.AsType[failure](err); ok {
		c.reply("FAIL", append([]string{r.Command}, f...)...)
		return
	}
	switch {
	case err == nil:
	case r.Command == "TAGMSG" && r.Tags["+typing"] != "": // Nobody wants to hear of it at each key.
	case irctext.IsChat(r.Command):
		c.numeric("404", r.Param(0), "Not sent: "+fault.Public(err).Message)
	default:
		c.numeric("400", r.Command, fault.Public(err).Message)
	}
}

// onPing answers in turn, because clients take the PONG to mean that all before it has been dealt with.
func (c *client) onPing(r *request) error {
	c.inTurn(r, func() { c.reply("PONG", serverName, r.Params[0]) })
	return nil
}

func (c *client) onQuit(*request) error {
	c.farewell = "Detached; lurker stays connected"
	return nil
}

func (c *client) onNick(r *request) error {
	if c.isAttached() {
		return c.forward(r)
	}
	c.nick = cmp.Or(strings.TrimSpace(r.Params[0]), c.nick) // Only until the welcome names the true one.
	return nil
}
