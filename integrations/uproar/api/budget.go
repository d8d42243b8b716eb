package api

import (
	"context"
	"slices"
	"sync"
	"time"
)

// Minute is the window of Uproar's rate limits, and the unit of the intervals that follow from them.
const Minute = time.Minute

// Budget is one of Uproar's rate limits. How Uproar counts is not documented, so it keeps to the strictest
// reading: no more than the limit in any window, and a request counts from its start until a window after its end.
type Budget struct {
	limit int

	mu       sync.Mutex
	underWay int
	spent    []time.Time // oldest first
	blocked  time.Time   // until when Uproar has told us to wait
}

func newBudget(limit int) *Budget { return &Budget{limit: limit} }

// Delay returns how long it is until there is room for count more requests.
func (b *Budget) Delay(count int) time.Duration {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.delay(count)
}

func (b *Budget) delay(count int) time.Duration {
	b.spent = slices.DeleteFunc(b.spent, func(at time.Time) bool { return time.Since(at) >= Minute })
	delay := max(0, time.Until(b.blocked))
	switch excess := len(b.spent) + b.underWay + min(count, b.limit) - b.limit; {
	case excess > len(b.spent):
		return max(delay, Minute)
	case excess > 0:
		return max(delay, Minute-time.Since(b.spent[excess-1]))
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
}

// NewBudgets returns the documented limits.
func NewBudgets(address *Budget) *Budgets {
	return &Budgets{Write: newBudget(30), Edit: newBudget(90), Typing: newBudget(120), Read: newBudget(60), MCP: newBudget(120), Address: address}
}

// NewAddressBudget returns the limit on all requests from one address.
func NewAddressBudget() *Budget { return newBudget(300) }

// Sleep waits for a time, or until ctx ends.
func Sleep(ctx context.Context, duration time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(duration):
		return nil
	}
}
