package listener

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"gopkg.in/irc.v4"

	"lurker/bouncer"
	"lurker/bouncer/link"
	"lurker/internal/accounts"
	"lurker/internal/irctext"
	"lurker/internal/rig"
)

// muteNetwork is connected, takes every request and answers none. A socket would keep the clock from jumping.
type muteNetwork struct{ link.Host }

func (*muteNetwork) Check(link.Settings) error { return nil }
func (*muteNetwork) Close(string)              {}

func (n *muteNetwork) Open(_ link.Settings, host link.Host) link.Link {
	n.Host = host
	return n
}

func (*muteNetwork) Status() *link.Status {
	return &link.Status{State: link.Connected, Nick: "wren", Support: irctext.DefaultSupport}
}

func (*muteNetwork) Channels(context.Context, ...string) ([]*link.Channel, error) { return nil, nil }

func (*muteNetwork) Send(context.Context, link.Request) (<-chan link.Outcome, error) {
	return make(chan link.Outcome), nil
}

// pipeClient is attached through a pipe, which holds nothing back.
type pipeClient struct {
	net.Conn
	t     *testing.T
	lines *bufio.Scanner
}

// readUntil returns the lines up to the first that holds a text, or for "" up to the end of the connection.
func (c pipeClient) readUntil(text string) (lines []string) {
	for c.lines.Scan() {
		if lines = append(lines, c.lines.Text()); text != "" && strings.Contains(c.lines.Text(), text) {
			return lines
		}
	}
	rig.Equal(c.t, text, "", "the connection has ended", lines)
	return lines
}

// inBubble attaches a client to a bouncer in this process, on a clock that jumps whenever everything waits.
func inBubble(t *testing.T, test func(*testing.T, pipeClient, *muteNetwork)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		network := new(muteNetwork)
		b, err := bouncer.Open(t.Context(), bouncer.Options{DataDir: t.TempDir(), Drivers: map[string]link.Driver{"irc": network}})
		rig.Check(t, err)
		defer b.Close()
		_, err = b.Operator().AddUser("ada", rig.Password, true)
		rig.Check(t, err)
		user, err := b.Operator().As("ada")
		rig.Check(t, err)
		_, err = user.AddNetwork(bouncer.NetworkSpec{Name: "net", Settings: link.Settings{URL: "irc://mute.test", Nick: "wren"}})
		rig.Check(t, err)
		token, err := user.CreateToken("irc", accounts.Rights{Scope: accounts.ReadWrite})
		rig.Check(t, err)
		b.Start()

		ours, theirs := net.Pipe()
		server, ended := &Server{Bouncer: b}, make(chan struct{})
		go func() {
			newClient(t.Context(), server, ours, server.lobby.enter(ours)).run()
			close(ended)
		}()
		c := pipeClient{theirs, t, bufio.NewScanner(theirs)}
		fmt.Fprintf(c, "PASS ada:%s\r\nNICK a\r\nUSER a 0 * :a\r\n", token)
		c.readUntil(" 422 ")
		test(t, c, network)
		theirs.Close()
		<-ended
	})
}

func TestASilentClientIsPingedAndThenDropped(t *testing.T) {
	inBubble(t, func(t *testing.T, c pipeClient, _ *muteNetwork) {
		for range 5 { // Answering keeps it attached for longer than silence would.
			start := time.Now()
			c.readUntil("PING")
			rig.Equal(t, time.Since(start), pingAfter+tickInterval)
			fmt.Fprint(c, "PONG :"+serverName+"\r\n")
		}
		start, lines := time.Now(), c.readUntil("ERROR")
		rig.Equal(t, lines[len(lines)-1], "ERROR :Ping timeout")
		rig.Equal(t, time.Since(start), dropAfter+tickInterval)
		rig.Equal(t, c.readUntil(""), nil)
	})
}

func TestAClientThatFallsFarBehindIsDropped(t *testing.T) {
	inBubble(t, func(t *testing.T, c pipeClient, network *muteNetwork) {
		emit := func(count int, text string) {
			for range count {
				network.Emit(&link.Event{Line: irc.MustParseMessage(":otto WALLOPS :" + text)})
			}
			synctest.Wait()
		}
		const mostBehind = 32_768
		emit(1, "blocks the pipe")
		emit(mostBehind-1, "waits")
		emit(1, "just in time")
		rig.Equal(t, len(c.readUntil("just in time")), 1+mostBehind)

		emit(1, "blocks the pipe")
		emit(mostBehind+1, "too many")
		want(t, c.readUntil(""), ":otto WALLOPS :blocks the pipe", "ERROR :This client fell too far behind; connect again for what it missed")
	})
}

func TestAnUnansweredCommandExpires(t *testing.T) {
	inBubble(t, func(t *testing.T, c pipeClient, _ *muteNetwork) {
		start := time.Now()
		fmt.Fprint(c, "WHOIS otto\r\nPING :behind it\r\n")
		c.readUntil("behind it")
		rig.Equal(t, time.Since(start), requestTimeout+tickInterval)
	})
}
