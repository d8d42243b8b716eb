// These tests drive the built program against a fake Uproar, which is written from Uproar's documents alone.
package uproar_test

import (
	"flag"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"lurker/internal/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

var minute = flag.Duration("minute", 4*time.Second, "how long a minute of Uproar's rate limits takes")

const general = "#tea-house/general"

// stage is lurker with the user ada, whose network "up" is the fake's bot.
type stage struct {
	*rig.Bouncer
	*fake
	t       testing.TB
	visitor *rig.Visitor
	// mayBeLimited is set by a test that brings about a 429 on purpose.
	mayBeLimited bool
}

// prepare sets a stage without linking the bot or starting lurker.
func prepare(t testing.TB, q quirks) *stage { return prepareAt(t, *minute, q) }

func prepareAt(t testing.TB, minute time.Duration, q quirks) *stage {
	t.Helper()
	if test, isTest := t.(*testing.T); isTest {
		test.Parallel()
	}
	s := &stage{fake: newFake(t, minute, q), Bouncer: &rig.Bouncer{Product: rig.New(t)}, t: t}
	if minute != time.Minute {
		s.alter(minute)
	}
	s.Run("user", "add", "ada", "--password-stdin")
	s.Network = s.MCP("ada", "read-write", "--toolset", "uproar", "--writes-per-minute", "1000").On(0)
	t.Cleanup(func() {
		rig.Omits(t, s.Log(), s.Token, s.ReadToken)
		if !s.mayBeLimited {
			rig.Equal(t, s.refusedForRate(), nil, "requests over a rate limit")
		}
	})
	return s
}

// boot links the bot of a prepared stage, and waits until it is connected.
func (s *stage) boot() *stage {
	s.t.Helper()
	s.Start()
	s.link()
	s.AwaitConnected(true)
	return s
}

func boot(t testing.TB, q quirks) *stage { return prepare(t, q).boot() }

func (s *stage) link() { s.linkFor("ada") }

func (s *stage) linkFor(user string) {
	s.t.Helper()
	id, err := strconv.ParseInt(s.Pipe(s.botURL(), "uproar", "link", user, "up", "--bot-url-stdin"), 10, 64)
	rig.Check(s.t, err)
	s.Network = s.Caller.On(id)
}

// said returns the messages and actions of a buffer, as "nick text".
func (s *stage) said(target string) (lines []string) {
	s.t.Helper()
	for _, row := range s.History(target).Array() {
		if kind := row.Get("type").Str; kind == "message" || kind == "action" {
			lines = append(lines, row.Get("nick").Str+" "+row.Get("text").Str)
		}
	}
	return lines
}

func (s *stage) awaitSaid(target string, lines ...string) {
	s.t.Helper()
	rig.Becomes(s.t, func() []string { return s.said(target) }, lines)
}

func (s *stage) awaitRemark(target, part string) rig.JSON {
	s.t.Helper()
	return s.AwaitRow(target, `text%"*`+part+`*"`).Want(`{"nick":"*uproar"}`)
}

func (s *stage) tell(target, text string) rig.JSON {
	s.t.Helper()
	return s.Call("send_message", "target", target, "text", text)
}

// awaitPull waits until lurker has asked for the events after all that has happened, and so has dealt with those.
func (s *stage) awaitPull() {
	s.t.Helper()
	var since int
	s.with(func() { since = s.emptyPulls })
	rig.Eventually(s.t, "a pull that brings nothing", func() (done bool) {
		s.with(func() { done = s.emptyPulls > since })
		return done
	})
}

func numbered(format string, count int) (lines []string) {
	for i := range count {
		lines = append(lines, fmt.Sprintf(format, i))
	}
	return lines
}

func toolNames(specs []string) (names []string) {
	for _, spec := range specs {
		name, _, _ := strings.Cut(spec, ":")
		names = append(names, "uproar_"+name)
	}
	return names
}
