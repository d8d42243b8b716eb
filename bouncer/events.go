package bouncer

import (
	"slices"
	"sync"

	"lurker/bouncer/link"
	"lurker/history"
	"lurker/internal/accounts"
	"lurker/internal/fault"
)

// maxBacklog is several of the writer's largest commits.
const maxBacklog = 32_768

// ErrBehind ends a subscription that does not keep up. Its owner reloads, and reads on from history by id.
var ErrBehind = fault.New(fault.Unavailable, "too far behind")

// Event is something that happened to a user, told after it was stored. Subscribers share it, and must
// not change it.
type Event struct {
	NetworkID int64
	link.Event

	NetworkChanged bool              // it was added, edited or removed, or has a new status
	AccountChanged bool              // its standing or preferences
	Buffer         *history.Buffer   // was read, opened, closed or muted
	Rewritten      bool              // that buffer's old lines were deleted, or some were imported
	NickInfo       *history.NickInfo // has a new note or relay mark
	Bookmark       *history.Message  // was saved or forgotten
	// Approval is an agent's write that has begun to wait for the user, if it is pending, or else has ceased to.
	// Its text has no passwords. Agents never get such an event.
	Approval *accounts.Activity
}

// Subscription is a queue of a user's events, in the order in which they happened.
type Subscription struct {
	caller *Caller
	wants  func(*Event) bool // nil for all; runs under the hub's lock
	ready  chan struct{}
	// Guarded by the hub's lock.
	events []*Event
	err    error
}

// Subscribe starts a subscription. Replies to requests reach only that of the caller who asked.
func (c *Caller) Subscribe() (*Subscription, error) {
	if c.isConfined() {
		return nil, errOutOfReach("")
	}
	return c.subscribe(nil)
}

func (c *Caller) subscribe(wants func(*Event) bool) (*Subscription, error) {
	s, h := &Subscription{caller: c, wants: wants, ready: make(chan struct{}, 1)}, &c.user.hub
	h.mu.Lock()
	defer h.mu.Unlock()
	if err := c.Require(accounts.Read); err != nil {
		return nil, err
	}
	h.subscriptions = append(h.subscriptions, s)
	return s, nil
}

// Ready delivers when [Subscription.Take] has something to return.
func (s *Subscription) Ready() <-chan struct{} { return s.ready }

// Take returns the events so far, or why the subscription has ended.
func (s *Subscription) Take() (events []*Event, err error) {
	h := &s.caller.user.hub
	h.mu.Lock()
	defer h.mu.Unlock()
	events, s.events = s.events, nil
	return events, s.err
}

// Close ends the subscription.
func (s *Subscription) Close() {
	h := &s.caller.user.hub
	h.mu.Lock()
	defer h.mu.Unlock()
	h.subscriptions = slices.DeleteFunc(h.subscriptions, func(other *Subscription) bool { return other == s })
}

func (s *Subscription) wake() {
	select {
	case s.ready <- struct{}{}:
	default:
	}
}

func (s *Subscription) end(err error) {
	if s.err == nil {
		s.events, s.err = nil, err
		s.wake()
	}
}

// hub hands a user's events to their subscribers, and never waits for one. It also holds the writes that wait
// for approval, since those end for the same reasons as subscriptions.
type hub struct {
	mu            sync.Mutex
	subscriptions []*Subscription
	approvals     []*approval
	asking        sync.Mutex // keeps approvals in step with their records; taken before mu
}

func (h *hub) hasSubscribers() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return len(h.subscriptions) > 0
}

func (h *hub) publish(event *Event) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, s := range h.subscriptions {
		switch {
		case s.err != nil || event.Private && !s.caller.Caused(event):
		case event.Approval != nil && s.caller.isAgent() || s.wants != nil && !s.wants(event):
		case len(s.events) >= maxBacklog:
			s.end(ErrBehind)
		default:
			s.events = append(s.events, event)
			s.wake()
		}
	}
}

func (h *hub) endSubscriptions(err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, s := range h.subscriptions {
		s.end(err)
	}
}

// end ends the subscriptions and approvals of the callers that fit.
func (h *hub) end(fits func(*Caller) bool, err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, s := range h.subscriptions {
		if fits(s.caller) {
			s.end(err)
		}
	}
	for _, a := range h.approvals {
		if fits(a.caller) {
			a.settle(err)
		}
	}
}

// Caused reports whether an event came of this caller's own request.
func (c *Caller) Caused(event *Event) bool { return event.Origin != nil && event.Origin.Caller == c }
