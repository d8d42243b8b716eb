package uproar

import (
	"cmp"
	"errors"
	"strings"
	"time"
	"unicode/utf8"

	"gopkg.in/irc.v4"

	"lurker/bouncer/link"
	"lurker/history"
	"lurker/integrations/uproar/api"
	"lurker/integrations/uproar/markdown"
	"lurker/internal/fault"
	"lurker/internal/irctext"
)

// A post's length, in bytes since Uproar may count those. Its documents give one limit and its clients another.
const (
	longPost  = 4000
	shortPost = 2000
	maxSpeech = 10 * longPost
)

var errResplit = errors.New("the post must be made shorter")

func (c *conn) postLength() int {
	if c.outbox.shortPosts.Load() {
		return shortPost
	}
	return longPost
}

func (c *conn) speechStep(speech link.Speech) (step, error) {
	switch {
	case speech.Type == history.Notice:
		return nil, link.Unsupported("notices")
	case strings.HasPrefix(speech.Text, "\x01"):
		return nil, link.Unsupported("CTCP")
	case len(speech.Text) > maxSpeech:
		return nil, fault.Decline("text-too-long", "the text has %d bytes, and Uproar takes %d at a time", len(speech.Text), maxSpeech)
	}
	content := strings.TrimSpace(markdown.FromIRC(speech.Text))
	if content == "" {
		return nil, fault.Decline("empty-target-or-text", "there is nothing to send")
	}
	return func(j *job) error {
		p, err := c.destination(j, speech.Target)
		if err != nil {
			return err
		}
		first := post{Action: api.Action{ChannelID: p.ID, ReplyTo: replyTag(speech.Tags)}, isAction: speech.Type == history.Action, origin: j.origin}
		return c.say(j, first, content)
	}, nil
}

func replyTag(tags irc.Tags) string { return cmp.Or(tags["+reply"], tags["+draft/reply"]) }

// say sends content in as few posts as it takes. What cannot all start in time is refused whole; once a part
// is out, the rest waits for as long as a budget can ask.
func (c *conn) say(j *job, next post, content string) error {
	posts := (len(content) + c.postLength() - 1) / c.postLength()
	if wait := c.api.Write.Delay(posts); wait > max(0, time.Until(j.deadline)) {
		return api.Limited(wait)
	}
	for content != "" {
		piece, rest := cut(content, c.postLength()-len("__"))
		if next.Content = piece; next.isAction {
			next.Content = "_" + piece + "_"
		}
		err := c.paced(j, func() error { return c.post(next) })
		if errors.Is(err, errResplit) {
			continue
		} else if api.Failure(err).Sent && rest == "" {
			j.outcome.Confirmed = false
		} else if err != nil {
			return err
		}
		j.outcome.LinesSent++
		content, next.ReplyTo, j.deadline = rest, "", time.Now().Add(api.Minute+patience)
	}
	return nil
}

// cut takes at most limit bytes off content: up to a line break, or else a space, or else any character.
func cut(content string, limit int) (piece, rest string) {
	if len(content) <= limit {
		return content, ""
	}
	end := limit
	for !utf8.RuneStart(content[end]) && end > limit-utf8.UTFMax {
		end--
	}
	for _, separator := range []string{"\n", " "} {
		if at := strings.LastIndex(content[:end], separator); at > limit/2 {
			end = at
			break
		}
	}
	return strings.TrimSpace(content[:end]), strings.TrimSpace(content[end:])
}

// paced runs a write within the budget. It repeats only one that Uproar has turned away for its rate.
func (c *conn) paced(j *job, request func() error) error {
	for {
		if err := c.api.AwaitWrite(c.ctx, 0, j.deadline); err != nil {
			return err
		}
		err := request()
		if failure := api.Failure(err); !failure.IsLimit() || failure.RetryAfter > time.Until(j.deadline) {
			return err
		} else if err := api.Sleep(c.ctx, failure.RetryAfter); err != nil {
			return err
		}
	}
}

// destination returns the place that a target names, and opens a DM if it is a member's nick.
func (c *conn) destination(j *job, target string) (place, error) {
	if p, ok := c.directory.named(target); ok {
		return p, nil
	} else if support.IsChannel(target) {
		return p, fault.Decline("not-in-channel", "the bot sees no channel %s; they are written #server/channel", irctext.Truncate(target, 100))
	}
	user, ok := c.directory.userNamed(target)
	if !ok {
		return place{}, errNoSuchNick(irctext.Truncate(target, 100))
	}
	var dm api.Channel
	if err := c.paced(j, func() error {
		return c.execute(api.Action{Action: "open_dm", TargetUserID: user.UserID}, &dm)
	}); err != nil {
		return place{}, err
	}
	c.turn.Lock()
	defer c.turn.Unlock()
	return c.meet(c.identify(api.Channel{ID: dm.ID}), user), nil
}

// sendTags carries out a reaction, or shows that the user is typing.
func (c *conn) sendTags(j *job, target string, tags irc.Tags) error {
	p, isKnown := c.directory.named(target)
	action := api.Action{Action: "react", MessageID: replyTag(tags), Emoji: cmp.Or(tags["+draft/react"], tags["+react"])}
	if action.Emoji == "" {
		action.Action, action.Emoji = "unreact", cmp.Or(tags["+draft/unreact"], tags["+unreact"])
	}
	if action.Emoji == "" {
		if isKnown && !p.Masked && tags["+typing"] == "active" {
			_ = c.execute(api.Action{Action: "typing", ChannelID: p.ID}, nil) // Nobody misses it.
		}
		return nil
	}
	return c.paced(j, func() error {
		c.turn.Lock()
		defer c.turn.Unlock()
		self := c.directory.self()
		if err := c.executeInTurn(action, nil); err != nil || p.Masked || self == "" { // Its echo will not carry our id.
			return err
		}
		reaction := api.Subject{User: api.User{UserID: self}, ChannelID: p.ID, MessageID: action.MessageID, Emoji: action.Emoji}
		return c.setReaction(c.ctx, reaction, action.Action == "react", j.origin)
	})
}
