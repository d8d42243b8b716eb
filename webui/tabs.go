package webui

import "sync"

const maxTabs = 64 // for each user

// tabs is the open sockets, by user.
type tabs struct {
	mu     sync.Mutex
	byUser map[int64]map[*socket]bool
}

func (t *tabs) add(s *socket) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	user := s.caller.Account().ID
	if t.byUser == nil {
		t.byUser = map[int64]map[*socket]bool{}
	}
	if t.byUser[user] == nil {
		t.byUser[user] = map[*socket]bool{}
	} else if len(t.byUser[user]) >= maxTabs {
		return false
	}
	t.byUser[user][s] = true
	return true
}

func (t *tabs) remove(s *socket) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.byUser[s.caller.Account().ID], s)
}

func (t *tabs) anyInView(user int64) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	for s := range t.byUser[user] {
		if s.inView.Load() {
			return true
		}
	}
	return false
}
