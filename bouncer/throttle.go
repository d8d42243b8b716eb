package bouncer

import (
	"math"
	"net/netip"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"lurker/internal/fault"
	"lurker/internal/inbound"
)

const (
	failureInterval    = 30 * time.Second
	failuresPerAccount = 5
	failuresPerAddress = 20
	maxThrottled       = 100_000
)

// throttle limits failed logins by address, and more tightly by address and name. It does not limit by
// name alone, or a stranger could lock a user out.
type throttle struct {
	mu      sync.Mutex
	buckets map[attempt]*rate.Limiter
}

type attempt struct {
	from netip.Prefix
	name string
}

// charge counts an attempt as a failure before it is checked, so that parallel ones count too.
func (t *throttle) charge(name string, from netip.Addr) (refund func(), err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.buckets) >= maxThrottled || t.buckets == nil {
		t.buckets = map[attempt]*rate.Limiter{}
	}
	block := inbound.Block(from)
	now := time.Now()
	var charges []*rate.Reservation
	refund = func() {
		for _, charge := range charges {
			charge.CancelAt(now)
		}
	}
	for key, burst := range map[attempt]int{
		{block, ""}: failuresPerAddress, {block, "/" + strings.ToLower(name[:min(len(name), 128)])}: failuresPerAccount,
	} {
		if t.buckets[key] == nil {
			t.buckets[key] = rate.NewLimiter(rate.Every(failureInterval), burst)
		}
		charges = append(charges, t.buckets[key].ReserveN(now, 1))
		if wait := math.Ceil(charges[len(charges)-1].DelayFrom(now).Seconds()); wait > 0 {
			refund()
			return nil, fault.New(fault.Throttled, "too many failed logins; try again in %.0f seconds", wait).With("retry_after", wait)
		}
	}
	return refund, nil
}
