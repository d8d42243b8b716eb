package rig

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"slices"
	"sync"
	"testing"
)

// Proxy is a SOCKS5 proxy that joins every client to one server, whichever it asks for.
type Proxy struct {
	Addr string

	mu       sync.Mutex
	requests []string
}

// NewProxy starts a proxy in front of addr. Clients must log in unless login, as "user:password", is empty.
func NewProxy(t testing.TB, addr, login string) *Proxy {
	t.Helper()
	p := &Proxy{}
	p.Addr = Serve(t, func(client net.Conn) {
		defer client.Close()
		s := socksSession{bufio.NewReader(client), client}
		if !s.admit(login) {
			return
		}
		target := s.target()
		p.mu.Lock()
		p.requests = append(p.requests, target)
		p.mu.Unlock()
		server, err := net.Dial("tcp", addr)
		if err != nil {
			return
		}
		s.reply(5, 0, 0, 1, 0, 0, 0, 0, 0, 0)
		go func() {
			_, _ = io.Copy(server, s.in) // Either side may hang up.
			server.Close()
		}()
		_, _ = io.Copy(client, server)
	})
	return p
}

// Requests returns the host:port that each admitted client asked for.
func (p *Proxy) Requests() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.requests)
}

// socksSession speaks RFC 1928 and RFC 1929. It ignores errors: a client that has gone reads as zeros.
type socksSession struct {
	in  io.Reader
	out io.Writer
}

func (s socksSession) admit(login string) bool {
	s.read(1) // version
	s.field() // the client's methods
	if login == "" {
		s.reply(5, 0)
		return true
	}
	s.reply(5, 2)
	s.read(1)
	if user, password := s.field(), s.field(); user+":"+password != login {
		s.reply(1, 1)
		return false
	}
	s.reply(1, 0)
	return true
}

func (s socksSession) target() string {
	var host string
	switch s.read(4)[3] {
	case 1:
		host = net.IP(s.read(net.IPv4len)).String()
	case 3:
		host = s.field()
	case 4:
		host = net.IP(s.read(net.IPv6len)).String()
	}
	return net.JoinHostPort(host, fmt.Sprint(binary.BigEndian.Uint16(s.read(2))))
}

func (s socksSession) field() string { return string(s.read(int(s.read(1)[0]))) }

func (s socksSession) read(n int) []byte {
	data := make([]byte, n)
	_, _ = io.ReadFull(s.in, data)
	return data
}

func (s socksSession) reply(data ...byte) { _, _ = s.out.Write(data) }
