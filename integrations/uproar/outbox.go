package uproar

import (
	"cmp"
	"context"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"gopkg.in/irc.v4"

	"lurker/bouncer/link"
	"lurker/history"
	"lurker/integrations/uproar/api"
	"lurker/integrations/uproar/markdown"
	"lurker/internal/fault"
	"lurker/internal/irctext"
)

const maxQueued = 64

// outbox holds the requests that wait for their turn.
type outbox struct {
	mu    sync.Mutex // is held while a job goes in, so that none does after the last has been taken out
	queue chan *job
	// shortPosts is set once Uproar has refused a post of the documented length.
	shortPosts atomic.Bool
}

// job is a request on its way.
type job struct {
	origin   *link.Origin
	steps    []step
	deadline time.Time // for starting
	outcome  link.Outcome
	told     chan link.Outcome
}

type step func(*job) error

// Send implements [link.Link].
func (c *conn) Send(_ context.Context, request link.Request) (<-chan link.Outcome, error) {
	j := &job{origin: request.Origin, deadline: time.Now().Add(patience), outcome: link.Outcome{Confirmed: true}, told: make(chan link.Outcome, 1)}
	if request.Speech != nil {
		step, err := c.speechStep(*request.Speech)
		if err != nil {
			return nil, err
		}
		j.steps = append(j.steps, step)
	}
	for _, text := range request.Lines {
		step, err := c.lineStep(text)
		if err != nil {
			return nil, err
		}
		j.steps = append(j.steps, step)
	}
	c.outbox.mu.Lock()
	defer c.outbox.mu.Unlock()
	if !c.isConnected() || c.ctx.Err() != nil {
		return nil, link.NotConnected()
	}
	select {
	case c.outbox.queue <- j:
		return j.told, nil
	default:
		return nil, declined(api.Limited(patience))
	}
}

// work carries out the jobs in order.
func (c *conn) work() {
	for c.ctx.Err() == nil {
		select {
		case j := <-c.outbox.queue:
			c.run(j)
		case <-c.ctx.Done():
		}
	}
	c.outbox.mu.Lock()
	defer c.outbox.mu.Unlock()
	for len(c.outbox.queue) > 0 {
		c.run(<-c.outbox.queue)
	}
}

func (c *conn) run(j *job) {
	err := c.ctx.Err()
	for i := 0; i < len(j.steps) && err == nil; i++ {
		err = fault.Contain(func() error { return j.steps[i](j) })
	}
	if err != nil {
		if c.ctx.Err() != nil {
			err = link.NotConnected()
		}
		problem := fault.Public(declined(err))
		if j.outcome.Err, j.outcome.Confirmed = problem, false; j.outcome.LinesSent > 0 {
			j.outcome.Err = problem.With("linesSent", j.outcome.LinesSent)
		}
	}
	defer func() { j.told <- j.outcome }()
	c.host.Emit(&link.Event{Origin: j.origin, Private: true, Outcome: new(j.outcome)})
}

// lineStep translates the IRC commands that have a meaning here.
func (c *conn) lineStep(text string) (step, error) {
	line, err := irctext.Parse(text)
	if err != nil {
		return nil, fault.Decline("empty-line", "the line has no command")
	}
	switch target := line.Param(0); line.Command {
	case "PRIVMSG":
		speech := link.Speech{Type: history.Privmsg, Target: target, Text: line.Param(1), Tags: line.Tags}
		if command, argument, _ := irctext.CTCP(speech.Text); command == "ACTION" {
			speech.Type, speech.Text = history.Action, argument
		}
		return c.speechStep(speech)
	case "TAGMSG":
		return func(j *job) error { return c.sendTags(j, target, line.Tags) }, nil
	case "WHOIS":
		return func(j *job) error { return c.whois(j, line.Trailing()) }, nil
	case "JOIN":
		for name := range strings.SplitSeq(target, ",") {
			if _, ok := c.directory.named(name); !ok {
				return nil, link.Unsupported("joining: the bot is in every channel that it can see")
			}
		}
		return func(*job) error { return nil }, nil
	}
	return nil, link.Unsupported(irctext.Truncate(line.Command, 20))
}

func (c *conn) whois(j *job, nick string) error {
	user, ok := c.directory.userNamed(nick)
	if !ok {
		return errNoSuchNick(nick)
	}
	nick = nickOf(user)
	ident, host, _ := strings.Cut(userhostOf(user), "@")
	for _, params := range [][]string{
		{"311", ident, host, "*", strings.Join(strings.Fields(markdown.Printable(cmp.Or(user.Nickname, user.DisplayName))), " ")},
		{"318", "End of WHOIS"},
	} {
		reply := &irc.Message{Prefix: &irc.Prefix{Name: Scheme}, Command: params[0], Params: append([]string{c.Status().Nick, nick}, params[1:]...)}
		j.outcome.Replies = append(j.outcome.Replies, reply)
		c.host.Emit(&link.Event{Origin: j.origin, Private: true, Line: reply})
	}
	return nil
}

func errNoSuchNick(nick string) error {
	return fault.Decline("refused", "nobody called %s shares a server with the bot", nick).With("numeric", "401").With("text", "No such nick")
}
