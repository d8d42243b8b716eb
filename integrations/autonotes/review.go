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
	form, pressed := r.PostForm, 0
	for i := range sc.snapshot().Proposals {
		n := strconv.Itoa(i)
		note := strings.TrimSpace(strings.ReplaceAll(form.Get("note-"+n), "\r\n", "\n"))
		if form.Has("note-" + n) {
			sc.revise(i, undecided, func(p *proposal) { p.Note = note })
		}
		switch {
		case form.Get("accept") == n, form.Get("accept") == "clear" && form.Has("clear-"+n):
			sc.accept(ctx, stored, i, note, form.Get("basis-"+n))
		case form.Get("reject") == n:
			sc.revise(i, undecided, func(p *proposal) { p.Verdict, p.Problem = rejected, "" })
		case form.Get("reopen") == n:
			sc.revise(i, rejected, func(p *proposal) { p.Verdict = undecided })
		default:
			continue
		}
		if form.Get("accept") != "clear" {
			pressed = i
		}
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
