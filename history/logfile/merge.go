package logfile

import (
	"cmp"
	"container/heap"
	"iter"
	"slices"
	"strings"
	"time"

	"lurker/history"
)

// maxOpen bounds the files that are read side by side, well below what systems allow a process.
const maxOpen = 500

// chain is the files of one buffer that follow one another in time.
type chain struct {
	records iter.Seq2[history.Record, error]
	start   time.Time

	head history.Record
	next func() (history.Record, error, bool)
	stop func()
}

// chains orders probed files. Two that start at once are copies, and go into different chains.
func (s *Source) chains(files []*textFile, into map[string]int64) (chains []*chain) {
	byBuffer := func(a, b *textFile) int {
		return cmp.Or(cmp.Compare(into[a.network], into[b.network]), strings.Compare(a.target, b.target))
	}
	slices.SortStableFunc(files, func(a, b *textFile) int { return cmp.Or(byBuffer(a, b), a.start.Compare(b.start)) })
	for len(files) > 0 {
		count := 1
		for count < len(files) && byBuffer(files[0], files[count]) == 0 && files[count].start.After(files[count-1].start) {
			count++
		}
		linked := files[:count]
		log := history.Log{NetworkID: into[files[0].network], Target: cmp.Or(s.options.Buffer, files[0].target), Copy: len(s.containers) + len(chains)}
		chains = append(chains, &chain{start: linked[0].start, records: func(yield func(history.Record, error) bool) {
			for _, file := range linked {
				if !s.readText(file, log, yield) {
					return
				}
			}
		}})
		files = files[count:]
	}
	return chains
}

// merge yields the records of all chains by time, which is the order in which history stores them fastest.
// A chain is opened when its time comes, or as soon after that as another has ended.
func merge(waiting []*chain) iter.Seq2[history.Record, error] {
	slices.SortStableFunc(waiting, func(a, b *chain) int { return a.start.Compare(b.start) })
	return func(yield func(history.Record, error) bool) {
		var open byHead
		defer func() {
			for _, c := range open {
				c.stop()
			}
		}()
		for len(open) > 0 || len(waiting) > 0 {
			at := 0
			if len(open) == 0 || len(waiting) > 0 && len(open) < maxOpen && !waiting[0].start.After(open[0].head.Time) {
				waiting[0].next, waiting[0].stop = iter.Pull2(waiting[0].records)
				at, open, waiting = len(open), append(open, waiting[0]), waiting[1:]
			} else if !yield(open[0].head, nil) {
				return
			}
			head, err, ok := open[at].next()
			if open[at].head = head; err != nil {
				yield(head, err)
				return
			} else if ok {
				heap.Fix(&open, at)
			} else {
				heap.Remove(&open, at)
			}
		}
	}
}

// byHead is a heap of open chains.
type byHead []*chain

func (h byHead) Len() int           { return len(h) }
func (h byHead) Less(i, j int) bool { return h[i].head.Time.Before(h[j].head.Time) }
func (h byHead) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *byHead) Push(c any)        { *h = append(*h, c.(*chain)) }

func (h *byHead) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
