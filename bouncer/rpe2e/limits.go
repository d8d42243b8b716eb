package rpe2e

import (
	"maps"
	"strings"
	"time"

	"golang.org/x/time/rate"
)

// These bound what other people can make a keyring hold.
const (
	maxPeers       = 1000
	maxChanges     = 100
	maxOwnRequests = 256
	maxHeldLines   = 256
	maxTallies     = 4096
)

// limits bound what other people can make a keyring do.
type limits struct {
	requestsIn, keysIn, requestsOut, complaints *throttle
	prompts                                     *rate.Limiter
}

func newLimits() limits {
	overall := func(interval time.Duration, burst int) *rate.Limiter {
		return rate.NewLimiter(rate.Every(interval), burst)
	}
	return limits{
		requestsIn:  &throttle{most: 3, window: time.Minute, penalty: 5 * time.Minute, overall: overall(2*time.Second, 30)},
		keysIn:      &throttle{most: 30, window: time.Minute, overall: overall(50*time.Millisecond, 200)},
		requestsOut: &throttle{most: 1, window: 30 * time.Second, overall: overall(2*time.Second, 20)},
		complaints:  &throttle{most: 1, window: 10 * time.Minute, overall: overall(time.Minute, 10)},
		prompts:     overall(time.Minute, 20),
	}
}

// throttle allows each key so much within a window, and all keys together no more than overall does.
type throttle struct {
	most    int
	window  time.Duration
	penalty time.Duration // for going over
	overall *rate.Limiter
	tallies map[string]tally
}

type tally struct {
	count int
	until time.Time
}

func (th *throttle) allow(key string, now time.Time) bool {
	key = strings.ToLower(key)
	current := th.tallies[key]
	if !now.Before(current.until) {
		current = tally{until: now.Add(th.window)}
	}
	if current.count < th.most && !th.overall.AllowN(now, 1) {
		return false
	}
	if current.count++; current.count == th.most+1 && th.penalty > 0 {
		current.until = now.Add(th.penalty)
	}
	if th.tallies == nil {
		th.tallies = map[string]tally{}
	} else if len(th.tallies) >= maxTallies { // The overall rate keeps the live ones fewer than this.
		maps.DeleteFunc(th.tallies, func(_ string, old tally) bool { return !now.Before(old.until) })
	}
	th.tallies[key] = current
	return current.count <= th.most
}
