package agents

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"lurker/internal/irctext"
	"lurker/internal/rig"
)

// spoken returns the lines of a briefing without their dates and times.
func spoken(entry rig.JSON) (lines []string) {
	for _, line := range entry.Strings("lines") {
		lines = append(lines, strings.SplitN(line, " ", 3)[2])
	}
	return lines
}

func ago(span time.Duration) string {
	return "@time=" + irctext.FormatTime(time.Now().Add(-span)) + " "
}

func TestCatchUp(t *testing.T) {
	s := boot(t)
	other := s.addNetwork(s.Caller, "ada", "other")
	s.Caller.Call("catch_up").Want(`{"dms":[],"mentions":[],"channels":[],"offline":[]}`).Lacks("leftOut")

	s.play(slices.Concat(numbered(":pia PRIVMSG #tea :before %d", 3), []string{":otto PRIVMSG #tea :wren: \x02tea\x02?"},
		numbered(":pia PRIVMSG #tea :after %d", 3), numbered(":pia PRIVMSG #den :busy %d", 20), []string{":quinn JOIN #den"})...)
	other.play(":otto PRIVMSG wren :are you there?")
	other.OK("send_message", "target", "otto", "text", "yes")
	other.play(":otto PRIVMSG wren :good")

	before := s.Caller.Call("list_buffers").Raw
	missed := s.Caller.Call("catch_up").Lacks("leftOut").Want(`{
		"dms":[{"network":"other","networkId":%d,"target":"otto"}],
		"mentions":[{"network":"net","target":"#tea"}],
		"channels":[{"target":"#den","unread":20},{"target":"#tea","unread":7,"mentions":1}]}`, other.ID)
	rig.Equal(t, spoken(missed.At("dms.0")), []string{"<otto> are you there?", "<wren> yes", "<otto> good"})
	rig.Equal(t, spoken(missed.At("mentions.0")), []string{"<pia> before 1", "<pia> before 2", "<otto> wren: tea?", "<pia> after 0", "<pia> after 1"})
	rig.Equal(t, s.Caller.Call("list_buffers").Raw, before, "catch_up changes nothing")

	cursor := missed.Get("cursor").Int()
	s.play(":pia PRIVMSG #tea :later")
	const later = `{"dms":[],"mentions":[],"channels":[{"target":"#tea","unread":1}]}`
	after := s.Caller.Call("catch_up", "cursor", cursor).Want(later).Get("channels.0.after").Int()
	rig.Equal(t, s.Call("recent_messages", "target", "#tea", "after", after).Texts(), []string{"later"})
	s.Caller.Call("mark_read", "upTo", cursor).Want(`{"ok":true,"marked":29}`)
	s.Caller.Call("catch_up").Want(later)
	s.Caller.Call("catch_up", "since", "1h").Want(`{"channels":[{"unread":20},{"unread":8,"mentions":1}],"mentions":[{}],"dms":[{"unread":2}]}`)

	for name, args := range map[string][]any{"not both": {"cursor", cursor, "since", "1h"}, "since": {"since", "teatime"}, "cursor": {"cursor", 1 << 52}} {
		rig.Contains(t, s.Caller.Error("catch_up", args...).Want(`{"error":"invalid_input"}`).Raw, name)
	}
}

func TestCatchUpSinceGoesByTheLinesTimes(t *testing.T) {
	s := boot(t)
	s.play(ago(3*time.Hour)+":otto PRIVMSG #tea :wren: old", ago(3*time.Hour)+":otto PRIVMSG wren :old",
		":otto PRIVMSG #tea :new", ":otto PRIVMSG wren :new", ":irc.test NOTICE wren :for the server buffer")
	missed := s.Caller.Call("catch_up", "since", "1h").Want(`{"dms":[{"unread":1}],"mentions":[],"channels":[{"unread":1}]}`)
	rig.Equal(t, spoken(missed.At("dms.0")), []string{"<otto> new"})
}

func TestCatchUpKeepsItsBudgetAndCountsTheRest(t *testing.T) {
	s := boot(t)
	filler := strings.Repeat(`茶 "long" `, 12)
	for i := range 60 {
		s.irc.Send(fmt.Sprintf(":wren JOIN #room%d", i))
		s.irc.Send(slices.Concat(numbered(fmt.Sprintf(":guest%d PRIVMSG wren :%%d %s", i, filler), 5),
			numbered(fmt.Sprintf(":otto PRIVMSG #room%d :wren: %%d %s", i, filler), 2))...)
	}
	s.play()
	for asked, tokens := range map[int]int{1: 200, 1000: 1000, 0: 4000, 1e6: 20_000} {
		missed := s.Caller.Call("catch_up", "maxTokens", asked)
		if size, budget := len(missed.Raw), tokens*7/2; size > budget || size < budget/2 {
			t.Errorf("%d bytes for %d tokens", size, tokens)
		}
		total := func(shown, leftOut string) int64 {
			return int64(len(missed.Strings(shown))) + missed.Get("leftOut."+leftOut).Int()
		}
		rig.Equal(t, []int64{total("dms", "dms"), total("dms.#.lines|@flatten", "dmLines"), total("mentions.#.lines|@flatten", "mentions"),
			total("channels", "channels")}, []int64{60, 300, 120, 60}, tokens, "tokens")
		if tokens >= 1000 { // A flood of one kind hides no other.
			rig.Equal(t, missed.Get("[dms.0,mentions.0,channels.0].#").Int(), 3, tokens, "tokens")
		}
	}
}

func TestCatchUpSaysWhenTheBouncerWasOffline(t *testing.T) {
	s := boot(t)
	s.play(":otto PRIVMSG #tea :read", ":otto PRIVMSG #den :read")
	s.OK("mark_read")
	s.OK("disconnect_network")
	s.Caller.Call("catch_up").Want(`{"offline":[{"network":"net","to":null}]}`)
	s.OK("connect_network")
	s.AwaitJoined("#den")
	s.play(":otto PRIVMSG #tea :unread", ":otto PRIVMSG #den :read")
	s.OK("mark_read", "target", "#den") // The gap in #tea has yet to be seen.
	missed := s.Caller.Call("catch_up").Want(`{"offline":[{"network":"net"}]}`)
	rig.Contains(t, missed.Get("offline.0.to").Str, ":")

	cursor := missed.Get("cursor").Int()
	s.Caller.Call("catch_up", "cursor", cursor).Want(`{"offline":[]}`)
	for _, end := range []func(){s.Stop, s.Kill} {
		end()
		s.Start()
		s.AwaitJoined("#den")
	}
	s.Caller.Call("catch_up", "cursor", cursor).Want(`{"offline":[{"network":"net"},{"network":"net"}]}`)
}

func TestMarkRead(t *testing.T) {
	s := boot(t)
	other := s.addNetwork(s.Caller, "ada", "other")
	s.play(slices.Concat(numbered(":otto PRIVMSG #tea :%d", 3), numbered(":otto PRIVMSG #den :%d", 4))...)
	other.play(":otto PRIVMSG #tea :elsewhere")

	first := s.AwaitText("#tea", "0").Get("id").Int()
	s.OK("mark_read", "target", "#TEA", "upTo", first).Want(`{"marked":1}`)
	s.OK("mark_read", "target", "#tea").Want(`{"marked":2}`)
	s.OK("mark_read", "target", "#tea", "upTo", first).Want(`{"marked":0}`)
	rig.Contains(t, s.OK("mark_read", "target", "#dem").Want(`{"marked":0}`).Get("hint").Str, "#den")
	s.Caller.Error("mark_read", "target", "#den").Want(`{"error":"invalid_input"}`)
	s.OK("mark_read").Want(`{"marked":4}`)
	s.Caller.Call("catch_up").Want(`{"channels":[{"network":"other","unread":1}]}`)
	s.Caller.Call("mark_read").Want(`{"marked":1}`)
}
