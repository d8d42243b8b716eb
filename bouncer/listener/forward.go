package listener

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"gopkg.in/irc.v4"

	"lurker/bouncer/link"
	"lurker/history"
	"lurker/internal/fault"
	"lurker/internal/irctext"
)

const (
	// With this many requests unanswered a client is not read, so a long paste waits in its socket and
	// leaves room in the network's queue for the user's other clients.
	maxPending = 8
	// Outcomes come by way of history, and so not while storage fails.
	requestTimeout = 2 * time.Minute
)

var errNoNetwork = fault.Decline("unsupported", "this connection is to no network; log in as USER/NETWORK")

// forward sends a client's line to the network as it stands.
func (c *client) forward(r *request) error {
	message := irc.Message{Tags: c.clientTags(r), Command: r.Command, Params: r.Params}
	return c.submit(r, link.Request{Lines: []string{message.String()}, Encrypt: true, Quiet: isQuery(r)})
}

// isQuery reports whether a line only asks. Clients do that all the time, and it is not worth logging.
func isQuery(r *request) bool {
	return slices.Contains([]string{"WHO", "WHOIS", "WHOWAS", "ISON", "USERHOST", "NAMES", "LIST"}, r.Command) ||
		r.Command == "MODE" && (len(r.Params) == 1 || len(r.Params) == 2 && len(strings.TrimPrefix(r.Params[1], "+")) == 1)
}

func (c *client) clientTags(r *request) irc.Tags {
	tags := maps.Clone(r.Tags)
	maps.DeleteFunc(tags, func(key, _ string) bool { return !strings.HasPrefix(key, "+") || !c.caps.has(capMessageTags) })
	return tags
}

// submit queues a request, and waits for room if the network's flood limit leaves none.
func (c *client) submit(r *request, asked link.Request) error {
	var err error = errNoNetwork
	for c.network != 0 {
		if err = c.caller.Submit(c.ctx, c.network, asked, r); err == nil {
			r.since, c.pending = time.Now(), append(c.pending, r)
			return nil
		}
		details := fault.Public(err).Details
		seconds, passes := details["retry_after"].(float64)
		if !passes || details["maxLines"] != nil || r.Command == "TAGMSG" || c.pause(r, time.Duration(seconds)*time.Second) != nil {
			break
		}
	}
	if cannotAsk(err) && c.answerFromState(r) {
		return nil
	}
	return err
}

func (c *client) pause(r *request, length time.Duration) error {
	return cmp.Or(c.during(r, func() error {
		select {
		case <-time.After(length):
		case <-c.ctx.Done():
		}
		return c.ctx.Err()
	}), c.caller.MayAttach())
}

func cannotAsk(err error) bool { return fault.Is(err, "not-connected") || fault.Is(err, "unsupported") }

// inTurn answers a request after those before it.
func (c *client) inTurn(r *request, answer func()) {
	if len(c.pending) == 0 {
		answer()
	} else {
		r.then, c.pending = answer, append(c.pending, r)
	}
}

// conclude ends a pending request, and answers those that waited for it.
func (c *client) conclude(r *request, err error) {
	if err != nil && (!r.told || !fault.Is(err, "refused")) {
		c.within(&r.response, func() {
			if !cannotAsk(err) || !c.answerFromState(r) {
				c.refuse(r, err)
			}
		})
	}
	c.finish(&r.response)
	c.pending = slices.DeleteFunc(c.pending, func(other *request) bool { return other == r })
	if len(c.pending) > 0 && c.pending[0].then != nil {
		next := c.pending[0]
		c.within(&next.response, next.then)
		c.conclude(next, nil)
	}
}

func (c *client) expireRequests() {
	for len(c.pending) > 0 && time.Since(c.pending[0].since) > requestTimeout {
		c.conclude(c.pending[0], nil)
	}
}

func (c *client) onChat(r *request) error {
	target, text := r.Params[0], strings.Join(r.Params[1:], " ")
	if slices.ContainsFunc(strings.Split(target, ","), c.isService) {
		return c.onServiceChat(r, target, text)
	}
	if !irctext.IsToken(target) {
		c.numeric("411", "No recipient given")
		return nil
	} else if text == "" && r.Command != "TAGMSG" {
		c.numeric("412", "No text to send")
		return nil
	}
	// As speech, text that is too long is split, and networks that are not IRC understand it.
	speech := link.Speech{Type: history.Privmsg, Target: target, Text: text, Tags: c.clientTags(r)}
	switch ctcp, argument, isCTCP := irctext.CTCP(text); {
	case ctcp == "ACTION" && r.Command == "PRIVMSG":
		speech.Type, speech.Text = history.Action, argument
	case isCTCP:
		return c.forward(r)
	case r.Command == "NOTICE":
		speech.Type = history.Notice
	}
	if strings.TrimSpace(speech.Text) == "" {
		return c.forward(r)
	}
	return c.submit(r, link.Request{Speech: &speech})
}

// onAway goes through the verb, which keeps the message for later connections.
func (c *client) onAway(r *request) error {
	message := strings.Join(r.Params, " ")
	connected := c.status.State == link.Connected
	err := c.during(r, func() error {
		_, err := c.caller.SetAway(c.ctx, c.network, message)
		return err
	})
	switch {
	case connected || err != nil:
	case message == "":
		c.numeric("305", "You are no longer marked as being away")
	default:
		c.numeric("306", "You have been marked as being away")
	}
	return err
}
