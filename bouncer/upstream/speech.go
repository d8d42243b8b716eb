package upstream

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"gopkg.in/irc.v4"

	"lurker/bouncer/link"
	"lurker/history"
	"lurker/internal/irctext"
)

// utterance is a message of ours to one target. It enters history when the server has echoed it or
// has had time to refuse it.
type utterance struct {
	request *request
	line    *irc.Message
	plain   string // if the line is encrypted
	sentAt  time.Time
	copies  int // that the server has yet to send back
	settled bool
	stored  []*history.Message // if it was settled without an echo
}

// speechLines splits speech so that each line still fits when the server relays it with our prefix.
func (c *conn) speechLines(speech *link.Speech) (lines []string) {
	head, wrap := "PRIVMSG "+speech.Target+" :", func(text string) string { return text }
	switch speech.Type {
	case history.Notice:
		head = "NOTICE " + speech.Target + " :"
	case history.Action:
		wrap = irctext.Action
	}
	room := c.status.Support.LineLength() - c.status.PrefixLength() - len(head) - len(wrap(""))
	if c.encryptedTarget(speech.Target) != "" {
		room = irctext.Unlimited // Encryption makes chunks of its own.
	}
	if len(speech.Tags) > 0 {
		head = "@" + speech.Tags.String() + " " + head
	}
	for _, piece := range irctext.Split(speech.Text, room) {
		lines = append(lines, head+wrap(piece))
	}
	return lines
}

func (c *conn) utter(r *request, line *irc.Message) {
	if line.Param(0) == "" || line.Param(1) == "" && line.Command != "TAGMSG" {
		return
	}
	user, host, _ := strings.Cut(c.status.Userhost, "@")
	for target := range strings.SplitSeq(line.Params[0], ",") {
		u := &utterance{request: r, plain: r.lines[r.sent-1].plain, sentAt: time.Now(), line: &irc.Message{
			Tags: maps.Clone(line.Tags), Prefix: &irc.Prefix{Name: c.status.Nick, User: user, Host: host},
			Command: line.Command, Params: slices.Concat([]string{target}, line.Params[1:min(2, len(line.Params))]),
		}}
		if c.status.Caps["echo-message"] {
			u.copies++
		}
		if c.isMe(target) {
			u.copies++
		}
		c.utterances = slices.DeleteFunc(c.utterances, func(old *utterance) bool {
			return old.settled && (time.Since(old.sentAt) > lateReplyTime || old.copies == 0 && !slices.Contains(c.inflight, old.request))
		})
		c.utterances = append(c.utterances, u)
		if r.sent < len(r.lines) { // The start of a long paste should not wait for its end.
			c.after(verdictTimeout, func() { c.settle(func(other *utterance) bool { return other == u }) })
		}
	}
}

// settle records, as sent, the waiting utterances that fit.
func (c *conn) settle(fits func(*utterance) bool) {
	for _, u := range c.utterances {
		if !u.settled && fits(u) {
			u.settled = true
			in := &incoming{Message: u.line, time: u.sentAt, event: link.Event{Line: u.line, Origin: u.request.Origin}}
			c.recordChat(in, nil)
			u.stored = in.event.Messages
			c.emit(&in.event)
		}
	}
}

func (c *conn) goesTo(u *utterance, target string) bool {
	support := c.status.Support
	_, a := support.SplitStatus(u.line.Params[0])
	_, b := support.SplitStatus(target)
	a, _, _ = strings.Cut(a, "@")
	b, _, _ = strings.Cut(b, "@")
	return support.Casemap.Equal(a, b)
}

// takeEcho matches a line from ourselves to what we sent, and reports whether history has it already.
func (c *conn) takeEcho(in *incoming) (known bool) {
	expects := func(u *utterance) bool {
		return u.copies > 0 && u.line.Command == in.Command && c.goesTo(u, in.Params[0])
	}
	// The server may have changed the text, as by stripping its colours.
	for _, fits := range []func(*utterance) bool{
		func(u *utterance) bool {
			return expects(u) && u.line.Param(1) == in.Param(1) && (!u.settled || c.isMe(in.Params[0]))
		},
		func(u *utterance) bool { return expects(u) && u.line.Param(1) == in.Param(1) },
		func(u *utterance) bool { return expects(u) && !u.settled },
	} {
		if at := slices.IndexFunc(c.utterances, fits); at >= 0 {
			u := c.utterances[at]
			known, u.settled, u.stored = u.settled, true, nil
			u.copies--
			in.event.Origin = u.request.Origin
			return known
		}
	}
	return false
}

// retract takes back the utterance that a refusal is about.
func (c *conn) retract(refusal *incoming) {
	var candidates, named []*utterance
	for _, u := range c.utterances {
		if u.request == refusal.request && (!u.settled || u.stored != nil) {
			if candidates = append(candidates, u); c.goesTo(u, refusal.Param(1)) {
				named = append(named, u)
			}
		}
	}
	if len(named) > 0 {
		candidates = named
	} else if len(candidates) == 0 {
		return
	}
	// With echoes, those before it have been accepted. Without, a limit that strikes midway is likeliest.
	u := candidates[len(candidates)-1]
	if c.status.Caps["echo-message"] {
		u = candidates[0]
	}
	for _, m := range u.stored {
		refusal.event.Revisions = append(refusal.event.Revisions, &history.Revision{Of: m, Delete: true})
	}
	u.settled, u.stored, u.copies = true, nil, 0
}

// noteSecrets keeps the passwords in an outgoing line, in case a service quotes them.
func (c *conn) noteSecrets(line *irc.Message) {
	const most, shortest = 32, 4
	_, secrets := irctext.RedactLine(line)
	for _, secret := range secrets {
		if len(secret) >= shortest && !c.isMe(secret) && !strings.EqualFold(secret, cmp.Or(c.settings.SASLUser, c.settings.Nick)) {
			c.secrets = append(c.secrets[max(0, len(c.secrets)-most):], secret)
		}
	}
}

func (c *conn) withoutSecrets(text string) string {
	for _, secret := range c.secrets {
		text = strings.ReplaceAll(text, secret, irctext.Masked)
	}
	return text
}
