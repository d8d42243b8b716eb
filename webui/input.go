package webui

import (
	"context"
	"strings"

	"lurker/bouncer"
	"lurker/bouncer/link"
	"lurker/history"
	"lurker/internal/fault"
	"lurker/internal/irctext"
)

// place is the buffer in which the user does something.
type place struct {
	*socket
	buffer  *history.Buffer
	network bouncer.Network
}

func (s *socket) place(a args) (p place, err error) {
	p.socket = s
	if p.buffer, err = s.caller.Buffer(a.id("buffer")); err == nil {
		p.network, err = s.caller.Network(p.buffer.NetworkID)
	}
	return p, err
}

// input is something that the user has entered, as it is carried out.
type input struct {
	place
	ctx     context.Context
	rest    string // what has not been taken yet
	replyTo int64
	effect  effect
}

// effect is what the tab should do after an input.
type effect struct {
	Open  *bufferView `json:"open,omitempty"`
	Panel args        `json:"panel,omitempty"`
	Notes []string    `json:"notes,omitempty"`
}

func (s *socket) input(ctx context.Context, a args) (any, error) {
	p, err := s.place(a)
	if err != nil {
		return nil, err
	}
	in := &input{place: p, ctx: ctx, rest: a["text"], replyTo: a.id("replyTo")}
	err = in.run()
	return in.effect, err
}

func (in *input) run() error {
	text := in.rest
	name, isCommand := strings.CutPrefix(in.word(), "/")
	command := findCommand(name)
	switch {
	case isCommand && command != nil: // Even after a stray space, which must not put a password into a channel.
		err := command.run(in)
		if err == errUsage { //nolint:errorlint // It is never wrapped.
			return fault.Invalid("write it as /%s %s", command.name, command.usage)
		}
		return err
	case strings.HasPrefix(text, "//"):
		text = text[1:]
	case strings.HasPrefix(text, "/"):
		return fault.Invalid("there is no command /%s; /help lists them, /raw sends the server’s own, and // starts a message with a slash", irctext.Truncate(name, 40))
	}
	in.rest = text
	return in.say(history.Privmsg, "")
}

var errUsage = fault.Invalid("wrong use of a command")

// word takes the next word.
func (in *input) word() (word string) {
	in.rest = strings.TrimLeft(in.rest, " \t\n")
	end := strings.IndexAny(in.rest+" ", " \t\n")
	word, in.rest = in.rest[:end], strings.TrimLeft(in.rest[end:], " \t\n")
	return word
}

// channel takes the channel that the next word names, or else returns the buffer's.
func (in *input) channel() (string, error) {
	if in.network.Support.IsChannel(in.rest) {
		return in.word(), nil
	} else if in.buffer.Kind != history.Channel {
		return "", fault.Invalid("this needs a channel: use it in one, or name one first")
	}
	return in.buffer.Name, nil
}

// say sends the rest to a target, or for "" to the buffer.
func (in *input) say(kind history.Type, target string) error {
	speech := link.Speech{Type: kind, Target: target, Text: in.rest}
	if target == "" && in.buffer.Kind == history.Server {
		return fault.Invalid("nobody would read it here; /join a channel, or /msg somebody")
	} else if target == "" {
		speech.Target = in.buffer.Name
		if parent, err := in.caller.Message(in.replyTo); err == nil && parent.MsgID != "" {
			speech.Tags = bouncer.ReplyTags(parent)
		}
	}
	return sent(in.caller.Say(in.ctx, in.network.ID, speech))
}

func sent(_ link.Outcome, err error) error { return err }

// open has the tab show a target's buffer.
func (in *input) open(target string) error {
	buffer, err := in.caller.OpenBuffer(in.ctx, in.network.ID, target)
	if err == nil {
		in.effect.Open = new(in.bufferView(buffer))
	}
	return err
}

func (in *input) show(panel args) error {
	in.effect.Panel = panel
	return nil
}

func (in *input) note(text string, err error) error {
	in.effect.Notes = append(in.effect.Notes, text)
	return err
}

// showReplies notes what a server has answered. The server's buffer has it all.
func (in *input) showReplies(outcome link.Outcome, err error) error {
	const most = 30
	for _, reply := range outcome.Replies {
		if irctext.IsNumeric(reply.Command) && len(reply.Params) > 1 && in.buffer.Kind != history.Server && len(in.effect.Notes) < most {
			in.effect.Notes = append(in.effect.Notes, irctext.Strip(strings.Join(reply.Params[1:], " ")))
		}
	}
	return err
}
