package uproar_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"lurker/internal/rig"
)

// bridge is a stage on which ada is also wren in #tea on a real IRC server, along with otto.
type bridge struct {
	*stage
	ircd *rig.IRCd
	irc  *rig.Network
	otto *rig.Client
}

func prepareWithIRC(t *testing.T, minute time.Duration, q quirks) *bridge {
	t.Helper()
	b := &bridge{stage: prepareAt(t, minute, q), ircd: rig.InspIRCd(t)}
	b.otto = b.speaker("otto")
	b.irc = b.Caller.On(b.AddNetwork("ada", "net", b.ircd.URL, "--join", "#tea", "--send-burst", "100", "--send-rate", "100"))
	return b
}

func bootRelay(t *testing.T, minute time.Duration, q quirks) *bridge {
	t.Helper()
	b := prepareWithIRC(t, minute, q)
	b.boot()
	b.relay()
	return b
}

func (b *bridge) speaker(nick string) *rig.Client {
	c := rig.Connect(b.t, b.ircd.Addr, nick)
	c.Do("JOIN #tea")
	return c
}

// settings submits a form of the Settings page, and returns the page that follows.
func (s *stage) settings(action string, fields ...string) string {
	s.t.Helper()
	if s.visitor == nil {
		s.visitor = rig.NewVisitor(s.t, s.URL).LogIn("ada")
	}
	if action != "" {
		if response := s.visitor.Post("/settings/uproar", rig.Form(append(fields, "action", action)...)); response.Status != http.StatusSeeOther {
			return response.Body
		}
	}
	return s.visitor.Get("/settings/uproar").Body
}

func (b *bridge) pair(bot int64) string {
	b.t.Helper()
	b.irc.AwaitJoined("#tea")
	return b.settings("relay", "irc", fmt.Sprint(b.irc.ID, " #tea"), "uproar", fmt.Sprint(bot, " ", general))
}

func (b *bridge) relay() {
	b.t.Helper()
	rig.Contains(b.t, b.pair(b.ID), "End relay")
	b.AwaitConnected(true)
}

// ottoSays waits until lurker has stored the lines.
func (b *bridge) ottoSays(texts ...string) {
	b.t.Helper()
	for _, text := range texts {
		b.otto.Send("PRIVMSG #tea :" + text)
	}
	b.irc.AwaitText("#tea", texts[len(texts)-1])
}

// heard returns what lurker has said in #tea.
func (b *bridge) heard() (texts []string) {
	for _, line := range b.otto.Lines(":wren PRIVMSG #tea") {
		texts = append(texts, line.Trailing())
	}
	return texts
}

func (b *bridge) awaitHeard(texts ...string) {
	b.t.Helper()
	rig.Becomes(b.t, b.heard, texts)
}

// carried returns each line of the bot's posts as "<nick> text", whether it had a post of its own or not.
func (b *bridge) carried() (lines []string) {
	b.with(func() {
		for _, m := range b.messages {
			for line := range strings.SplitSeq(m.content, "\n") {
				if m.displayName != "" {
					lines = append(lines, "<"+m.displayName+"> "+line)
				} else if m.author == b.bot {
					lines = append(lines, line)
				}
			}
		}
	})
	return lines
}

func TestRelayIsOptInAndCarriesEachLineOnce(t *testing.T) {
	b := prepareWithIRC(t, *minute, quirks{HidesDisplayName: true})
	b.say(b.alice, b.general, "history")
	b.boot()
	b.irc.AwaitJoined("#tea")
	b.ottoSays("before the relay")
	b.say(b.alice, b.general, "also before")
	b.AwaitText(general, "also before")
	b.relay()

	b.otto.Send("PRIVMSG #tea :\x02hello\x02 2*3*4")
	b.awaitPosts(b.general, `otto: **hello** 2\*3\*4`)
	question := b.say(b.alice, b.general, "**hi** otto")
	b.say(b.bob, b.general, "hi alice", "reply_to", question.id)
	b.awaitHeard("<alice> \x02hi\x02 otto", "<bob> alice: hi alice")
	b.irc.OK("send_message", "target", "#tea", "text", "typed on IRC")
	b.awaitPosts(b.general, `otto: **hello** 2\*3\*4`, "wren: typed on IRC")
	b.OK("send_message", "target", general, "text", "typed on Uproar")
	b.otto.Send("PRIVMSG wren :private", "PRIVMSG #tea :<alice> hi otto")
	posts := []string{`otto: **hello** 2\*3\*4`, "wren: typed on IRC", "typed on Uproar", "otto: <alice> hi otto"}
	b.awaitPosts(b.general, posts...)

	b.Restart()
	b.say(b.alice, b.general, "the end")
	b.awaitHeard("<alice> \x02hi\x02 otto", "<bob> alice: hi alice", "typed on IRC", "<Wren> typed on Uproar", "<alice> the end")
	b.ottoSays("the end too")
	b.awaitPosts(b.general, append(posts, "otto: the end too")...)

	rig.Omits(t, b.settings("unrelay", "id", fmt.Sprint(b.ID, " ", b.general.id)), "End relay")
	b.ottoSays("between relays")
	b.relay()
	b.ottoSays("anew")
	b.awaitPosts(b.general, append(posts, "otto: the end too", "otto: anew")...)
}

func TestRelayedTextStaysText(t *testing.T) {
	b := bootRelay(t, *minute, quirks{ShortestName: 3})
	b.ottoSays("@everyone @HERE @ever\x02\x02yone @staff[["+b.house.id+"]]", "but @alice and a@example.org")
	rig.Becomes(t, b.carried, []string{
		"<otto> @\u200beveryone @\u200bHERE @\u200beveryone @\u200bstaff\\[\u200b\\[\u200b" + b.house.id + "]]", "<otto> but @alice and a@example.org"})
	b.speaker("jo").Send("PRIVMSG #tea :a short name")
	rig.Becomes(t, func() bool { return slices.Contains(b.posts(b.general), "<jo> a short name") }, true)

	b.say(b.alice, b.general, "one\r\nQUIT :bye\n\x01VERSION\x01\n!op alice")
	b.say(&user{id: newID(), username: "x\r\nPART #tea"}, b.general, "/quit")
	b.awaitHeard("<alice> one", "<alice> QUIT :bye", "<alice> VERSION", "<alice> !op alice", "<x-PART-tea> /quit")
	b.otto.Forget()
	b.say(b.alice, b.general, strings.Repeat("long ", 790))
	b.say(b.bob, b.general, "short")
	b.otto.Await("PRIVMSG #tea :<bob> short")
	heard := b.heard()
	rig.Equal(t, len(heard), 5)
	rig.Equal(t, strings.HasSuffix(heard[3], "[…]"), true, heard[3])
}

func TestTwoRelaysDoNotLoop(t *testing.T) {
	b := bootRelay(t, *minute, quirks{})
	b.say(b.alice, b.general, "echo")
	// Otto is somebody else's relay, which repeats the bot's posts on IRC and wren's lines on Uproar.
	other := newBot("otto")
	line := b.otto.Await(":wren PRIVMSG #tea").Trailing()
	b.say(other, b.general, "<wren> "+line)
	b.awaitRemark(general, "another relay has repeated")
	b.say(b.alice, b.general, "done")
	b.awaitHeard("<alice> echo", "<alice> done")
}

func TestRelayWaitsOutOutages(t *testing.T) {
	b := bootRelay(t, *minute, quirks{})
	b.mayBeLimited = true
	b.with(func() { b.Paused = true })
	b.ottoSays("in the pause")
	b.AwaitError("paused")
	b.with(func() { b.Paused, b.general.slowmode = false, 2*time.Second })
	rig.Becomes(t, b.carried, []string{"<otto> in the pause"})
	b.ottoSays("slow one", "slow two")
	rig.Becomes(t, b.carried, []string{"<otto> in the pause", "<otto> slow one", "<otto> slow two"})
	if refused := b.refusedForRate(); len(refused) > 2 {
		t.Errorf("asked again too soon: %v", refused)
	}

	b.irc.OK("disconnect_network")
	b.say(b.alice, b.general, "while IRC is away")
	b.AwaitText(general, "while IRC is away")
	b.irc.OK("connect_network")
	b.awaitHeard("<alice> while IRC is away")
}

func TestRelayReportsEachDrop(t *testing.T) {
	b := bootRelay(t, *minute, quirks{})
	b.with(func() { b.general.isArchived = true })
	b.ottoSays("into the archive")
	b.awaitRemark(general, "1 message to Uproar: Uproar says: channel is archived")
	b.with(func() { b.general.isArchived = false })

	b.otto.Do("MODE #tea +m")
	b.say(b.alice, b.general, "into a moderated channel")
	b.awaitRemark(general, "1 message to IRC")
	rig.Equal(t, strings.Count(b.settings(""), "1 dropped"), 2)
	rig.Equal(t, slices.Concat(b.carried(), b.heard()), nil)
}

func TestRelayDropsWhatIsTooLate(t *testing.T) {
	b := bootRelay(t, *minute/10, quirks{})
	b.with(func() { b.Paused = true })
	b.ottoSays("too late")
	b.awaitRemark(general, "over 10 minutes late")
	rig.Contains(t, b.settings(""), "1 dropped")
	rig.Equal(t, b.carried(), nil)
}

func TestCrashInARelaysPostNeitherDoublesNorEchoes(t *testing.T) {
	b := bootRelay(t, *minute, quirks{})
	b.intercept(isSend, func(_ http.ResponseWriter, r *http.Request, serve http.Handler) {
		b.with(func() { b.Down, b.FiltersSocket = true, true }) // The echo must wait for the restart.
		serve.ServeHTTP(httptest.NewRecorder(), r)
		<-r.Context().Done()
	})
	b.ottoSays("cut off, @alice") // Its echo has the mention in another form.
	b.awaitPosts(b.general, "otto: cut off, @alice")
	b.Kill()
	b.behave()
	b.with(func() { b.Down, b.FiltersSocket = false, false })
	b.Start()
	b.awaitRemark(general, "cut off while sending")
	b.say(b.alice, b.general, "next")
	b.awaitHeard("<alice> next")
	b.ottoSays("next too")
	b.awaitPosts(b.general, "otto: cut off, @alice", "otto: next too")
}

func TestRelayRefusesAnEncryptedChannel(t *testing.T) {
	b := prepareWithIRC(t, *minute, quirks{})
	b.boot()
	e2e := func(command, user string, more ...string) {
		b.Run(append([]string{"e2e", command, user, "net", "#TEA"}, more...)...)
	}
	e2e("on", "ada", "auto-accept")
	page := b.pair(b.ID)
	rig.Contains(t, page, "#tea is encrypted")
	rig.Omits(t, page, "End relay")

	e2e("off", "ada")
	b.relay()
	b.ottoSays("in the open")
	b.awaitPosts(b.general, "otto: in the open")

	e2e("on", "ada", "auto-accept")
	pia := b.AddUser("pia").On(b.AddNetwork("pia", "net", b.ircd.URL, "--nick", "pia", "--join", "#tea"))
	e2e("on", "pia", "auto-accept")
	pia.AwaitJoined("#tea")
	pia.OK("send_message", "target", "#tea", "text", "a secret")
	b.irc.AwaitText("#tea", "a secret").Want(`{"e2e":true}`)
	b.irc.OK("send_message", "target", "#tea", "text", "my own secret")
	b.ottoSays("a clear line")
	b.say(b.alice, b.general, "let me in")
	b.awaitRemark(general, "to Uproar: the IRC channel is encrypted")
	b.awaitRemark(general, "to IRC: the IRC channel is encrypted")
	rig.Eventually(t, "the drops in Settings", func() bool { return strings.Contains(b.settings(""), "3 dropped") })
	rig.Contains(t, b.settings(""), "Nothing is carried: the IRC channel is encrypted")

	// What was said under encryption stays behind, even if the relay only gets to it afterwards.
	b.OK("disconnect_network")
	b.irc.OK("send_message", "target", "#tea", "text", "a late secret")
	e2e("off", "ada")
	b.OK("connect_network")
	b.ottoSays("open again")
	b.awaitPosts(b.general, "otto: in the open", "otto: open again")
	rig.Equal(t, b.irc.Search("let me in"), nil)
}
