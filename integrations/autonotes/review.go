package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

func (s *server) onScan(handle func(http.ResponseWriter, *http.Request, *scan)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		_, scans := s.current()
		for _, sc := range scans {
			if strconv.Itoa(sc.snapshot().ID) == r.PathValue("id") {
				handle(w, r, sc)
				return
			}
		}
		s.home(w, r, http.StatusNotFound, fmt.Errorf("there is no such scan; only the last %d are kept", maxScans))
	}
}

func (s *server) showScan(w http.ResponseWriter, _ *http.Request, sc *scan) {
	s.render(w, http.StatusOK, "scan", sc.snapshot())
}

func (s *server) showProgress(w http.ResponseWriter, _ *http.Request, sc *scan) {
	state := sc.snapshot()
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(map[string]any{"running": state.Running, "steps": append([]string{}, state.Steps...)}) // The browser has gone.
}

func (s *server) stopScan(w http.ResponseWriter, r *http.Request, sc *scan) {
	sc.stop()
	s.redirect(w, r, "/scans/"+r.PathValue("id"))
}

// review takes the one form that holds every proposal, so deciding on one keeps the edits to the others.
func (s *server) review(w http.ResponseWriter, r *http.Request, sc *scan) {
	stored, _ := s.current()
	ctx := context.WithoutCancel(r.Context()) // Leaving the page must not leave a write's outcome unknown.
	sc.reviewing.Lock()
	defer sc.reviewing.Unlock()
	state, form, pressed := sc.snapshot(), r.PostForm, 0
	for i, p := range state.Proposals {
		n := strconv.Itoa(i)
		if slices.Contains([]string{form.Get("accept"), form.Get("reject"), form.Get("reopen")}, n) {
			pressed = i
		}
		if p.Verdict == undecided && form.Has("note-"+n) {
			p.Note = strings.TrimSpace(strings.ReplaceAll(form.Get("note-"+n), "\r\n", "\n"))
		}
		switch {
		case form.Get("reopen") == n && p.Verdict != saved:
			p.Verdict = undecided
		case p.Verdict != undecided: // The form comes from a stale tab.
		case form.Get("accept") == n, form.Get("accept") == "clear" && form.Has("clear-"+n):
			outcome, err := p.save(ctx, stored, state, form.Get("basis-"+n))
			p.Verdict, p.Problem = outcome, sentence(err)
		case form.Get("reject") == n:
			p.Verdict, p.Problem = rejected, ""
		}
		sc.store(i, p)
	}
	s.redirect(w, r, "/scans/"+r.PathValue("id")+nextUndecided(sc.snapshot().Proposals, pressed))
}

// nextUndecided returns the fragment of the proposal that the focus should move to, if any is left.
func nextUndecided(proposals []proposal, from int) string {
	for _, start := range []int{from, 0} {
		if i := slices.IndexFunc(proposals[start:], func(p proposal) bool { return p.Verdict == undecided }); i >= 0 {
			return fmt.Sprint("#p", start+i)
		}
	}
	return ""
}
