package bouncer

import (
	"sync"
	"time"
)

// maxCatchUp is how many times faster than real time a jump ahead comes to be believed: a day in an hour.
const maxCatchUp = 24

var steady = struct {
	sync.Mutex
	readAt time.Time
	ahead  time.Duration // of the wall clock, and not yet believed
}{readAt: time.Now()}

// steadyNow is the time by which to delete things. It follows a jump of the clock into the future only slowly,
// since that may be a mistake as well as the end of a laptop's sleep.
func steadyNow() time.Time {
	steady.Lock()
	defer steady.Unlock()
	now := time.Now()
	elapsed := now.Sub(steady.readAt)
	jump := now.Round(0).Sub(steady.readAt.Round(0)) - elapsed // Round drops the monotonic reading.
	if steady.ahead += jump; steady.ahead > 0 {
		steady.ahead = max(0, steady.ahead-maxCatchUp*elapsed)
	}
	steady.readAt = now
	return now.Add(-max(0, steady.ahead))
}
