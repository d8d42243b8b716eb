package bouncer

import (
	"slices"
	"time"

	"lurker/bouncer/link"
	"lurker/history"
	"lurker/internal/accounts"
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

// labelOwnLines marks the lines of an event with the agent or the integration that has said them.
func labelOwnLines(event *link.Event) {
	if event.Origin == nil {
		return
	}
	if c, ok := event.Origin.Caller.(*Caller); ok && (c.isAgent() || c.credential.Kind == ByIntegration) {
		for _, m := range event.Messages {
			if m.Is(history.Self) {
				m.Agent = c.credential.Label
			}
		}
	}
}
