package history

import (
	"slices"
	"sync"
	"sync/atomic"

	"lurker/internal/fault"
)

const (
	// maxQueued bounds the rows that wait for the writer, and so the size of one transaction. Larger ones
	// are hardly cheaper, and set the program's peak memory.
	maxQueued = 2048
	// maxHeld bounds them while storage fails.
	maxHeld = 8192
	// maxLosses bounds the buffers whose losses are counted apart. The rest count for the server buffer.
	maxLosses = 256
)

// job is an entry, or a change for which somebody waits.
type job struct {
	Entry
	change func(*txn) error
	result chan error
	isMark bool // of a loss
}

func (j *job) weight() int { return max(1, len(j.Messages)) }

// place is a buffer that may not exist yet.
type place struct {
	network int64
	name    string
}

// loss is where lines would have gone.
type loss struct {
	place
	ifExists bool
}

// queue holds the writer's work. When full it blocks producers, unless storage is failing: then it
// drops their lines and counts them, so that connections stay up.
type queue struct {
	mu      sync.Mutex
	changed sync.Cond
	jobs    []job
	weight  int
	lost    map[loss]int
	dropped bool // an entry, with or without lines
	failure error
	watcher atomic.Pointer[func(failing, dropped bool)]

	closing chan struct{}
	done    chan struct{}
}

var errClosed = fault.New(fault.Unavailable, "history is closed")

func newQueue() *queue {
	q := &queue{lost: map[loss]int{}, closing: make(chan struct{}), done: make(chan struct{})}
	q.changed.L = &q.mu
	q.watcher.Store(new(func(_, _ bool) {}))
	return q
}

func (q *queue) closed() bool {
	select {
	case <-q.closing:
		return true
	default:
		return false
	}
}

func (q *queue) put(j job) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	for q.weight >= maxQueued && q.failure == nil && !q.closed() {
		q.changed.Wait()
	}
	switch {
	case q.closed():
		return errClosed
	case q.failure != nil && j.change != nil:
		return q.failure
	case q.failure != nil && q.weight >= maxHeld:
		q.drop(&j.Entry)
		return q.failure
	}
	q.jobs = append(q.jobs, j)
	q.weight += j.weight()
	q.changed.Broadcast()
	return nil
}

func (q *queue) drop(entry *Entry) {
	q.dropped = true
	for _, m := range entry.Messages {
		where := loss{place{m.NetworkID, m.Target}, m.Placement == IfExists}
		if q.lost[where] == 0 && len(q.lost) >= maxLosses {
			where = loss{place: place{m.NetworkID, ServerBuffer(m.NetworkID)}}
		}
		q.lost[where]++
	}
}

// take waits for work and returns all of it, or nothing once the queue is closed and empty.
func (q *queue) take() []job {
	q.mu.Lock()
	defer q.mu.Unlock()
	for len(q.jobs) == 0 && !q.closed() {
		q.jobs = nil // An idle user keeps no room for a flood.
		q.changed.Wait()
	}
	jobs := q.jobs
	q.jobs, q.weight = make([]job, 0, len(jobs)), 0
	q.changed.Broadcast()
	return jobs
}

// fail records that storage does not work, and tells those who wait, here and among taken.
// It returns the entries among taken, to be tried again.
func (q *queue) fail(cause error, taken []job) []job {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.failure = fault.New(fault.Unavailable, "history cannot be stored: %v", cause)
	q.changed.Broadcast()
	refuse := func(j job) bool {
		if j.change != nil {
			j.result <- q.failure
		}
		return j.change != nil
	}
	q.jobs = slices.DeleteFunc(q.jobs, refuse)
	return slices.DeleteFunc(taken, refuse)
}

// resume records that storage works again. Behind what has waited, it queues a mark for each loss, and then
// word to the watcher.
func (q *queue) resume() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.failure = nil
	for where, count := range q.lost {
		q.jobs = append(q.jobs, lossMark(where, count))
	}
	dropped := q.dropped
	q.jobs = append(q.jobs, job{Entry: Entry{Then: func() { q.tell(false, dropped) }}})
	q.lost, q.dropped = map[loss]int{}, false
}

func (q *queue) tell(failing, dropped bool) {
	defer fault.Survive()
	(*q.watcher.Load())(failing, dropped)
}

func (q *queue) err() error {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.failure
}

func (q *queue) close() error {
	q.mu.Lock()
	close(q.closing)
	q.changed.Broadcast()
	q.mu.Unlock()
	<-q.done
	return q.err()
}
