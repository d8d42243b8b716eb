package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/anthropics/anthropic-sdk-go/v2"
)

const (
	defaultDepth = 200
	maxDepth     = 500 // the most that recent_messages returns
)

// subject is what the user chose to have read.
type subject struct {
	Network network
	Target  string
	Depth   int
	Wide    bool // searches may cover the network's other channels
}

// scan is one reading by the model, and then its review.
type scan struct {
	stop context.CancelFunc

	reviewing sync.Mutex // held through a decision, so that a second tab waits for its outcome

	mu    sync.Mutex
	state scanState
}

type scanState struct {
	subject
	ID                  int
	Started             time.Time
	Endpoint, Model     string
	Running             bool
	Steps               []string
	TokensIn, TokensOut int64
	Failure             string
	Proposals           []proposal
}

// Undecided counts the proposals left to review.
func (s scanState) Undecided() int {
	return s.count(func(p proposal) bool { return p.Verdict == undecided })
}

// Clear counts the proposals that may be accepted together.
func (s scanState) Clear() int { return s.count(proposal.Clear) }

func (s scanState) count(matches func(proposal) bool) (n int) {
	for _, p := range s.Proposals {
		if matches(p) {
			n++
		}
	}
	return n
}

func startScan(id int, s settings, about subject) *scan {
	ctx, stop := context.WithCancel(context.Background())
	sc := &scan{stop: stop,
		state: scanState{subject: about, ID: id, Started: time.Now(), Endpoint: s.Endpoint, Model: s.Model, Running: true}}
	go func() {
		defer stop()
		proposals, err := sc.read(ctx, s, about)
		if err != nil && ctx.Err() != nil {
			err = errors.New("you stopped the scan")
		}
		sc.change(func(state *scanState) {
			state.Running, state.Proposals, state.Failure = false, proposals, sentence(err)
		})
	}()
	return sc
}

func (sc *scan) read(ctx context.Context, s settings, about subject) ([]proposal, error) {
	l, err := connect(ctx, s)
	if err != nil {
		return nil, err
	}
	defer l.Close()
	r := newReader(l, about, sc.report)
	backlog, err := r.recent(ctx, arguments{"limit": about.Depth})
	if err != nil {
		return nil, err
	}
	if len(r.speakers) == 0 {
		sc.report("Nobody else spoke, so the model was not asked")
		return nil, nil
	}
	if err := r.checkNotes(ctx); err != nil {
		return nil, err
	}
	sc.report("Handed them to %s", s.Model)
	drafts, err := converse(ctx, s, r, backlog, sc.spent)
	if err != nil {
		return nil, err
	}
	return r.vet(ctx, drafts)
}

func (sc *scan) report(format string, args ...any) {
	sc.change(func(state *scanState) { state.Steps = append(state.Steps, fmt.Sprintf(format, args...)) })
}

func (sc *scan) spent(usage anthropic.Usage) {
	sc.change(func(state *scanState) {
		state.TokensIn += usage.InputTokens + usage.CacheCreationInputTokens + usage.CacheReadInputTokens
		state.TokensOut += usage.OutputTokens
	})
}

func (sc *scan) change(apply func(*scanState)) {
	sc.mu.Lock()
	defer sc.mu.Unlock()
	apply(&sc.state)
}

func (sc *scan) snapshot() scanState {
	sc.mu.Lock()
	defer sc.mu.Unlock()
	state := sc.state
	state.Proposals = slices.Clone(state.Proposals)
	return state
}

// store replaces a proposal. The caller holds sc.reviewing.
func (sc *scan) store(index int, p proposal) {
	sc.change(func(state *scanState) { state.Proposals[index] = p })
}
