package uproar_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"lurker/internal/rig"
)

// TestFromLinkingToABusyRelay takes two of Uproar's minutes. For real ones: go test -run FromLinking -minute 1m
func TestFromLinkingToABusyRelay(t *testing.T) {
	b := prepareWithIRC(t, *minute, quirks{})
	b.boot()
	b.say(b.alice, b.general, "is the samovar on?")
	b.AwaitText(general, "is the samovar on?")
	b.OK("send_message", "target", general, "text", "it is")
	b.awaitPosts(b.general, "it is")

	b.say(b.alice, b.general, "as lurker stops")
	b.Stop()
	b.say(b.bob, b.general, "while it is down")
	b.Start()
	b.say(b.alice, b.general, "as it starts")
	b.awaitSaid(general, "alice is the samovar on?", "Wren it is", "alice as lurker stops", "bob while it is down", "alice as it starts")

	b.irc.AwaitJoined("#tea")
	b.ottoSays("who took the samovar?")
	b.Caller.Call("search_messages", "query", "samovar").Want(`{"messages":[{"networkName":"net","nick":"otto"},{"networkName":"up","nick":"alice"}]}`)

	b.Caller.Call("uproar_read_channel", "channel_id", b.general.id).At("0").Want(`{"content":"as it starts"}`)
	b.Caller.Call("uproar_read", "name", "list_roles", "arguments", object{"server_id": b.house.id}).Want(`{"ran":"list_roles"}`)

	b.relay()
	const perMinute, minutes, ownPerMinute = 300, 2, 5
	var speakers []*rig.Client
	for _, nick := range numbered("speaker%02d", 20) {
		speakers = append(speakers, b.speaker(nick))
	}
	var want []string
	began := time.Now()
	for i := range perMinute * minutes {
		time.Sleep(time.Until(began.Add(*minute * time.Duration(i) / perMinute))) // This is the load's pace, and no wait.
		text := fmt.Sprintf("line %d, which is about as long as a line of chat tends to be", i)
		speakers[i*7%20].Send("PRIVMSG #tea :" + text)
		want = append(want, fmt.Sprintf("<speaker%02d> %s", i*7%20, text))
		if i%(perMinute/ownPerMinute) == 0 {
			finish := b.Begin("send_message", "target", general, "text", "room for my own")
			defer func() { finish().Want(`{"ok":true,"confirmed":true}`) }()
		}
	}
	relayed := func() []string {
		return slices.DeleteFunc(b.carried(), func(line string) bool { return !strings.HasPrefix(line, "<speaker") })
	}
	rig.Eventually(t, "every line", func() bool { return len(relayed()) >= len(want) })
	rig.Equal(t, sorted(relayed()), sorted(want))
	arrived := b.irc.Call("recent_messages", "target", "#tea", "limit", 500).Strings(`messages.#(nick%"speaker*")#.text`)
	for i, line := range relayed()[len(want)-len(arrived):] {
		rig.Contains(t, line, arrived[i]) // in the order of the IRC channel
	}
	rig.Equal(t, b.refusedForRate(), nil)
	rig.Omits(t, b.settings(""), "dropped")
	t.Logf("%d lines in %v became %d posts", len(want), time.Since(began).Round(time.Second), len(b.posts(b.general))-1-minutes*ownPerMinute)
}
