package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
)

// maxScans is how many scans are remembered.
const maxScans = 50

func (s *server) current() (settings, []*scan) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.settings, s.scans
}

type settingsPage struct {
	Endpoint, BaseURL, Model string
	HasToken, HasKey         bool
	Problem                  string
}

func settingsForm(shown, stored settings, err error) settingsPage {
	return settingsPage{shown.Endpoint, shown.BaseURL, shown.Model, stored.Token != "", stored.Key != "", sentence(err)}
}

func (s *server) showSettings(w http.ResponseWriter, _ *http.Request) {
	stored, _ := s.current()
	s.render(w, http.StatusOK, "settings", settingsForm(stored, stored, nil))
}

func (s *server) saveSettings(w http.ResponseWriter, r *http.Request) {
	stored, _ := s.current()
	field := r.PostForm.Get
	entered := settings{Endpoint: field("endpoint"), Token: field("token"), BaseURL: field("base"), Key: field("key"), Model: field("model")}
	err := entered.tidy()
	if err == nil {
		err = entered.inherit(stored)
	}
	if err == nil {
		_, _, err = survey(r.Context(), entered)
	}
	if err != nil {
		s.render(w, http.StatusUnprocessableEntity, "settings", settingsForm(entered, stored, err))
		return
	}
	s.mu.Lock()
	s.settings = entered
	s.mu.Unlock()
	s.redirect(w, r, "/")
}

// survey finds what the token may read, and whether it may write.
func survey(ctx context.Context, s settings) (networks []network, writable bool, err error) {
	l, err := connect(ctx, s)
	if err != nil {
		return nil, false, err
	}
	defer l.Close()
	networks, err = l.networks(ctx)
	return networks, l.canWrite(), err
}

type homePage struct {
	Networks       []network
	ReadOnly       bool
	Model, BaseURL string
	Last           subject
	Scans          []scanState
	Problem        string
}

func (homePage) MaxDepth() int { return maxDepth }

func (s *server) showHome(w http.ResponseWriter, r *http.Request) { s.home(w, r, http.StatusOK, nil) }

func (s *server) home(w http.ResponseWriter, r *http.Request, status int, problem error) {
	stored, scans := s.current()
	if !stored.complete() {
		s.redirect(w, r, "/settings")
		return
	}
	networks, writable, err := survey(r.Context(), stored)
	if problem == nil {
		problem = err
	}
	page := homePage{Networks: networks, ReadOnly: err == nil && !writable, Model: stored.Model, BaseURL: stored.BaseURL,
		Last: subject{Depth: defaultDepth}, Problem: sentence(problem)}
	for _, sc := range scans {
		page.Scans = append(page.Scans, sc.snapshot())
	}
	if len(scans) > 0 {
		page.Last = page.Scans[0].subject
	}
	s.render(w, status, "home", page)
}

func (s *server) beginScan(w http.ResponseWriter, r *http.Request) {
	stored, _ := s.current()
	about, err := chosenSubject(r, stored)
	var id int
	if err == nil {
		id, err = s.addScan(stored, about)
	}
	if err != nil {
		s.home(w, r, http.StatusUnprocessableEntity, err)
		return
	}
	s.redirect(w, r, fmt.Sprint("/scans/", id))
}

func chosenSubject(r *http.Request, s settings) (subject, error) {
	if !s.complete() {
		return subject{}, errors.New("fill in Settings first")
	}
	depth, err := strconv.Atoi(r.PostForm.Get("depth"))
	if err != nil || depth < 1 || depth > maxDepth {
		return subject{}, fmt.Errorf("the number of lines must be from 1 to %d", maxDepth)
	}
	networks, _, err := survey(r.Context(), s)
	if err != nil {
		return subject{}, err
	}
	for _, n := range networks {
		for _, b := range n.Buffers {
			if fmt.Sprintf("%d/%s", n.ID, b.Target) == r.PostForm.Get("buffer") {
				return subject{Network: n, Target: b.Target, Depth: depth, Wide: r.PostForm.Has("wide")}, nil
			}
		}
	}
	return subject{}, errors.New("that conversation can no longer be read; choose another")
}

// addScan runs one scan at a time, so that a double click is not paid for twice.
func (s *server) addScan(using settings, about subject) (id int, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.scans) > 0 {
		if last := s.scans[0].snapshot(); last.Running && last.Network.ID == about.Network.ID && last.Target == about.Target {
			return last.ID, nil
		} else if last.Running {
			return 0, fmt.Errorf("the scan of %s is still running; wait for it, or stop it", last.Target)
		}
	}
	s.lastID++
	s.scans = slices.Concat([]*scan{startScan(s.lastID, using, about)}, s.scans[:min(len(s.scans), maxScans-1)])
	return s.lastID, nil
}
