package e2e

import (
	"archive/zip"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"lurker/internal/accounts"
	"lurker/internal/rig"
)

// confidant is a user of lurker whose #tea is encrypted.
type confidant struct {
	*rig.Network
	product *rig.Product
	user    string
}

func (c confidant) e2e(command string, args ...string) string {
	return c.product.Run(append([]string{"e2e", command, c.user, "net"}, args...)...)
}

func (c confidant) say(text string) {
	c.OK("send_message", "target", "#tea", "text", text).Want(`{"confirmed":true}`)
}

func (c confidant) awaitRemark(part string) {
	c.AwaitRow("#tea", `text%"*`+part+`*"`).Want(`{"nick":"*e2e"}`)
}

// heard returns what has been said in #tea, without the keyring's remarks.
func (c confidant) heard() []string { return c.History("#tea").Strings(`#(type=="message")#.text`) }

func addConfidant(p *rig.Product, url, nick, spelling string, mode ...string) confidant {
	caller := p.AddUser(nick)
	c := confidant{caller.On(p.AddNetwork(nick, "net", url, "--nick", nick, "--join", spelling, "--send-burst", "100")), p, nick}
	c.e2e("on", append([]string{"#tea"}, mode...)...)
	return c
}

func TestEncryptedChannelOnRealServers(t *testing.T) {
	t.Parallel()
	for name, start := range map[string]func(testing.TB) *rig.IRCd{"ngIRCd": rig.NgIRCd, "InspIRCd": rig.InspIRCd} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ircd, p := start(t), rig.New(t)
			kit := rig.Connect(t, ircd.Addr, "kit")
			kit.Do("JOIN #Tea")
			wren, otto := addConfidant(p, ircd.URL, "wren", "#tea"), addConfidant(p, ircd.URL, "otto", "#TEA")
			p.Start()
			wren.AwaitMembers("#tea", "kit+o otto wren")
			otto.AwaitMembers("#tea", "kit+o otto wren")

			wren.say("oolong at dawn")
			wren.awaitRemark("asks to read you")
			rig.Equal(t, otto.heard(), nil, "before consent")
			wren.e2e("accept", "#tea", "otto")
			otto.AwaitText("#tea", "oolong at dawn").Want(`{"nick":"wren","e2e":true}`)
			otto.awaitRemark("asks to read you")
			rig.Contains(t, otto.e2e("verify", "wren"), strings.TrimPrefix(wren.e2e("fingerprint"), "You"))
			otto.e2e("accept", "#tea", "wren")
			otto.say("wren: oolong it is\n" + strings.Repeat("語", 70))
			wren.AwaitText("#tea", strings.Repeat("語", 10))
			wren.AwaitText("#tea", "wren: oolong it is").Want(`{"e2e":true,"matched":true}`)
			wren.AwaitText("#tea", "oolong at dawn").Want(`{"e2e":true,"self":true}`)
			rig.Equal(t, wren.heard(), []string{"oolong at dawn", "wren: oolong it is", strings.Repeat("語", 60), strings.Repeat("語", 10)})
			rig.Equal(t, otto.heard(), wren.heard())
			rig.Equal(t, otto.Search("oolong"), []string{"wren: oolong it is", "oolong at dawn"})
			rig.Equal(t, len(wren.Buffers()), 1, "handshakes open no conversation")

			kit.Send("PRIVMSG #tea :what?", "PRIVMSG #tea :"+kit.Await(":wren PRIVMSG").Trailing())
			wren.AwaitText("#tea", "what?").Want(`{"unencrypted":true}`).Lacks("e2e")
			otto.awaitRemark("Cannot read kit")

			p.Restart()
			wren.AwaitMembers("#tea", "kit+o otto wren")
			otto.AwaitMembers("#tea", "kit+o otto wren")
			wren.say("oolong after a restart")
			otto.AwaitText("#tea", "oolong after a restart")

			kit.Send("KICK #tea otto")
			otto.AwaitRow("#tea", `type=="kick"`)
			otto.OK("join_channel", "channel", "#tea")
			wren.AwaitRow("#tea", `type=="kick"`)
			wren.say("oolong without otto")
			otto.awaitRemark("Could not decrypt a line from wren")
			rig.Becomes(t, func() bool { return strings.Contains(wren.e2e("status"), "asks to read you") }, true)
			rig.Equal(t, otto.Search("without otto"), nil)

			for _, line := range kit.AwaitN(6, "PRIVMSG") {
				rig.Equal(t, strings.HasPrefix(line.Trailing(), "+RPE2E01 "), true, line.Raw)
			}
			rig.Omits(t, strings.Join(kit.Seen(""), "\n")+p.Log(), "oolong", "語")
			rig.Omits(t, readable(wren.Network)+readable(otto.Network), "RPE2E01", "RPEE2E")
			rig.Omits(t, onDisk(t, p), "TheirKey", "HasOurKey")
		})
	}
}

func TestNothingLeavesAnEncryptedChannelInTheClear(t *testing.T) {
	t.Parallel()
	s := prepare(t, rig.ServerConfig{Caps: modernCaps, ISupport: "STATUSMSG=@+"}, "--join", "#tea,#den,##tea",
		"--on-connect", "/msg #TEA secret on connect")
	s.Run("e2e", "on", "ada", "net", "#Tea")
	s.Run("e2e", "on", "ada", "net", "#x[y]")
	s.Run("e2e", "on", "ada", "net", "#thé")
	s.Start()
	s.awaitJoin()
	s.AwaitRow(s.ServerBuffer, `text%"Could not send a command: * is encrypted*"`)

	for _, target := range []string{"#tea", "#TEA", "@#tea", "@+#Tea", "%#tea", "otto,#tea", "#den,@#tea,pia", "#X{Y}"} {
		s.Declines("e2e-channel-use-send-message", "send_raw", "line", "PRIVMSG "+target+" :secret")
		s.Declines("e2e-channel-use-send-message", "send_raw", "line", "@+x=y  :wren privmsg  "+target+" secret")
		for _, line := range []string{"NOTICE % :secret", "@+draft/react=secret TAGMSG %", "@+typing=secret TAGMSG %", "WALLCHOPS % :secret"} {
			s.Declines("e2e-channel-no-cleartext", "send_raw", "line", strings.Replace(line, "%", target, 1))
		}
		s.Declines("e2e-channel-no-cleartext", "send_action", "target", target, "text", "secret")
		s.Declines("e2e-channel-no-cleartext", "send_notice", "target", target, "text", "secret")
		if strings.ContainsAny(target, "@%,") {
			s.Declines("e2e-channel-no-cleartext", "send_message", "target", target, "text", "secret")
		}
	}
	// A server may find a message to the channel in these.
	for _, line := range []string{"@a @b PRIVMSG #tea :secret", "PRIVMSG\t#tea :secret", "PRIVMSG \t #tea :secret", "PRIVMSG #tea\t:secret",
		"PRIVMSG :#tea secret", "NOTICE #\uff54ea :secret", "NOTICE #the\u0301 :secret"} {
		s.Call("send_raw", "line", line).Want(`{"ok":false}`)
	}
	s.Declines("e2e-channel-no-cleartext", "send_message", "target", "#tea", "text", "secret\n\x01ACTION secret\x01")
	s.Declines("e2e-text-too-long", "send_message", "target", "#tea", "text", "secret\n"+strings.Repeat("secret ", 412))
	s.Declines("not-in-channel", "send_message", "target", "#x[y]", "text", "secret")
	rig.Equal(t, s.said("PRIVMSG"), nil)

	s.OK("send_message", "target", "#TEA", "text", ".secret")
	s.OK("send_message", "target", "##tea,#den", "text", "plain")
	s.Call("send_raw", "line", "@+typing=active TAGMSG #tea")
	s.irc.Await("TAGMSG #tea")
	s.OK("set_topic", "channel", "#tea", "topic", "plain")
	rig.Contains(t, s.irc.Await("PRIVMSG #tea").Raw, "+RPE2E01")
	s.irc.Await("PRIVMSG ##tea,#den plain")
	for _, line := range s.irc.Lines("") {
		rig.Omits(t, line.Raw, "secret")
	}

	s.irc.On("PRIVMSG #tea", "404 wren #tea :Cannot send")
	s.Declines("refused", "send_message", "target", "#tea", "text", "unheard")
	s.irc.Off("PRIVMSG #tea")
	s.Run("e2e", "off", "ada", "net", "#TEA")
	s.OK("send_message", "target", "#tea", "text", "open again")
	s.irc.Await("PRIVMSG #tea :open again")
	rig.Equal(t, s.Texts("#tea"), []string{".secret", "open again"})
}

func TestEncryptionFromAnIRCClient(t *testing.T) {
	t.Parallel()
	ircd := rig.NgIRCd(t)
	kit := rig.Connect(t, ircd.Addr, "kit")
	kit.Do("JOIN #tea")
	b, addr := rig.Prepare(t, ircd.URL), fmt.Sprint("127.0.0.1:", rig.Port(t))
	b.Flags = []string{"--irc-listen", "irc://" + addr}
	otto := addConfidant(b.Product, ircd.URL, "otto", "#tea", "auto-accept")
	b.Start()
	b.AwaitMembers("#tea", "kit+o otto wren")
	otto.AwaitMembers("#tea", "kit+o otto wren")
	attach := func(secret string) *rig.Client {
		client := rig.Dial(t, addr)
		client.Send("PASS ada/net:"+secret, "NICK wren", "USER wren 0 * :wren")
		client.Await("JOIN #tea")
		return client
	}
	client, agent := attach(rig.Password), attach(b.Caller.Token)

	client.Send("PRIVMSG *lurker :e2e on #tea")
	client.AwaitMention("", "Encryption is on")
	agent.Send("PRIVMSG *lurker :e2e off #tea")
	agent.AwaitMention("", "log in with your password")
	otto.say("oolong?")
	client.Await(":otto PRIVMSG #tea :oolong?")
	client.AwaitMention(":*e2e NOTICE #tea", "/msg *e2e accept #tea otto")
	client.Send("PRIVMSG *e2e :accept #tea otto")
	client.AwaitMention("", "Accepted otto")

	client.Send("PRIVMSG #tea :\x01ACTION pours oolong\x01", "PRIVMSG kit,#tea :oolong", "NOTICE #tea :oolong", "PRIVMSG #TEA :oolong!")
	client.AwaitMention("", "an action cannot be")
	otto.AwaitText("#tea", "oolong!").Want(`{"e2e":true}`)
	agent.Await(":wren PRIVMSG #tea :oolong!")
	kit.Do("PRIVMSG #tea :what?")
	client.Await("PRIVMSG #tea :[unencrypted] what?")
	rig.Omits(t, strings.Join(kit.Seen(""), "\n"), "oolong")
	rig.Omits(t, strings.Join(append(client.Seen(""), agent.Seen("")...), "\n"), "RPE2E01", "RPEE2E")
}

func TestKeysAreInBackupsAndNotInExports(t *testing.T) {
	t.Parallel()
	ircd, p, dir := rig.NgIRCd(t), rig.New(t), t.TempDir()
	wren, otto := addConfidant(p, ircd.URL, "wren", "#tea"), addConfidant(p, ircd.URL, "otto", "#tea")
	meet := func() {
		p.Start()
		for _, c := range []confidant{wren, otto} {
			rig.Becomes(t, func() string { return strings.ReplaceAll(c.Members("#tea"), "+o", "") }, "otto wren")
		}
	}
	meet()
	wren.say("oolong")
	wren.awaitRemark("asks to read you")
	wren.e2e("accept", "#tea", "otto")
	otto.AwaitText("#tea", "oolong")
	identity := wren.e2e("fingerprint")
	p.Run("backup", filepath.Join(dir, "backup"))
	p.Run("export", "wren", filepath.Join(dir, "wren.zip"))
	p.Stop()

	store, err := accounts.Open(t.Context(), p.DataDir, "")
	rig.Check(t, err)
	seed, seedErr := store.IdentitySeed(1)
	keyring, keyringErr := store.Keyring(wren.ID)
	rig.Check(t, errors.Join(seedErr, keyringErr, store.Close()))
	exported := unzipped(t, filepath.Join(dir, "wren.zip"))
	rig.Contains(t, exported, "oolong")
	for _, key := range [][]byte{seed, keyring.Channels["#tea"].Key} {
		rig.Omits(t, exported+onDisk(t, p), string(key), hex.EncodeToString(key), base64.RawStdEncoding.EncodeToString(key))
	}

	p.DataDir = filepath.Join(dir, "restored")
	p.Run("restore", filepath.Join(dir, "backup"))
	meet()
	rig.Equal(t, wren.e2e("fingerprint"), identity)
	wren.say("sencha")
	otto.AwaitText("#tea", "sencha").Want(`{"e2e":true}`)
}

func unzipped(t *testing.T, path string) string {
	archive, err := zip.OpenReader(path)
	rig.Check(t, err)
	defer archive.Close()
	var all []byte
	for _, file := range archive.File {
		content, err := fs.ReadFile(archive, file.Name)
		rig.Check(t, err)
		all = append(all, content...)
	}
	return string(all)
}

func TestSwitchingOnStopsAPaste(t *testing.T) {
	t.Parallel()
	s := boot(t, rig.ServerConfig{Caps: modernCaps}, "--send-burst", "20", "--send-rate", "2")
	finish := s.Begin("send_message", "target", "#tea", "text", strings.Join(numbered("line %d", 0, 45), "\n"))
	s.irc.Await("PRIVMSG #tea")
	s.Run("e2e", "on", "ada", "net", "#tea")
	sent := finish().Want(`{"ok":false,"error":"e2e-channel-no-cleartext"}`).Get("linesSent").Int()
	s.flush()
	rig.Equal(t, s.said("PRIVMSG"), numbered("line %d", 0, int(sent)))
	rig.Equal(t, s.Texts("#tea"), s.said("PRIVMSG"))
}

func TestUnreadableLinesDoNotFlood(t *testing.T) {
	t.Parallel()
	s := boot(t, rig.ServerConfig{Caps: modernCaps})
	s.Run("e2e", "on", "ada", "net", "#tea")
	s.OK("send_message", "target", "#tea", "text", "mine")
	wire := s.irc.Await("PRIVMSG #tea").Trailing()

	s.play(rig.Batch("chathistory #tea", prefixed("@time="+stamp(-time.Hour)+" ", []string{":wren PRIVMSG #tea :" + wire})...)...)
	for range 3 {
		s.hear(append(numbered("+RPE2E01 %d", 0, 50), wire, wire)...)
	}
	s.flush()
	rig.Equal(t, s.Texts("#tea"), []string{
		"mine", "Dropped a malformed encrypted line from otto.", "Cannot read otto yet: waiting for them to share their key.",
	})
	rig.Equal(t, len(s.irc.Lines("NOTICE otto")), 1, "requests for the key")
}

func TestE2ECommandsSayWhatIsWrong(t *testing.T) {
	t.Parallel()
	s := prepare(t, rig.ServerConfig{})
	run := func(words string) []string {
		command, rest, _ := strings.Cut(words, " ")
		return append([]string{"e2e", command, "ada", "net"}, strings.Fields(rest)...)
	}
	for words, complaint := range map[string]string{
		"on otto": "only channels", "on #tea loud": "normal, quiet or auto-accept", "on #tea,#den": "one channel",
		"accept #tea": "e2e accept CHANNEL NICK", "revoke otto": "no key of otto", "rotate #tea": "off in #tea",
		"reverify otto": "no change", "autotrust add *@*": "CHANNEL|global", "autotrust remove *@*": "no rule",
	} {
		rig.Contains(t, s.Fails(run(words)...), complaint)
	}
	for _, step := range [][2]string{
		{"status", "No channel"}, {"on #tea quiet", "dropped"}, {"on #TEA", "dropped"}, {"mode #tea auto", "Anybody"},
		{"status", "on in #tea (auto-accept)"}, {"autotrust add global *@staff.test", "every channel"},
		{"autotrust add #tea otto@*", "in #tea"}, {"autotrust", "*@staff.test"}, {"autotrust remove otto@*", "Removed"},
		{"list", "Nobody"}, {"off #tea", "in the clear"}, {"status #tea", "off in #tea"},
	} {
		rig.Contains(t, s.Run(run(step[0])...), step[1])
	}
}
