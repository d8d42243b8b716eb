package e2e

import (
	"slices"
	"strings"
	"testing"
	"time"

	"lurker/internal/rig"
)

func TestMessageObject(t *testing.T) {
	t.Parallel()
	s := boot(t, rig.ServerConfig{Caps: modernCaps})
	sent := stamp(-3 * time.Second)
	s.play("@time="+sent+";msgid=m1 :otto PRIVMSG #tea :\x02bold\x02 \x0304,12red\x03 \x04ff0000hex\x0f \x1ditalic\x1f!",
		":pia PRIVMSG #tea :\x01ACTION waves\x01", ":otto NOTICE #tea :take note", ":pia PRIVMSG wren :aside")

	s.History("#tea").At(`#(nick!="wren")#`).Want(`[
		{"networkId":%d,"target":"#tea","time":%q,"type":"message","nick":"otto","text":"bold red hex italic!","msgid":"m1"},
		{"type":"action","nick":"pia","text":"waves"},
		{"type":"notice","nick":"otto","text":"take note"}]`, s.ID, sent)
	s.AwaitText("#tea", "waves").Lacks("self", "matched", "dm", "statusPrefix", "relayedBy", "numeric", "msgid", "networkName")
	aside := s.AwaitText("pia", "aside").Want(`{"target":"pia","nick":"pia","dm":true}`)
	received, err := time.Parse("2006-01-02T15:04:05.000Z", aside.Get("time").Str)
	rig.Check(t, err)
	rig.Equal(t, time.Since(received).Abs() < time.Minute, true, "is recent:", received)
	s.Call("list_buffers").Want(`[{"target":"pia","kind":"dm","lastMessageAt":%s},{"target":"#tea","kind":"channel"}]`, aside.Get("time").Raw)
}

func TestEveryEventIsARow(t *testing.T) {
	t.Parallel()
	s := boot(t, rig.ServerConfig{Caps: "extended-join chghost invite-notify"})
	s.play(":kit JOIN #tea kit-account :Kit", ":otto MODE #tea +b-m x!*@*", ":otto TOPIC #tea :oolong", ":kit NICK kat",
		":kat CHGHOST k new.test", ":otto INVITE zed #tea", ":kat PART #tea :so long", ":otto KICK #tea pia :behave",
		":otto QUIT :good night", "482 wren #tea :Not an operator")
	s.History("#tea").Want(`[
		{"type":"join","nick":"wren"},
		{"type":"join","nick":"kit","account":"kit-account"},
		{"type":"mode","nick":"otto","text":"+b-m x!*@*","modes":[{"mode":"+b","param":"x!*@*"},{"mode":"-m"}]},
		{"type":"topic","nick":"otto","text":"oolong"},
		{"type":"nick","nick":"kit","newNick":"kat"},
		{"type":"chghost","nick":"kat","newIdent":"k","newHost":"new.test"},
		{"type":"invite","nick":"otto","invited":"zed"},
		{"type":"part","nick":"kat","text":"so long"},
		{"type":"kick","nick":"otto","kicked":"pia","text":"behave"},
		{"type":"quit","nick":"otto","text":"good night"},
		{"type":"error","numeric":"482"}]`).Lacks("0.self")
}

func TestServerBuffer(t *testing.T) {
	t.Parallel()
	s := boot(t, rig.ServerConfig{})
	s.play(":irc.test NOTICE * :Looking up your hostname", ":irc.test NOTICE wren :Restart at noon", ":otto INVITE wren #party")
	s.AwaitText(s.ServerBuffer, "The kettle is on").Want(`{"target":%q,"type":"motd","numeric":"372","nick":null}`, s.ServerBuffer)
	rig.Contains(t, s.History(s.ServerBuffer).Raw, "Looking up your hostname", "Restart at noon")
	rig.Contains(t, readable(s.Network), "#party")
	rig.Omits(t, strings.Join(s.Buffers(), " "), ":server:", "irc.test", "*")
	rig.Equal(t, s.joins(), []string{"#tea"})
	s.drop()
	s.AwaitRow(s.ServerBuffer, `nick=="lurker"`).Want(`{"type":"notice"}`)
}

func TestDMFollowsANickChange(t *testing.T) {
	t.Parallel()
	s := boot(t, rig.ServerConfig{})
	s.play(":otto PRIVMSG wren :one", ":otto NICK otter", ":otter PRIVMSG wren :two")
	rig.Equal(t, s.Buffers(), []string{"#tea", "otter"})
	rig.Equal(t, s.Texts("otter"), []string{"one", "two"})
	rig.Equal(t, s.Search("one", "target", "otter"), []string{"one"})

	// Taking a nick that already has a conversation loses neither.
	s.play(":kit PRIVMSG wren :three", ":otter NICK kit", ":kit PRIVMSG wren :four")
	rig.Equal(t, sorted(append(s.Texts("otter"), s.Texts("kit")...)), []string{"four", "one", "three", "two"})
	rig.Equal(t, slices.Contains(s.Texts("kit"), "four"), true)
}

func TestMentions(t *testing.T) {
	t.Parallel()
	s := boot(t, rig.ServerConfig{})
	check := func(cases map[string]bool) {
		t.Helper()
		for text, matched := range cases {
			s.hear(text)
			rig.Equal(t, s.Call("recent_messages", "target", "#tea", "limit", 1).Get("messages.0.matched").Bool(), matched, text)
		}
	}
	check(map[string]bool{
		"wren: hello": true, "is that WREN?": true, "\x0304wren\x03: \x0303deploy\x03 done": true,
		"pass the wrench": false, "wren_ is another": false, "oolong": false,
	})
	s.Run("user", "highlights", "ada", "oolong", "green tea")
	s.OK("set_nick", "nick", "robin")
	check(map[string]bool{"Oolong!": true, "some green tea": true, "green paint": false, "robin?": true})
	s.restart()
	check(map[string]bool{"more oolong": true})
}

func TestFallbackCharset(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		flags     []string
		raw, text string
	}{
		"default": {nil, "p\xe4iv\xe4 \x80", "päivä €"},
		"koi8-r":  {[]string{"--charset", "koi8-r"}, "\xde\xc1\xca", "чай"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := boot(t, rig.ServerConfig{}, c.flags...)
			s.hear(c.raw, "still UTF-8: 語")
			rig.Equal(t, s.Texts("#tea"), []string{c.text, "still UTF-8: 語"})
			rig.Equal(t, s.Search(strings.Fields(c.text)[0]), []string{c.text})
		})
	}
}

func TestMalformedLinesLoseNothing(t *testing.T) {
	t.Parallel()
	s := boot(t, rig.ServerConfig{Caps: modernCaps + " extended-join away-notify chghost"})
	bad := []string{
		"", " ", "@", ":", "@a=b ", "@a=b :x", ":irc.test", ":irc.test ", ": PRIVMSG", "\x00", "\xff\xfe", "@time=never;label=9 ACK",
		"@batch=unopened :otto AWAY", ":irc.test BATCH -unopened", ":irc.test BATCH :", ":irc.test BATCH +", ":otto PRIVMSG :",
		":otto PRIVMSG wren :\x01", ":otto PRIVMSG wren :\x01\x01", ":otto PRIVMSG @ :x", ":otto MODE #tea :", ":otto MODE #tea +ooo",
		":otto NICK :", ":otto JOIN :", "353 wren = #gone :@ +", "005 wren PREFIX=(ov CHANMODES= MODES=-1 LINELEN=1 - = :are supported",
	}
	for command := range strings.FieldsSeq("PRIVMSG NOTICE TAGMSG JOIN PART KICK MODE TOPIC NICK INVITE CHGHOST ACCOUNT SETNAME" +
		" CAP BATCH FAIL WARN NOTE PING PONG AUTHENTICATE") {
		bad = append(bad, command, ":stranger "+command, ":stranger "+command+" #gone")
	}
	for _, numeric := range numbered("%03d", 2, 1000) {
		bad = append(bad, ":irc.test "+numeric, numeric+" wren", numeric+" wren #gone")
	}
	s.hear("before")
	s.play(append(bad, "305 wren :Back, after the 306 among those")...)
	s.irc.Write("@time=never  :otto!o@h  PRIVMSG  #tea  :odd but clear\n:otto!o@h PRIV")
	s.AwaitText("#tea", "odd but clear")
	s.irc.Write("MSG #tea :in two parts\r\n")
	s.play()
	s.OK("send_message", "target", "#tea", "text", "after")
	rig.Equal(t, s.Texts("#tea"), []string{"before", "odd but clear", "in two parts", "after"})
	rig.Equal(t, s.Members("#tea"), "otto pia wren")
	rig.Equal(t, len(s.irc.Conns()), 1, "connections")
}

func TestLongestLegalLineIsKept(t *testing.T) {
	t.Parallel()
	s := boot(t, rig.ServerConfig{Caps: modernCaps})
	text := strings.Repeat("x", 470)
	s.play("@+example.test/tag=" + strings.Repeat("t", 8170) + " :otto PRIVMSG #tea :" + text)
	rig.Equal(t, s.Texts("#tea"), []string{text})
}

func TestEndlessLineIsReportedAndLosesNothing(t *testing.T) {
	t.Parallel()
	s := boot(t, rig.ServerConfig{})
	s.irc.Forget()
	s.irc.Send(":otto PRIVMSG #tea :before")
	s.irc.Write(":otto!o@h PRIVMSG #tea :" + strings.Repeat("x", 8<<20))
	rig.Eventually(t, "a report", func() bool { return strings.Contains(readable(s.Network), "too long") })
	s.irc.Write("\r\n")
	rig.Eventually(t, "the log to go on", func() bool {
		s.irc.Send(":otto PRIVMSG #tea :after")
		return len(s.Search("after")) > 0
	})
	rig.Equal(t, slices.Compact(s.Texts("#tea")), []string{"before", "after"})
}

func TestOwnQueriesHideNoUnrelatedLine(t *testing.T) {
	t.Parallel()
	s := prepare(t, rig.ServerConfig{})
	for _, query := range []string{"MODE #tea", "WHO #tea"} {
		s.irc.Handle(query, func(c *rig.Conn, line rig.Line) []string {
			return append(c.Usual(line), "372 wren :during "+query)
		})
	}
	s.Start()
	s.AwaitText(s.ServerBuffer, "during MODE #tea")
	s.AwaitText(s.ServerBuffer, "during WHO #tea")
	s.History(s.ServerBuffer).Lacks(`#(numeric=="324")`, `#(numeric=="315")`)
}

func TestOldCharsetInAChannelWithAUTF8Name(t *testing.T) {
	t.Parallel()
	s := boot(t, rig.ServerConfig{}, "--join", "#sää")
	s.play(":otto PRIVMSG #sää :p\xe4iv\xe4\xe4")
	rig.Equal(t, s.Buffers(), []string{"#sää"})
	rig.Equal(t, s.Texts("#sää"), []string{"päivää"})
}

func TestServerWithoutADotInItsNameOpensNoDM(t *testing.T) {
	t.Parallel()
	s := prepare(t, rig.ServerConfig{})
	s.irc.Handle("CAP END", func(c *rig.Conn, line rig.Line) []string {
		_, _ = c.Write([]byte(":ergo 001 wren :Welcome\r\n:ergo NOTICE wren :Restart at noon\r\n")) // The wait below reports a failure.
		return c.Usual(line)
	})
	s.Start()
	s.AwaitText(s.ServerBuffer, "Restart at noon")
}
