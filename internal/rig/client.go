package rig

import (
	"crypto/rand"
	"net"
	"slices"
	"sync"
	"testing"
)

// Client is a plain IRC client. It answers PING and records all that it receives.
type Client struct {
	Transcript
	conn net.Conn
}

// Dial connects and sends nothing.
func Dial(t testing.TB, addr string) *Client {
	t.Helper()
	conn, err := net.DialTimeout("tcp", addr, Patience)
	Check(t, err)
	c := &Client{Transcript{t: t}, conn}
	var reader sync.WaitGroup
	reader.Go(func() {
		c.record(conn, func(line Line) {
			if line.Command == "PING" {
				c.Send("PONG :" + line.Trailing())
			}
		})
	})
	t.Cleanup(func() {
		c.Close()
		reader.Wait()
	})
	return c
}

// Connect dials and registers as nick.
func Connect(t testing.TB, addr, nick string) *Client {
	t.Helper()
	c := Dial(t, addr)
	c.Send("NICK "+nick, "USER "+nick+" 0 * :Real "+nick)
	c.Await("001")
	return c
}

// Send sends lines as they are.
func (c *Client) Send(lines ...string) { writeLines(c.conn, lines) }

// Do sends lines and waits until the server has dealt with them.
func (c *Client) Do(lines ...string) {
	c.t.Helper()
	token := rand.Text()
	c.Send(append(slices.Clip(lines), "PING "+token)...)
	c.AwaitMention("PONG", token)
}

// Close hangs up with no QUIT.
func (c *Client) Close() { c.conn.Close() }
