package upstream

import (
	"context"
	"slices"
	"strings"
	"time"

	"gopkg.in/irc.v4"

	"lurker/bouncer/link"
	"lurker/bouncer/rpe2e"
	"lurker/history"
	"lurker/internal/fault"
	"lurker/internal/irctext"
)

// Servers have many commands that speak to a channel (WALLCHOPS, RELAYMSG, aliases), so these are the ones
// that do not. Their topics and reasons have no encrypted form.
var channelCommands = []string{"JOIN", "PART", "MODE", "TOPIC", "KICK", "REMOVE", "INVITE", "KNOCK", "NAMES", "WHO",
	"LIST", "MARKREAD", "REDACT", "TBAN", "SAMODE", "OPMODE", "CLEARMODE"}

// encryptedTarget returns the first encrypted channel in a list of targets, or "".
func (c *conn) encryptedTarget(targets string) string {
	keys := c.host.Keyring()
	if !keys.InUse() {
		return ""
	}
	for target := range strings.SplitSeq(targets, ",") {
		if name := link.EncryptedChannel(keys, c.status.Support, target); name != "" {
			return name
		}
	}
	return ""
}

// exposes returns the encrypted channel to which a line would say something in the clear, or "".
func (c *conn) exposes(line outgoing) string {
	if line.plain != "" || slices.Contains(channelCommands, line.Command) || isTypingNotice(line.Message) {
		return ""
	}
	if !irctext.IsChat(line.Command) {
		return c.encryptedTarget(line.Param(0))
	}
	// Some servers take a tab for a space, and a misplaced colon must not bare the text either.
	for word := range strings.FieldsFuncSeq(strings.Join(line.Params, " "), func(r rune) bool { return r == ' ' || r == '\t' }) {
		return c.encryptedTarget(word)
	}
	return ""
}

// protect returns what may leave for a line: the line itself, or its encrypted chunks. Every line of every
// request comes through here.
func (c *conn) protect(line outgoing, mayEncrypt bool) ([]outgoing, error) {
	name := c.exposes(line)
	if name == "" {
		return []outgoing{line}, nil
	}
	if line.Command == "PRIVMSG" && !mayEncrypt {
		return nil, fault.Decline("e2e-channel-use-send-message", "%s is encrypted, and a raw line would not be; send it as a message", name)
	}
	if what := unencryptable(line.Message, name); what != "" {
		return nil, fault.Decline("e2e-channel-no-cleartext", "%s is encrypted, and %s cannot be; nothing was sent", name, what)
	}
	room := c.status.Support.LineLength() - c.status.PrefixLength() - len("PRIVMSG "+name+" :")
	target, chunks, err := c.host.Keyring().Seal(keyLink{c}, name, strings.Join(line.Params[1:], " "), room)
	if err != nil {
		return nil, err
	}
	lines := make([]outgoing, len(chunks))
	for i, chunk := range chunks {
		sealed := &irc.Message{Tags: line.Tags.Copy(), Command: "PRIVMSG", Params: []string{target, chunk.Wire}}
		lines[i] = outgoing{sealed.String(), sealed, chunk.Plain}
	}
	return lines, nil
}

// withholdExposed fails the requests that were waiting their turn when their channel was switched on.
func (c *conn) withholdExposed() {
	for _, r := range slices.Clone(c.queued) {
		if !slices.ContainsFunc(r.lines[r.sent:], func(line outgoing) bool { return c.exposes(line) != "" }) {
			continue
		}
		r.refusal = fault.Decline("e2e-channel-no-cleartext", "encryption was switched on before all was sent").With("linesSent", r.sent)
		c.queued = slices.DeleteFunc(c.queued, func(other *request) bool { return other == r })
		if r.lines = r.lines[:r.sent]; r.sent > 0 {
			c.awaitVerdict(r)
		}
		c.conclude(r, link.Outcome{})
	}
}

func isTypingNotice(line *irc.Message) bool {
	return line.Command == "TAGMSG" && len(line.Params) == 1 && otherClientTag(line, "+typing") == "" &&
		slices.Contains([]string{"active", "paused", "done"}, line.Tags["+typing"])
}

// unencryptable names what the protocol has no form for, in a line to an encrypted channel.
func unencryptable(line *irc.Message, channel string) string {
	switch command, _, isCTCP := irctext.CTCP(line.Param(1)); {
	case line.Command != "PRIVMSG":
		return "a " + line.Command
	case line.Params[0] != channel:
		return "a message to anything but the channel alone"
	case command == "ACTION":
		return "an action"
	case isCTCP:
		return "a CTCP query"
	}
	if name := otherClientTag(line, "+reply", "+draft/reply"); name != "" {
		return "the tag " + name
	}
	return ""
}

func otherClientTag(line *irc.Message, allowed ...string) string {
	for name := range line.Tags {
		if strings.HasPrefix(name, "+") && !slices.Contains(allowed, name) {
			return name
		}
	}
	return ""
}

// decrypt makes a chat line what the user should see, and returns the flags of its row. It reports false
// if there is nothing to see.
func (c *conn) decrypt(in *incoming, replay *history.Replay) (flags history.Flags, ok bool) {
	keys, text, self := c.host.Keyring(), in.Param(1), c.isMe(in.Name)
	sealed := in.Command == "PRIVMSG" && rpe2e.IsCiphertext(text)
	if self && sealed && replay == nil {
		if at := slices.IndexFunc(c.utterances, func(u *utterance) bool { return u.plain != "" && u.line.Param(1) == text }); at >= 0 {
			in.reveal(c.utterances[at].plain)
			return history.Encrypted, true
		}
	}
	if !keys.InUse() {
		return 0, true
	}
	from := rpe2e.Person{Nick: in.Name, Handle: in.userhost()}
	switch buffer, name, _ := c.bufferOf(in); {
	case buffer != history.Channel && keys.Concerns(text):
		if !self && replay == nil {
			keys.Receive(keyLink{c}, from, text)
		}
		return 0, false
	case buffer != history.Channel || !keys.IsOn(name):
		return 0, true
	case !sealed:
		return history.Unencrypted, true
	case self || replay != nil && !in.time.After(c.gapStart): // History has these already.
		return 0, false
	default:
		line := rpe2e.Line{From: from, Channel: name, Text: text, Playback: replay != nil, Source: &incoming{Message: in.Message, time: in.time}}
		if text, ok = keys.Open(keyLink{c}, line); ok {
			in.reveal(text)
		}
		return history.Encrypted, ok
	}
}

// reveal swaps in a copy of the line that has the plain text.
func (in *incoming) reveal(text string) {
	in.Message = in.Copy()
	if in.Params[1] = text; in.event.Line != nil {
		in.event.Line = in.Message
	}
}

// withdrawKey hears of a kick, while the roster still knows who that was.
func (c *conn) withdrawKey(ch *channel, nick string) {
	if keys, p := c.host.Keyring(), c.roster.person(nick); keys != nil && p != nil {
		keys.Kicked(keyLink{c}, ch.name, rpe2e.Person{Nick: p.nick, Handle: p.userhost})
	}
}

// Exchange implements [link.Encrypter].
func (c *conn) Exchange(ctx context.Context, work func(rpe2e.Link) error) error {
	return c.call(ctx, func() error {
		err := work(keyLink{c})
		if c.session != nil {
			c.withholdExposed()
		}
		return err
	})
}

// keyLink is the connection as an [rpe2e.Link], for use on the owner's goroutine.
type keyLink struct{ c *conn }

// find takes a name in any spelling that the keyring does.
func (l keyLink) find(name string) *channel {
	if ch := l.c.roster.channel(name); ch != nil {
		return ch
	}
	for _, ch := range l.c.roster.channels {
		if irctext.Loose.Equal(ch.name, name) {
			return ch
		}
	}
	return nil
}

func (l keyLink) Channel(name string) (spelling string, members []rpe2e.Person) {
	ch := l.find(name)
	if ch == nil || !l.c.isConnected() {
		return "", nil
	}
	for _, p := range ch.members {
		members = append(members, rpe2e.Person{Nick: p.nick, Handle: p.userhost})
	}
	return ch.name, members
}

func (l keyLink) Notice(nick, text string, failed func(error)) {
	r, err := l.c.newRequest(link.Request{Lines: []string{"NOTICE " + nick + " :" + text}, Quiet: true})
	if err != nil {
		failed(err)
		return
	}
	r.failed = failed
	l.c.queued = append(l.c.queued, r)
	l.c.pump()
}

func (l keyLink) Tell(channel, text string, needsAnswer bool) {
	if ch := l.find(channel); ch != nil {
		channel = ch.name
	}
	in := &incoming{time: time.Now(), Message: &irc.Message{Prefix: &irc.Prefix{Name: link.KeyringNick}, Command: "NOTICE", Params: []string{channel, text}}}
	m := in.record(history.Channel, channel, history.Notice, text)
	if m.Placement, in.event.Line = history.OrServer, in.Message; needsAnswer {
		m.Flags |= history.Mention
	}
	l.c.emit(&in.event)
}

func (l keyLink) Recover(line rpe2e.Line, text string) {
	in := line.Source.(*incoming)
	in.event.Line = in.Message
	in.reveal(text)
	l.c.recordPlain(in, nil, history.Encrypted)
	l.c.emit(&in.event)
}
