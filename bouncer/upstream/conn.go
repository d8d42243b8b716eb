package upstream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"sync/atomic"
	"time"

	"lurker/bouncer/link"
	"lurker/history"
	"lurker/internal/fault"
	"lurker/internal/irctext"
)

const (
	firstRetry = 2 * time.Second
	lastRetry  = 5 * time.Minute
	// A connection that ends sooner does not reset the backoff.
	stableAfter = time.Minute
)

// conn is a link to an IRC network. One goroutine, run, owns its state; others reach it through calls.
type conn struct {
	driver   *Driver
	settings link.Settings
	host     link.Host

	calls  chan func()
	ctx    context.Context // ends on Close, with a farewell as its cause
	cancel context.CancelCauseFunc
	done   chan struct{}
	shared atomic.Pointer[link.Status]

	status      link.Status
	roster      roster
	filling     map[string]fill // by target
	upgradePort string          // from STS, until a TLS connection has stated its policy
	*session                    // nil between connections
}

// farewell is the reason given to Close.
type farewell string

func (f farewell) Error() string { return string(f) }

// Open implements [link.Driver].
func (d *Driver) Open(settings link.Settings, host link.Host) link.Link {
	c := d.newConn(settings, host)
	go c.run()
	return c
}

func (d *Driver) newConn(settings link.Settings, host link.Host) *conn {
	c := &conn{driver: d, settings: settings, host: host, calls: make(chan func()), done: make(chan struct{}), filling: map[string]fill{}}
	c.ctx, c.cancel = context.WithCancelCause(context.Background())
	c.status = link.Status{State: link.Connecting, Nick: c.wantedNick(), Support: irctext.DefaultSupport}
	c.shared.Store(new(c.status))
	return c
}

// Status implements [link.Link].
func (c *conn) Status() *link.Status { return c.shared.Load() }

// Close implements [link.Link].
func (c *conn) Close(reason string) {
	c.cancel(farewell(reason))
	<-c.done
}

// Channels implements [link.Link].
func (c *conn) Channels(ctx context.Context, names ...string) (channels []*link.Channel, err error) {
	err = c.call(ctx, func() error {
		channels = c.roster.snapshot(names)
		return nil
	})
	return channels, err
}

// call runs work on the owner's goroutine.
func (c *conn) call(ctx context.Context, work func() error) error {
	result := make(chan error, 1)
	select {
	case c.calls <- func() {
		err := fault.Contain(work)
		if errors.Is(err, fault.ErrPanicked) && c.session != nil { // Its state can no longer be trusted.
			c.fail(err)
		}
		result <- err
	}:
		return <-result
	case <-c.done:
		return link.NotConnected()
	case <-ctx.Done():
		return ctx.Err()
	}
}

// await serves calls until a result arrives or the link is closed.
func await[T any](c *conn, result <-chan T) (value T, ok bool) {
	for {
		select {
		case call := <-c.calls:
			call()
		case value = <-result:
			return value, true
		case <-c.ctx.Done():
			return value, false
		}
	}
}

func (c *conn) run() {
	defer close(c.done)
	defer fault.Survive()
	c.publishStatus()
	for backoff := firstRetry; ; backoff = min(2*backoff, lastRetry) {
		var connectedAt time.Time
		err := fault.Contain(func() (err error) {
			if connectedAt, err = c.connect(); errors.Is(err, errUpgrade) {
				connectedAt, err = c.connect()
			}
			return err
		})
		if c.ctx.Err() != nil {
			c.remark(history.Notice, "Disconnected")
			return
		}
		if !connectedAt.IsZero() && time.Since(connectedAt) > stableAfter {
			backoff = firstRetry
		}
		delay := backoff/2 + rand.N(backoff/2)
		c.status.State, c.status.Error = link.Reconnecting, irctext.OneLine(err.Error())
		c.publishStatus()
		c.remark(history.Error, "%s; trying again in %s", c.status.Error, delay.Round(time.Second))
		c.host.Log().Warn("not connected", "error", loggable(err), "retry_in", delay.Round(time.Second))
		if _, ok := await(c, time.After(delay)); !ok {
			return
		}
	}
}

// serverError ends a connection with words of the server's, which may quote the user.
type serverError string

func (e serverError) Error() string { return string(e) }

func loggable(err error) string {
	if _, ok := errors.AsType[serverError](err); ok {
		return "the server ended the connection; the server buffer says why"
	}
	return err.Error()
}

// connect makes one connection and serves it until it ends.
func (c *conn) connect() (connectedAt time.Time, err error) {
	to := c.nextEndpoint()
	c.remark(history.Notice, "Connecting to %s", to)
	var socket net.Conn
	dialed := make(chan struct{})
	go func() {
		defer close(dialed)
		err = fault.Contain(func() (err error) {
			socket, err = c.dial(c.ctx, to)
			return err
		})
	}()
	await(c, dialed)
	if <-dialed; err != nil {
		return connectedAt, err
	}

	c.session = newSession(socket, to, c.settings)
	defer c.hangUp()
	c.register()
	c.watchSilence()
	c.serve()
	return c.connectedAt, c.failure
}

func (c *conn) serve() {
	for c.failure == nil {
		select {
		case batch := <-c.wire.incoming:
			c.heardAt = time.Now()
			for i := 0; i < len(batch) && c.failure == nil; i++ {
				c.receive(batch[i])
			}
		case call := <-c.calls:
			call()
		case <-c.ctx.Done():
			c.write(cmp.Or(commandLine("QUIT", context.Cause(c.ctx).Error()), "QUIT"))
			c.fail(c.ctx.Err())
		}
	}
}

// commandLine returns a command with one trailing parameter, or "" if that is empty.
func commandLine(command, text string) string {
	if text == "" {
		return ""
	}
	return command + " :" + text
}

func (c *conn) hangUp() {
	defer func() { // Even if the rest panics.
		for t := range c.timers {
			t.stop()
		}
		close(c.ended)
		c.wire.close()
		c.session = nil
	}()
	c.status.State = link.Reconnecting
	c.shared.Store(new(c.status)) // Before any caller hears that its request has failed.
	c.abandonRequests()
	c.renewSTS()
}

// publishStatus makes a change of c.status known.
func (c *conn) publishStatus() {
	status := new(c.status)
	c.shared.Store(status)
	c.host.Emit(&link.Event{Status: status})
}

// remark adds a line of the bouncer's own to the server buffer.
func (c *conn) remark(kind history.Type, format string, args ...any) {
	c.host.Emit(&link.Event{Messages: []*history.Message{
		{Kind: history.Server, Time: time.Now(), Type: kind, Nick: "lurker", Text: fmt.Sprintf(format, args...)},
	}})
}
