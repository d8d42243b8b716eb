package api

import (
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"lurker/internal/rig"
	"lurker/internal/rig/property"
)

func TestBudgetHoldsInEveryWindowHoweverLateRequestsArrive(t *testing.T) {
	property.Check(t, func(r *rapid.T) {
		limit := rapid.IntRange(1, 8).Draw(r, "limit")
		seconds := rapid.SliceOfN(rapid.SliceOfN(rapid.IntRange(0, 70), 3, 3), 1, 40).Draw(r, "start, way there and way back")
		var arrivals []time.Time
		synctest.Test(t, func(t *testing.T) {
			budget := newBudget(limit)
			var mu sync.Mutex
			var requests sync.WaitGroup
			for _, times := range seconds {
				requests.Go(func() {
					time.Sleep(time.Duration(times[0]) * time.Second)
					if budget.begin(t.Context(), 0, time.Time{}) != nil {
						return
					}
					defer budget.end()
					time.Sleep(time.Duration(times[1]) * time.Second)
					mu.Lock()
					arrivals = append(arrivals, time.Now())
					mu.Unlock()
					time.Sleep(time.Duration(times[2]) * time.Second)
				})
			}
			requests.Wait()
		})
		if len(arrivals) != len(seconds) {
			r.Fatalf("%d of %d requests went out", len(arrivals), len(seconds))
		}
		for i := limit; i < len(arrivals); i++ {
			if apart := arrivals[i].Sub(arrivals[i-limit]); apart < time.Minute {
				r.Fatalf("%d requests in %v", limit+1, apart)
			}
		}
	})
}

func TestRefusalHoldsBackOnlyWhatItIsAbout(t *testing.T) {
	for body, want := range map[string][3]time.Duration{ // for writes, reads and the address
		`{"error":"rate limit exceeded","retry_after":42}`: {42 * time.Second, 0, 0},
		`{"error":"rate limit exceeded"}`:                  {0, 0, time.Minute},
		`{"error":"slowmode active","retry_after":5}`:      {},
	} {
		synctest.Test(t, func(t *testing.T) {
			c := &Client{Budgets: NewBudgets(NewAddressBudget())}
			rig.Equal(t, c.heed(refusal(429, nil, body), c.Write).RetryAfter > 0, true, body)
			rig.Equal(t, [3]time.Duration{c.Write.Delay(1), c.Read.Delay(1), c.Address.Delay(1)}, want, body)
		})
	}
}

func TestPlainHTTPIsForLoopbackAlone(t *testing.T) {
	for origin, isValid := range map[string]bool{"https://chat.example": true, "http://chat.example": false, "http://[::1]:8": true,
		"https://user@chat.example": false, "ftp://chat.example": false} {
		_, err := ParseBotURL(origin + "/api/bots/b-1/a-made-up-token")
		rig.Equal(t, err == nil, isValid, origin)
	}
}
