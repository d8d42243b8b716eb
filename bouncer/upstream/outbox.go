package upstream

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"time"

	"golang.org/x/time/rate"

	"lurker/bouncer/link"
	"lurker/internal/fault"
)

const (
	defaultBurst = 10
	defaultRate  = 2
	// What would take longer than this to send is refused whole.
	maxQueueTime = 20 * time.Second
	maxQueued    = maxUnwritten / 2
)

// outbox paces lines, so that the server does not throw us off for flooding.
type outbox struct {
	tokens     *rate.Limiter
	queued     []*request
	background []*request // sent only from what the user leaves of the allowance
	waking     *timer
	serial     int // of labels and fences
}

func newOutbox(s link.Settings) outbox {
	return outbox{tokens: rate.NewLimiter(rate.Limit(cmp.Or(s.SendRate, defaultRate)), min(cmp.Or(s.SendBurst, defaultBurst), maxQueued))}
}

// timeUntil returns how long it takes until the bucket holds this many tokens.
func (o *outbox) timeUntil(tokens float64) time.Duration {
	return time.Duration((tokens - o.tokens.Tokens()) / float64(o.tokens.Limit()) * float64(time.Second))
}

// admit returns an error if so many more lines could not be sent in time.
func (c *conn) admit(lines int) error {
	fence, ahead := 1, 0
	if c.usesLabels() {
		fence = 0
	}
	for _, r := range c.queued {
		ahead += len(r.lines) - r.sent + fence
	}
	excess := c.timeUntil(float64(ahead+lines)) - maxQueueTime
	if excess <= 0 {
		return nil
	}
	err := fault.Decline("rate-limited", "the network's flood limit leaves no room for %d more lines; nothing was sent", lines)
	if most := c.tokens.Burst() + int(float64(c.tokens.Limit())*maxQueueTime.Seconds()); lines > most {
		err = fault.Decline("rate-limited", "that makes %d lines, and the network's flood limit allows %d in one call; nothing was sent",
			lines, most).With("maxLines", most)
	}
	return err.With("retry_after", math.Ceil(excess.Seconds()))
}

func (c *conn) usesLabels() bool { return c.status.Caps["labeled-response"] && c.status.Caps["batch"] }

// pump sends as much as the allowance covers, and comes back when there is more.
func (c *conn) pump() {
	c.waking.stop()
	for c.failure == nil {
		queue, needed := &c.queued, 1.0
		if len(c.queued) == 0 {
			queue, needed = &c.background, min(float64(c.tokens.Burst()), float64(c.tokens.Burst())/2+2)
		}
		if len(*queue) == 0 {
			return
		}
		wait := c.timeUntil(needed)
		if c.wire.unwritten() > maxQueued { // A generous rate must not overrun the socket.
			wait = max(wait, 10*time.Millisecond)
		}
		if wait > 0 {
			c.waking = c.after(wait, c.pump)
			return
		}
		r := (*queue)[0]
		if r.sent+1 >= len(r.lines) {
			*queue = slices.Delete(*queue, 0, 1)
		}
		c.transmit(r)
	}
}

// transmit sends a request's next line. Where the server has no labels, a PING follows the last line
// as a fence: what arrives before its PONG answers the request.
func (c *conn) transmit(r *request) {
	if r.sent == 0 {
		c.serial++
		r.token, r.labeled = "lurker"+strconv.Itoa(c.serial), c.usesLabels()
		c.inflight = append(c.inflight, r)
	}
	line := r.lines[r.sent]
	r.sent++
	c.noteOutgoing(r, line.Message)
	if r.labeled {
		r.unanswered++
		c.spend(line.labeled(r.token + "." + strconv.Itoa(r.sent)))
	} else {
		c.spend(line.text)
	}
	if r.sent == len(r.lines) {
		c.awaitVerdict(r)
	}
}

func (c *conn) awaitVerdict(r *request) {
	if !r.labeled {
		r.unanswered++
		c.spend("PING :" + r.token)
	}
	patience := verdictTimeout
	if len(r.awaited) > 0 {
		patience = queryTimeout
	}
	r.timer = c.after(patience, func() { c.giveUp(r) })
}

// spend writes a line and charges it to the allowance, which may go into debt.
func (c *conn) spend(line string) {
	c.tokens.Reserve()
	c.write(line)
}
