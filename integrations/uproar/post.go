package uproar

import (
	"net/http"
	"regexp"
	"slices"
	"time"

	"lurker/bouncer/link"
	"lurker/integrations/uproar/api"
	"lurker/internal/fault"
)

// post is a message to be sent.
type post struct {
	api.Action
	isAction bool
	origin   *link.Origin
	sent     time.Time
}

// execute carries out an action, even while the link closes.
func (c *conn) execute(action api.Action, result any) error {
	ctx, done := c.lingering()
	defer done()
	err := c.api.Execute(ctx, action, result)
	c.noteStanding(err)
	return err
}

// executeInTurn is for a caller who holds the turn. It lends that out while a slow answer is awaited.
func (c *conn) executeInTurn(action api.Action, result any) error {
	const slow = time.Second
	answer := make(chan error, 1)
	go func() { answer <- fault.Contain(func() error { return c.execute(action, result) }) }()
	select {
	case err := <-answer:
		return err
	case <-time.After(slow):
	}
	c.turn.Unlock()
	defer c.turn.Lock()
	return <-answer
}

// post sends one message, and stores it.
func (c *conn) post(p post) error {
	c.turn.Lock()
	defer c.turn.Unlock()
	var m api.Message
	p.Action.Action = "send"
	c.expectEcho(&p)
	err := c.executeInTurn(p.Action, &m)
	failure, at := api.Failure(err), slices.Index(c.unsettled, &p)
	if failure.IsUncertain() || err == nil && m.ID == "" {
		if at < 0 { // Its echo has told what the answer does not.
			return nil
		}
		return err
	} else if at >= 0 {
		c.unsettled = slices.Delete(c.unsettled, at, at+1)
	}
	if failure.Status == http.StatusBadRequest && len(p.Content) > shortPost {
		c.outbox.shortPosts.Store(true)
		return errResplit
	} else if err != nil {
		return err
	}
	if m.ChannelID = p.ChannelID; m.IsBot && c.directory.self() == "" { // Only the socket says who we are.
		c.directory.setSelf(m.UserID)
		c.stale.raise()
	}
	if err := c.accept(c.ctx, m, &p); err != nil { // It is sent all the same, and a pull brings it again.
		c.host.Log().Error("could not store a message", "error", err)
	}
	return nil
}

func (c *conn) expectEcho(p *post) {
	const most = 100
	p.sent = time.Now()
	c.unsettled = append(c.unsettled[max(0, len(c.unsettled)+1-most):], p)
}

// linkable matches what Uproar may rewrite in a post: it turns @alice into @user[[id]].
var linkable = regexp.MustCompile(`([@#])\S*`)

// settle returns the unanswered post that has made a message, if there is one.
func (c *conn) settle(where place, m api.Message) *post {
	const latest = 5 * time.Minute // After that, the same words under a mask are somebody else's.
	if self := c.directory.self(); m.UserID != self && self != "" && !where.Masked {
		return nil
	}
	at := slices.IndexFunc(c.unsettled, func(p *post) bool {
		return p.ChannelID == m.ChannelID && m.CreatedAt.Sub(p.sent) < latest &&
			linkable.ReplaceAllString(p.Content, "$1") == linkable.ReplaceAllString(m.Content, "$1")
	})
	if at < 0 {
		return nil
	}
	p := c.unsettled[at]
	c.unsettled = slices.Delete(c.unsettled, at, at+1)
	return p
}
