package uproar

import (
	"context"
	"regexp"
	"slices"
	"time"

	"lurker/integrations/uproar/api"
)

// Only MCP tells a DM's timer. The documents describe that tool without naming it.
var (
	timerTool  = regexp.MustCompile(`^get_\w*(dm\w*timer|disappear)`)
	timerField = regexp.MustCompile(`"\w*(?:timer|seconds)\w*"\s*:\s*(\d{1,9})\b`)
)

// timerCheck is how the last asking for a DM's timer went.
type timerCheck struct {
	next time.Time
	told bool
}

// untimed is a message that was stored while its DM's timer could not be learnt.
type untimed struct {
	Channel, ID string
	Created     time.Time
	Shown       time.Time // by Uproar, if it came as history
	Due         time.Time // once the timer is known
}

// dueBy returns when the message disappears, or the zero time. What Uproar still shows after its time is older
// than the timer.
func (u untimed) dueBy(timer time.Duration) time.Time {
	if at := u.Created.Add(timer); timer > 0 && at.After(u.Shown) {
		return at
	}
	return time.Time{}
}

// expiry returns when a message disappears, or the zero time.
func (c *conn) expiry(ctx context.Context, p place, m api.Message, isHistory bool) time.Time {
	const mostUntimed = 1000
	if !m.ExpiresAt.IsZero() || p.Server != "" {
		return m.ExpiresAt.Time
	}
	message := untimed{Channel: p.ID, ID: m.ID, Created: m.CreatedAt.Time}
	if isHistory {
		message.Shown = time.Now()
	}
	if c.isTimeToAsk(p.ID) {
		answer, err := c.askTimer(ctx, p.ID)
		c.noteTimer(p.ID, answer, err)
	}
	if p, _ = c.directory.place(p.ID); p.Timer == 0 && !c.timers[p.ID].told {
		c.untimed = append(c.untimed[max(0, len(c.untimed)+1-mostUntimed):], message)
		c.save(untimedKey, c.untimed)
	}
	return message.dueBy(p.Timer)
}

func (c *conn) isTimeToAsk(dm string) bool { return time.Now().After(c.timers[dm].next) }

func (c *conn) askTimer(ctx context.Context, dm string) (string, error) {
	return c.consult(ctx, timerTool, map[string]string{"channel_id": dm})
}

func (c *conn) noteTimer(dm, answer string, err error) {
	if err != nil { // Messages must not keep waiting for a server that hangs.
		c.timers[dm] = timerCheck{next: time.Now().Add(api.Minute)}
		return
	}
	c.timers[dm] = timerCheck{next: time.Now().Add(api.Minute / 60), told: true}
	if field := timerField.FindStringSubmatch(answer); field != nil {
		c.changePlace(dm, func(p *place) { p.Timer, _ = time.ParseDuration(field[1] + "s") })
	}
}

// retryTimer asks again for a timer that was missed, outside the turn since Uproar may still hang.
func (c *conn) retryTimer(ctx context.Context) {
	var dm string
	c.inTurn(func() {
		if at := slices.IndexFunc(c.untimed, func(u untimed) bool { return u.Due.IsZero() && c.isTimeToAsk(u.Channel) }); at >= 0 {
			dm = c.untimed[at].Channel
		}
	})
	if dm != "" {
		answer, err := c.askTimer(ctx, dm)
		c.inTurn(func() { c.noteTimer(dm, answer, err) })
	}
}

// expireUntimed deletes what is due by the timers that have been told since.
func (c *conn) expireUntimed(ctx context.Context) {
	c.turn.Lock()
	defer c.turn.Unlock()
	var left []untimed
	for _, message := range c.untimed {
		if message.Due.IsZero() && c.timers[message.Channel].told {
			p, _ := c.directory.place(message.Channel)
			if message.Due = message.dueBy(p.Timer); message.Due.IsZero() {
				continue
			}
		}
		if message.Due.IsZero() || message.Due.After(time.Now()) || c.remove(ctx, message.Channel, message.ID) != nil {
			left = append(left, message)
		}
	}
	if !slices.Equal(left, c.untimed) && c.host.Sync(ctx) == nil {
		c.untimed = left
		c.save(untimedKey, left)
	}
}
