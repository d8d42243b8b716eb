package listener

import (
	"net"
	"net/netip"
	"slices"
	"sync"

	"lurker/internal/inbound"
)

const (
	maxWaiting           = 512
	maxWaitingPerAddress = 128
)

// lobby bounds the connections that have not logged in.
type lobby struct {
	mu    sync.Mutex
	seats []*seat // oldest first
}

type seat struct {
	conn  net.Conn
	from  netip.Addr
	block netip.Prefix
	// turn is shared by the seats of one address. A login counts as failed while it is being checked, so a
	// client that opens ten networks at once would otherwise throttle itself.
	turn *sync.Mutex
}

// enter returns nil if the address has too many connections waiting. A full lobby drops its oldest, so
// that idle connections cannot keep a prompt client out.
func (l *lobby) enter(conn net.Conn) *seat {
	remote, _ := netip.ParseAddrPort(conn.RemoteAddr().String())
	s := &seat{conn: conn, from: remote.Addr().Unmap(), block: inbound.Block(remote.Addr()), turn: new(sync.Mutex)}

	l.mu.Lock()
	defer l.mu.Unlock()
	neighbours := 0
	for _, other := range l.seats {
		if other.block == s.block {
			s.turn = other.turn
			neighbours++
		}
	}
	if neighbours >= maxWaitingPerAddress {
		return nil
	}
	if len(l.seats) >= maxWaiting {
		go l.seats[0].conn.Close() // TLS writes as it closes.
		l.seats = slices.Delete(l.seats, 0, 1)
	}
	l.seats = append(l.seats, s)
	return s
}

func (l *lobby) leave(s *seat) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.seats = slices.DeleteFunc(l.seats, func(other *seat) bool { return other == s })
}
