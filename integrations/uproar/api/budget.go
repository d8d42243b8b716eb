package api

import (
	"context"
	"slices"
	"sync"
	"time"
)

// Budget is one of Uproar's rate limits. How Uproar counts is not documented, so it keeps to the strictest
// reading: no more than the limit in any window, wherever that starts.
type Budget struct {
	limit  int
	window time.Duration

	mu      sync.Mutex
	spent   []time.Time // oldest first
	blocked time.Time   // until when Uproar has told us to wait
}

// NewBudget returns a budget of so many requests a minute.
func NewBudget(limit int, minute time.Duration) *Budget {
	const transit = 300 * time.Millisecond // Uproar counts a request some time after we do.
	return &Budget{limit: limit, window: minute + transit + minute/60}
}

// Delay returns how long it is until there is room for count more requests.
func (b *Budget) Delay(count int) time.Duration {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.delay(count)
}

func (b *Budget) delay(count int) time.Duration {
	b.spent = slices.DeleteFunc(b.spent, func(at time.Time) bool { return time.Since(at) >= b.window })
	delay := max(0, time.Until(b.blocked))
	if excess := len(b.spent) + min(count, b.limit) - b.limit; excess > 0 {
		return max(delay, b.window-time.Since(b.spent[excess-1]))
	}
	return delay
}

// Spend waits until a request may go out and leave spare more, and counts it. It gives up at once if that
// would be after the deadline, unless that is zero.
func (b *Budget) Spend(ctx context.Context, spare int, deadline time.Time) error {
	for {
		b.mu.Lock()
		delay := b.delay(1 + spare)
		if delay <= 0 {
			b.spent = append(b.spent, time.Now())
		}
		b.mu.Unlock()
		if delay <= 0 {
			return nil
		} else if !deadline.IsZero() && delay > time.Until(deadline) {
			return Limited(delay)
		}
		if err := Sleep(ctx, delay); err != nil {
			return err
		}
	}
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
	minute                         time.Duration
}

// NewBudgets returns the documented limits.
func NewBudgets(minute time.Duration, address *Budget) *Budgets {
	return &Budgets{
		Write: NewBudget(30, minute), Edit: NewBudget(90, minute), Typing: NewBudget(120, minute),
		Read: NewBudget(60, minute), MCP: NewBudget(120, minute), Address: address, minute: minute,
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
