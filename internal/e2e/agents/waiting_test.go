package agents

import (
	"strconv"
	"testing"

	"lurker/internal/rig"
)

func (s *stage) cursor() int64 { return s.Caller.Call("catch_up").Get("cursor").Int() }

func TestWaitFilters(t *testing.T) {
	s := boot(t)
	other := s.addNetwork(s.Caller, "ada", "other")
	s.Call("set_relay_bot", "nick", "bridge", "marked", true)
	cursor := s.cursor()
	s.OK("send_message", "target", "#tea", "text", "my own")
	s.play(":quinn JOIN #tea", ":otto PRIVMSG #tea :plain", ":pia[m] PRIVMSG #den :wren: mention", ":otto PRIVMSG wren :private",
		":bridge PRIVMSG #den :<rosa> relayed")
	other.play(":otto PRIVMSG #tea :elsewhere")

	for _, c := range []struct {
		filter []any
		want   []string
	}{
		{nil, []string{"plain", "wren: mention", "private", "relayed", "elsewhere"}},
		{other.Args(), []string{"elsewhere"}},
		{[]any{"target", "#TEA"}, []string{"plain", "elsewhere"}},
		{s.Args("target", "#tea"), []string{"plain"}},
		{[]any{"nick", "Otto"}, []string{"plain", "private", "elsewhere"}},
		{[]any{"nick", "PIA{m}"}, []string{"wren: mention"}},
		{[]any{"nick", "rosa"}, []string{"relayed"}},
		{[]any{"nick", "bridge", "target", "#den"}, []string{"relayed"}},
		{[]any{"mention", true}, []string{"wren: mention"}},
		{[]any{"dm", true}, []string{"private"}},
		{[]any{"dm", true, "mention", true}, []string{"wren: mention", "private"}},
		{[]any{"dm", true, "mention", true, "nick", "otto"}, []string{"private"}},
	} {
		rig.Equal(t, s.Caller.Call("wait_for_messages", append(c.filter, "cursor", cursor)...).Texts(), c.want, c.filter...)
	}
	text := s.Caller.Result("wait_for_messages", "cursor", cursor, "dm", true, "format", "text").Get("content.0.text").Str
	rig.Contains(t, text, "net/otto <otto> private", "cursor: "+strconv.FormatInt(s.cursor(), 10))

	// A wait of the default length would outlast the rig's patience.
	mistyped := []any{"cursor", cursor, "target", "#tae", "timeout", 0}
	nothing := s.Call("wait_for_messages", mistyped...).Want(`{"messages":[],"cursor":%d}`, s.cursor())
	rig.Contains(t, nothing.Get("hint").Str, "#tea")
	rig.Contains(t, s.Caller.Result("wait_for_messages", append(mistyped, "format", "text")...).Get("content.0.text").Str, "Did you mean #tea")
	s.Caller.Call("wait_for_messages", "target", "#TEA", "timeout", 0).Lacks("hint")
}

func TestAskAndWaitForTheAnswer(t *testing.T) {
	s := boot(t)
	s.irc.Handle("PRIVMSG pia", func(c *rig.Conn, line rig.Line) []string {
		c.Send(":pia PRIVMSG wren :at once") // before the verdict
		return c.Usual(line)
	})
	sent := s.OK("send_message", "target", "pia", "text", "tea?")
	rig.Equal(t, s.Call("wait_for_messages", "cursor", sent.Get("cursor").Int(), "target", "pia").Texts(), []string{"at once"})

	// The wait would outlast the rig's patience if nothing woke it.
	finish := s.Begin("wait_for_messages", "cursor", s.cursor(), "target", "otto")
	s.play(":pia PRIVMSG #tea :not this")
	s.irc.Send(":otto PRIVMSG wren :in a new conversation")
	rig.Equal(t, finish().Texts(), []string{"in a new conversation"})
	finish = s.Begin("wait_for_messages", "cursor", s.cursor(), "nick", "quinn")
	s.play(":pia PRIVMSG #tea :not this")
	s.irc.Send(":quinn PRIVMSG #tea :by nick")
	rig.Equal(t, finish().Texts(), []string{"by nick"})
}

func TestWaitMissesNothingInAFloodOrAcrossRestarts(t *testing.T) {
	s := boot(t)
	cursor := s.cursor()
	var heard []string
	listen := func(upTo int) {
		for len(heard) < upTo {
			page := s.Caller.Call("wait_for_messages", "cursor", cursor, "limit", 70)
			heard, cursor = append(heard, page.Texts()...), page.Get("cursor").Int()
		}
	}
	lines := numbered(":otto PRIVMSG #tea :%d", 1500)
	s.irc.Send(lines[:1000]...)
	listen(500)
	s.play()
	s.Kill()
	s.Start()
	s.AwaitJoined("#den")
	listen(1000)

	s.Begin("wait_for_messages", "cursor", cursor) // It must not hold up the shutdown.
	s.play()
	s.Restart()
	s.AwaitJoined("#den")
	s.irc.Send(lines[1000:]...)
	listen(1500)
	rig.Equal(t, heard, numbered("%d", 1500))
}
