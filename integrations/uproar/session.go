package uproar

import (
	"context"
	"sync"
	"time"

	"lurker/bouncer/link"
	"lurker/integrations/uproar/api"
	"lurker/internal/fault"
)

// noteStanding ends the session if a request has found the bot shut out, which an open socket need not show.
func (c *conn) noteStanding(err error) {
	if api.Failure(err).IsShutOut() {
		select {
		case c.shutOut <- err:
		default:
		}
	}
}

// checkStanding looks for a pause each minute, which only an action shows while the socket is open. Typing has a
// budget of its own, and does nothing in a channel that the bot cannot see.
func (c *conn) checkStanding(ctx context.Context) error {
	const nowhere = "00000000-0000-0000-0000-000000000000"
	for api.Sleep(ctx, api.Minute) == nil {
		c.noteStanding(c.api.Execute(ctx, api.Action{Action: "typing", ChannelID: nowhere}, nil))
	}
	return ctx.Err()
}

// stayConnected runs one session after another.
func (c *conn) stayConnected() {
	var pause time.Duration
	for api.Sleep(c.ctx, pause) == nil {
		began := time.Now()
		err := fault.Contain(c.session)
		if c.ctx.Err() != nil {
			return
		}
		switch failure := api.Failure(err); {
		case failure.IsRevoked():
			pause = 15 * api.Minute
		case failure.IsPaused():
			pause = api.Minute
			c.directory.markGap(c.cursor.At.Add(-2 * api.Minute)) // A paused bot gets no events, and checkStanding may be late.
		default:
			pause = c.backoff(pause, began)
		}
		c.changeStatus(func(s *link.Status) { s.State, s.Error = link.Reconnecting, explain(err) })
	}
}

// backoff doubles a pause, unless the attempt after it has lasted.
func (c *conn) backoff(pause time.Duration, began time.Time) time.Duration {
	if time.Since(began) > api.Minute {
		pause = 0
	}
	return min(max(2*pause, api.Minute/30), api.Minute)
}

// session follows Uproar's events until it cannot be reached.
func (c *conn) session() error {
	var chores sync.WaitGroup
	defer chores.Wait()
	ctx, cancel := context.WithCancelCause(c.ctx)
	defer cancel(nil)
	if len(c.shutOut) > 0 {
		c.host.Log().Debug("a refusal has outlived its session", "error", <-c.shutOut)
	}
	var pause time.Duration
	for first := true; ; first = false {
		began := time.Now()
		// The socket opens before the pull, so that no event falls between the two.
		stream, err := c.api.Stream(ctx, streamedTypes)
		if api.Failure(err).IsShutOut() {
			return err
		} else if err != nil {
			c.host.Log().Debug("Uproar's socket does not open; polling", "error", err)
		} else {
			c.directory.setSelf(stream.UserID)
		}
		if first {
			if err := c.prepare(ctx); err != nil {
				return err
			}
		}
		if first || stream != nil {
			if err := c.pull(ctx, 1); err != nil {
				return err
			}
		}
		if first {
			c.changeStatus(func(s *link.Status) { s.State, s.Error = link.Connected, "" })
			for _, chore := range []func(context.Context) error{c.doChores, c.checkStanding} {
				chores.Go(func() { cancel(fault.Contain(func() error { return chore(ctx) })) })
			}
		}
		if stream != nil {
			if err := c.follow(ctx, stream.Events, nil); err != nil {
				return err
			}
		}
		pause = c.backoff(pause, began)
		if err := c.follow(ctx, nil, time.After(pause)); err != nil {
			return err
		}
		if stream == nil { // What is said meanwhile must not wait for attempts that hang.
			if err := c.pull(ctx, fullPull); err != nil {
				return err
			}
		}
	}
}

// prepare learns what is needed to make sense of events.
func (c *conn) prepare(ctx context.Context) error {
	if c.cursor.Value == "" {
		if err := c.startCursor(ctx); err != nil {
			return err
		}
	} else if time.Since(c.cursor.At) > 60*api.Minute { // How long Uproar keeps events is not documented.
		c.directory.markGap(c.cursor.At)
	}
	if len(c.Tools()) == 0 {
		c.fetchCatalogue(ctx)
	}
	if c.directory.isSurveyed() {
		c.stale.raise()
		return nil
	}
	return c.survey(ctx)
}

// follow takes in events until the socket closes or the time is up. Without a socket it polls. With one it
// pulls now and then, since only that moves the cursor and brings every type of event.
func (c *conn) follow(ctx context.Context, events <-chan api.Event, timeUp <-chan time.Time) error {
	poll := api.Minute / 20
	next := time.NewTimer(poll) // The first comes soon: nothing tells when a subscription has taken hold.
	defer next.Stop()
	if events != nil {
		poll = api.Minute / 2
	}
	for {
		var err error
		select {
		case event, open := <-events:
			if !open {
				return nil
			}
			err = c.receive(ctx, event)
		case <-next.C:
			if next.Reset(poll); c.api.Read.Delay(1) == 0 {
				err = c.pull(ctx, fullPull)
			}
		case <-timeUp:
			return nil
		case err = <-c.shutOut:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		if err != nil {
			return err
		}
	}
}
