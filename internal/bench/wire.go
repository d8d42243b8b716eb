package main

import (
	"context"
	"fmt"
	"net"
	"strings"
	"time"
)

const (
	loopback = "127.0.0.1"
	// patience is how long any one step may take before the bouncer counts as stuck.
	patience = 3 * time.Minute
)

// An ircMessage is a parsed line, as far as the benchmark cares.
type ircMessage struct {
	time, nick, command string
	params              []string
	batched             bool
}

func parseIRC(raw string) (m ircMessage) {
	raw = strings.TrimRight(raw, "\r\n")
	if rest, tagged := strings.CutPrefix(raw, "@"); tagged {
		var tags string
		tags, raw, _ = strings.Cut(rest, " ")
		for tag := range strings.SplitSeq(tags, ";") {
			if value, ok := strings.CutPrefix(tag, "time="); ok {
				m.time = value
			}
			m.batched = m.batched || strings.HasPrefix(tag, "batch=")
		}
	}
	if rest, sourced := strings.CutPrefix(raw, ":"); sourced {
		m.nick, raw, _ = strings.Cut(rest, " ")
		m.nick, _, _ = strings.Cut(m.nick, "!")
	}
	raw, trailing, hasTrailing := strings.Cut(raw, " :")
	m.command, raw, _ = strings.Cut(raw, " ")
	m.params = strings.Fields(raw)
	if hasTrailing {
		m.params = append(m.params, trailing)
	}
	return m
}

// param is empty where the line has none.
func (m ircMessage) param(i int) string {
	if i < len(m.params) {
		return m.params[i]
	}
	return ""
}

// send gives the other side its time to take the bytes and to answer them.
func send(conn net.Conn, wire []byte) error {
	if err := conn.SetDeadline(time.Now().Add(patience)); err != nil {
		return err
	}
	_, err := conn.Write(wire)
	return err
}

func listen(ctx context.Context) (net.Listener, string, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", loopback+":0")
	if err != nil {
		return nil, "", err
	}
	_, port, err := net.SplitHostPort(listener.Addr().String())
	return listener, port, err
}

// dial's connection ends with ctx, so that an interrupt needn't wait for a stuck bouncer.
func dial(ctx context.Context, port string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(loopback, port))
	if err == nil {
		context.AfterFunc(ctx, func() { _ = conn.Close() })
	}
	return conn, err
}

// await polls until done says yes or fails.
func await(ctx context.Context, what string, done func() (bool, error)) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for {
		ok, err := done()
		if ok {
			return nil
		}
		if err == nil {
			err = context.Cause(ctx)
		}
		if err != nil {
			return fmt.Errorf("waiting for %s: %w", what, err)
		}
		time.Sleep(2 * time.Millisecond)
	}
}
