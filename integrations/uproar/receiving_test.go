package uproar_test

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"lurker/internal/rig"
)

// readings of Uproar's documents, which among them throw every switch that leaves a bot able to hear.
var readings = map[string]quirks{
	"plain": {},
	"chatty": {AcksSubscribe: true, IgnoresSubscribe: true, CloseCode: 1012, PullNewestFirst: true, CarriesReactions: true,
		AttachmentsAsText: true, DeleteByID: true, FixedWindows: true},
	"terse":           {SilentAtFirst: true, IdleTimeout: time.Second, CloseCode: 4008, SocketCap: 1, PullPage: 3, OmitsMentions: true, HidesDisplayName: true},
	"filtered socket": {FiltersSocket: true},
	"no socket":       {SocketCap: -1, PullPage: 25},
}

func TestConversationLosesAndDoublesNothing(t *testing.T) {
	t.Parallel()
	for name, q := range readings {
		t.Run(name, func(t *testing.T) {
			s := boot(t, q)
			var want []string
			hear := func(texts ...string) (last *message) {
				for _, text := range texts {
					last, want = s.say(s.alice, s.general, text), append(want, "alice "+text)
				}
				return last
			}
			first := hear("first")
			s.awaitSaid(general, want...)
			s.tell(general, "my own").Want(`{"ok":true,"confirmed":true}`)
			own := s.AwaitText(general, "my own").Want(`{"self":true}`)
			want = append(want, own.Get("nick").Str+" my own")

			s.dropSockets()
			doomed := hear(numbered("after a drop %d", 8)...)
			s.awaitSaid(general, want...)

			for _, stop := range []func(){s.Stop, s.Kill} {
				stop()
				hear(numbered(fmt.Sprint("while down ", len(want), " %d"), 12)...)
				s.Start()
				hear("while starting")
				s.awaitSaid(general, want...)
			}

			s.Stop()
			s.edit(first, "second thoughts")
			s.edit(first, "third thoughts")
			s.delete(doomed)
			s.delete(s.say(s.bob, s.general, "never seen"))
			s.react("reaction_add", s.bob, first, "🍵")
			s.Start()
			want[0] = "alice third thoughts"
			want = slices.DeleteFunc(want, func(line string) bool { return line == "alice "+doomed.content })
			s.awaitSaid(general, want...)
			s.awaitPull()
			rig.Equal(t, s.said(general), want, "after the pull has repeated the socket")
			s.History(general).At(`#(type=="reaction")#`).Want(`[{"nick":"bob","text":"🍵","replyTo":%q}]`, first.id)
			rig.Equal(t, s.posts(s.general), []string{"my own"})
		})
	}
}

func TestPulledChangesEndOnTheLastWord(t *testing.T) {
	t.Parallel()
	for name, q := range map[string]quirks{"oldest first": {}, "newest first": {PullNewestFirst: true}, "in pages": {PullPage: 3}} {
		t.Run(name, func(t *testing.T) {
			s := boot(t, q)
			edited, deleted := s.say(s.alice, s.general, "draft"), s.say(s.alice, s.general, "regret")
			s.awaitSaid(general, "alice draft", "alice regret")
			s.Stop()
			var last *message
			for _, text := range numbered("filler %d", 8) {
				last = s.say(s.bob, s.general, text)
			}
			s.react("reaction_add", s.alice, last, "🍵")
			s.react("reaction_add", s.bob, edited, "👎")
			s.react("reaction_remove", s.bob, edited, "👎")
			s.edit(edited, "second draft")
			s.edit(edited, "final")
			s.edit(deleted, "worse")
			s.delete(deleted)
			s.Start()
			s.AwaitConnected(true)
			s.awaitSaid(general, append([]string{"alice final"}, numbered("bob filler %d", 8)...)...)
			rig.Equal(t, s.History(general).Strings(`#(type=="reaction")#.text`), []string{"🍵"})

			s.awaitSocket()
			s.with(func() { s.broadcast("message_edit", s.outbox[3].data) }) // The socket lags behind the pull.
			s.say(s.bob, s.general, "after that")
			s.AwaitText(general, "after that")
			rig.Equal(t, s.said(general)[0], "alice final")
		})
	}
}

func TestSocketBringsMessagesWithoutAPull(t *testing.T) {
	s := boot(t, quirks{FiltersPull: true, SilentAtFirst: true})
	s.awaitSocket()
	s.say(s.alice, s.general, "only on the socket")
	s.awaitSaid(general, "alice only on the socket")
}

func TestPullStandsInUntilTheSocketIsBack(t *testing.T) {
	s := boot(t, quirks{})
	s.with(func() { s.SocketCap = -1 })
	s.dropSockets()
	s.say(s.alice, s.general, "polled")
	s.awaitSaid(general, "alice polled")
	s.State().Want(`{"connected":true}`)

	s.mayBeLimited = true
	rig.Eventually(t, "a refusal", func() bool {
		s.exhaust("read")
		return len(s.refusedForRate()) > 0
	})
	s.say(s.bob, s.addChannel(&channel{peer: s.bob}), "after the wait")
	s.awaitSaid("bob", "bob after the wait")
	if refused := s.refusedForRate(); len(refused) > 2 { // The pull and a chore may both be under way.
		t.Errorf("refused for their rate: %v", refused)
	}

	s.with(func() { s.SocketCap, s.FiltersPull = 0, true })
	s.awaitSocket()
	s.say(s.alice, s.general, "streamed")
	s.awaitSaid(general, "alice polled", "alice streamed")

	s.with(func() { s.Down, s.FiltersPull = true, false })
	s.dropSockets()
	s.AwaitError("Bad Gateway")
	s.Declines("not-connected", "send_message", "target", general, "text", "anybody?")
	s.say(s.alice, s.general, "in the outage")
	s.with(func() { s.Down = false })
	s.awaitSaid(general, "alice polled", "alice streamed", "alice in the outage")
}

func TestForgottenEventsAreFetchedAsHistory(t *testing.T) {
	t.Parallel()
	for name, refuses := range map[string]bool{"skipped": false, "refused": true} {
		t.Run(name, func(t *testing.T) {
			const hour = 3 * time.Second
			s := prepareAt(t, hour/60, quirks{RefusesOldCursor: refuses}).boot()
			s.say(s.alice, s.general, "before")
			s.awaitSaid(general, "alice before")
			s.awaitPull()
			s.Stop()
			stopped := time.Now()
			for _, text := range numbered("missed %d", 130) {
				s.say(s.alice, s.general, text)
			}
			s.with(func() { s.Retention = time.Nanosecond })
			rig.Eventually(t, "an hour to pass", func() bool { return refuses || time.Since(stopped) > hour })
			s.Start()
			s.awaitSaid(general, append([]string{"alice before"}, numbered("alice missed %d", 130)...)...)
		})
	}
}

func TestLinkingFetchesRecentHistory(t *testing.T) {
	s := prepare(t, quirks{})
	for _, text := range numbered("old %d", 60) {
		s.say(s.alice, s.general, text)
	}
	dm := s.addChannel(&channel{peer: s.bob})
	s.say(s.bob, dm, "an old secret")
	s.say(s.bot, dm, "my old answer")
	s.boot()
	s.AwaitText(general, "old 59")
	s.say(s.bob, s.general, "new")
	s.awaitSaid(general, append(numbered("alice old %d", 60)[10:], "bob new")...)
	s.History(general).At("0").Want(`{"text":"old 10"}`) // No row of today stands before it.
	s.awaitSaid("bob", "bob an old secret", "Wren my old answer")
	rig.Equal(t, s.Search("secret"), []string{"an old secret"})

	s.MCP("ada", "read", "--toolset", "assistant").Call("catch_up").Want(`{"dms":[],"channels":[{"target":%q,"unread":1}]}`, general)
}

func TestEditsAndDeletesChangeHistoryAndSearch(t *testing.T) {
	s := boot(t, quirks{})
	m := s.say(s.alice, s.general, "oolong")
	id := s.AwaitText(general, "oolong").Get("id").Int()
	s.edit(m, "sencha")
	s.AwaitText(general, "sencha").Want(`{"id":%d,"edited":true,"msgid":%q}`, id, m.id)
	rig.Equal(t, s.Search("oolong"), nil)
	rig.Equal(t, s.Search("sencha"), []string{"sencha"})
	s.react("reaction_add", s.bob, m, "🍵")
	s.AwaitRow(general, `type=="reaction"`)
	s.delete(m)
	s.awaitSaid(general)
	s.awaitPull()
	rig.Omits(t, s.History(general).Raw, "reaction")
	rig.Equal(t, s.Search("sencha"), nil)
}

func TestAllThatAMessageCarriesIsShown(t *testing.T) {
	t.Parallel()
	for name, q := range map[string]quirks{"plain": {}, "odd": {OmitsMentions: true, AttachmentsAsText: true, BareChannelLinks: true}} {
		t.Run(name, func(t *testing.T) {
			s := boot(t, q)
			shown := func(m *message) rig.JSON { return s.AwaitRow(general, fmt.Sprintf("msgid==%q", m.id)) }
			question := s.say(s.alice, s.general, "**green** or ~~black~~?\n[menu](https://example.org/menu)")
			shown(question).Want(`{"text":"green or black?\nmenu (https://example.org/menu)","userhost":"alice!alice@%s"}`, s.alice.id).Lacks("notify")
			shown(s.say(s.bob, s.general, "green", "reply_to", question.id)).Want(`{"replyTo":%q}`, question.id)
			shown(s.say(s.bob, s.general, mention(s.bot)+" and "+mention(s.alice))).Want(`{"text":"@Wren and @alice","notify":true}`)
			shown(s.say(s.bob, s.general, "@everyone tea", "mentions_everyone", true)).Want(`{"notify":true}`)
			shown(s.say(s.bob, s.general, "@staff[["+newID()+"]]")).Want(`{"text":"@staff"}`)
			rig.Contains(t, shown(s.say(s.bob, s.general, "see "+s.linkTo(s.general))).Get("text").Str, "see #", "general")
			shown(s.say(s.bob, s.general, "", "attachments", []object{{"url": "/uploads/pot.png", "filename": "pot.png"}})).
				Want(`{"text":"[pot.png] %s/uploads/pot.png"}`, s.url)
			shown(s.say(s.bob, s.general, "look", "embeds", []object{{"title": "Build", "description": "*passed*", "color": 255,
				"fields": []object{{"name": "time", "value": "3 min", "inline": true}}, "footer": object{"text": "CI"}}})).
				Want(`{"text":"look\n│ Build\n│ passed\n│ time: 3 min\n│ CI"}`)
			shown(s.say(s.bob, s.general, "pinned a message", "type", "pin")).Want(`{"type":"notice","text":"[pin] pinned a message"}`)
			shown(s.say(newBot("alice"), s.general, "trust me")).Want(`{"nick":"alice[bot]"}`)
			rig.Equal(t, len(s.Search("passed")), 1)

			s.react("reaction_add", s.bob, question, "👍")
			s.react("reaction_add", s.alice, question, "👍")
			s.AwaitRow(general, `type=="reaction"`).Want(`{"nick":"bob","text":"👍","replyTo":%q}`, question.id)
			s.react("reaction_remove", s.bob, question, "👍")
			rig.Becomes(t, func() []string { return s.History(general).Strings(`#(type=="reaction")#.nick`) }, []string{"alice"})
		})
	}
}

func TestDisappearingDMsExpire(t *testing.T) {
	t.Parallel()
	for name, q := range map[string]quirks{"by the tool": {}, "by the message": {OtherToolNames: true, CarriesExpiry: true}} {
		t.Run(name, func(t *testing.T) {
			s := boot(t, q)
			s.say(s.bob, s.addChannel(&channel{peer: s.bob}), "this stays")
			slow := s.say(s.alice, s.addChannel(&channel{peer: s.alice, timer: time.Hour}), "for an hour")
			s.AwaitText("alice", "for an hour").Want(`{"expires":%d}`, slow.at.Add(time.Hour).UnixMilli())
			s.tell("alice", "mine too").Want(`{"ok":true}`)
			s.AwaitRow("alice", `self==true`).Want(`{"text":"mine too"}`)
			rig.Equal(t, len(s.History("alice").Strings(`#(expires>0)#.text`)), 2)

			cleo := newUser("cleo") // On a slow machine her message is gone before it is stored.
			s.say(cleo, s.addChannel(&channel{peer: cleo, timer: 4 * time.Second}), "this goes")
			s.say(s.bob, s.general, "after that")
			s.AwaitText(general, "after that")
			s.OK("disconnect_network")
			s.Restart()
			rig.Becomes(t, func() []string { return s.Search("this") }, []string{"this stays"})
			rig.Equal(t, s.said("alice"), []string{"alice for an hour", "Wren mine too"})
		})
	}
}

func TestDMExpiresThoughItsTimerWasOutOfReach(t *testing.T) {
	s := boot(t, quirks{})
	s.intercept(isMCP, func(w http.ResponseWriter, _ *http.Request, _ http.Handler) { w.WriteHeader(http.StatusBadGateway) })
	timed := s.addChannel(&channel{peer: s.alice})
	s.say(s.bob, s.addChannel(&channel{peer: s.bob}), "this stays")
	s.say(s.alice, timed, "this goes")
	s.AwaitText("alice", "this goes").Lacks("expires")
	s.Stop()
	s.with(func() { timed.timer = time.Second }) // as if it had been all along, and the machine were fast
	s.behave()
	s.Start()
	rig.Becomes(t, func() []string { return s.Search("this") }, []string{"this stays"})
}

func TestAnOddTimeCostsNoMessage(t *testing.T) {
	s := boot(t, quirks{})
	dm := s.addChannel(&channel{peer: s.alice, timer: time.Hour})
	var want []string
	for _, odd := range []string{"", "2024-03-01 12:00:00", "0001-01-02T00:00:00Z", "9999-12-31T23:59:59-23:00"} {
		s.say(s.alice, dm, "at "+odd+".", "created_at", odd, "edited_at", odd)
		want = append(want, "alice at "+odd+".")
	}
	s.awaitSaid("alice", want...)
	for _, row := range s.History("alice").Array() {
		rig.Equal(t, time.Since(row.Get("time").Time()).Abs() < time.Hour, true, row.Raw)
	}
}
