package listener

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"log/slog"
	"net"
	"sync/atomic"
	"time"

	"golang.org/x/text/encoding/charmap"
	"gopkg.in/irc.v4"

	"lurker/bouncer"
	"lurker/bouncer/link"
	"lurker/internal/fault"
	"lurker/internal/irctext"
)

const (
	maxLine      = 8 << 10 // 4096 bytes of tags, and room for networks that raise the 512 of the rest
	loginTimeout = 30 * time.Second
	tickInterval = 30 * time.Second
	pingAfter    = 2 * time.Minute // of silence
	dropAfter    = 4 * time.Minute
)

// client is one connection. One goroutine, run, owns its state and writes to its socket, so a client that
// stops reading holds up only itself.
type client struct {
	output
	attachment
	login

	ctx      context.Context
	server   *Server
	seat     *seat
	caller   *bouncer.Caller       // nil until the client has logged in
	events   *bouncer.Subscription // likewise
	heardAt  time.Time
	farewell string // ends the connection, once all requests have been answered
	detach   func()

	pending []*request // oldest first
	awaited *request   // whose verb is running

	// What the client has been told.
	nick     string
	status   link.Status
	wasAway  bool // when last connected
	isupport map[string]string
	channels map[string]*channel // by folded name
	markers  map[int64]time.Time // by buffer
	networks map[int64]irc.Tags
	delivery delivery
}

// attachment is who a client is. Once it is attached, nothing here changes but delivered.
type attachment struct {
	user, network int64 // the network is 0 for a connection to the bouncer alone
	name          string
	address       string
	since         time.Time
	// delivered is the message id up to which the client is known to have had everything.
	delivered atomic.Int64
}

func newClient(ctx context.Context, s *Server, conn net.Conn, seat *seat) *client {
	return &client{
		output: output{conn: conn}, ctx: ctx, server: s, seat: seat, nick: "*",
		status:   link.Status{Support: irctext.DefaultSupport},
		channels: map[string]*channel{}, markers: map[int64]time.Time{},
	}
}

func (c *client) isAttached() bool { return c.detach != nil }

// received is a line, or why there is none.
type received struct {
	line *irc.Message
	err  error
}

func (c *client) read(incoming chan<- received) {
	defer close(incoming)
	reader := irctext.NewReader(c.conn, maxLine, charmap.Windows1252)
	incoming <- received{err: fault.Contain(func() error {
		for {
			line, err := reader.Next()
			if err != nil && !irctext.IsBadLine(err) {
				return err
			}
			incoming <- received{line, err}
		}
	})}
}

func (c *client) run() {
	defer fault.Survive()
	_ = c.conn.SetReadDeadline(time.Now().Add(loginTimeout))
	// A write that is stuck must not hold up the shutdown.
	defer context.AfterFunc(c.ctx, func() { time.AfterFunc(lingerTime, func() { c.conn.Close() }) })()
	incoming := make(chan received)
	go c.read(incoming)
	defer c.close(incoming)
	if err := fault.Contain(func() error { c.serve(incoming); return nil }); err != nil {
		c.hangUpOn(err)
	}
}

func (c *client) serve(incoming <-chan received) {
	ticker := time.NewTicker(tickInterval)
	defer ticker.Stop()
	for ; c.err == nil; c.flush() {
		lines := incoming
		if c.farewell != "" && len(c.pending) == 0 {
			c.hangUp(c.farewell)
			return
		} else if c.farewell != "" || len(c.pending) >= maxPending {
			lines = nil
		}
		select {
		case item := <-lines:
			c.receive(item)
		case <-c.eventsReady():
			c.relay()
		case <-ticker.C:
			c.tick()
		case <-c.ctx.Done():
			c.hangUp("Shutting down")
		}
	}
}

func (c *client) receive(item received) {
	c.heardAt = time.Now()
	if c.relay(); c.err != nil { // An answer must not overtake what happened before the question.
		return
	}
	notTLS, isNotTLS := errors.AsType[tls.RecordHeaderError](item.err)
	switch {
	case item.err == nil:
		c.handle(item.line)
	case irctext.IsBadLine(item.err) && !c.isAttached():
		c.hangUp("That is not IRC: " + item.err.Error())
	case errors.Is(item.err, irctext.ErrTooLong):
		c.numeric("417", "Input line was too long")
	case irctext.IsBadLine(item.err):
		c.numeric("400", "*", "Malformed line")
	case isNotTLS && notTLS.Conn != nil:
		_, _ = io.WriteString(notTLS.Conn, "ERROR :This port needs TLS\r\n")
		c.err = item.err
	case errors.Is(item.err, fault.ErrPanicked):
		c.hangUpOn(item.err)
	case isTimeout(item.err) && !c.isAttached():
		c.hangUp("No login in time. " + howToLogIn)
	default:
		c.farewell = "Connection closed"
	}
}

func isTimeout(err error) bool {
	netErr, ok := errors.AsType[net.Error](err)
	return ok && netErr.Timeout()
}

func (c *client) tick() {
	if !c.isAttached() {
		return
	}
	c.expireRequests()
	c.saveDelivery()
	switch silence, err := time.Since(c.heardAt), c.caller.MayAttach(); {
	case err != nil:
		c.hangUpOn(err)
	case silence > dropAfter:
		c.hangUp("Ping timeout")
	case silence > pingAfter:
		c.send(line{command: "PING", params: []string{serverName}})
	}
}

// during runs work that takes a while, and meanwhile keeps events flowing. The client's next line waits.
func (c *client) during(r *request, work func() error) error {
	result := make(chan error, 1)
	go func() { result <- fault.Contain(work) }()
	c.awaited = r
	defer func() { c.awaited = nil }()
	for {
		c.flush()
		select {
		case err := <-result:
			c.relay()
			return err
		case <-c.eventsReady():
			c.relay()
		}
	}
}

func (c *client) hangUp(reason string) {
	c.release()
	c.write(&line{command: "ERROR", params: []string{reason}}, "", "")
	if c.flush(); c.err == nil {
		c.err = errors.New(reason)
	}
}

func (c *client) hangUpOn(err error) { c.hangUp(fault.Public(err).Message) }

func (c *client) close(incoming <-chan received) {
	if c.events != nil {
		c.events.Close()
	}
	if c.isAttached() {
		c.saveDelivery()
		c.server.remove(c)
		c.detach()
		c.log().Info("IRC client detached", "reason", c.err)
	}
	// Closing a socket with unread data resets it, and the client might never see why it was closed.
	_ = c.conn.SetDeadline(time.Now().Add(lingerTime))
	if half, ok := c.conn.(interface{ CloseWrite() error }); ok {
		_ = half.CloseWrite()
	}
	for range incoming {
	}
	c.conn.Close()
	c.server.lobby.leave(c.seat)
}

func (c *client) log() *slog.Logger {
	return slog.With("user", c.caller.Account().Name, "network", c.network, "client", c.name, "from", c.seat.from)
}

// reply sends a command of the server's own.
func (c *client) reply(command string, params ...string) {
	c.send(line{source: serverName, command: command, params: params})
}

func (c *client) numeric(code string, params ...string) {
	c.reply(code, append([]string{c.nick}, params...)...)
}

func (c *client) isMe(nick string) bool { return c.status.Support.Casemap.Equal(nick, c.nick) }

// mask returns the user as the source of a line.
func (c *client) mask() string { return maskOf(c.nick, c.status.Userhost) }

func maskOf(nick, userhost string) string {
	if userhost == "" {
		return nick
	}
	return nick + "!" + userhost
}
