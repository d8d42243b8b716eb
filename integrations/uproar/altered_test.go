package uproar_test

import (
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"lurker/internal/rig"
)

// buildAltered builds a lurker that takes the length of Uproar's minute from its environment, and panics at some words.
var buildAltered = sync.OnceValues(func() (string, error) {
	return rig.BuildAltered("altered", nil, []rig.Alteration{
		{File: "api/budget.go", Old: `"time"`, New: `"os"; "time"`},
		{File: "api/budget.go", Old: "const Minute = time.Minute", New: `var Minute, _ = time.ParseDuration(os.Getenv("UPROAR_MINUTE"))`},
		rig.PanicAfter("api/stream.go", "_, frame, err := socket.Read(ctx)", `strings.Contains(string(frame), "BAD-FRAME")`),
		rig.PanicAfter("markdown/toirc.go", "func ToIRC(content string) string {", `content == "BAD-MESSAGE"`),
		rig.PanicAfter("markdown/fromirc.go", "func Quote(line string) string {", `strings.HasSuffix(line, "BAD-FOR-UPROAR")`),
		rig.PanicAfter("relay_irc.go", "func ircLines(nick, text string, room int) string {", `text == "BAD-FOR-IRC"`),
		rig.PanicAfter("post.go", "func (c *conn) execute(action api.Action, result any) error {", `action.Content == "BAD-POST"`),
		rig.PanicAfter("errors.go", "func explain(err error) string {", `api.Failure(err).Text == "BAD-OUTAGE"`),
	})
})

func (s *stage) alter(minute time.Duration) {
	s.t.Helper()
	program, err := buildAltered()
	rig.Check(s.t, err)
	s.Program, s.Env = program, append(s.Env, "UPROAR_MINUTE="+minute.String())
}

// bystander gives another user a bot on another Uproar. The function checks that nothing has come in their way.
func (s *stage) bystander() (checkUnharmed func()) {
	s.t.Helper()
	theirs, caller := newFake(s.t, s.minute, quirks{}), s.AddUser("kit")
	kit := &stage{Bouncer: &rig.Bouncer{Product: s.Product, Network: caller.On(0)}, fake: theirs, t: s.t}
	kit.linkFor("kit")
	kit.AwaitConnected(true)
	return func() {
		s.t.Helper()
		kit.say(kit.alice, kit.general, "unharmed")
		kit.awaitSaid(general, "alice unharmed")
		rig.Equal(s.t, kit.Texts(kit.ServerBuffer), nil, "the other user's errors")
		rig.Equal(s.t, s.Health(), http.StatusOK)
	}
}

func (s *stage) awaitPanicIn(function string) {
	s.t.Helper()
	rig.Eventually(s.t, "a panic in "+function, func() bool { return strings.Contains(s.Log(), function+"(") })
}

func TestAPanicInALinkCostsOneMessage(t *testing.T) {
	s := prepare(t, quirks{})
	s.alter(*minute)
	s.AllowPanics = true
	for _, text := range []string{"line 0", "BAD-MESSAGE", "line 1"} {
		s.say(s.alice, s.general, text)
	}
	checkUnharmed := s.boot().bystander()
	s.awaitSaid(general, "alice line 0", "alice line 1")
	s.awaitRemark(general, "missing here")

	s.awaitSocket()
	s.say(s.alice, s.general, "BAD-MESSAGE")
	edited := s.say(s.alice, s.general, "line 2")
	s.awaitSaid(general, "alice line 0", "alice line 1", "alice line 2")
	s.edit(edited, "BAD-MESSAGE")
	s.awaitPull()
	s.say(s.alice, s.general, "BAD-FRAME") // The pull brings what the socket fails at.
	s.awaitPanicIn("(*Client).next")
	s.awaitSaid(general, "alice line 0", "alice line 1", "alice line 2", "alice BAD-FRAME")

	rig.Contains(t, s.Caller.Error("send_message", "networkId", s.ID, "target", general, "text", "BAD-POST").Raw, "internal error")
	s.intercept(func(*http.Request) bool { return true }, func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		http.Error(w, `{"error":"BAD-OUTAGE"}`, http.StatusBadGateway)
	})
	s.awaitPanicIn("uproar.explain")
	s.behave()
	s.say(s.alice, s.general, "line 3")
	s.AwaitText(general, "line 3")
	s.AwaitConnected(true)
	s.tell(general, "line 4").Want(`{"ok":true}`)
	s.awaitPosts(s.general, "line 4")
	checkUnharmed()
}

func TestAPanicInARelayCostsOneMessage(t *testing.T) {
	b := prepareWithIRC(t, *minute, quirks{})
	b.alter(*minute)
	b.AllowPanics = true
	checkUnharmed := b.boot().bystander()
	b.relay()

	b.ottoSays("line 0", "line 1", "BAD-FOR-UPROAR", "line 2")
	rig.Becomes(t, b.carried, []string{"<otto> line 0", "<otto> line 1", "<otto> line 2"})
	b.awaitRemark(general, "1 message to Uproar: internal error")

	for _, text := range []string{"line 3", "BAD-FOR-IRC", "line 4"} {
		b.say(b.alice, b.general, text)
	}
	b.awaitHeard("<alice> line 3", "<alice> line 4")
	b.awaitRemark(general, "1 message to IRC: internal error")
	checkUnharmed()
}
