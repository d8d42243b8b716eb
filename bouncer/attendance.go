package bouncer

import (
	"sync"
	"time"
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
