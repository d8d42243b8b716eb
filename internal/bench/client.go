package main

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"
)

const (
	historyCap = "draft/chathistory"
	searchCap  = "soju.im/search"
)

var wantedCaps = []string{"batch", "message-tags", "server-time", historyCap, searchCap}

// An ircClient is attached to a bouncer.
type ircClient struct {
	net.Conn
	reader *bufio.Reader
	caps   []string
}

// attach logs in with the wanted caps, and any more that are given.
func attach(ctx context.Context, port string, way access, caps ...string) (*ircClient, error) {
	conn, err := dial(ctx, port)
	if err != nil {
		return nil, err
	}
	c := &ircClient{Conn: conn, reader: bufio.NewReaderSize(conn, 64<<10), caps: caps}
	if err := c.logIn(way); err != nil {
		_ = conn.Close()
		return nil, fmt.Errorf("attaching: %w", err)
	}
	return c, nil
}

func (c *ircClient) logIn(way access) error {
	offers, err := c.exchange("CAP LS 302", func(m ircMessage) bool { return m.command == "CAP" && m.param(2) != "*" })
	if err != nil {
		return err
	}
	for _, raw := range offers {
		m := parseIRC(raw)
		for offer := range strings.FieldsSeq(m.param(2) + " " + m.param(3)) {
			if name, _, _ := strings.Cut(offer, "="); slices.Contains(wantedCaps, name) {
				c.caps = append(c.caps, name)
			}
		}
	}
	login := fmt.Sprintf("PASS %s\r\nNICK %s\r\nUSER %s 0 * :bench\r\nCAP REQ :%s\r\nCAP END",
		way.ircPass, ownNick, way.ircUser, strings.Join(c.caps, " "))
	if _, err := c.exchange(login, func(m ircMessage) bool { return m.command == "001" }); err != nil {
		return err
	}
	// The channels and any backlog come before the PONG, and so stay out of the timings.
	_, err = c.exchange("PING attached", func(m ircMessage) bool { return m.command == "PONG" })
	return err
}

func (c *ircClient) exchange(command string, last func(ircMessage) bool) ([]string, error) {
	if err := send(c, []byte(command+"\r\n")); err != nil {
		return nil, err
	}
	return c.readUntil(last)
}

// readUntil collects lines up to the one that last accepts. A refusal is an error.
func (c *ircClient) readUntil(last func(ircMessage) bool) ([]string, error) {
	var lines []string
	for {
		raw, err := c.reader.ReadString('\n')
		if err != nil {
			return nil, err
		}
		lines = append(lines, raw)
		m := parseIRC(raw)
		switch {
		case last(m):
			return lines, nil
		case slices.Contains([]string{"FAIL", "ERROR", "421", "464"}, m.command):
			return nil, fmt.Errorf("refused: %s", strings.TrimSpace(raw))
		}
	}
}

// batch gives the chat lines of the batch that answers a command, and how long it took.
func (c *ircClient) batch(command string) ([]message, time.Duration, error) {
	start := time.Now()
	lines, err := c.exchange(command, func(m ircMessage) bool {
		return m.command == "BATCH" && strings.HasPrefix(m.param(0), "-")
	})
	took := time.Since(start)
	var messages []message
	for _, raw := range lines {
		if m := parseIRC(raw); m.command == "PRIVMSG" && m.batched {
			at, _ := time.Parse(time.RFC3339, m.time) // A line without a time fails its check.
			messages = append(messages, message{Time: at, Nick: m.nick})
		}
	}
	return messages, took, err
}
