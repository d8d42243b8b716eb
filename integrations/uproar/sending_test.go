package uproar_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"lurker/internal/rig"
)

func TestThe23ToolsWorkOrSayUnsupported(t *testing.T) {
	s := boot(t, quirks{})
	s.OK("send_message", "target", "#Tea-House/General", "text", "\x02bold\x02 and \x1funder\x1f,\nand *as typed*")
	s.OK("send_action", "target", general, "text", "pours")
	s.OK("send_raw", "line", "PRIVMSG "+general+" :raw")
	rig.Equal(t, s.posts(s.general), []string{"**bold** and __under__,\nand *as typed*", "_pours_", "raw"})
	s.History(general).At(`#(self==true)#`).Want(`[{"type":"message"},{"type":"action","text":"pours","nick":"Wren"},{"text":"raw"}]`)

	s.OK("whois", "nick", "Alice").Want(`{"whois":{"nick":"alice","realname":"Alice B.","host":%q}}`, s.alice.id)
	s.OK("join_channel", "channel", general)
	s.Call("set_nick_note", "nick", "alice", "note", "likes oolong")
	rig.Contains(t, s.Call("get_nick_note", "nick", "alice").Raw, "likes oolong")
	s.Call("set_relay_bot", "nick", "bob", "marked", true)
	s.say(s.bob, s.general, "<otto> from afar")
	s.AwaitText(general, "from afar").Want(`{"nick":"otto","relayedBy":"bob"}`)

	for tool, arguments := range map[string][]any{
		"send_notice":       {"target", general, "text", "hi"},
		"send_raw":          {"line", "KICK " + general + " alice"},
		"join_channel":      {"channel", "#elsewhere"},
		"part_channel":      {"channel", general},
		"set_nick":          {"nick", "robin"},
		"set_away":          {"message", "out"},
		"set_topic":         {"channel", general, "topic", "hi"},
		"get_mode_list":     {"channel", general, "letter", "b"},
		"set_channel_modes": {"channel", general, "changes", []object{{"sign": "+", "letter": "m"}}},
	} {
		s.Declines("unsupported", tool, arguments...)
	}
	s.Declines("not-in-channel", "send_message", "target", "#nowhere", "text", "hi")
	s.Declines("refused", "send_message", "target", "nobody", "text", "hi")
	s.with(func() { s.general.isArchived = true })
	s.Declines("refused", "send_message", "target", general, "text", "too late").Want(`{"status":403,"text":"channel is archived"}`)
	rig.Equal(t, s.Search("late"), nil)

	s.OK("disconnect_network")
	s.Declines("not-connected", "send_message", "target", general, "text", "hi")
	s.say(s.alice, s.general, "while off")
	s.OK("connect_network")
	s.AwaitText(general, "while off")
}

func TestLongTextIsSplitByEitherLimit(t *testing.T) {
	t.Parallel()
	for name, q := range map[string]quirks{"4000 characters": {}, "2000 bytes": {ContentLimit: 2000, CountsBytes: true}} {
		t.Run(name, func(t *testing.T) {
			s := boot(t, q)
			text := strings.Join(numbered("thé%d", 1200), " ")
			s.OK("send_message", "target", general, "text", text)
			rig.Equal(t, strings.Join(s.posts(s.general), " "), text)
			rig.Equal(t, strings.Join(s.Texts(general), " "), text)
			s.Declines("text-too-long", "send_message", "target", general, "text", strings.Repeat("x", 40_001))
		})
	}
}

func TestWritesPastTheBudgetAreRefusedHere(t *testing.T) {
	s := prepareAt(t, time.Minute, quirks{}).boot()
	for _, text := range numbered("line %d", 29) {
		s.OK("send_message", "target", general, "text", text)
	}
	s.Declines("rate-limited", "send_message", "target", general, "text", strings.Repeat("two posts ", 500))
	s.Caller.Call("uproar_send_message", "channel_id", s.general.id, "content", "the last")
	if wait := s.Declines("rate-limited", "send_message", "target", general, "text", "one too many").Get("retry_after").Int(); wait < 20 || wait > 60 {
		t.Errorf("retry_after is %d", wait)
	}
	s.Caller.Call("uproar_send_message", "channel_id", s.general.id, "content", "nor this").Want(`{"error":"rate-limited"}`)
	rig.Equal(t, len(s.posts(s.general)), 30)

	// The other budgets are their own.
	last := s.AwaitText(general, "the last").Get("msgid").Str
	s.Caller.Call("uproar_edit_message", "message_id", last, "content", "edited").Want(`{"content":"edited"}`)
	s.Caller.Call("uproar_send_typing", "channel_id", s.general.id).Want(`{"status":"ok"}`)
	s.Caller.Call("uproar_read_channel", "channel_id", s.general.id).At("0").Want(`{"content":"edited"}`)
}

func TestRetryAfterIsHonoured(t *testing.T) {
	s := prepareAt(t, time.Minute, quirks{}).boot()
	s.mayBeLimited = true
	s.with(func() { s.general.slowmode = time.Second })
	s.OK("send_message", "target", general, "text", strings.Repeat("slow mode ", 500))
	rig.Equal(t, len(s.posts(s.general)), 2)
	if refused := s.refusedForRate(); len(refused) > 1 {
		t.Errorf("asked again too soon: %v", refused)
	}

	s.exhaust("write")
	s.Declines("rate-limited", "send_message", "target", general, "text", "refused there").Want(`{"retry_after":60}`)
	sent := len(s.executed("send"))
	s.Declines("rate-limited", "send_message", "target", general, "text", "refused here")
	rig.Equal(t, len(s.executed("send")), sent)

	s.exhaust("mcp")
	s.Caller.Error("uproar_get_mentions").Want(`{"error":"MCP rate limit exceeded","retry_after":60}`)
	s.Caller.Call("uproar_get_mentions").Want(`{"error":"rate-limited"}`)
	rig.Equal(t, len(s.called("get_mentions")), 1)
}

func TestNothingIsResentWithoutAnAnswer(t *testing.T) {
	t.Parallel()
	for name, fail := range map[string]func(*http.Request){
		"timeout": func(r *http.Request) { <-r.Context().Done() },
		"hang-up": func(*http.Request) { panic(http.ErrAbortHandler) },
	} {
		t.Run(name, func(t *testing.T) {
			s := boot(t, quirks{})
			deliveries := make(chan func(), 10)
			s.intercept(isSend, func(_ http.ResponseWriter, r *http.Request, serve http.Handler) {
				deliveries <- func() { serve.ServeHTTP(httptest.NewRecorder(), r) }
				fail(r)
			})
			s.OK("send_action", "target", general, "text", "waves once at @alice").Want(`{"confirmed":false}`)
			s.behave()
			(<-deliveries)()
			s.AwaitText(general, "waves once at @alice").Want(`{"self":true,"type":"action"}`)
			s.awaitPull()
			rig.Equal(t, s.said(general), []string{"Wren waves once at @alice"})
			rig.Equal(t, []int{len(s.executed("send")), len(deliveries)}, []int{1, 0})
		})
	}
}

func TestHangingPostHoldsUpNoEvent(t *testing.T) {
	s := boot(t, quirks{})
	hanging, hangUp := context.WithCancel(t.Context())
	defer hangUp()
	s.intercept(isSend, func(_ http.ResponseWriter, r *http.Request, serve http.Handler) {
		serve.ServeHTTP(httptest.NewRecorder(), r)
		s.say(s.alice, s.general, "meanwhile")
		<-hanging.Done()
		panic(http.ErrAbortHandler)
	})
	finish := s.Begin("send_action", "target", general, "text", "waves")
	s.awaitSaid(general, "Wren waves", "alice meanwhile")
	hangUp()
	finish().Want(`{"ok":true,"confirmed":true}`) // So the echo was taken in before the post had ended.
	s.AwaitText(general, "waves").Want(`{"self":true,"type":"action"}`)
}

func TestPauseShowsByItselfAndLosesNothing(t *testing.T) {
	s := boot(t, quirks{PullSkipsPause: true})
	s.say(s.alice, s.general, "before")
	s.awaitSaid(general, "alice before")
	s.with(func() { s.Paused = true })
	s.say(s.alice, s.general, "unannounced")
	s.AwaitError("paused on Uproar")
	s.with(func() { s.Paused = false })
	s.awaitSaid(general, "alice before", "alice unannounced")
}

func TestPausedBotAndRevokedTokenAreTheNetworksState(t *testing.T) {
	s := boot(t, quirks{})
	s.intercept(isSend, func(w http.ResponseWriter, r *http.Request, serve http.Handler) { // so that the post is the first to find out
		s.with(func() { s.Paused = true })
		serve.ServeHTTP(w, r)
	})
	s.Declines("refused", "send_message", "target", general, "text", "hi").Want(`{"text":"bot is paused"}`)
	s.behave()
	s.AwaitError("paused on Uproar")
	s.State().Want(`{"connected":false}`)
	s.say(s.alice, s.general, "during the pause")
	s.with(func() { s.Paused = false })
	s.AwaitConnected(true)
	s.State().Lacks("error")

	old := s.Token
	s.with(func() { s.Token = "a-regenerated-token" })
	s.tell(general, "hi").Want(`{"ok":false,"error":"not-connected"}`)
	s.AwaitError("does not take the bot's token")
	s.say(s.alice, s.general, "before the new token")
	id := s.ID
	s.link()
	rig.Equal(t, s.ID, id)
	s.awaitSaid(general, "alice during the pause", "alice before the new token")
	rig.Omits(t, s.Log(), old)
}
