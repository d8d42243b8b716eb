package bouncer

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"lurker/history"
	"lurker/internal/accounts"
	"lurker/internal/fault"
)

const (
	expiryInterval = time.Hour
	maxKeepDays    = 100 * 365
)

// ParseAge reads how long lines are kept, such as "90d", as days. For "forever" those are 0.
func ParseAge(text string) (days int, err error) {
	text = strings.ToLower(strings.TrimSpace(text))
	number := strings.TrimRight(text, "abcdefghijklmnopqrstuvwxyz ")
	count, _ := strconv.Atoi(number)
	switch strings.TrimSpace(text[len(number):]) {
	case "d", "day", "days":
		days = 1
	case "w", "week", "weeks":
		days = 7
	case "y", "year", "years":
		days = 365
	}
	if text != "forever" && (count < 1 || days == 0 || count > maxKeepDays/days) {
		return 0, fault.Invalid("%q is not an age; write days, weeks or years up to 100y (90d, 12w, 2y), or forever", text)
	}
	return count * days, nil
}

// FormatAge is the words for what [ParseAge] returns.
func FormatAge(days int) string {
	count, unit := days, "day"
	if days == 0 {
		return "forever"
	} else if days%365 == 0 {
		count, unit = days/365, "year"
	}
	if count > 1 {
		unit += "s"
	}
	return fmt.Sprint(count, " ", unit)
}

// Retention is a rule with the names of what it is for.
type Retention struct {
	history.Retention
	Network string
	Target  string // empty for the whole network
}

// Retentions lists the user's rules for how long lines are kept.
func (c *Caller) Retentions() (named []Retention, err error) {
	store, err := c.history(accounts.Read, 0)
	if err != nil {
		return nil, err
	}
	rules, err := store.Retentions()
	for _, rule := range rules {
		n, buffer := networkByID(c.user.allNetworks(), rule.NetworkID), new(history.Buffer)
		if rule.BufferID != 0 {
			buffer, _ = store.BufferByID(rule.BufferID)
		}
		if n != nil && buffer != nil { // Or it is being removed.
			named = append(named, Retention{rule, n.stored.Load().Name, buffer.Name})
		}
	}
	return named, err
}

// SetRetention sets for how many days a target's lines are kept, or for "" those of the whole network.
// With nil it removes that rule. It deletes what is too old by then, and returns how many lines that was.
func (c *Caller) SetRetention(ctx context.Context, network int64, target string, days *int) (int, error) {
	store, err := c.networkHistory(accounts.Manage, network)
	buffer := new(history.Buffer)
	if err == nil && target != "" {
		buffer, err = c.NeedBuffer(network, target)
	}
	switch {
	case err != nil:
	case days == nil:
		err = store.RemoveRetention(ctx, network, buffer.ID)
	case *days < 0 || *days > maxKeepDays:
		err = fault.Invalid("lines can be kept for up to %d days, or forever", maxKeepDays)
	default:
		err = store.SetRetention(ctx, history.Retention{NetworkID: network, BufferID: buffer.ID, Days: *days})
	}
	if err != nil {
		return 0, err
	}
	return c.user.expire(ctx)
}

// ClearBuffer deletes all lines of a buffer, and returns how many there were.
func (c *Caller) ClearBuffer(ctx context.Context, id int64) (int, error) {
	store, _, err := c.buffer(accounts.Manage, id)
	if err == nil {
		err = store.Sync(ctx)
	}
	if err != nil {
		return 0, err
	}
	count, err := store.Clear(ctx, id)
	c.user.announceCounts(store, id)
	return count, err
}

// KeepRetention deletes the lines that have grown too old, now and then every hour until ctx ends.
func (b *Bouncer) KeepRetention(ctx context.Context) {
	b.repeat(ctx, expiryInterval, "could not delete old lines", func(u *user) error {
		_, err := u.expire(ctx)
		return err
	})
}

func (u *user) expire(ctx context.Context) (total int, err error) {
	if len(u.allNetworks()) == 0 {
		return 0, nil
	}
	store, err := u.history()
	if err != nil {
		return 0, err
	}
	deleted, err := store.Expire(ctx, steadyNow())
	for id, count := range deleted {
		total += count
		u.announceCounts(store, id)
	}
	return total, err
}

func (u *user) announceCounts(store *history.Store, id int64) {
	if buffer, err := store.BufferByID(id); err == nil {
		u.hub.publish(&Event{NetworkID: buffer.NetworkID, Buffer: buffer, Rewritten: true})
	}
}
