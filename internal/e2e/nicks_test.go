package e2e

import (
	"strings"
	"testing"
	"time"

	"lurker/internal/rig"
)

func TestNickNotes(t *testing.T) {
	t.Parallel()
	s := boot(t, rig.ServerConfig{})
	two := s.addNetwork("two")
	const none = `{"note":"","updatedAt":null}`
	s.Call("get_nick_note", "nick", "kit[m]").Want(none)
	s.Call("set_nick_note", "nick", "kit[m]", "note", " likes tea\nand <cake> ").Want(`{"nick":"kit[m]","note":"likes tea\nand <cake>"}`)
	note := s.Call("get_nick_note", "nick", "KIT{M}").Want(`{"networkId":%d,"nick":"KIT{M}","note":"likes tea\nand <cake>"}`, s.ID)
	written, err := time.Parse(time.DateTime, note.Get("updatedAt").Str)
	rig.Check(t, err)
	rig.Equal(t, time.Since(written).Abs() < time.Minute, true, "is recent:", written)
	two.Call("get_nick_note", "nick", "kit[m]").Want(none)

	s.Call("set_nick_note", "nick", "kit[m]", "note", strings.Repeat("é", 5000)).Want(`{"note":%q}`, strings.Repeat("é", 4096))
	s.Call("set_nick_note", "nick", "kit[m]", "note", " ").Want(none)
	s.Call("get_nick_note", "nick", "kit[m]").Want(none)
}

func TestRelayBotMark(t *testing.T) {
	t.Parallel()
	s := boot(t, rig.ServerConfig{})
	mark := func(nick string, marked bool, pattern string) rig.JSON {
		return s.Call("set_relay_bot", "nick", nick, "marked", marked, "pattern", pattern)
	}
	mark("Bridge", true, "").Want(`{"networkId":%d,"nick":"Bridge","marked":true,"pattern":""}`, s.ID).Lacks("warning")
	mark("BRIDGE", true, "{nick}: {message}").Want(`{"nick":"Bridge","pattern":"{nick}: {message}"}`).Lacks("warning")
	useless := mark("Bridge", true, strings.Repeat("x", 600)).Want(`{"marked":true,"pattern":%q}`, strings.Repeat("x", 512))
	rig.Contains(t, useless.Get("warning").Str, "{nick}", "{message}")
	mark("Bridge", false, "{nick}: {message}").Want(`{"marked":false,"pattern":""}`)
}

func TestRelayedLinesGoToTheirSpeaker(t *testing.T) {
	t.Parallel()
	s := boot(t, rig.ServerConfig{})
	s.play(":bridge PRIVMSG #tea :[Discord] <\x0304@alice\x03> before the mark")
	s.Call("set_relay_bot", "nick", "BRIDGE", "marked", true)
	s.Call("set_relay_bot", "nick", "inner", "marked", true, "pattern", "({source}) {nick}: {message}")
	s.restart()
	s.play(":bridge PRIVMSG #tea :<bob> ask alice", ":bridge PRIVMSG #tea :<inner> (Matrix) alice: nested",
		":bridge PRIVMSG #tea :no envelope", ":otto PRIVMSG #tea :<alice> only a quote", ":alice PRIVMSG #tea :in person")

	s.History("#tea").At(`#(type=="message")#`).Want(`[
		{"nick":"alice","text":"before the mark","relayedBy":"bridge"},
		{"nick":"bob","text":"ask alice","relayedBy":"bridge"},
		{"nick":"alice","text":"nested","relayedBy":"bridge"},
		{"nick":"bridge","text":"no envelope"},
		{"nick":"otto","text":"<alice> only a quote"},
		{"nick":"alice","text":"in person"}]`).Lacks("3.relayedBy", "4.relayedBy")
	byAlice := []string{"in person", "nested", "before the mark"}
	rig.Equal(t, s.Search("", "nick", "Alice"), byAlice)
	rig.Equal(t, s.Search("from:alice"), byAlice)
	s.Call("search_messages", "query", "ask").Want(`{"messages":[{"nick":"bob","relayedBy":"bridge"}]}`)

	s.Call("set_relay_bot", "nick", "bridge", "marked", false)
	s.AwaitText("#tea", "<bob> ask alice").Want(`{"nick":"bridge"}`).Lacks("relayedBy")
	rig.Equal(t, s.Search("from:alice"), []string{"in person"})
}
