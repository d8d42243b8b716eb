package e2e

import (
	"strings"
	"testing"

	"lurker/internal/rig"
)

func TestAllToolsOnRealServers(t *testing.T) {
	t.Parallel()
	for name, start := range map[string]func(testing.TB) *rig.IRCd{"ngIRCd": rig.NgIRCd, "InspIRCd": rig.InspIRCd} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ircd := start(t)
			b := rig.Boot(t, ircd.URL)
			otto := rig.Connect(t, ircd.Addr, "otto")
			otto.Do("JOIN #tea")
			b.AwaitMembers("#tea", "otto wren+o")
			talk(t, b, otto)
			runChannel(t, b, otto)
			meetRefusals(t, b, otto)
			comeAndGo(t, b, otto)
		})
	}
}

func talk(t *testing.T, b *rig.Bouncer, otto *rig.Client) {
	b.Caller.Call("list_networks").Want(`[{"name":"net","connected":true,"nick":"wren"}]`)
	otto.Send("PRIVMSG #tea :wren: any oolong?", "PRIVMSG wren :<kit> aside")
	b.AwaitText("#tea", "wren: any oolong?").Want(`{"nick":"otto","matched":true}`)
	b.AwaitText("otto", "<kit> aside").Want(`{"dm":true}`)
	rig.Equal(t, b.Buffers(), []string{"#tea", "otto"})
	rig.Equal(t, b.Search("oolong from:otto"), []string{"wren: any oolong?"})

	for tool, wire := range map[string]string{
		"send_message": "PRIVMSG #tea :plenty", "send_action": "PRIVMSG #tea :\x01ACTION plenty\x01", "send_notice": "NOTICE #tea :plenty",
	} {
		b.OK(tool, "target", "#tea", "text", "plenty").Want(`{"confirmed":true}`)
		otto.Await(":wren " + wire)
	}
	rig.Equal(t, b.Search("plenty"), []string{"plenty", "plenty", "plenty"})

	otto.Forget()
	b.OK("send_message", "target", "otto", "text", strings.Repeat("語", 400))
	otto.Do()
	var relayed string
	for _, line := range otto.Lines("PRIVMSG otto") {
		relayed += line.Trailing()
	}
	rig.Equal(t, relayed, strings.Repeat("語", 400))

	rig.Contains(t, b.OK("whois", "nick", "otto").Get("whois").Raw, "Real otto", "#tea")
	rig.Contains(t, b.OK("send_raw", "line", "ISON otto nobody").Get("replies").Raw, "303", "otto")
	b.Call("set_nick_note", "nick", "otto", "note", "likes oolong")
	b.Call("get_nick_note", "nick", "OTTO").Want(`{"note":"likes oolong"}`)
	b.Call("set_relay_bot", "nick", "otto", "marked", true)
	b.AwaitText("otto", "aside").Want(`{"nick":"kit","relayedBy":"otto"}`)
}

func runChannel(t *testing.T, b *rig.Bouncer, otto *rig.Client) {
	b.OK("set_topic", "channel", "#tea", "topic", "new leaves")
	otto.Await("TOPIC #tea :new leaves")
	b.OK("get_topic", "channel", "#TEA").Want(`{"channel":"#tea","topic":"new leaves"}`)

	bans := numbered("spam%02d!*@*", 0, 25)
	b.OK("set_channel_modes", "channel", "#tea", "changes", changes(append(prefixed("+b ", bans), "+v otto", "+k k1", "+e friend!*@*")...))
	rig.Equal(t, b.Members("#tea"), "otto+v wren+o")
	rig.Equal(t, sorted(b.OK("get_mode_list", "channel", "#tea", "letter", "b").Strings("entries.#.mask")), bans)
	b.OK("get_mode_list", "channel", "#tea", "letter", "e").Want(`{"entries":[{"mask":"friend!*@*"}]}`)
}

func meetRefusals(t *testing.T, b *rig.Bouncer, otto *rig.Client) {
	otto.Do("JOIN #den", "MODE #den +mtk sesame")
	b.Declines("refused", "join_channel", "channel", "#den").Want(`{"numeric":"475"}`)
	b.OK("join_channel", "channel", "#den", "key", "sesame")
	b.AwaitMembers("#den", "otto+o wren")
	b.Declines("refused", "send_message", "target", "#den", "text", "unheard").Want(`{"numeric":"404"}`)
	b.Declines("refused", "send_message", "target", "nobody", "text", "unheard").Want(`{"numeric":"401"}`)
	b.Declines("refused", "set_topic", "channel", "#den", "topic", "mine").Want(`{"numeric":"482"}`)
	b.Declines("refused", "set_channel_modes", "channel", "#den", "changes", changes("-m")).Want(`{"numeric":"482"}`)
	b.Declines("refused", "set_nick", "nick", "otto").Want(`{"numeric":"433"}`)
	b.Declines("refused", "whois", "nick", "nobody").Want(`{"numeric":"401"}`)
	rig.Equal(t, b.Search("unheard"), nil)
	b.OK("part_channel", "channel", "#den", "reason", "too quiet")
	otto.AwaitMention(":wren PART #den", "too quiet")
}

func comeAndGo(t *testing.T, b *rig.Bouncer, otto *rig.Client) {
	b.OK("set_nick", "nick", "robin")
	otto.Await(":wren NICK robin")
	b.OK("set_away", "message", "at lunch")
	otto.Send("WHOIS robin")
	otto.Await("301 otto robin :at lunch")
	b.OK("set_away")

	b.OK("disconnect_network", "reason", "see you")
	otto.AwaitMention(":robin QUIT", "see you")
	b.AwaitConnected(false)
	b.OK("connect_network")
	b.AwaitMembers("#tea", "otto+v robin") // with the key that was set above
	b.Declines("not-in-channel", "list_members", "channel", "#den")

	otto.Forget()
	b.Restart()
	otto.Await("QUIT")
	otto.Await("JOIN #tea")
	otto.Send("PRIVMSG #tea :welcome back")
	b.AwaitText("#tea", "welcome back")
	rig.Equal(t, b.Search("oolong"), []string{"wren: any oolong?"})
}

func TestLoginToRealServices(t *testing.T) {
	t.Parallel()
	for _, mechanism := range []string{"plain", "external"} {
		t.Run(mechanism, func(t *testing.T) {
			t.Parallel()
			ircd, cert := rig.InspIRCd(t), rig.NewCertificate(t)
			ircd.Register("wren", cert)
			otto := rig.Connect(t, ircd.Addr, "otto")
			otto.Do("JOIN #tea", "MODE #tea +R") // for those who are logged in

			wrong, right := []string{"--sasl-user", "wren", "--sasl-password-stdin"}, withSASL
			if mechanism == "external" {
				wrong, right = []string{"--client-cert", rig.NewCertificate(t).PEMFile}, []string{"--client-cert", cert.PEMFile}
			}
			b := rig.Prepare(t, ircd.TLSURL)
			edit := []string{"network", "edit", "ada", "net", "--sasl-mechanism", mechanism}
			b.Pipe("not-the-password", append(edit, wrong...)...)
			b.Trust(ircd.Cert)
			b.Start()
			b.AwaitError("SASL")
			b.State().Want(`{"connected":false}`)

			b.Run(append(edit, right...)...)
			b.AwaitMembers("#tea", "otto+o wren")
			otto.Send("WHOIS wren")
			otto.Await("330 otto wren wren")
			otto.Await("671 otto wren")
		})
	}
}

func TestIdentifyingToRealServicesOpensTheChannel(t *testing.T) {
	t.Parallel()
	ircd := rig.InspIRCd(t)
	ircd.Register("wren")
	rig.Connect(t, ircd.Addr, "otto").Do("JOIN #tea", "MODE #tea +R")
	b := rig.Prepare(t, ircd.TLSURL, "--fingerprint", ircd.Cert.Fingerprint)
	b.Start()
	rig.Eventually(t, "the refusal", func() bool { return strings.Contains(readable(b.Network), `"477"`) })
	b.OK("send_message", "target", "NickServ", "text", "IDENTIFY "+rig.Password)
	b.AwaitMembers("#tea", "otto+o wren")
	rig.Omits(t, readable(b.Network)+b.Log()+onDisk(t, b.Product), rig.Password)
}

func TestRealSTS(t *testing.T) {
	t.Parallel()
	ircd := rig.InspIRCdWithSTS(t)
	b := rig.Prepare(t, byName(ircd.URL))
	b.Trust(ircd.Cert)
	b.Start()
	b.AwaitJoined("#tea")
	otto := rig.Connect(t, ircd.Addr, "otto")
	otto.Send("WHOIS wren")
	otto.Await("671 otto wren") // is using a secure connection
}

func TestRealCapabilitiesKeepMembersRight(t *testing.T) {
	t.Parallel()
	ircd := rig.InspIRCd(t)
	otto, holder := rig.Connect(t, ircd.Addr, "otto"), rig.Connect(t, ircd.Addr, "wren")
	otto.Do("JOIN #tea", "MODE #tea +v otto", "AWAY :asleep")
	holder.Do("JOIN #tea")
	b := rig.Boot(t, ircd.URL)
	holder.Send("QUIT")
	b.AwaitMembers("#tea", "otto+ov(away) wren")

	otto.Do("AWAY", "OPER oper operpassword", "CHGHOST otto new.test", "NICK otter", "PRIVMSG #tea :done")
	rig.Equal(t, b.AwaitText("#tea", "done").Get("msgid").Exists(), true, "has a msgid")
	b.AwaitRow("#tea", `type=="chghost"`).Want(`{"nick":"otto","newHost":"new.test"}`)
	rig.Equal(t, b.Members("#tea"), "otter+ov wren")

	otto.Forget()
	otto.Send("KILL wren :enough")
	otto.Await(":wren JOIN #tea")
	b.AwaitMembers("#tea", "otter+ov wren")
	rig.Contains(t, readable(b.Network), "enough")
}

func TestNickThatIsNoValidUsernameConnects(t *testing.T) {
	t.Parallel()
	rig.Boot(t, rig.NgIRCd(t).URL, "--nick", "[wren]|work").State().Want(`{"nick":"[wren]|work"}`)
}
