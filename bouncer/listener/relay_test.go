package listener

import (
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"lurker/internal/irctext"
	"lurker/internal/rig"
)

const richCaps = modernCaps + " multi-prefix userhost-in-names extended-join away-notify account-notify account-tag chghost setname invite-notify"

func TestWelcome(t *testing.T) {
	s := boot(t, rig.ServerConfig{Caps: richCaps, ISupport: "NETWORK=Teanet MONITOR=100 NAMESX CHATHISTORY=50", Members: "@+otto!o@kettle.test"})
	s.play("332 wren #tea :Oolong only", "333 wren #tea otto 1700000000", ":otto MODE #tea +s", ":wren MODE wren +i")
	s.OK("set_away", "message", "brewing")

	plain := s.attach("ada/net", "").ask()
	rig.Contains(t, strings.Join(plain, "\n"), "NETWORK=Teanet", "CASEMAPPING=rfc1459", "CHATHISTORY=1000", "BOUNCER_NETID=1")
	rig.Omits(t, strings.Join(plain, "\n"), "MONITOR", "NAMESX")
	want(t, plain[len(plain)-7:], ":wren MODE wren +i", "306 wren You have been marked as being away", ":wren JOIN #tea",
		"332 wren #tea Oolong only", "333 wren #tea otto 1700000000", "353 wren @ #tea @otto wren", "366 wren #tea End of /NAMES list")
	rich := s.attach("ada/net", richCaps)
	want(t, rich.Seen("JOIN"), "JOIN #tea * wren")
	want(t, rich.Seen("353"), "353 wren @ #tea @+otto!o@kettle.test wren!~wren@client.test")
}

func TestCapNegotiation(t *testing.T) {
	s := boot(t, rig.ServerConfig{Caps: "cap-notify account-notify"})
	c := s.dial()
	offer := c.raw("CAP LS 302")[0]
	rig.Contains(t, offer, slices.Concat(strings.Fields(richCaps), []string{"sasl=OAUTHBEARER,PLAIN", "soju.im/search", "draft/read-marker"})...)
	if len(offer) > 510-30 {
		t.Errorf("the offer has %d bytes, which leaves no room for a nick", len(offer))
	}
	rig.Omits(t, c.raw("CAP LS")[0], "=")
	want(t, c.ask("CAP REQ :batch nonsense", "CAP REQ :-cap-notify", "CAP REQ :away-notify batch", "CAP REQ :-batch", "CAP LIST", "CAP WHAT"),
		"CAP * NAK batch nonsense", "CAP * NAK -cap-notify", "CAP * ACK away-notify batch", "CAP * ACK -batch",
		"CAP * LIST away-notify cap-notify", "410 * WHAT Invalid CAP command")

	want(t, c.ask(passLogin(rig.Password, "ada/net")...))
	c.Do("CAP END")
	want(t, c.Seen("CAP"), "CAP wren DEL away-notify setname")
	c.Forget()
	want(t, c.ask("CAP REQ away-notify"), "CAP wren NAK away-notify")
	s.irc.Send(":irc.test CAP wren NEW :away-notify")
	c.Await("CAP wren NEW away-notify")
}

func TestAClientGetsOnlyWhatItAskedFor(t *testing.T) {
	s := boot(t, rig.ServerConfig{Caps: richCaps, Members: "@+otto pia"})
	plain, timed, rich := s.client(""), s.client("server-time"), s.client(richCaps)
	now := irctext.FormatTime(time.Now())
	tags := "@time=" + now + ";account=o;msgid=m1;+x=a\\sb "
	s.play(tags + ":otto PRIVMSG #tea :hi")
	want(t, plain.raw(), ":otto!otto@users.test PRIVMSG #tea :hi")
	want(t, timed.raw(), "@time="+now+" :otto!otto@users.test PRIVMSG #tea :hi")
	want(t, rich.raw(), tags+":otto!otto@users.test PRIVMSG #tea :hi")

	s.play(":kit JOIN #tea kit-account :Kit K", ":kit AWAY :out", ":kit ACCOUNT *", ":kit SETNAME :Kat", "@+typing=active :kit TAGMSG #tea",
		":otto INVITE pia #tea", ":otto INVITE wren #den", ":otto CHGHOST o new.test",
		"353 wren = #tea :@+otto!o@new.test", "352 wren #tea o new.test irc.test otto H*@+ :0 Otto", "319 wren otto :@+#tea #den")
	want(t, plain.ask(), ":kit JOIN #tea", ":otto INVITE wren #den", ":otto QUIT Changing host", ":otto JOIN #tea", "MODE #tea +ov otto otto",
		"353 wren = #tea @otto", "352 wren #tea o new.test irc.test otto H*@ 0 Otto", "319 wren otto @#tea #den")
	want(t, rich.ask(), ":kit JOIN #tea kit-account Kit K", ":kit AWAY out", ":kit ACCOUNT *", ":kit SETNAME Kat", ":kit TAGMSG #tea",
		":otto INVITE pia #tea", ":otto INVITE wren #den", ":otto CHGHOST o new.test",
		"353 wren = #tea @+otto!o@new.test", "352 wren #tea o new.test irc.test otto H*@+ 0 Otto", "319 wren otto @+#tea #den")
}

func TestWhoxHasAsManyRanksAsTheClientTakes(t *testing.T) {
	s := boot(t, rig.ServerConfig{Caps: "multi-prefix"})
	plain, rich := s.client(""), s.client("multi-prefix")
	for fields, reply := range map[string]string{
		"%f":                 "G@+",
		"%afnct,7":           "7 +tea otto H*@+ account",
		"n%tcuihsnfdlaor,12": "12 #tea ~o 127.0.0.1 host irc.test otto H@+B 0 5 0 n/a @+",
		"%nr,f":              "otto @+",
	} {
		s.irc.On("WHO", "354 wren "+reply, "315 wren #tea End")
		want(t, rich.ask("WHO #tea "+fields), "354 wren "+reply, "315 wren #tea End")
		if !strings.HasSuffix(fields, ",f") {
			reply = strings.Replace(reply, "@+", "@", 1)
		}
		want(t, plain.ask("WHO #tea "+fields), "354 wren "+reply, "315 wren #tea End")
	}
}

func TestOnePresence(t *testing.T) {
	for name, caps := range serverKinds {
		t.Run(name, func(t *testing.T) {
			s := boot(t, rig.ServerConfig{Caps: caps})
			plain, echo, znc := s.client(""), s.client("echo-message"), s.client("znc.in/self-message")
			want(t, plain.ask("PRIVMSG #tea :one"))
			want(t, echo.ask("PRIVMSG otto :two"), ":wren PRIVMSG #tea one", ":wren PRIVMSG otto two")
			s.OK("send_action", "target", "#tea", "text", "three")
			three := ":wren PRIVMSG #tea \x01ACTION three\x01"
			want(t, plain.ask(), ":*lurker NOTICE wren You to otto: two", three)
			want(t, echo.ask(), three)
			want(t, znc.ask(), ":wren PRIVMSG #tea one", ":wren PRIVMSG otto two", three)
			want(t, s.Texts("#tea"), "one", "three")

			s.irc.On("LIST", "321 wren Channel :Users", "322 wren #tea 3 :Tea", "323 wren :End")
			plain.Send("WHOIS otto", "MODE #tea b")
			echo.Send("LIST", "WHO pia")
			want(t, plain.ask(), "311 wren otto otto users.test * Real otto", "318 wren otto End of WHOIS", "368 wren #tea End of bans")
			want(t, echo.ask(), "321 wren Channel Users", "322 wren #tea 3 Tea", "323 wren End", "315 wren pia End of WHO")
			s.OK("whois", "nick", "pia")
			s.irc.On("PRIVMSG #tea :no", "404 wren #tea :Cannot send")
			want(t, echo.ask("PRIVMSG #tea :no"), "404 wren #tea Cannot send")
			want(t, znc.ask())

			shared := []string{":wren JOIN #den", "353 wren = #den otto pia wren", "366 wren #den End of NAMES",
				":wren NICK robin", ":robin PART #den", "306 robin You are away"}
			plain.Do("JOIN #den", "NICK robin")
			want(t, znc.ask("PART #den", "AWAY :out"), shared...)
			want(t, echo.ask(), shared...)

			plain.quit()
			want(t, s.irc.Seen("QUIT"))
			want(t, echo.ask("TIME"), "391 robin irc.test Teatime")
		})
	}
}

func TestLabeledResponses(t *testing.T) {
	for name, caps := range serverKinds {
		t.Run(name, func(t *testing.T) {
			s := boot(t, rig.ServerConfig{Caps: caps})
			c, other := s.client("batch labeled-response echo-message"), s.client("batch labeled-response")
			const me = ":wren!~wren@client.test "
			want(t, c.raw("@label=a PRIVMSG #tea :hi"), "@label=a "+me+"PRIVMSG #tea :hi")
			want(t, other.raw("@label=b PRIVMSG #tea :ho"), me+"PRIVMSG #tea :hi", "@label=b :lurker.bouncer ACK")
			want(t, c.raw("@label=c WHOIS otto"), me+"PRIVMSG #tea :ho", "@label=c :lurker.bouncer BATCH +1 labeled-response",
				"@batch=1 :irc.test 311 wren otto otto users.test * :Real otto", "@batch=1 :irc.test 318 wren otto :End of WHOIS", ":lurker.bouncer BATCH -1")
			want(t, c.raw("@label=d CHATHISTORY LATEST pia * 5"), "@label=d :lurker.bouncer BATCH +2 chathistory pia", ":lurker.bouncer BATCH -2")
			want(t, c.raw("@label=e AWAY"), "@label=e :irc.test 305 wren :You are back")
			want(t, c.raw("@label=f PONG x", "@label=g JOIN"), "@label=f :lurker.bouncer ACK", "@label=g :lurker.bouncer 461 wren JOIN :Not enough parameters")
			s.irc.Handle("PRIVMSG wren", func(conn *rig.Conn, line rig.Line) []string {
				conn.Send(":wren PRIVMSG wren :note")
				return conn.Usual(line)
			})
			want(t, slices.Sorted(slices.Values(ungrouped(c.heard("@label=h PRIVMSG wren :note")))), "PRIVMSG", "h PRIVMSG")
		})
	}
}

// ungrouped gives each line that is not a BATCH as its command, after the label that it falls under.
func ungrouped(lines []rig.Line) (commands []string) {
	labels := map[string]string{}
	for _, line := range lines {
		if line.Command == "BATCH" {
			labels[line.Params[0][1:]] = line.Tags["label"]
		} else {
			commands = append(commands, strings.TrimSpace(line.Tags["label"]+labels[line.Tags["batch"]]+" "+line.Command))
		}
	}
	return commands
}

func TestACTCPGetsOneAnswer(t *testing.T) {
	s := boot(t, rig.ServerConfig{})
	older, newer := s.client("echo-message"), s.client("")
	s.play(":otto PRIVMSG wren :\x01VERSION\x01", ":otto PRIVMSG wren :\x01FINGER\x01", ":otto PRIVMSG wren :\x01DCC SEND a 1 2\x01")
	s.irc.AwaitMention("NOTICE otto", "VERSION lurker")
	want(t, newer.ask("PRIVMSG #tea :\x01TIME\x01"), ":otto PRIVMSG wren \x01FINGER\x01", ":otto PRIVMSG wren \x01DCC SEND a 1 2\x01")
	want(t, older.ask(), ":otto PRIVMSG wren \x01DCC SEND a 1 2\x01")
}

func TestTheNetworkComesAndGoes(t *testing.T) {
	s := boot(t, rig.ServerConfig{}, "--join", "#tea,#reg,#old")
	c := s.client("")
	s.OK("disconnect_network")
	c.AwaitMention(":*lurker NOTICE", "disconnected")
	c.Forget()
	want(t, c.ask("PRIVMSG #tea :anyone?", "WHO #tea", "PART #old", "JOIN #new key"),
		"404 wren #tea Not sent: the network is not connected", "315 wren #tea End of /WHO list", ":wren PART #old",
		":*lurker NOTICE wren The network is not connected; lurker will join #new when it is")

	s.irc.On("NICK wren", "433 * wren :In use")
	s.irc.On("JOIN", ":wren_ JOIN #tea", "366 wren_ #tea :End", "477 wren_ #reg :Identify first")
	s.OK("connect_network")
	c.Await(":wren NICK wren_")
	c.Await(":wren_ JOIN #tea")
	c.AwaitMention("KICK #reg wren_", "Identify first")
	s.irc.Await("JOIN #new,#tea,#reg key")

	s.irc.Off("JOIN")
	c.Send("JOIN #reg")
	c.Await(":wren_ JOIN #reg")
}

func TestAttachingCostsTheNetworkNothing(t *testing.T) {
	s := boot(t, rig.ServerConfig{})
	c := s.client("")
	s.irc.Forget()
	want(t, c.ask("JOIN #TEA", "MODE #tea"), "324 wren #tea +nt")
	want(t, s.irc.Seen(""))
	c.Do("MODE #tea", "PART #tea", "JOIN #tea")
	want(t, s.irc.Seen("MODE")[:1], "MODE #tea")
	want(t, s.irc.Seen("JOIN"), "JOIN #tea")
}

func TestAPasteIsPacedAndComplete(t *testing.T) {
	s := boot(t, rig.ServerConfig{}, "--send-burst", "5", "--send-rate", "200")
	var lines, seen []string
	for i := range 60 {
		lines, seen = append(lines, fmt.Sprint("PRIVMSG #tea :line", i)), append(seen, fmt.Sprint("PRIVMSG #tea line", i))
	}
	long := strings.Repeat("語", 160)
	c := s.client("")
	c.Send(append(lines, "PRIVMSG #tea :"+long, "QUIT")...)
	c.Await("ERROR")
	sent := s.irc.Seen("PRIVMSG")
	want(t, sent[:60], seen...)
	rig.Equal(t, len(sent), 62)
	rig.Equal(t, strings.ReplaceAll(strings.Join(sent[60:], ""), "PRIVMSG #tea ", ""), long)
}

func TestAClientThatStopsReadingSlowsNobody(t *testing.T) {
	s := boot(t, rig.ServerConfig{Caps: "message-tags"})
	stuck, err := net.Dial("tcp", s.addr)
	rig.Check(t, err)
	defer stuck.Close()
	fmt.Fprintf(stuck, "PASS ada/net@stuck:%s\r\nCAP REQ message-tags\r\nNICK a\r\nUSER a 0 * :a\r\nCAP END\r\n", rig.Password)
	c := s.client("")
	rig.Eventually(t, "both to attach", func() bool { return strings.Contains(c.texts("LURKER clients"), "stuck") })

	// More than any socket buffer holds, in lines that are not stored.
	s.irc.Write(strings.Repeat("@+x="+strings.Repeat("x", 4000)+" :otto!o@h TAGMSG #tea\r\n", 4000))
	s.play(":otto PRIVMSG #tea :still here")
	rig.Equal(t, c.texts(), "still here")
	rig.Equal(t, s.attach("ada/net@stuck", "server-time").texts(), "still here")
}

func TestAClientThatStopsReadingIsDropped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ours, theirs := net.Pipe()
		go fmt.Fprint(theirs, "PING unread\r\n")
		server, start := new(Server), time.Now()
		newClient(t.Context(), server, ours, server.lobby.enter(ours)).run()
		rig.Equal(t, time.Since(start), writeTimeout+lingerTime)
		_, err := theirs.Read(make([]byte, 1))
		rig.Equal(t, errors.Is(err, io.EOF), true, err)
	})
}

func TestAutoAway(t *testing.T) {
	s := boot(t, rig.ServerConfig{})
	c := s.client("")
	rig.Equal(t, c.texts("PRIVMSG *lurker :autoaway 0s Out for tea"), "After 0s with nobody attached you are away: Out for tea")
	second := s.client("")
	c.quit()
	second.Do("TIME")
	want(t, s.irc.Seen("AWAY"))
	second.quit()
	s.irc.Await("AWAY :Out for tea")

	s.irc.Drop()
	s.irc.Await("AWAY :Out for tea")
	c = s.attach("ada/net", "")
	c.Await("305")
	c.Do("AWAY :my own")
	c.quit()
	s.client("").Do("TIME")
	want(t, s.irc.Seen("AWAY"), "AWAY Out for tea", "AWAY", "AWAY my own")
}
