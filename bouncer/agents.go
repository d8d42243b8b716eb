package bouncer

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"lurker/internal/accounts"
	"lurker/internal/fault"
)

// longestRun is more than pacing and the wait for a verdict can take.
const longestRun = 2 * time.Minute

// Activity lists the writes of the user's agents below an id (0 for the newest), newest first.
func (c *Caller) Activity(before int64, limit int) ([]*accounts.Activity, error) {
	if err := c.requireInPerson(); err != nil {
		return nil, err
	}
	return c.readActivity(func() ([]*accounts.Activity, error) { return c.bouncer.accounts.Activity(c.user.id, before, limit) })
}

// readActivity gives the records that a restart has left open the state that they are really in.
func (c *Caller) readActivity(read func() ([]*accounts.Activity, error)) ([]*accounts.Activity, error) {
	h := &c.user.hub
	h.asking.Lock()
	defer h.asking.Unlock()
	open := h.approvalsThat(func(*approval) bool { return true })
	records, err := read()
	if err != nil {
		return records, err
	}
	for _, record := range records {
		switch {
		case slices.ContainsFunc(open, func(a *approval) bool { return a.record.ID == record.ID }):
		case record.State == accounts.Pending:
			setState(record, accounts.Expired, errExpired)
		case record.State == accounts.Running && time.Since(record.Time) > longestRun:
			record.State = accounts.Unconfirmed
		}
	}
	return records, nil
}

// AgentsStopped reports whether the stop switch is on.
func (c *Caller) AgentsStopped() (bool, error) {
	if err := c.Require(accounts.Read); err != nil {
		return false, err
	}
	return c.bouncer.accounts.AgentsStopped(c.user.id)
}

// StopAgents refuses every write by a token or a grant, and drops those that wait for approval; or it lets
// them write again.
func (c *Caller) StopAgents(stopped bool) error {
	if err := c.requireInPerson(); err != nil {
		return err
	}
	h := &c.user.hub
	h.asking.Lock()
	defer h.asking.Unlock()
	if err := c.bouncer.accounts.SetAgentsStopped(c.user.id, stopped); err != nil {
		return err
	}
	h.approvalsThat(func(a *approval) bool { return stopped && a.settle(errStopped) })
	h.publish(&Event{AccountChanged: true})
	return nil
}

// Token returns one of the user's API tokens, unless it has been revoked.
func (c *Caller) Token(id int64) (*accounts.Token, error) {
	tokens, err := c.Tokens()
	if err != nil {
		return nil, err
	} else if at := slices.IndexFunc(tokens, func(t *accounts.Token) bool { return t.ID == id && t.Revoked.IsZero() }); at >= 0 {
		return tokens[at], nil
	}
	return nil, fault.New(fault.NotFound, "there is no such token, or it has been revoked")
}

// EditToken replaces the rights of an API token. What it has open under the old ones ends.
func (c *Caller) EditToken(id int64, rights accounts.Rights) error {
	if err := c.Require(accounts.Manage); err != nil {
		return err
	} else if _, err := c.Token(id); err != nil {
		return err
	}
	if err := c.bouncer.accounts.SetTokenRights(c.user.id, id, rights); err != nil {
		return err
	}
	c.user.signOut(ByToken, id)
	return nil
}

// DescribeRights names the toolsets and the guard rails in a few words each.
func (c *Caller) DescribeRights(rights accounts.Rights) (words []string) {
	for _, toolset := range rights.Toolsets {
		if rights.Has(toolset) {
			words = append(words, string(toolset))
		}
	}
	if len(rights.Only) > 0 {
		words = append(words, "only "+strings.Join(c.PlaceNames(rights.Only), " "))
	} else if rights.NoRaw {
		words = append(words, "no raw")
	}
	if rights.Ask {
		words = append(words, "asks first")
	}
	if rights.WriteLimit() != accounts.DefaultWritesPerMinute {
		words = append(words, strconv.Itoa(rights.WriteLimit())+" writes a minute")
	}
	return words
}
