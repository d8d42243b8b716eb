// Package listener lets IRC clients attach to the bouncer. It translates their lines into verbs, and
// events and history into the lines that each client has asked for.
package listener

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"slices"
	"sync"
	"time"

	"lurker/bouncer"
	"lurker/internal/fault"
)

const (
	// The dot tells clients that it is no nick.
	serverName = "lurker.bouncer"
	// A client opens one connection for each network.
	maxClientsPerUser = 500
	// How long a connection that is ending gets to take its last lines.
	lingerTime = time.Second
)

// Server takes IRC clients.
type Server struct {
	Bouncer *bouncer.Bouncer
	Version string

	lobby lobby

	mu       sync.Mutex
	attached map[int64][]*client // by user, oldest first
}

// Serve takes connections until ctx ends, and returns once they have all ended.
func (s *Server) Serve(ctx context.Context, listener net.Listener) {
	defer context.AfterFunc(ctx, func() { listener.Close() })()
	var clients sync.WaitGroup
	defer clients.Wait()
	for {
		conn, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil { // Most likely out of files, which passes.
			slog.Warn("could not take an IRC client", "error", err)
			time.Sleep(time.Second)
		} else if seat := s.lobby.enter(conn); seat != nil {
			clients.Go(func() { newClient(ctx, s, conn, seat).run() })
		} else {
			conn.Close()
		}
	}
}

// add lists a client as attached. From then on, its attachment is all that other clients may read of it.
func (s *Server) add(c *client) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.attached[c.user]) >= maxClientsPerUser {
		return fault.New(fault.Throttled, "an account can have %d IRC clients attached", maxClientsPerUser)
	} else if s.attached == nil {
		s.attached = map[int64][]*client{}
	}
	s.attached[c.user] = append(s.attached[c.user], c)
	return nil
}

func (s *Server) remove(c *client) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.attached[c.user] = slices.DeleteFunc(s.attached[c.user], func(other *client) bool { return other == c })
}

// siblings returns the attachments of a client's user, its own included, oldest first.
func (s *Server) siblings(c *client) (all []*attachment) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, other := range s.attached[c.user] {
		all = append(all, &other.attachment)
	}
	return all
}
