package upstream

import (
	"context"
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
	verdictTimeout = 2 * time.Second
	queryTimeout   = 10 * time.Second
	// A request that got no verdict still takes its late replies for this long, so that they are not
	// mistaken for those of the next one.
	lateReplyTime = time.Minute
	maxReplies    = 100_000
	maxClientTags = 4094
)

// request is a [link.Request] on its way.
type request struct {
	link.Request
	lines   []outgoing
	sent    int
	speaks  bool   // it has a PRIVMSG, NOTICE or TAGMSG
	token   string // of its labels, or its fence
	labeled bool

	unanswered int      // labels, or the fence
	awaited    []string // the numerics that end its queries
	heard      bool     // a reply has come since the timer was set
	refusal    *fault.Error
	replies    []*irc.Message
	timer      *timer
	outcome    chan link.Outcome // nil once it is told
	failed     func(error)       // may be nil
}

// outgoing is a line exactly as it will be sent, and parsed.
type outgoing struct {
	text string
	*irc.Message
	plain string // if the line is encrypted
}

func (o outgoing) labeled(label string) string {
	if tags, ok := strings.CutPrefix(o.text, "@"); ok {
		return "@label=" + label + ";" + tags
	}
	return "@label=" + label + " " + o.text
}

// Send implements [link.Link].
func (c *conn) Send(ctx context.Context, asked link.Request) (outcome <-chan link.Outcome, err error) {
	err = c.call(ctx, func() error {
		if !c.isConnected() {
			return link.NotConnected()
		}
		r, err := c.newRequest(asked)
		if err != nil {
			return err
		}
		if err := c.admit(len(r.lines)); err != nil {
			return err
		}
		outcome = r.outcome
		c.queued = append(c.queued, r)
		c.pump()
		return nil
	})
	return outcome, err
}

// post sends something of the link's own accord.
func (c *conn) post(asked link.Request) { c.postTo(&c.queued, asked) }

// inquire asks the server for state, when there is time.
func (c *conn) inquire(lines ...string) {
	c.postTo(&c.background, link.Request{Lines: lines, Quiet: true})
}

func (c *conn) postTo(queue *[]*request, asked link.Request) {
	const most = 4096 // A server could otherwise make us queue answers without end.
	if r, err := c.newRequest(asked); err != nil {
		c.remark(history.Error, "Could not send a command: %v", err)
	} else if len(*queue) < most {
		*queue = append(*queue, r)
		c.pump()
	}
}

// The link negotiates these itself, and a change behind its back would garble what it reads.
var reservedCommands = []string{"CAP", "AUTHENTICATE", "STARTTLS"}

func (c *conn) newRequest(asked link.Request) (*request, error) {
	r := &request{Request: asked, outcome: make(chan link.Outcome, 1)}
	lines := asked.Lines
	if asked.Speech != nil {
		lines = c.speechLines(asked.Speech)
	}
	for _, text := range lines {
		if !irctext.IsOneLine(text) {
			return nil, fault.Decline("line-must-be-single-line", "a line cannot hold CR, LF or NUL")
		}
		line, err := irctext.Parse(text)
		if err != nil {
			return nil, fault.Decline("empty-line", "the line has no command")
		}
		if slices.Contains(reservedCommands, line.Command) {
			return nil, fault.Decline("reserved-command", "the bouncer handles %s itself", line.Command)
		}
		protected, err := c.protect(outgoing{text: strings.TrimLeft(text, " "), Message: line}, asked.Encrypt || asked.Speech != nil)
		if err != nil {
			return nil, err
		}
		for _, out := range protected {
			if out.text, err = c.fit(out.text, out.Message); err != nil {
				return nil, err
			}
			r.lines = append(r.lines, out)
		}
		r.speaks = r.speaks || irctext.IsChat(line.Command)
	}
	if len(r.lines) == 0 {
		return nil, fault.Decline("empty-target-or-text", "there is nothing to send")
	}
	return r, nil
}

// fit returns a line with only the tags that the server takes, or an error if it would be cut short.
func (c *conn) fit(text string, line *irc.Message) (string, error) {
	if strings.HasPrefix(text, "@") {
		_, text, _ = strings.Cut(text, " ")
	}
	if limit := c.status.Support.LineLength(); len(text) > limit {
		return "", fault.Decline("line-too-long", "the line has %d bytes, and the network takes %d", len(text), limit)
	}
	for name := range line.Tags {
		if !strings.HasPrefix(name, "+") || !c.status.Caps["message-tags"] {
			delete(line.Tags, name)
		}
	}
	switch tags := line.Tags.String(); {
	case tags == "" && line.Command == "TAGMSG":
		return "", link.Unsupported("message tags")
	case len(tags) > maxClientTags || !irctext.IsOneLine(tags):
		return "", fault.Decline("line-too-long", "the line's tags are too long")
	case tags != "":
		return "@" + tags + " " + text, nil
	}
	return text, nil
}

// noteOutgoing learns from a line as it leaves.
func (c *conn) noteOutgoing(r *request, line *irc.Message) {
	if end := c.endOfQuery(line); end != "" {
		r.awaited = append(r.awaited, end)
	}
	c.noteSecrets(line)
	if irctext.IsChat(line.Command) {
		c.utter(r, line)
	}
}

// review ends a request once its last reply is in.
func (c *conn) review(in *incoming) {
	r := in.request
	if r.labeled && in.endsLabeledResponse() {
		r.unanswered--
	}
	c.finishIfAnswered(r)
}

func (c *conn) finishIfAnswered(r *request) {
	if r.sent < len(r.lines) || r.unanswered > 0 || len(r.awaited) > 0 && r.refusal == nil {
		return
	}
	c.forget(r)
	c.conclude(r, link.Outcome{Confirmed: true})
}

// onPong passes a fence. Servers answer in order, so every fence before it is passed too.
func (c *conn) onPong(in *incoming) {
	at := slices.IndexFunc(c.inflight, func(r *request) bool { return r.token == in.Trailing() })
	for _, r := range slices.Clone(c.inflight[:at+1]) {
		if !r.labeled && r.sent == len(r.lines) {
			r.unanswered = 0
			c.finishIfAnswered(r)
		}
	}
}

func (c *conn) giveUp(r *request) {
	if r.outcome == nil {
		return
	}
	if r.heard && len(r.awaited) > 0 && len(r.replies) < maxReplies { // A long list is still coming.
		r.heard = false
		r.timer = c.after(verdictTimeout, func() { c.giveUp(r) })
		return
	}
	c.conclude(r, link.Outcome{})
	r.awaited = nil // What never came must not take the answer to the next query.
	if r.unanswered == 0 {
		c.forget(r)
	} else {
		r.timer = c.after(lateReplyTime, func() { c.forget(r) })
	}
}

func (c *conn) forget(r *request) {
	r.timer.stop()
	c.inflight = slices.DeleteFunc(c.inflight, func(other *request) bool { return other == r })
}

// conclude tells the outcome, once.
func (c *conn) conclude(r *request, outcome link.Outcome) {
	if r.outcome == nil {
		return
	}
	c.settle(func(u *utterance) bool { return u.request == r })
	outcome.LinesSent, outcome.Replies = r.sent, r.replies
	if r.refusal != nil {
		outcome.Err = r.refusal
	}
	if r.Origin != nil {
		c.host.Emit(&link.Event{Origin: r.Origin, Private: true, Outcome: &outcome})
	}
	r.outcome <- outcome
	r.outcome, r.replies = nil, nil
	if outcome.Err != nil && r.failed != nil {
		r.failed(outcome.Err)
	}
}

// abandonRequests fails what the end of the connection has cut short. Nothing is sent again.
func (c *conn) abandonRequests() {
	for _, r := range slices.Concat(c.inflight, c.queued) {
		c.forget(r)
		c.conclude(r, link.Outcome{Err: link.NotConnected().With("linesSent", r.sent)})
	}
}
