package e2e

import (
	"fmt"
	"testing"
	"time"

	"lurker/internal/rig"
)

func TestStateFollowsTheLink(t *testing.T) {
	t.Parallel()
	s := prepare(t, rig.ServerConfig{})
	s.irc.On("CAP END")
	s.Start()
	s.irc.Await("CAP END")
	s.State().Want(`{"name":"net","nick":"wren","connected":false,"state":"connecting"}`)
	s.irc.Off("CAP END")
	s.OK("connect_network", "force", true)
	s.awaitJoin()
	s.State().Want(`{"connected":true,"state":"connected"}`).Lacks("error")
	s.play(":otto TOPIC #tea :oolong")

	s.irc.On("CAP END")
	s.irc.Forget()
	dropped := time.Now()
	s.irc.Conns()[1].HangUp("ERROR :Going down")
	s.irc.Await("CAP END")
	if wait := s.irc.Conns()[2].Opened.Sub(dropped); wait > 5*time.Second {
		t.Errorf("the first try came after %v", wait)
	}
	s.State().Want(`{"connected":false,"state":"reconnecting"}`)
	s.AwaitError("Going down")
	for tool, args := range onlineTools {
		s.Declines("not-connected", tool, args...)
	}
	rig.Equal(t, s.Texts("#tea"), nil)
	rig.Equal(t, s.Members("#tea"), "otto pia wren", "the last known members")
	s.OK("get_topic", "channel", "#tea").Want(`{"topic":"oolong"}`)
}

func TestDisconnectHoldsUntilConnect(t *testing.T) {
	t.Parallel()
	s := boot(t, rig.ServerConfig{})
	clock := s.addNetwork("clock")
	s.OK("connect_network")
	s.OK("disconnect_network", "reason", "see you")
	s.irc.Await("QUIT :see you")
	s.AwaitConnected(false)
	s.OK("disconnect_network")
	s.OK("set_away", "message", "offline").Want(`{"away":true}`)
	for _, tool := range append(names(onlineTools), "list_members", "get_topic") {
		s.Declines("not-connected", tool, valid(tool)...)
	}
	clock.drop() // By now it would have come back too.
	clock.restart()
	s.State().Want(`{"connected":false,"state":"disconnected","nick":"wren"}`)
	rig.Equal(t, len(s.irc.Conns()), 1, "connections")

	s.irc.Drop()
	s.OK("connect_network")
	s.awaitJoin()
	s.irc.Await("AWAY offline")
}

func TestPassingRefusalsDoNotStopReconnecting(t *testing.T) {
	t.Parallel()
	s := prepare(t, rig.ServerConfig{})
	s.irc.Handle("USER", func(c *rig.Conn, line rig.Line) []string {
		if c.Index < 3 {
			return c.HangUp("ERROR :Too many host connections")
		}
		return c.Usual(line)
	})
	s.Start()
	s.AwaitError("Too many host connections")
	s.awaitJoin()
}

func TestBackoffGrowsDespiteShortSuccesses(t *testing.T) {
	t.Parallel()
	s := prepare(t, rig.ServerConfig{})
	s.irc.Handle("JOIN", func(c *rig.Conn, _ rig.Line) []string { return c.HangUp() })
	s.Start()
	joins, conns := s.irc.AwaitN(4, "JOIN"), s.irc.Conns()
	// Only a lower bound holds on a busy machine. The first pause is at most a second.
	if third := conns[3].Opened.Sub(joins[2].At); third < 1500*time.Millisecond {
		t.Errorf("the third pause was only %v", third)
	}
}

func TestOwnPingsFindADeadLink(t *testing.T) {
	t.Parallel()
	s := prepare(t, rig.ServerConfig{})
	s.Env = append(s.Env, "LURKER_PING_INTERVAL=1500ms")
	s.Start()
	s.awaitJoin()
	s.irc.Forget()
	s.irc.AwaitN(3, "PING")
	rig.Equal(t, len(s.irc.Conns()), 1, "connections while PINGs are answered")

	s.irc.On("")
	s.AwaitConnected(false)
	s.AwaitError("timeout")
	s.Declines("not-connected", "send_message", valid("send_message")...)
	s.irc.Off("")
	s.awaitJoin()
}

func TestDialsToOneHostAreSpacedOut(t *testing.T) {
	t.Parallel()
	const networks, interval = 10, 200 * time.Millisecond
	irc := rig.NewServer(t, rig.ServerConfig{})
	p := rig.New(t)
	p.Env = append(p.Env, fmt.Sprint("LURKER_DIAL_INTERVAL=", interval))
	p.AddUser("ada")
	p.AddUser("bea")
	for i := range networks {
		p.AddNetwork([]string{"ada", "bea"}[i%2], fmt.Sprint("net", i), irc.URL)
	}
	started := time.Now()
	p.Start()
	irc.AwaitN(networks, "USER")
	for i, conn := range irc.Conns() {
		if after := conn.Opened.Sub(started); after < time.Duration(i)*interval {
			t.Errorf("dial %d came after only %v", i, after)
		}
	}
}
