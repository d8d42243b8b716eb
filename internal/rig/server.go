package rig

import (
	"cmp"
	"crypto/rand"
	"crypto/tls"
	"fmt"
	"net"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// ServerConfig describes a scripted server. The zero value is a plain one with no capabilities.
type ServerConfig struct {
	Caps     string       // as in CAP LS, such as "server-time sasl=PLAIN"
	ISupport string       // tokens that replace or add to the usual ones, such as "CHANTYPES=#& MODES=2"
	Members  string       // the others in every channel, as in NAMES; "otto pia" by default
	Host     string       // the client's visible host
	Password string       // of every SASL account; [Password] by default
	Cert     *Certificate // turns TLS on
}

// Server is an IRC server in the test's process. It gives the usual answers until a test overrides them.
//
// In the lines that it is given to send, a bare ":nick" grows into a full mask, and a numeric with no source gets
// the server's name, irc.test.
type Server struct {
	Transcript
	Addr string
	URL  string

	config    ServerConfig
	conns     []*Conn
	overrides []override
}

// Handler returns the answer to a line. It runs under the server's lock, so it must not call the server's methods.
type Handler func(c *Conn, line Line) []string

type override struct {
	pattern string
	handler Handler
}

// NewServer starts a scripted server.
func NewServer(t testing.TB, config ServerConfig) *Server {
	t.Helper()
	config.Members = cmp.Or(config.Members, "otto pia")
	config.Host = cmp.Or(config.Host, "client.test")
	config.Password = cmp.Or(config.Password, Password)
	s := &Server{Transcript: Transcript{t: t}, config: config}
	s.Addr = Serve(t, s.serve)
	s.URL = "irc://" + s.Addr
	if config.Cert != nil {
		s.URL = "ircs://" + s.Addr
	}
	return s
}

// Serve handles each connection to a new loopback port until the test ends, and returns the address.
func Serve(t testing.TB, handle func(net.Conn)) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Check(t, err)
	var running sync.WaitGroup
	running.Go(func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			defer conn.Close() // once the listener has closed
			running.Go(func() { handle(conn) })
		}
	})
	t.Cleanup(func() {
		listener.Close()
		running.Wait()
	})
	return listener.Addr().String()
}

func (s *Server) serve(conn net.Conn) {
	if s.config.Cert != nil {
		conn = tls.Server(conn, &tls.Config{Certificates: []tls.Certificate{s.config.Cert.TLS}})
	}
	s.mu.Lock()
	c := &Conn{Conn: conn, Index: len(s.conns), Opened: time.Now(), config: s.config, nick: "*"}
	s.conns = append(s.conns, c)
	s.mu.Unlock()
	s.record(conn, func(line Line) {
		handler := (*Conn).Usual
		for _, o := range s.overrides {
			if line.Is(o.pattern) {
				handler = o.handler
			}
		}
		if handler != nil {
			writeLines(c, labeled(line, c.expand(handler(c, line))))
		}
	})
}

// Handle overrides the answer to the lines that match pattern. Of several overrides, the latest wins.
func (s *Server) Handle(pattern string, handler Handler) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.overrides = append(s.overrides, override{pattern, handler})
}

// On overrides an answer with fixed lines. With none the server is silent, even to a request that has a label.
func (s *Server) On(pattern string, answer ...string) {
	var handler Handler
	if len(answer) > 0 {
		handler = func(*Conn, Line) []string { return answer }
	}
	s.Handle(pattern, handler)
}

// Off brings the usual answer back.
func (s *Server) Off(pattern string) { s.Handle(pattern, (*Conn).Usual) }

// Conns returns every connection so far, oldest first.
func (s *Server) Conns() []*Conn {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.conns)
}

// Send sends lines on the newest connection.
func (s *Server) Send(lines ...string) {
	s.t.Helper()
	Eventually(s.t, "a connection", func() bool { return len(s.Conns()) > 0 })
	s.mu.Lock()
	c := s.conns[len(s.conns)-1]
	lines = c.expand(lines)
	s.mu.Unlock()
	writeLines(c, lines)
}

// Write sends bytes on the newest connection as they are, and reports whether the client took them all.
func (s *Server) Write(data string) bool {
	conns := s.Conns()
	return write(conns[len(conns)-1], data) == nil
}

// Do sends lines and waits until the client has read them. They may not be stored yet.
func (s *Server) Do(lines ...string) {
	s.t.Helper()
	token := rand.Text()
	s.Send(append(slices.Clip(lines), "PING "+token)...)
	s.AwaitMention("PONG", token)
}

// Drop cuts every connection and empties the transcript.
func (s *Server) Drop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, c := range s.conns {
		c.Close()
	}
	s.lines = nil
}

// Conn is a client's connection to a [Server].
type Conn struct {
	net.Conn
	Index  int // counts from 0
	Opened time.Time

	config      ServerConfig
	nick, user  string
	caps        []string
	negotiating bool
	registered  bool
	sasl        saslExchange
}

// Send sends lines that are no part of a handler's answer, and so get no label.
func (c *Conn) Send(lines ...string) { writeLines(c, c.expand(lines)) }

// HangUp sends last lines and closes the connection. A handler returns its result.
func (c *Conn) HangUp(lines ...string) []string {
	c.Send(lines...)
	c.Close()
	return nil
}

func (c *Conn) mask() string { return fmt.Sprintf("%s!~%s@%s", c.nick, c.user, c.config.Host) }

var shorthand = regexp.MustCompile(`^(@\S+ )?(?::([^\s!.]+) |(\d{3} ))`)

func (c *Conn) expand(lines []string) []string {
	lines = slices.Clone(lines)
	for i, line := range lines {
		m := shorthand.FindStringSubmatch(line)
		if m == nil {
			continue
		}
		tags, nick, numeric := m[1], m[2], m[3]
		source := nick + "!" + nick + "@users.test"
		switch nick {
		case "":
			source = "irc.test"
		case c.nick:
			source = c.mask()
		}
		lines[i] = tags + ":" + source + " " + numeric + line[len(m[0]):]
	}
	return lines
}

// labeled wraps an answer as labeled-response asks, if the request has a label.
func labeled(request Line, answer []string) []string {
	label := request.Tags["label"]
	switch {
	case label == "":
		return answer
	case len(answer) == 0:
		answer = []string{":irc.test ACK"}
	case len(answer) > 1:
		answer = Batch("labeled-response", answer...)
	}
	answer[0] = withTag("label="+label, answer[0])
	return answer
}

// Batch wraps lines in a batch, such as "chathistory #tea". Batches may nest.
func Batch(kind string, lines ...string) []string {
	id := rand.Text()
	batch := []string{":irc.test BATCH +" + id + " " + kind}
	for _, line := range lines {
		if !strings.HasPrefix(line, "@batch=") {
			line = withTag("batch="+id, line)
		}
		batch = append(batch, line)
	}
	return append(batch, ":irc.test BATCH -"+id)
}

func withTag(tag, line string) string {
	if others, tagged := strings.CutPrefix(line, "@"); tagged {
		return "@" + tag + ";" + others
	}
	return "@" + tag + " " + line
}
