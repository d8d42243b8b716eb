package e2e

import (
	"strings"
	"testing"

	"lurker/internal/rig"
)

func TestNamesFollowTheServersCaseRule(t *testing.T) {
	t.Parallel()
	for rule, want := range map[string]struct{ buffers, texts []string }{
		"rfc1459": {[]string{"#a[b]", "Kit[m]"}, []string{"square", "curly"}},
		"ascii":   {[]string{"#A{B}", "#a[b]", "Kit[m]", "kit{m}"}, []string{"square"}},
	} {
		t.Run(rule, func(t *testing.T) {
			t.Parallel()
			s := boot(t, rig.ServerConfig{ISupport: "CASEMAPPING=" + rule}, "--join", "#a[b]")
			s.play(":otto PRIVMSG #A[B] :square", ":otto PRIVMSG #A{B} :curly",
				":Kit[m] PRIVMSG WREN :square", ":kit{m} PRIVMSG wren :curly")
			s.OK("list_members", "channel", "#A[B]").Want(`{"channel":"#a[b]"}`)

			// The rule is still known with no server to ask.
			s.OK("disconnect_network")
			s.Restart()
			rig.Equal(t, s.Buffers(), want.buffers)
			rig.Equal(t, s.Texts("#A[b]"), want.texts)
			rig.Equal(t, s.Texts("KIT[M]"), want.texts)
			rig.Equal(t, reversed(s.Search("", "target", "#A[B]")), want.texts)
			rig.Equal(t, reversed(s.Search("", "nick", "KIT[M]")), want.texts)
		})
	}
}

func TestChannelTypesComeFromTheServer(t *testing.T) {
	t.Parallel()
	s := boot(t, rig.ServerConfig{ISupport: "CHANTYPES=#& PREFIX=(aov)&@+ STATUSMSG=&@+"}, "--join", "&ops")
	s.play(":otto PRIVMSG &ops :hi")
	s.AwaitText("&ops", "hi").Lacks("dm", "statusPrefix")
	s.Call("list_buffers").Want(`[{"target":"&ops","kind":"channel"}]`)
	rig.Equal(t, s.Members("&ops"), "otto pia wren")
}

func TestOpsOnlyLinesStayInTheirChannel(t *testing.T) {
	onEveryRoute(t, func(t *testing.T, s *stage) {
		s.play(":otto PRIVMSG @#tea :psst", ":otto NOTICE +#tea :ahem", ":otto PRIVMSG #tea :aloud")
		s.OK("send_message", "target", "@#tea", "text", "hush")
		s.irc.Await("PRIVMSG @#tea hush")
		s.AwaitText("#tea", "psst").Want(`{"statusPrefix":"@","target":"#tea"}`)
		s.AwaitText("#tea", "ahem").Want(`{"statusPrefix":"+","type":"notice"}`)
		s.AwaitText("#tea", "aloud").Lacks("statusPrefix")
		s.AwaitText("#tea", "hush").Want(`{"statusPrefix":"@","self":true}`)
		rig.Equal(t, s.Buffers(), []string{"#tea"})
	})
}

func TestMembersFollowEveryEvent(t *testing.T) {
	t.Parallel()
	s := boot(t, rig.ServerConfig{
		Caps:    "multi-prefix userhost-in-names extended-join away-notify account-notify chghost setname",
		Members: "@+otto!o@users.test +pia!p@users.test",
	}, "--join", "#tea,#den")
	for _, step := range []struct{ line, members string }{
		{":kit JOIN #tea kit-account :Kit", "kit otto+ov pia+v wren"},
		{":otto MODE #tea -o+o otto :kit", "kit+o otto+v pia+v wren"},
		{":otto MODE #tea +q pia", "kit+o otto+v pia+v wren"}, // a quiet, not a rank
		{":otto MODE #tea +o", "kit+o otto+v pia+v wren"},
		{":otto MODE #tea +o stranger", "kit+o otto+v pia+v wren"},
		{":otto MODE #tea +lbv-v 9 x!*@* wren PIA", "kit+o otto+v pia wren+v"},
		{":kit AWAY :asleep", "kit+o(away) otto+v pia wren+v"},
		{":kit NICK Zed", "otto+v pia wren+v Zed+o(away)"},
		{":Zed NICK zed", "otto+v pia wren+v zed+o(away)"},
		{":zed CHGHOST z new.test", "otto+v pia wren+v zed+o(away)"},
		{":zed ACCOUNT *", "otto+v pia wren+v zed+o(away)"},
		{":zed SETNAME :Zed", "otto+v pia wren+v zed+o(away)"},
		{":zed AWAY", "otto+v pia wren+v zed+o"},
		{":zed KICK #tea OTTO :out", "pia wren+v zed+o"},
		{":otto JOIN #tea * :Otto", "otto pia wren+v zed+o"},
		{":zed PART #tea", "otto pia wren+v"},
		{":pia QUIT :bye", "otto wren+v"},
	} {
		s.play(step.line)
		rig.Equal(t, s.Members("#tea"), step.members, "after", step.line)
	}
	rig.Equal(t, s.Members("#den"), "otto+ov wren")
	rig.Equal(t, len(s.irc.Conns()), 1, "connections")
}

func TestWhoWasAlreadyAwayIsKnown(t *testing.T) {
	t.Parallel()
	s := prepare(t, rig.ServerConfig{Caps: "away-notify"})
	s.irc.On("WHO #tea", "352 wren #tea o users.test irc.test otto G :0 Otto", "352 wren #tea p users.test irc.test pia H :0 Pia",
		"315 wren #tea :End of WHO")
	s.Start()
	s.AwaitMembers("#tea", "otto(away) pia wren")
	s.play()
	rig.Omits(t, s.History(s.ServerBuffer).Raw, "End of WHO", "End of NAMES")
}

func TestRankSymbolsComeFromTheServer(t *testing.T) {
	t.Parallel()
	s := boot(t, rig.ServerConfig{ISupport: "PREFIX=(qaohv)*!@%+ CHANMODES=beI,k,l,nt", Members: "*otto !pia %+kit"})
	s.play(":otto MODE #tea +q pia")
	rig.Equal(t, s.Members("#tea"), "kit+hv otto+q pia+qa wren")
}

func TestNetsplitAndRejoin(t *testing.T) {
	t.Parallel()
	for name, wrap := range map[string]func(string, ...string) []string{
		"batched": rig.Batch,
		"plain":   func(_ string, lines ...string) []string { return lines },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := boot(t, rig.ServerConfig{Caps: "batch", Members: "@otto +pia kit"}, "--join", "#tea,#den")
			s.play(":pia PART #den")
			s.play(wrap("netsplit a.test b.test", ":otto QUIT :a.test b.test", ":pia QUIT :a.test b.test")...)
			for channel, quitters := range map[string][]string{"#tea": {"otto", "pia"}, "#den": {"otto"}} {
				rig.Equal(t, s.Members(channel), "kit wren")
				rig.Equal(t, s.History(channel).Strings(`#(type=="quit")#.nick`), quitters)
			}
			s.play(append(wrap("netjoin a.test b.test", ":otto JOIN #tea", ":pia JOIN #tea"), ":b.test MODE #tea +o otto")...)
			rig.Equal(t, s.Members("#tea"), "kit otto+o pia wren")
			rig.Equal(t, s.Members("#den"), "kit wren")
		})
	}
}

func TestMembersAreReplacedAfterAReconnect(t *testing.T) {
	t.Parallel()
	s := boot(t, rig.ServerConfig{})
	s.play(":kit JOIN #tea", ":otto MODE #tea +o pia", ":otto TOPIC #tea :stale")
	s.drop()
	rig.Equal(t, s.Members("#tea"), "otto pia wren")
	s.OK("get_topic", "channel", "#tea").Want(`{"topic":null}`)
}

func TestMemberListIsCapped(t *testing.T) {
	t.Parallel()
	nicks := numbered("n%04d", 0, 1100)
	s := boot(t, rig.ServerConfig{Members: strings.Join(reversed(nicks), " ")})
	for limit, count := range map[int]int{0: 200, 2: 2, 9999: 1000} {
		page := s.OK("list_members", "channel", "#tea", "limit", limit).Want(`{"count":1101,"truncated":true}`)
		rig.Equal(t, page.Strings("members.#.nick"), nicks[:count])
	}
}

func TestTopic(t *testing.T) {
	t.Parallel()
	s := prepare(t, rig.ServerConfig{})
	s.irc.Handle("JOIN", func(c *rig.Conn, line rig.Line) []string {
		return append(c.Usual(line), "332 wren #tea :old \x02leaves\x02", "333 wren #tea otto 1700000000")
	})
	s.Start()
	s.awaitJoin()
	s.OK("get_topic", "channel", "#TEA").Want(`{"channel":"#tea","topic":"old leaves"}`)
	s.OK("set_topic", "channel", "#tea", "topic", ":new leaves")
	s.OK("get_topic", "channel", "#tea").Want(`{"topic":":new leaves"}`)
	s.OK("set_topic", "channel", "#tea", "topic", "")
	s.OK("get_topic", "channel", "#tea").Want(`{"topic":null}`)
	rig.Equal(t, s.irc.Lines("TOPIC")[1].Raw, "TOPIC #tea :")
	s.Declines("not-in-channel", "get_topic", "channel", "#den")
}

func TestAwayIsPolledWhereTheServerDoesNotReportIt(t *testing.T) {
	t.Parallel()
	s := prepare(t, rig.ServerConfig{})
	s.Env = append(s.Env, "LURKER_PING_INTERVAL=1s")
	s.Start()
	s.irc.Await("WHO #tea")
	s.irc.On("WHO #tea", "352 wren #tea o users.test irc.test otto G :0 Otto", "315 wren #tea :End of WHO")
	s.AwaitMembers("#tea", "otto(away) pia wren")
}
