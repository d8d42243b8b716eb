package history

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"lurker/internal/fault"
	"lurker/internal/irctext"
	"lurker/internal/sqlite"
)

const retryInterval = time.Second

// Entry is what one event adds to history.
type Entry struct {
	Messages  []*Message
	Revisions []*Revision
	Casemap   *Casemap
	// Then runs on the writer's goroutine after the commit, in the order of appending. It must not block.
	Then func()
}

// Casemap sets a network's rule for equal names.
type Casemap struct {
	NetworkID int64
	Rule      irctext.Casemap
}

func (e *Entry) isEmpty() bool {
	return len(e.Messages) == 0 && len(e.Revisions) == 0 && e.Casemap == nil
}

// Append queues an entry, and waits only while the queue is full. The store owns the messages until
// Then runs, and fills in their ids.
func (s *Store) Append(entry Entry) {
	for _, m := range entry.Messages {
		m.terms = textTerms(m) // Here, on the caller's core, and not on the writer's.
	}
	_ = s.queue.put(job{Entry: entry}) // A loss is counted there and marked later.
}

// Sync waits until everything appended so far is stored.
func (s *Store) Sync(ctx context.Context) error {
	return s.change(ctx, func(*txn) error { return nil })
}

// Err returns why history cannot be stored at present, or nil.
func (s *Store) Err() error { return s.queue.err() }

// Watch has the writer call watch when storage begins to fail, and again when all that waited is stored. Then
// dropped tells whether entries found no room, and so never ran their Then. It must not block.
func (s *Store) Watch(watch func(failing, dropped bool)) { s.queue.watcher.Store(&watch) }

// change runs in a transaction of its own, after what was appended before.
func (s *Store) change(ctx context.Context, change func(*txn) error) error {
	result := make(chan error, 1)
	if err := s.queue.put(job{change: change, result: result}); err != nil {
		return err
	}
	select {
	case err := <-result:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// changeValue is [Store.change] for a change with a result.
func changeValue[T any](ctx context.Context, s *Store, change func(*txn) (*T, error)) (*T, error) {
	var value *T
	err := s.change(ctx, func(t *txn) (err error) {
		value, err = change(t)
		return err
	})
	if err != nil {
		return nil, err
	}
	return value, nil
}

// write is the only goroutine that changes the file. It commits whatever has queued up: one line at
// once when idle, thousands together under load.
func (s *Store) write() {
	defer close(s.queue.done)
	for jobs := s.queue.take(); len(jobs) > 0; jobs = s.queue.take() {
		for len(jobs) > 0 {
			jobs = s.advance(jobs)
		}
	}
}

// advance does the first change, or the entries before it, and returns the jobs that remain.
func (s *Store) advance(jobs []job) []job {
	count := slices.IndexFunc(jobs, func(j job) bool { return j.change != nil })
	if count == 0 {
		jobs[0].result <- s.transact(jobs[0].change)
		return jobs[1:]
	} else if count < 0 {
		count = len(jobs)
	}
	wasFailing := s.Err() != nil
	err := s.store(jobs[:count])
	for ; errors.Is(err, fault.ErrPanicked); err = s.store(jobs[:count]) { // Find the entry that sets it off.
		if count /= 2; count == 0 {
			return skipFirst(jobs)
		}
	}
	if err != nil {
		if jobs = s.queue.fail(err, jobs); !wasFailing {
			slog.Error("history cannot be stored; lines wait in memory", "error", err)
			s.queue.tell(true, false)
		}
		select {
		case <-time.After(retryInterval):
			return jobs
		case <-s.queue.closing:
			if wasFailing {
				return nil
			}
			return jobs
		}
	}
	if wasFailing {
		slog.Info("history is being stored again")
		s.queue.resume()
	}
	for _, j := range jobs[:count] {
		if j.Then != nil {
			_ = fault.Contain(func() error { j.Then(); return nil })
		}
	}
	return jobs[count:]
}

func (s *Store) store(entries []job) error {
	if !slices.ContainsFunc(entries, func(j job) bool { return !j.isEmpty() }) {
		return nil
	}
	return s.transact(func(t *txn) error {
		for i := range entries {
			if err := t.apply(&entries[i].Entry); err != nil {
				return err
			}
		}
		return nil
	})
}

func (s *Store) transact(change func(*txn) error) error {
	t := newTxn(s)
	err := s.db.Transact(func(tx *sqlite.Tx) error {
		t.Tx = tx
		return fault.Contain(func() error {
			if err := change(t); err != nil {
				return err
			}
			return t.finish()
		})
	})
	if err == nil && t.namingChanged {
		return fault.Contain(func() error { return s.loadNaming(s.db.Writer) })
	}
	return err
}

// skipFirst gives up an entry that can never be stored, and would hold up all behind it.
func skipFirst(jobs []job) []job {
	if jobs[0].isMark || len(jobs[0].Messages) == 0 {
		return jobs[1:]
	}
	m := jobs[0].Messages[0]
	jobs[0] = lossMark(loss{place: place{m.NetworkID, m.Target}}, len(jobs[0].Messages))
	return jobs
}

func lossMark(where loss, count int) job {
	m := &Message{NetworkID: where.network, Target: where.name, Placement: OrServer, Time: time.Now(), Type: Error,
		Text: fmt.Sprintf("%d lines of %s were lost while history could not be stored", count, where.name)}
	if where.ifExists {
		m.Placement = IfExists
	} else if where.name == ServerBuffer(where.network) {
		m.Text = fmt.Sprintf("%d lines were lost while history could not be stored", count)
	}
	return job{Entry: Entry{Messages: []*Message{m}}, isMark: true}
}
