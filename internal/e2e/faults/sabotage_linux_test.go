package faults

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"lurker/internal/rig"
)

// browserPanics make a tab's socket panic at some words: in drawing a row, in a call, and outside of any call.
var browserPanics = []rig.Alteration{
	rig.PanicAfter("../../../webui/format.go", "func findLinks(plain string) [][]int {", `plain == "BAD-ROW"`),
	rig.PanicAfter("../../../webui/socket.go", "a := answer{ID: c.ID}", `c.Args["text"] == "BAD-CALL"`),
	rig.PanicAfter("../../../webui/push.go", "for _, m := range event.Messages {", `m.Text == "BAD-PUSH"`),
}

// buildSabotaged builds the program with those and the core's, and with testdata/saboteur.go in it.
var buildSabotaged = sync.OnceValues(func() (string, error) {
	added := map[string]string{"../../../bouncer/upstream/saboteur.go": "testdata/saboteur.go"}
	return rig.BuildAltered("sabotaged", added, slices.Concat(browserPanics, corePanics), "-ldflags=-checklinkname=0")
})

// sabotaged is prepare for a lurker that obeys the lines PANIC, SKEW and CENSUS.
func sabotaged(t *testing.T, config rig.ServerConfig) *stage {
	t.Helper()
	program, err := buildSabotaged()
	rig.Check(t, err)
	s := prepare(t, config)
	s.Program = program
	return s
}

func TestAPanicEndsOnlyItsOwnConnection(t *testing.T) {
	t.Parallel()
	ada := sabotaged(t, rig.ServerConfig{})
	ada.AllowPanics = true
	kit := ada.addUser("kit", rig.ServerConfig{})
	client := ada.start().attach("laptop")
	kit.AwaitJoined("#tea")

	ada.irc.Forget()
	ada.irc.Send(inTea+"line 0", "PANIC")
	kit.hear("unharmed")
	ada.AwaitRow(ada.ServerBuffer, `text%"internal error*trying again*"`)
	ada.irc.Await("JOIN #tea")
	ada.hear("line 1")
	rig.Equal(t, ada.Texts("#tea"), numbered("", "line", 0, 2))
	client.Await("PRIVMSG #tea :line 1")
	rig.Equal(t, len(kit.irc.Conns()), 1, "the other user's connections")
	rig.Equal(t, ada.Health(), http.StatusOK)
	rig.Contains(t, ada.Log(), "sabotage", "saboteur.go")
	ada.Stop()
}

func TestAClockThatJumpsLosesNothing(t *testing.T) {
	t.Parallel()
	const year = 365 * 24 * time.Hour
	s := sabotaged(t, rig.ServerConfig{}).start()
	client := s.attach("laptop")
	cursor := s.hear("start").Get("id").Int()
	skews := []time.Duration{-time.Hour, time.Hour, -30 * year, 10 * year, 0}
	for n, skew := range skews {
		s.irc.Do(fmt.Sprint("SKEW :", int64(skew.Seconds())))
		text := fmt.Sprint("line ", n)
		if at := s.hear(text).Get("time").Time(); time.Since(at.Add(-skew)).Abs() > 10*time.Minute {
			t.Fatalf("with the clock off by %v, a line has the time %v", skew, at)
		}
		polled := s.Call("recent_messages", "target", "#tea", "after", cursor)
		rig.Equal(t, polled.Texts(), []string{text}, "what a poller sees")
		s.OK("send_message", "target", "#tea", "text", "noted").Want(`{"confirmed":true}`)
		cursor = s.Call("recent_messages", "target", "#tea", "limit", 1).Get("messages.0.id").Int()
		client.Await("PRIVMSG #tea :" + text)
	}
	rig.Equal(t, len(s.irc.Conns()), 1, "connections")
	rig.Equal(t, s.Search("line", "since", "1h", "until", time.Now().Add(time.Minute).Format(time.RFC3339), "limit", 1), []string{"line 4"})

	s.irc.Send(":pia PRIVMSG wren :newest")
	s.AwaitText("pia", "newest")
	rig.Equal(t, s.Call("list_buffers").Strings("#.target"), []string{"pia", "#tea"}, "buffers, newest first")
	s.Stop()
	s.start().hear("line 5")
	rig.Equal(t, stored(t, s.historyFile(1), "line"), 6)
}

func TestAClockThatJumpsAheadExpiresNothing(t *testing.T) {
	t.Parallel()
	s := sabotaged(t, rig.ServerConfig{Caps: "server-time"}).start()
	s.irc.Send("@time=" + time.Now().AddDate(-1, 0, 0).Format(time.RFC3339) + " " + inTea + "old")
	s.hear("recent")
	s.irc.Do("SKEW :300000000")
	s.Run("retention", "set", "ada", "net", "90d")
	rig.Equal(t, s.Texts("#tea"), []string{"recent"})
}

// census is what the process holds.
type census struct{ Goroutines, Files, Heap, Resident int }

func (s *stage) census() (c census) {
	s.t.Helper()
	s.irc.Forget()
	s.irc.Send("CENSUS")
	_, err := fmt.Sscan(strings.TrimPrefix(s.irc.Await("AWAY").Trailing(), "census "), &c.Goroutines, &c.Files, &c.Heap, &c.Resident)
	rig.Check(s.t, err)
	return c
}

func TestReconnectsAndAttachesLeakNothing(t *testing.T) {
	t.Parallel()
	s := sabotaged(t, rig.ServerConfig{Caps: "server-time message-tags echo-message batch labeled-response"}).start()
	visitor := rig.NewVisitor(t, s.URL).LogIn("ada")
	agent := s.Caller.On(s.ID)
	play := func(round int) {
		client, tab := s.attach(fmt.Sprint("client", round%5)), s.openTab(visitor)
		s.irc.Do(fmt.Sprintf(":guest%d JOIN #tea", round), fmt.Sprint(inTea, "line ", round))
		client.Do("PRIVMSG #tea :hello")
		agent.Search("line", "limit", 5)
		if s.irc.Drop(); round%10 > 0 { // Every tenth time lurker comes back by itself.
			client.Send("LURKER reconnect")
		}
		s.irc.Await("WHO #tea")
		if round%2 == 0 {
			client.Send("QUIT")
		}
		client.Close()
		_ = tab.CloseNow()
	}
	const warmUp = 10
	for round := range warmUp {
		play(round)
	}
	before := s.census()
	for round := range *reconnects {
		play(warmUp + round)
	}
	// SQLite's pools of readers open and close with the load, at two files and a page cache each.
	allowed := census{before.Goroutines + 2, before.Files + 12, before.Heap + 1<<20, before.Resident + 48<<20}
	var after census
	defer func() { t.Logf("%d rounds: from %+v to %+v", *reconnects, before, after) }()
	rig.Eventually(t, "what the rounds took to be given back", func() bool {
		after = s.census()
		return after.Goroutines <= allowed.Goroutines && after.Files <= allowed.Files && after.Heap <= allowed.Heap && after.Resident <= allowed.Resident
	})
	rig.Equal(t, stored(t, s.historyFile(1), "line"), warmUp+*reconnects)
}
