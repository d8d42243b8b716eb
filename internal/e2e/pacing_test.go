package e2e

import (
	"strings"
	"testing"
	"time"

	"lurker/internal/rig"
)

// bootPaced is boot with the default pacing.
func bootPaced(t *testing.T, flags ...string) *stage {
	t.Helper()
	irc, p := rig.NewServer(t, rig.ServerConfig{}), rig.New(t)
	network := p.AddUser("ada").On(p.AddNetwork("ada", "net", irc.URL, append([]string{"--join", "#tea"}, flags...)...))
	s := &stage{&rig.Bouncer{Product: p, Network: network}, irc, t}
	s.Start()
	s.awaitJoin()
	return s
}

func lines(format string, count int) string { return strings.Join(numbered(format, 0, count), "\n") }

func TestDefaultPaceIsABurstOfTenThenTwoASecond(t *testing.T) {
	t.Parallel()
	s := bootPaced(t)
	started := time.Now()
	s.OK("send_message", "target", "#tea", "text", lines("line %d", 14)).Want(`{"confirmed":true}`)
	rig.Equal(t, s.said("PRIVMSG"), numbered("line %d", 0, 14))
	for i, line := range s.irc.Lines("PRIVMSG") {
		if after := line.At.Sub(started); after < time.Duration(i+1-10)*time.Second/2 {
			t.Errorf("line %d came after only %v", i, after)
		}
	}
}

func TestPongSkipsTheQueue(t *testing.T) {
	t.Parallel()
	s := bootPaced(t)
	s.Begin("send_message", "target", "#tea", "text", lines("line %d", 35))
	s.irc.Await("PRIVMSG")
	s.irc.Do()
	if sent := len(s.irc.Lines("PRIVMSG")); sent == 35 {
		t.Error("the PONG waited for the whole queue")
	}
}

func TestWhatCannotBeSentSoonIsRefusedWhole(t *testing.T) {
	t.Parallel()
	s := bootPaced(t)
	s.Begin("send_message", "target", "#tea", "text", lines("first %d", 38))
	s.irc.Await("PRIVMSG")
	refusal := s.Call("send_message", "target", "otto", "text", lines("second %d", 38)).Want(`{"ok":false}`)
	if refusal.Get("retry_after").Float() <= 0 {
		t.Errorf("no retry_after in %s", refusal.Raw)
	}
	s.Call("send_message", "target", "otto", "text", strings.Repeat("word ", 150_000)).Want(`{"ok":false}`)
	rig.Equal(t, s.said("PRIVMSG otto"), nil)
	rig.Equal(t, s.Texts("otto"), nil)
}

func TestLinkThatDropsMidwayResendsNothing(t *testing.T) {
	t.Parallel()
	s := boot(t, rig.ServerConfig{}, "--send-burst", "5", "--send-rate", "4")
	s.irc.Handle("PRIVMSG #tea :line 6", func(c *rig.Conn, _ rig.Line) []string { return c.HangUp() })
	result := s.Declines("not-connected", "send_message", "target", "#tea", "text", lines("line %d", 60))
	sent := int(result.Get("linesSent").Int())
	if sent < 7 || sent == 60 {
		t.Errorf("the server took 7 lines of 60, yet: %s", result.Raw)
	}
	s.irc.Forget()
	s.awaitJoin()
	rig.Equal(t, s.said("PRIVMSG"), nil, "sent again")
	rig.Equal(t, s.Texts("#tea"), numbered("line %d", 0, sent))
}

func TestManyChannelsAreJoinedInAFewLines(t *testing.T) {
	t.Parallel()
	channels := numbered("#channel-number-%02d", 0, 80)
	s := prepare(t, rig.ServerConfig{}, "--join", strings.Join(channels, ","), "--send-burst", "10", "--send-rate", "0.5")
	started := time.Now()
	s.Start()
	rig.Becomes(t, s.joins, channels)
	if joins := s.irc.Lines("JOIN"); len(joins) > 5 {
		t.Errorf("%d JOIN lines", len(joins))
	}
	s.AwaitMembers(channels[79], "otto pia wren")
	s.irc.Do()
	paced := 0
	for _, line := range s.irc.Lines("")[s.position("CAP END")+1:] {
		rig.Equal(t, len(line.Raw) <= 510, true, "fits a line:", line.Raw)
		if line.Command != "PONG" {
			paced++
		}
	}
	if allowed := 10 + int(time.Since(started).Seconds()/2); paced > allowed {
		t.Errorf("%d lines where %d were allowed", paced, allowed)
	}
}

func TestCTCPFloodGetsAFewAnswers(t *testing.T) {
	t.Parallel()
	s := bootPaced(t)
	s.play(numbered(":bot%d PRIVMSG wren :\x01VERSION\x01", 0, 200)...)
	s.OK("send_message", "target", "#tea", "text", "still here")
	rig.Contains(t, s.irc.Await("NOTICE bot0").Trailing(), "\x01VERSION lurker")
	if answers := len(s.irc.Lines("NOTICE")); answers > 5 {
		t.Errorf("%d answers", answers)
	}
	s.play()
	rig.Equal(t, s.Buffers(), []string{"#tea"})
}
