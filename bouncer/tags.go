package bouncer

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"gopkg.in/irc.v4"

	"lurker/bouncer/link"
	"lurker/history"
)

// The client tags of replies, reactions and typing notices.
const (
	ReplyTag  = "+draft/reply"
	ReactTag  = "+draft/react"
	TypingTag = "+typing"
)

// Relays reports whether the network passes a client tag on to others.
func (n Network) Relays(tag string) bool {
	denied := strings.Split(n.Support.Value("CLIENTTAGDENY", ""), ",")
	tag = strings.TrimPrefix(tag, "+")
	return n.Caps["message-tags"] && !slices.Contains(denied, tag) && (denied[0] != "*" || slices.Contains(denied, "-"+tag))
}

// ReplyTags returns the tags that make speech a reply to a message. Clients know them under two names.
func ReplyTags(to *history.Message) irc.Tags { return irc.Tags{ReplyTag: to.MsgID, "+reply": to.MsgID} }

// React puts a reaction on a message.
func (c *Caller) React(ctx context.Context, id int64, reaction string) error {
	m, err := c.Message(id)
	if err = cmp.Or(err, checkToken("reaction", &reaction)); err != nil {
		return err
	} else if m.MsgID == "" {
		return link.Unsupported("reactions to this message")
	}
	tags := ReplyTags(m)
	tags[ReactTag] = reaction
	_, err = c.SendRaw(ctx, m.NetworkID, "@"+tags.String()+" TAGMSG "+m.Target)
	return err
}

// SetTyping tells a buffer that the user is typing, or has stopped.
func (c *Caller) SetTyping(ctx context.Context, buffer *history.Buffer, typing bool) error {
	state := "done"
	if typing {
		state = "active"
	}
	return c.Submit(ctx, buffer.NetworkID, link.Request{Lines: []string{"@" + TypingTag + "=" + state + " TAGMSG " + buffer.Name}, Quiet: true}, nil)
}
