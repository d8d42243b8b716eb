package upstream

import (
	"errors"
	"fmt"
	"net"
	"time"

	"golang.org/x/time/rate"

	"lurker/bouncer/link"
	"lurker/history"
	"lurker/internal/irctext"
)

// session is the state that lasts for one connection.
type session struct {
	wire     *wire
	endpoint endpoint
	ended    chan struct{}
	timers   map[*timer]bool
	failure  error // ends the session
	heardAt  time.Time
	spoke    bool // the server has sent a line

	negotiation
	outbox
	inflight   []*request   // sent in part or whole, oldest first
	utterances []*utterance // our own messages, until their fate is known

	welcomed    bool
	serverName  string
	connectedAt time.Time
	regaining   bool // the nick is a fallback
	stsDuration *time.Duration

	batches      map[string]*batch
	replay       replayWatch     // for private messages; channels have their own
	gapStart     time.Time       // the newest line from before this session
	refusedJoins map[string]bool // to try again once logged in
	secrets      []string        // sent to services, which may quote them
	ctcpReplies  *rate.Limiter
	complaints   *rate.Limiter
}

func newSession(socket net.Conn, to endpoint, settings link.Settings) *session {
	charset, _ := irctext.Charset(settings.Charset) // Checked when it was set.
	return &session{
		wire: newWire(socket, charset), endpoint: to, ended: make(chan struct{}), timers: map[*timer]bool{}, heardAt: time.Now(),
		negotiation: negotiation{offered: map[string]string{}},
		outbox:      newOutbox(settings),
		batches:     map[string]*batch{}, refusedJoins: map[string]bool{},
		ctcpReplies: rate.NewLimiter(rate.Every(10*time.Second), 2),
		complaints:  rate.NewLimiter(rate.Every(time.Minute), 3),
	}
}

// fail ends the session. The first cause stands.
func (s *session) fail(err error) {
	if s.failure == nil {
		s.failure = err
	}
}

// timer is work that waits. A session stops its timers as it ends, since each holds on to the whole link.
type timer struct {
	clock   *time.Timer
	session *session
}

func (t *timer) stop() {
	if t != nil {
		t.clock.Stop()
		delete(t.session.timers, t)
	}
}

// after runs work on the owner's goroutine in a while, if the session lasts that long.
func (c *conn) after(delay time.Duration, work func()) *timer {
	t := &timer{session: c.session}
	c.timers[t] = true
	t.clock = time.AfterFunc(delay, func() {
		select {
		case <-t.session.ended:
		case c.calls <- func() {
			if t.session.timers[t] {
				t.stop()
				work()
			}
		}:
		}
	})
	return t
}

var errNotReading = errors.New("the server has stopped reading")

// write sends a line at once. It is the only way out, so nothing can put a second command on the wire.
func (c *conn) write(line string) {
	if !irctext.IsOneLine(line) {
		c.host.Log().Error("refused to send a line with a line break in it")
	} else if !c.wire.send(line) {
		c.fail(errNotReading)
	}
}

// watchSilence finds a dead link, which TCP alone may never report.
func (c *conn) watchSilence() {
	interval, silence := c.driver.PingInterval, time.Since(c.heardAt)
	switch {
	case c.wire.stuckFor() > 2*interval:
		c.fail(errNotReading)
	case silence < interval:
		c.after(interval-silence, c.watchSilence)
	case len(c.wire.incoming) > 0: // We were the slow side.
		c.after(interval, c.watchSilence)
	default:
		c.write("PING :lurker")
		asked := time.Now()
		c.after(interval, func() {
			if c.heardAt.Before(asked) && len(c.wire.incoming) == 0 {
				c.fail(fmt.Errorf("ping timeout: no answer from the server for %s", time.Since(c.heardAt).Round(time.Second)))
			}
			c.watchSilence()
		})
	}
}

func (c *conn) receive(item received) {
	switch {
	case item.err == nil:
		c.spoke = true
		c.handle(item.line)
	case !irctext.IsBadLine(item.err) && !c.spoke && !c.endpoint.secure:
		c.fail(fmt.Errorf("%w; if this port takes TLS, start the URL with ircs://", item.err))
	case !irctext.IsBadLine(item.err):
		c.fail(item.err)
	case c.complaints.Allow():
		c.remark(history.Error, "Skipped what the server sent: %v", item.err)
	}
}
