package bouncer

import (
	"context"
	"slices"
	"time"

	"lurker/internal/accounts"
	"lurker/internal/fault"
)

const (
	// ApprovalLifetime is how long a write waits for the user.
	ApprovalLifetime = 15 * time.Minute
	// approvalPatience is how long a call waits with it. Clients give up after a minute, and pacing needs a part of that.
	approvalPatience = 15 * time.Second
	maxApprovals     = 25 // for each credential
)

var (
	errDenied  = fault.Decline("denied", "the user said no; nothing was done")
	errExpired = fault.Decline("expired", "the user did not answer in time; nothing was done")
	errCrowded = fault.Decline("too-many-pending", "%d of this token's writes are waiting for the user already", maxApprovals)
)

// approval is a write that the user is asked about. It lives in memory alone, so a restart can only ever
// drop it, and never send it again.
type approval struct {
	caller *Caller
	deed   deed
	record accounts.Activity // as it was when asked

	verdict chan error // takes the first answer: nil for yes
	settled bool       // guarded by the hub's lock
	done    chan struct{}
	result  any
	err     error
}

// settle gives the answer, and reports whether it was the first. The hub must be locked.
func (a *approval) settle(verdict error) bool {
	if a.settled {
		return false
	}
	a.settled = true
	a.verdict <- verdict
	return true
}

// ask holds a write until the user has answered, or returns "pending" if that takes long.
func (c *Caller) ask(ctx context.Context, d deed, run func(context.Context) (any, error)) (any, error) {
	a, err := c.openApproval(d, run)
	if err != nil {
		return nil, err
	}
	if a.await(ctx, approvalPatience) {
		return a.result, a.err
	}
	return nil, fault.Decline("pending", "this waits for the user's approval, and is done as soon as they give it; "+
		"do not repeat it, but call check_approval with the id").With("id", a.record.ID)
}

func (a *approval) await(ctx context.Context, patience time.Duration) (done bool) {
	select {
	case <-a.done:
		return true
	case <-ctx.Done():
	case <-time.After(patience):
	}
	return false
}

// openApproval returns a new approval, or the open one for the same write, so that a retry is not sent twice.
func (c *Caller) openApproval(d deed, run func(context.Context) (any, error)) (*approval, error) {
	h := &c.user.hub
	h.asking.Lock()
	defer h.asking.Unlock()
	own := h.approvalsThat(func(a *approval) bool { return a.record.Credential == c.credential.key() })
	if at := slices.IndexFunc(own, func(a *approval) bool { return a.deed == d }); at >= 0 {
		return own[at], nil
	}
	var refusal error
	if len(own) >= maxApprovals {
		refusal = errCrowded
	}
	record, err := c.admit(d, accounts.Pending, refusal)
	if err != nil {
		return nil, err
	}
	a := &approval{caller: c, deed: d, record: *record, verdict: make(chan error, 1), done: make(chan struct{})}
	h.mu.Lock()
	h.approvals = append(h.approvals, a)
	h.mu.Unlock()
	h.publish(&Event{Approval: &a.record})
	go a.follow(record, run)
	return a, nil
}

// follow sees an approval through to its end, and wakes those who wait for that.
func (a *approval) follow(record *accounts.Activity, run func(context.Context) (any, error)) {
	h := &a.caller.user.hub
	expiry := time.AfterFunc(ApprovalLifetime, func() { h.settle(a.record.ID, errExpired) })
	defer expiry.Stop()

	a.err = fault.Contain(func() (err error) {
		a.result, err = a.obey(<-a.verdict, record, run)
		return err
	})
	h.mu.Lock()
	h.approvals = slices.DeleteFunc(h.approvals, func(other *approval) bool { return other == a })
	h.mu.Unlock()
	close(a.done)
}

// obey records the answer, and is the only place from which the write can run.
func (a *approval) obey(refusal error, record *accounts.Activity, run func(context.Context) (any, error)) (any, error) {
	c := a.caller
	if refusal == nil { // Much may have changed meanwhile.
		if refusal = c.Require(accounts.ReadWrite); refusal == nil {
			refusal = c.objection(a.deed)
		}
	}
	state := accounts.Blocked
	switch {
	case refusal == nil:
		state = accounts.Running
	case fault.Is(refusal, errDenied.Code):
		state = accounts.Denied
	case fault.Is(refusal, errExpired.Code) || c.user.closed.Load():
		state = accounts.Expired
	}
	c.saveState(record, state, refusal)
	c.user.hub.publish(&Event{Approval: new(*record)})
	if refusal != nil {
		return nil, refusal
	}
	result, err := run(context.Background())
	c.conclude(record, result, err)
	return result, err
}

func (h *hub) approvalsThat(fit func(*approval) bool) []*approval {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(h.approvals), func(a *approval) bool { return !fit(a) })
}

// settle answers an approval and returns it, or nil if it is not waiting.
func (h *hub) settle(id int64, verdict error) *approval {
	if settled := h.approvalsThat(func(a *approval) bool { return a.record.ID == id && a.settle(verdict) }); len(settled) > 0 {
		return settled[0]
	}
	return nil
}

// Approvals lists the writes that wait for the user, oldest first. Their text is exact, passwords included.
func (c *Caller) Approvals() (waiting []accounts.Activity, err error) {
	if err := c.requireInPerson(); err != nil {
		return nil, err
	}
	for _, a := range c.user.hub.approvalsThat(func(a *approval) bool { return !a.settled }) {
		record := a.record
		record.Target, record.Text = a.deed.target, a.deed.text
		waiting = append(waiting, record)
	}
	return waiting, nil
}

// AnswerApproval lets a waiting write go ahead, or drops it. It returns when that is done, or is taking long.
func (c *Caller) AnswerApproval(ctx context.Context, id int64, approved bool) error {
	if err := c.requireInPerson(); err != nil {
		return err
	}
	var verdict error
	if !approved {
		verdict = errDenied
	}
	a := c.user.hub.settle(id, verdict)
	if a == nil {
		return fault.New(fault.Conflict, "this request is no longer waiting: it has been answered, or has expired")
	}
	a.await(ctx, 3*time.Second)
	return nil
}

// CheckApproval returns the record of one of the caller's own writes, after waiting a while for it to end.
func (c *Caller) CheckApproval(ctx context.Context, id int64, patience time.Duration) (*accounts.Activity, error) {
	if err := c.Require(accounts.Read); err != nil {
		return nil, err
	}
	own := c.credential.key()
	for _, a := range c.user.hub.approvalsThat(func(a *approval) bool { return a.record.ID == id && a.record.Credential == own }) {
		a.await(ctx, patience)
	}
	records, err := c.readActivity(func() ([]*accounts.Activity, error) {
		record, err := c.bouncer.accounts.ActivityByID(c.user.id, id)
		if err == nil && (record == nil || record.Credential != own) {
			err = fault.New(fault.NotFound, "this token has made no write with that id")
		}
		return []*accounts.Activity{record}, err
	})
	return records[0], err
}
