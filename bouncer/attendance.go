package bouncer

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"lurker/bouncer/link"
	"lurker/internal/accounts"
	"lurker/internal/fault"
)

const (
	// DefaultAwayDelay outlasts a page that reloads or a phone that changes networks.
	DefaultAwayDelay = time.Minute
	maxAwayDelay     = 24 * time.Hour
)

// attendance is who of a user's people are present, and the auto-away that follows from it.
type attendance struct {
	mu       sync.Mutex
	present  map[int64]int       // by network; 0 stands for all
	lastLeft map[int64]time.Time // likewise
	marked   map[int64]string    // the automatic message that each server has
	timer    *time.Timer

	sending sync.Mutex // keeps the AWAY commands in order
}

// Attend counts the user as present in person until leave is called: on one network, or with the id 0 on
// all. IRC clients and browser tabs attend; agents do not.
func (c *Caller) Attend(network int64) (leave func()) {
	u, a := c.user, &c.user.attendance
	u.changeAttendance(func() { a.present[network]++ })
	return sync.OnceFunc(func() {
		u.changeAttendance(func() {
			a.present[network]--
			a.lastLeft[network] = time.Now()
		})
	})
}

// SetAutoAway has the user marked as away on each network where nobody attends. An away message that they
// set themselves goes first.
func (c *Caller) SetAutoAway(away accounts.AutoAway) error {
	away.Message = strings.TrimSpace(away.Message)
	if err := checkLine("message", away.Message); err != nil {
		return err
	} else if len(away.Message) > maxAway || away.After < 0 || away.After > maxAwayDelay {
		return fault.Invalid("the message can have %d bytes, and the delay can be from 0 to %.0f hours", maxAway, maxAwayDelay.Hours())
	}
	defer c.user.changeAttendance(func() {})
	return c.ChangePreferences(func(p *accounts.Preferences) { p.AutoAway = away })
}

// noteStatus keeps auto-away in step with a link. It does not block.
func (u *user) noteStatus(network int64, status *link.Status) {
	u.changeAttendance(func() {
		if status.State != link.Connected {
			delete(u.attendance.marked, network)
		}
	})
}

func (u *user) changeAttendance(change func()) {
	a := &u.attendance
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.timer == nil {
		a.present, a.lastLeft, a.marked = map[int64]int{}, map[int64]time.Time{}, map[int64]string{}
		a.timer = time.AfterFunc(time.Hour, u.reviewAway)
	}
	change()
	a.timer.Reset(0)
}

// reviewAway tells each server what has changed.
func (u *user) reviewAway() {
	defer fault.Survive()
	u.attendance.sending.Lock()
	defer u.attendance.sending.Unlock()
	for l, message := range u.awayChanges() {
		// A link that has dropped is reviewed when it is back, and some have no away at all.
		_, _ = l.Send(context.Background(), link.Request{Lines: []string{awayLine(message)}, Quiet: true})
	}
}

// awayChanges returns the message that each link should be sent now, and sets the timer for the next.
func (u *user) awayChanges() map[link.Link]string {
	a, away := &u.attendance, u.account.Load().Preferences.AutoAway
	a.mu.Lock()
	defer a.mu.Unlock()
	changes := map[link.Link]string{}
	var waits []time.Duration
	for _, n := range u.allNetworks() {
		l, _, err := n.connectedLink()
		if err != nil || n.stored.Load().Memory.Away != "" {
			delete(a.marked, n.id)
			continue
		}
		wanted := away.Message
		if a.present[0]+a.present[n.id] > 0 {
			wanted = ""
		} else if wait := away.After - min(time.Since(a.lastLeft[0]), time.Since(a.lastLeft[n.id])); wait > 0 && wanted != "" {
			waits = append(waits, wait)
			continue
		}
		if wanted != a.marked[n.id] {
			changes[l], a.marked[n.id] = wanted, wanted
		}
	}
	// A timer that is set already stands for a change that this review may have missed.
	if len(waits) > 0 && a.timer.Reset(slices.Min(waits)) {
		a.timer.Reset(0)
	}
	return changes
}
