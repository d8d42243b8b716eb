package api

import (
	"context"
	"slices"
	"sync"
	"time"
)

// Budget is one of Uproar's rate limits. How Uproar counts is not documented, so it keeps to the strictest
// reading: no more than the limit in any window, and a request counts from its start until a window after its end.
type Budget struct {
	limit  int
	window time.Duration

	mu       sync.Mutex
	underWay int
	spent    []time.Time // oldest first
	blocked  time.Time   // until when Uproar has told us to wait
}

// NewBudget returns a budget of so many requests a minute.
func NewBudget(limit int, minute time.Duration) *Budget { return &Budget{limit: limit, window: minute} }

// Delay returns how long it is until there is room for count more requests.
func (b *Budget) Delay(count int) time.Duration {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.delay(count)
}

func (b *Budget) delay(count int) time.Duration {
	b.spent = slices.DeleteFunc(b.spent, func(at time.Time) bool { return time.Since(at) >= b.window })
	delay := max(0, time.Until(b.blocked))
	switch excess := len(b.spent) + b.underWay + min(count, b.limit) - b.limit; {
	case excess > len(b.spent):
		return max(delay, b.window)
	case excess > 0:
		return max(delay, b.window-time.Since(b.spent[excess-1]))
	}
	return delay
}

// wait returns when a request may go out and leave spare more. It gives up at once if that would be after
// the deadline, unless that is zero.
func (b *Budget) wait(ctx context.Context, spare int, deadline time.Time) error {
	for delay := b.Delay(1 + spare); delay > 0; delay = b.Delay(1 + spare) {
		if !deadline.IsZero() && delay > time.Until(deadline) {
			return Limited(delay)
		} else if err := Sleep(ctx, delay); err != nil {
			return err
		}
	}
	return nil
}

// begin is wait for a request that then counts. Unless it fails, end must follow.
func (b *Budget) begin(ctx context.Context, spare int, deadline time.Time) (err error) {
	for hasRoom := false; !hasRoom && err == nil; {
		b.mu.Lock()
		if hasRoom = b.delay(1+spare) == 0; hasRoom {
			b.underWay++
		}
		if b.mu.Unlock(); !hasRoom {
			err = b.wait(ctx, spare, deadline)
		}
	}
	return err
}

func (b *Budget) end() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.underWay, b.spent = b.underWay-1, append(b.spent, time.Now())
}

func (b *Budget) block(wait time.Duration) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if until := time.Now().Add(wait); until.After(b.blocked) {
		b.blocked = until
	}
}

// Budgets are the limits of one bot.
type Budgets struct {
	Write, Edit, Typing, Read, MCP *Budget
	Address                        *Budget // shared by all bots on this machine
	Minute                         time.Duration
}

// NewBudgets returns the documented limits.
func NewBudgets(minute time.Duration, address *Budget) *Budgets {
	return &Budgets{
		Write: NewBudget(30, minute), Edit: NewBudget(90, minute), Typing: NewBudget(120, minute),
		Read: NewBudget(60, minute), MCP: NewBudget(120, minute), Address: address, Minute: minute,
	}
}

// NewAddressBudget returns the limit on all requests from one address.
func NewAddressBudget(minute time.Duration) *Budget { return NewBudget(300, minute) }

// Sleep waits for a time, or until ctx ends.
func Sleep(ctx context.Context, duration time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(duration):
		return nil
	}
}
