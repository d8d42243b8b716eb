package bouncer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"strings"

	"lurker/bouncer/link"
	"lurker/internal/accounts"
	"lurker/internal/fault"
	"lurker/internal/irctext"
)

const (
	maxLoggedText   = 8192 // characters
	maxLoggedTarget = 512
)

var (
	errStopped = fault.Decline("writes-stopped", "the user has stopped all agents' writes; reading still works")
	errNoRaw   = fault.New(fault.Forbidden, "this token may not send raw lines, mode changes, CTCP, or messages to services or masks")
)

// deed describes a write to the guard rails, and to the user who approves it or reads of it later.
type deed struct {
	action  string         // the name of the tool
	network *network       // nil for all that the caller reaches: the verb must keep to those
	target  string         // empty for the whole network
	text    string         // exactly what will be said or set
	masked  string         // text without its passwords, if it has any
	scope   accounts.Scope // that it needs, if not read-write
	raw     bool           // it has powers that [accounts.Rights.NoRaw] withholds
}

// permitKey marks the context of a write that has passed the guard rails.
type permitKey struct{}

// write is the one way for a verb to change something, once it has checked its arguments. For an agent it
// applies the guard rails and keeps the record. With Ask, do may run after write has returned, so it must
// use the context that it is given, and hand back everything through its results.
func write[T any](ctx context.Context, c *Caller, d deed, do func(context.Context) (T, error)) (result T, err error) {
	if err := c.Require(cmp.Or(d.scope, accounts.ReadWrite)); err != nil {
		return result, err
	} else if !c.isAgent() {
		return do(ctx)
	}
	run := func(ctx context.Context) (any, error) { return do(context.WithValue(ctx, permitKey{}, true)) }
	var value any
	if c.rights.Ask {
		value, err = c.ask(ctx, d, run)
	} else if record, refusal := c.admit(d, accounts.Running, nil); refusal != nil {
		err = refusal
	} else {
		value, err = run(ctx)
		c.conclude(record, value, err)
	}
	result, _ = value.(T)
	return result, err
}

// writeOnly is [write] for a change without a result.
func writeOnly(ctx context.Context, c *Caller, d deed, do func(context.Context) error) error {
	_, err := write(ctx, c, d, func(ctx context.Context) (struct{}, error) { return struct{}{}, do(ctx) })
	return err
}

// isAgent reports whether the caller holds a token or a grant, and is not the user in person.
func (c *Caller) isAgent() bool { return c.rights.Scope != accounts.Manage }

func (c Credential) key() string { return fmt.Sprint(c.Kind, " ", c.ID) }

// admit records an attempt to write, and returns why it may not go ahead. What cannot be recorded may not.
func (c *Caller) admit(d deed, state accounts.WriteState, refusal error) (*accounts.Activity, error) {
	record := &accounts.Activity{Credential: c.credential.key(), Agent: c.credential.Label, Action: d.action,
		Target: irctext.Truncate(d.target, maxLoggedTarget), Text: irctext.Shorten(cmp.Or(d.masked, d.text), maxLoggedText), State: state}
	if d.network != nil {
		record.Network = d.network.stored.Load().Name
	}
	if objection := c.objection(d); objection != nil {
		refusal = objection
	}
	if refusal != nil {
		setState(record, accounts.Blocked, refusal)
	}
	wait, err := c.bouncer.accounts.AddActivity(c.user.id, record, c.rights.WriteLimit())
	if err != nil {
		return nil, err
	} else if seconds := math.Ceil(wait.Seconds()); seconds > 0 {
		return nil, fault.Decline("rate-limited", "this token can make %d writes a minute; try again in %.0f seconds",
			c.rights.WriteLimit(), seconds).With("retry_after", seconds)
	}
	return record, refusal
}

// objection returns what the guard rails have against a write.
func (c *Caller) objection(d deed) error {
	if d.network != nil {
		for target := range strings.SplitSeq(d.target, ",") {
			if _, name := d.network.lastSupport().SplitStatus(target); !c.reaches(d.network, name) {
				return errOutOfReach(target)
			}
		}
	}
	if d.raw && !c.rights.AllowsRaw() {
		return errNoRaw
	}
	stopped, err := c.bouncer.accounts.AgentsStopped(c.user.id)
	if stopped {
		return errStopped
	}
	return err
}

// conclude records how a write has ended.
func (c *Caller) conclude(record *accounts.Activity, result any, err error) {
	state := accounts.Done
	if outcome, ok := result.(link.Outcome); ok && !outcome.Confirmed {
		state = accounts.Unconfirmed
	}
	if errors.Is(err, context.Canceled) { // The caller has left, and the write goes on without it.
		state, err = accounts.Unconfirmed, nil
	} else if err != nil {
		state = accounts.Failed
	}
	c.saveState(record, state, err)
}

func (c *Caller) saveState(record *accounts.Activity, state accounts.WriteState, err error) {
	setState(record, state, err)
	if err := c.bouncer.accounts.SaveActivity(record); err != nil && !c.user.closed.Load() {
		slog.Error("could not record the outcome of a write", "error", err)
	}
}

func setState(record *accounts.Activity, state accounts.WriteState, err error) {
	if record.State = state; err != nil {
		problem := fault.Public(err)
		record.Error, record.ErrorMessage = problem.Code, problem.Message
	}
}
