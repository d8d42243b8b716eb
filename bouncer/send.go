package bouncer

import (
	"context"
	"strings"

	"lurker/bouncer/link"
	"lurker/history"
	"lurker/internal/accounts"
	"lurker/internal/fault"
	"lurker/internal/irctext"
)

// submit is the one way from a verb to a network.
func (c *Caller) submit(ctx context.Context, n *network, request link.Request, label any) (<-chan link.Outcome, error) {
	if c.isAgent() && ctx.Value(permitKey{}) == nil && !isQuery(n.lastSupport(), request) {
		return nil, fault.New(fault.Forbidden, "a token cannot do this") // The verb has not gone through write.
	}
	l, err := n.currentLink()
	if err != nil {
		return nil, err
	}
	request.Origin = &link.Origin{Caller: c, Label: label}
	return l.Send(ctx, request)
}

// send submits a request and waits for its outcome, and until history shows what came of it.
func (c *Caller) send(ctx context.Context, n *network, request link.Request) (link.Outcome, error) {
	pending, err := c.submit(ctx, n, request, nil)
	if err != nil {
		return link.Outcome{}, err
	}
	select {
	case outcome := <-pending:
		_ = c.user.store.Load().Sync(ctx) // Failing storage does not make it unsent.
		return outcome, outcome.Err
	case <-ctx.Done():
		return link.Outcome{}, ctx.Err()
	}
}

func (c *Caller) sendLine(ctx context.Context, n *network, line string) (link.Outcome, error) {
	return c.send(ctx, n, link.Request{Lines: []string{line}})
}

// writeLines is [write] for a change that consists in sending lines.
func (c *Caller) writeLines(ctx context.Context, d deed, lines ...string) (link.Outcome, error) {
	return write(ctx, c, d, func(ctx context.Context) (link.Outcome, error) {
		return c.send(ctx, d.network, link.Request{Lines: lines})
	})
}

// checkToken trims an argument that must be one word, and names what is wrong with it.
func checkToken(name string, value *string) error {
	if *value = strings.TrimSpace(*value); *value == "" {
		return fault.Decline("empty-"+name, "the %s is empty", name)
	} else if !irctext.IsToken(*value) || name != "target" && strings.Contains(*value, ",") {
		return fault.Decline(name+"-must-be-single-token", "the %s must be one word, without a comma or a leading colon", name)
	}
	return nil
}

func checkLine(name, value string) error {
	if !irctext.IsOneLine(value) {
		return fault.Decline(name+"-must-be-single-line", "the %s cannot hold a line break or NUL", name)
	}
	return nil
}

// checkLength refuses what the server would silently cut short.
func checkLength(name, value string, support *irctext.Support, token string) error {
	if limit := support.Limit(token, irctext.Unlimited); len(value) > limit {
		return fault.Decline(name+"-too-long", "the %s has %d bytes, and the network takes %d", name, len(value), limit)
	}
	return nil
}

// Say sends a message, action or notice of any length.
func (c *Caller) Say(ctx context.Context, network int64, speech link.Speech) (link.Outcome, error) {
	n, err := c.visibleNetwork(accounts.ReadWrite, network)
	if err != nil {
		return link.Outcome{}, err
	}
	if strings.TrimSpace(speech.Target) == "" || strings.Trim(speech.Text, " \t\r\n\x00") == "" {
		return link.Outcome{}, fault.Decline("empty-target-or-text", "both a target and a text are needed")
	}
	if err := checkToken("target", &speech.Target); err != nil {
		return link.Outcome{}, err
	}
	if speech.Type == history.Action { // Text must not end the action and start another CTCP.
		speech.Text = strings.ReplaceAll(speech.Text, "\x01", "")
	}
	return write(ctx, c, speechDeed(n, &speech), func(ctx context.Context) (link.Outcome, error) {
		return c.send(ctx, n, link.Request{Speech: &speech})
	})
}

// SendRaw sends one IRC line as it stands, and returns the replies that it drew.
func (c *Caller) SendRaw(ctx context.Context, network int64, line string) (link.Outcome, error) {
	n, err := c.visibleNetwork(accounts.ReadWrite, network)
	if err != nil {
		return link.Outcome{}, err
	}
	if line = strings.TrimSpace(line); line == "" {
		return link.Outcome{}, fault.Decline("empty-line", "the line is empty")
	}
	if err := checkLine("line", line); err != nil {
		return link.Outcome{}, err
	}
	return c.writeLines(ctx, rawDeed(n, line), line)
}

// Submit queues a request without waiting, for a caller that has subscribed. The replies and the outcome
// come as events whose origin carries label.
func (c *Caller) Submit(ctx context.Context, network int64, request link.Request, label any) error {
	n, err := c.network(accounts.ReadWrite, network)
	if err != nil {
		return err
	}
	submit := func(ctx context.Context) (link.Outcome, error) {
		_, err := c.submit(ctx, n, request, label)
		return link.Outcome{}, err
	}
	switch {
	case !c.isAgent() || isQuery(n.lastSupport(), request):
		_, err = submit(ctx)
	case request.Speech != nil:
		_, err = write(ctx, c, speechDeed(n, request.Speech), submit)
	default:
		_, err = write(ctx, c, rawDeed(n, request.Lines...), submit)
	}
	return err
}
