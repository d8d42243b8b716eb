package main

import (
	"flag"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"lurker/internal/irctext"
	"lurker/internal/rig"
)

var (
	agentCorpus = flag.String("corpus", "", "`file` of nick TAB text lines, which may be gzipped; generated chat if empty")
	agentLines  = flag.Int("lines", 330_000, "`number` of lines in the history of BenchmarkAgent")
)

func TestMain(m *testing.M) { rig.Main(m) }

// agentStage is the built program with a month of chat, two thirds of it in #help, and an assistant's token.
type agentStage struct {
	*rig.Bouncer
	irc     *rig.Server
	remarks []remark
	said    [2]int // in #help and elsewhere: each reads the corpus in its order
}

// chat sends lines that are spread over a span from start on, and waits until they are stored.
func (s *agentStage) chat(b *testing.B, count int, start time.Time, span time.Duration) {
	lines := make([]string, count)
	for i := range lines {
		channel, place := "#help", 0
		if i%3 == 0 {
			channel, place = fmt.Sprint("#room", i%19), 1
		}
		r := s.remarks[s.said[place]%len(s.remarks)]
		s.said[place]++
		at := start.Add(span / time.Duration(count) * time.Duration(i))
		lines[i] = fmt.Sprintf("@time=%s :%s!user@users.test PRIVMSG %s :%s", irctext.FormatTime(at), r.nick, channel, r.text)
	}
	s.play(b, lines...)
}

func (s *agentStage) play(b *testing.B, lines ...string) {
	b.Helper()
	for some := range slices.Chunk(lines, 20_000) {
		marker := fmt.Sprint(time.Now().UnixNano())
		s.irc.Send(append(some, "372 wren :"+marker)...)
		s.AwaitRow(s.ServerBuffer, fmt.Sprintf(`text%%"*%s"`, marker))
	}
}

// BenchmarkAgent gives the figures of docs/agents.md.
func BenchmarkAgent(b *testing.B) {
	chat, err := openCorpus(*agentCorpus, 1)
	rig.Check(b, err)
	channels := []string{"#tea", "#help"}
	for i := range 19 {
		channels = append(channels, fmt.Sprint("#room", i))
	}
	irc := rig.NewServer(b, rig.ServerConfig{Caps: "server-time message-tags echo-message batch labeled-response"})
	s := &agentStage{Bouncer: rig.Boot(b, irc.URL, "--join", strings.Join(channels, ",")), irc: irc, remarks: chat.remarks}
	s.Caller = s.MCP("ada", "read-write", "--toolset", "assistant", "--writes-per-minute", "1000000")
	const fortnight = 14 * 24 * time.Hour
	s.chat(b, *agentLines/2, time.Now().Add(-2*fortnight), fortnight)
	then := "@time=" + irctext.FormatTime(time.Now().Add(-fortnight))
	s.play(b, then+" :pia PRIVMSG #help :why does my kettle whistle at night?", then+" :otto PRIVMSG #help :pia: descale the kettle")
	s.chat(b, *agentLines/2, time.Now().Add(-fortnight), fortnight)
	s.play(b, ":pia PRIVMSG #tea :wren: tea at five?")

	b.Run("text of 100 messages", s.measureText)
	b.Run("time", s.timeTools)
	s.OK("mark_read")
	for _, nick := range []string{"otto", "pia", "quinn", "rosa", "sven"} { // a night's worth
		s.chat(b, 400, time.Now(), 0)
		s.play(b, ":"+nick+" PRIVMSG #help :wren: have you seen this before?", ":"+nick+" PRIVMSG wren :are you around? I could use a hand")
	}
	b.Run("job", s.measureJobs)
}

// measureText pages through all of #help.
func (s *agentStage) measureText(b *testing.B) {
	var sizes []int
	for b.Loop() {
		sizes = nil
		for before := int64(0); ; {
			text := s.Caller.Result("recent_messages", s.Args("target", "#help", "format", "text", "before", before)...).Get("content.0.text").Str
			if !strings.Contains(text, "hasOlder: true") {
				break
			}
			_, err := fmt.Sscanf(text[strings.LastIndex(text, "\n")+1:], "== #help: ids %d", &before)
			rig.Check(b, err)
			sizes = append(sizes, len(text))
		}
	}
	slices.Sort(sizes)
	over, _ := slices.BinarySearch(sizes, 10_001)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(len(sizes)), "pages")
	b.ReportMetric(float64(len(sizes)-over), "pages-over-10KB")
	b.ReportMetric(float64(sizes[len(sizes)/2]), "median-bytes")
	b.ReportMetric(float64(sizes[len(sizes)*99/100]), "p99-bytes")
	b.ReportMetric(float64(sizes[len(sizes)-1]), "max-bytes")
}

// timeTools runs while the whole history is unread. The waits start from its first line, and those with a filter go on to its last.
func (s *agentStage) timeTools(b *testing.B) {
	for _, c := range []struct {
		name, tool, shows string
		args              []any
	}{
		{"unread", "catch_up", "tea at five", nil},
		{"31d", "catch_up", "tea at five", []any{"since", "31d"}},
		{"31d", "channel_activity", "lastAt", s.Args("target", "#help", "since", "31d")},
		{"any", "wait_for_messages", `"hasMore":true`, []any{"cursor", 1}},
		{"target", "wait_for_messages", "tea at five", []any{"cursor", 1, "target", "#tea"}},
		{"nick", "wait_for_messages", "tea at five", []any{"cursor", 1, "nick", "pia"}},
		{"mention", "wait_for_messages", "tea at five", []any{"cursor", 1, "mention", true}},
		{"mention or dm", "wait_for_messages", "tea at five", []any{"cursor", 1, "mention", true, "dm", true}},
	} {
		b.Run(c.tool+"/"+c.name, func(b *testing.B) {
			for b.Loop() {
				rig.Contains(b, s.Caller.Call(c.tool, c.args...).Raw, c.shows)
			}
		})
	}
}

// measureJobs counts the calls of each job, and the bytes of their results: what a model has to read.
func (s *agentStage) measureJobs(b *testing.B) {
	s.irc.Handle("PRIVMSG otto", func(c *rig.Conn, line rig.Line) []string {
		c.Send(":otto PRIVMSG wren :yes, the release is on Friday")
		return c.Usual(line)
	})
	regular, lines := "", map[string]int{}
	for _, r := range s.remarks {
		if lines[r.nick]++; lines[r.nick] > lines[regular] {
			regular = r.nick
		}
	}
	s.Call("set_nick_note", "nick", regular, "note", "knows kettles")
	var calls, bytes int
	call := func(shows, tool string, args ...any) string {
		text := s.Caller.RPC("tools/call", "name", tool, "arguments", rig.Object(args...)).JSON(http.StatusOK).Get("result.content.0.text").Str
		rig.Contains(b, text, shows)
		calls, bytes = calls+1, bytes+len(text)
		return text
	}
	for _, job := range []struct {
		name string
		do   func()
	}{
		{"what did I miss", func() { call("I could use a hand", "catch_up") }},
		{"find an old answer", func() {
			call("whistle at night", "search_messages", "query", "descale kettle", "context", 3, "format", "text")
		}},
		{"who is this nick", func() {
			call("knows kettles", "whois", s.Args("nick", regular)...)
			call("10 hits", "search_messages", "nick", regular, "limit", 10, "format", "text")
		}},
		{"ask and wait", func() {
			sent := call(`"confirmed":true`, "send_message", s.Args("target", "otto", "text", "is the release on?")...)
			call("on Friday", "wait_for_messages", "cursor", rig.ParseJSON(b, "send_message", sent).Get("cursor").Int(), "target", "otto")
		}},
		{"ban", func() {
			change := rig.Object("sign", "+", "letter", "b", "param", "*!*@spam.test")
			call(`"confirmed":true`, "set_channel_modes", s.Args("channel", "#help", "changes", []any{change})...)
		}},
	} {
		b.Run(job.name, func(b *testing.B) {
			for b.Loop() {
				calls, bytes = 0, 0
				job.do()
			}
			b.ReportMetric(float64(calls), "calls")
			b.ReportMetric(float64(bytes), "bytes")
		})
	}
}
