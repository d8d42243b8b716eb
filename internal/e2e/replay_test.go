package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"lurker/internal/rig"
)

const historyCaps = modernCaps + " draft/chathistory"

func TestServerReplayIsStoredOnce(t *testing.T) {
	t.Parallel()
	s := boot(t, rig.ServerConfig{Caps: modernCaps})
	at := stamp(-time.Hour)
	replay := []string{
		"@msgid=m1;time=" + at + " :otto PRIVMSG #tea :wren: with an id",
		"@time=" + at + " :otto PRIVMSG #tea :without an id",
		"@time=" + at + " :pia PRIVMSG #tea :without an id",
	}
	s.play(replay...)
	s.drop()
	s.play(replay...)
	s.restart()
	s.play(rig.Batch("chathistory #tea", replay...)...)

	now := stamp(0)
	s.hear("again", "again")
	s.play("@msgid=m2;time="+now+" :otto PRIVMSG #tea :twin", "@msgid=m3;time="+now+" :otto PRIVMSG #tea :twin")
	rig.Equal(t, s.Texts("#tea"), []string{"wren: with an id", "without an id", "without an id", "again", "again", "twin", "twin"})
}

// archive answers CHATHISTORY for #tea from lines that have ids m0, m1… and rising times.
type archive struct{ lines, times []string }

func newArchive(texts []string) (a archive) {
	start := time.Now().Add(time.Second)
	for i, text := range texts {
		at := start.Add(time.Duration(i) * time.Millisecond).UTC().Format("2006-01-02T15:04:05.000Z")
		a.times = append(a.times, at)
		a.lines = append(a.lines, fmt.Sprintf("@msgid=m%d;time=%s :otto!o@users.test PRIVMSG #tea :%s", i, at, text))
	}
	return a
}

func (a archive) answer(_ *rig.Conn, request rig.Line) []string {
	if request.Param(1) != "#tea" {
		return rig.Batch("chathistory " + request.Param(1))
	}
	first := 0
	for i, at := range a.times {
		if bound, ok := strings.CutPrefix(request.Param(2), "timestamp="); ok && at <= bound || request.Param(2) == fmt.Sprint("msgid=m", i) {
			first = i + 1
		}
	}
	var limit int
	_, _ = fmt.Sscan(request.Trailing(), &limit) // A bad limit gets no lines.
	lines := a.lines[first:]
	if request.Param(0) == "LATEST" {
		return rig.Batch("chathistory #tea", lines[max(0, len(lines)-limit):]...)
	}
	return rig.Batch("chathistory #tea", lines[:min(len(lines), limit)]...)
}

func TestChatHistoryFillsTheGap(t *testing.T) {
	t.Parallel()
	for name, interrupt := range map[string]func(*stage){"reconnect": (*stage).drop, "restart": (*stage).restart} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := boot(t, rig.ServerConfig{Caps: historyCaps, ISupport: "CHATHISTORY=10"})
			texts := numbered("line %d", 0, 27)
			a := newArchive(texts)
			s.play(a.lines[:2]...)
			cursor := s.AwaitText("#tea", "line 1").Get("id").Int()
			s.irc.Handle("CHATHISTORY", a.answer)
			interrupt(s)

			rig.Becomes(t, func() []string { return s.Texts("#tea") }, texts)
			s.AwaitText("#tea", "line 26").Want(`{"time":%q,"msgid":"m26"}`, a.times[26])
			missed := s.Call("recent_messages", "target", "#tea", "after", cursor).Strings(`messages.#(type=="message")#.text`)
			rig.Equal(t, missed, texts[2:], "what a poller sees")
			for _, request := range s.irc.Lines("CHATHISTORY") {
				rig.Equal(t, request.Trailing(), "10", "the limit in", request.Raw)
			}
		})
	}
}

func TestReplayChangesNoStateAndDrawsNoAnswer(t *testing.T) {
	t.Parallel()
	s := boot(t, rig.ServerConfig{Caps: historyCaps})
	s.play(":otto TOPIC #tea :today")
	s.play(rig.Batch("chathistory #tea", prefixed("@time="+stamp(-time.Hour)+" ", []string{
		":kit JOIN #tea", ":otto MODE #tea +o pia", ":otto TOPIC #tea :yesterday", ":otto KICK #tea wren :out", ":otto QUIT :bye",
		":pia PRIVMSG #tea :\x01VERSION\x01", ":wren PRIVMSG #tea :from my other client",
	})...)...)
	rig.Equal(t, s.Members("#tea"), "otto pia wren")
	s.OK("get_topic", "channel", "#tea").Want(`{"topic":"today"}`)
	s.AwaitText("#tea", "from my other client").Want(`{"self":true}`)
	s.requireSilence()
}

func TestGapFillGoesOnAfterALostConnection(t *testing.T) {
	t.Parallel()
	s := boot(t, rig.ServerConfig{Caps: historyCaps, ISupport: "CHATHISTORY=10"})
	texts := numbered("line %d", 0, 15)
	a := newArchive(texts)
	s.play(a.lines[0])
	s.irc.On("CHATHISTORY AFTER")
	s.drop()
	s.irc.Await("CHATHISTORY AFTER")
	s.play("@time=" + stamp(time.Minute) + " :otto PRIVMSG #tea :live")

	s.irc.Handle("CHATHISTORY", a.answer)
	s.drop()
	rig.Becomes(t, func() []string { return sorted(s.Texts("#tea")) }, sorted(append(texts, "live")))
}

func TestGapFillStopsWhenTheServerRepeatsItself(t *testing.T) {
	t.Parallel()
	s := boot(t, rig.ServerConfig{Caps: historyCaps, ISupport: "CHATHISTORY=3"})
	a := newArchive(numbered("line %d", 0, 3))
	s.irc.Handle("CHATHISTORY AFTER", func(*rig.Conn, rig.Line) []string { return rig.Batch("chathistory #tea", a.lines...) })
	s.drop()
	for range 6 {
		s.flush()
	}
	rig.Equal(t, s.Texts("#tea"), numbered("line %d", 0, 3))
	if asked := len(s.irc.Lines("CHATHISTORY AFTER")); asked > 3 {
		t.Errorf("asked for the same page %d times", asked)
	}
}

func TestPrivateMessagesFromTheGapArrive(t *testing.T) {
	t.Parallel()
	s := boot(t, rig.ServerConfig{Caps: historyCaps})
	at := stamp(time.Second)
	s.irc.On("CHATHISTORY TARGETS", rig.Batch("draft/chathistory-targets", ":irc.test CHATHISTORY TARGETS kit "+at)...)
	s.irc.On("CHATHISTORY AFTER kit", rig.Batch("chathistory kit", "@msgid=m1;time="+at+" :kit PRIVMSG wren :are you there?")...)
	s.drop()
	s.AwaitText("kit", "are you there?").Want(`{"dm":true,"notify":true}`)
}

func TestGapFillLeavesTheUserRoomToTalk(t *testing.T) {
	t.Parallel()
	channels := strings.Join(append(numbered("#c%d", 0, 70), "#tea"), ",")
	s := boot(t, rig.ServerConfig{Caps: historyCaps}, "--join", channels, "--send-burst", "10", "--send-rate", "2")
	s.drop()
	s.irc.Await("CHATHISTORY AFTER")
	s.OK("send_message", "target", "#tea", "text", "back").Want(`{"confirmed":true}`)
}

func TestALineFromTheFutureHidesNoGap(t *testing.T) {
	t.Parallel()
	s := boot(t, rig.ServerConfig{Caps: historyCaps})
	s.play("@time="+stamp(1000*time.Hour)+" :otto PRIVMSG #tea :far ahead", "@time="+stamp(5*time.Minute)+" :otto PRIVMSG #tea :ahead")
	soon := stamp(5 * time.Minute)
	s.play("@time=" + soon + " :pia PRIVMSG wren :ahead")
	s.Call("list_buffers").At("0").Want(`{"target":"pia","lastMessageAt":%q}`, soon)
	a := newArchive([]string{"missed"})
	s.irc.Handle("CHATHISTORY", func(_ *rig.Conn, request rig.Line) []string {
		if request.Param(0) == "AFTER" && request.Param(2) < "timestamp="+stamp(time.Minute) {
			return rig.Batch("chathistory #tea", a.lines...)
		}
		return rig.Batch("chathistory " + request.Param(1))
	})
	s.drop()
	s.AwaitText("#tea", "missed")
	if asked := s.irc.Await("CHATHISTORY TARGETS"); asked.Param(1) > "timestamp="+stamp(time.Minute) {
		t.Errorf("private messages are asked for from the future: %s", asked.Raw)
	}
}

func TestARefusedRejoinHidesNoGap(t *testing.T) {
	t.Parallel()
	s := boot(t, rig.ServerConfig{Caps: historyCaps})
	s.irc.Await("WHO #tea")
	s.hear("before")
	last := s.AwaitText("#tea", "before").Get("time").Str
	s.irc.On("JOIN", "477 wren #tea :Identify first")
	s.drop()
	s.AwaitRow("#tea", `type=="error"`)
	s.irc.Off("JOIN")
	s.irc.Send("900 wren wren!w@h wren :Logged in")
	if asked := s.irc.Await("CHATHISTORY AFTER #tea"); asked.Param(2) > "timestamp="+last {
		t.Errorf("the last line was at %s, but lurker sent %s", last, asked.Raw)
	}
}
