package uproar_test

import (
	"fmt"
	"slices"
	"testing"

	"lurker/internal/rig"
)

func TestIRCClientAttachesLikeToAnyNetwork(t *testing.T) {
	s := prepare(t, quirks{})
	address := fmt.Sprint("127.0.0.1:", rig.Port(t))
	s.Flags = []string{"--irc-listen", "irc://" + address}
	s.boot()
	attach := func(name, caps string) *rig.Client {
		c := rig.Dial(t, address)
		c.Send("PASS ada/up@"+name+":"+rig.Password, "CAP REQ :"+caps, "NICK guest", "USER guest 0 * :Guest", "CAP END")
		c.Await("366 Wren " + general)
		return c
	}
	plain, modern := attach("plain", "multi-prefix"), attach("modern", "message-tags server-time batch echo-message draft/chathistory")
	plain.Await(":Wren JOIN " + general)
	plain.Await("332 Wren " + general + " :All about \x02tea\x02")
	plain.AwaitMention("353", "alice")
	plain.Send("WHO "+general, "MODE "+general, "WHOIS bob", "JOIN #elsewhere")
	plain.AwaitMention("352", "bob")
	plain.Await("315")
	plain.Await("324 Wren " + general)
	plain.Await("311 Wren bob")
	plain.AwaitMention("", "the bot is in every channel")

	m := s.say(s.alice, s.general, "**two**\nlines")
	s.say(s.bob, s.addChannel(&channel{peer: s.bob}), "psst")
	plain.Await(":bob PRIVMSG Wren psst")
	rig.Equal(t, plain.Seen(":alice PRIVMSG"), []string{"PRIVMSG " + general + " \x02two\x02", "PRIVMSG " + general + " lines"})
	rig.Equal(t, modern.Await(":alice PRIVMSG").Tags["msgid"], m.id)

	plain.Send("PRIVMSG " + general + " :\x1dhello\x1d")
	modern.Await(":Wren PRIVMSG " + general + " :\x1dhello\x1d")
	modern.Send("@+draft/reply="+m.id+" PRIVMSG "+general+" :an answer", "@+draft/reply="+m.id+";+draft/react=🍵 TAGMSG "+general,
		"@+typing=active TAGMSG "+general)
	rig.Eventually(t, "typing", func() bool {
		return slices.ContainsFunc(s.executed("typing"), func(action object) bool { return action["channel_id"] == s.general.id })
	})
	rig.Equal(t, s.executed("send"), []object{{"action": "send", "channel_id": s.general.id, "content": "*hello*"},
		{"action": "send", "channel_id": s.general.id, "content": "an answer", "reply_to": m.id}})
	rig.Equal(t, s.executed("react"), []object{{"action": "react", "message_id": m.id, "emoji": "🍵"}})

	s.react("reaction_add", s.bob, m, "👍")
	rig.Equal(t, modern.Await(":bob TAGMSG").Tags["+draft/react"], "👍")
	s.edit(m, "one line")
	plain.Await(":alice NOTICE " + general + " :[edited] one line")
	rig.Equal(t, plain.Seen(":Wren PRIVMSG"), []string{"PRIVMSG " + general + " an answer"})
	rig.Equal(t, len(modern.Seen(":Wren PRIVMSG")), 2)

	modern.Forget()
	modern.Do("CHATHISTORY LATEST " + general + " * 10")
	rig.Equal(t, modern.Seen(":alice PRIVMSG"), []string{"PRIVMSG " + general + " one line"})

	s.change("channel_update", func() { s.general.name = "lobby" })
	plain.Await(":Wren PART " + general)
	plain.Await(":Wren JOIN #tea-house/lobby")
	s.change("member_join", func() { s.house.members = append(s.house.members, newUser("cleo")) })
	plain.Await(":cleo JOIN #tea-house/lobby")
}
