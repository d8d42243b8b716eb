package e2e

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"lurker/internal/rig"
)

// verdictRoutes are the three ways to learn what became of a write, with the capabilities behind each.
var verdictRoutes = map[string]string{"label": modernCaps, "echo": echoCaps, "ping": ""}

// onEveryRoute runs a test once for each of the [verdictRoutes].
func onEveryRoute(t *testing.T, test func(*testing.T, *stage)) {
	t.Parallel()
	for name, caps := range verdictRoutes {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, boot(t, rig.ServerConfig{Caps: caps}))
		})
	}
}

func TestSentLinesAreConfirmedAndStoredOnce(t *testing.T) {
	onEveryRoute(t, func(t *testing.T, s *stage) {
		for _, c := range []struct{ kind, target, wire string }{
			{"message", "#tea", "PRIVMSG #tea :hé there"},
			{"action", "otto", "PRIVMSG otto :\x01ACTION hé there\x01"},
			{"notice", "pia", "NOTICE pia :hé there"},
			{"message", "wren", "PRIVMSG wren :hé there"},
		} {
			s.OK("send_"+c.kind, "target", c.target, "text", "hé there").Want(`{"confirmed":true}`)
			s.irc.Await(c.wire)
			rig.Equal(t, s.Texts(c.target), []string{"hé there"}, "as soon as the call returns")
			s.AwaitText(c.target, "hé there").Want(`{"type":%q,"nick":"wren","self":true}`, c.kind).Lacks("dm", "matched")
		}
		s.OK("send_message", "target", "#tea", "text", "wren again\nwren again")
		s.play()
		rig.Equal(t, s.Texts("#tea"), []string{"hé there", "wren again", "wren again"})
		s.AwaitText("#tea", "wren again").Lacks("matched")
	})
}

func TestRefusalsReachTheCaller(t *testing.T) {
	onEveryRoute(t, func(t *testing.T, s *stage) {
		for _, c := range []struct{ tool, request, numeric, subject string }{
			{"send_message", "PRIVMSG #tea", "404", "#tea"},
			{"send_action", "PRIVMSG #tea", "477", "#tea"},
			{"send_notice", "NOTICE #tea", "404", "#tea"},
			{"send_raw", "PRIVMSG #tea", "404", "#tea"},
			{"join_channel", "JOIN #den", "474", "#den"},
			{"set_topic", "TOPIC #tea", "482", "#tea"},
			{"set_channel_modes", "MODE #tea +m", "482", "#tea"},
			{"set_nick", "NICK robin", "433", "robin"},
			{"whois", "WHOIS", "401", "otto"},
		} {
			s.irc.On(c.request, c.numeric+" wren "+c.subject+" :Not today")
			s.Declines("refused", c.tool, valid(c.tool)...).Want(`{"numeric":%q,"text":"Not today"}`, c.numeric)
		}
		s.play()
		rig.Equal(t, s.Texts("#tea"), nil, "shown as sent")
		rig.Contains(t, s.AwaitRow("#tea", `type=="error"`).Get("text").Str, "Not today")
		s.State().Want(`{"nick":"wren"}`)
		s.drop()
		rig.Equal(t, s.joins(), []string{"#tea"})
		rig.Equal(t, s.said("NICK"), []string{"wren"})
	})
}

func TestStandardReplyIsARefusal(t *testing.T) {
	onEveryRoute(t, func(t *testing.T, s *stage) {
		s.irc.On("PRIVMSG", ":irc.test FAIL PRIVMSG INVALID_UTF8 :Not today")
		s.Declines("refused", "send_message", valid("send_message")...).Want(`{"text":"Not today"}`)
		rig.Equal(t, s.Texts("#tea"), nil, "shown as sent")
	})
}

func TestConcurrentCallsGetTheirOwnVerdicts(t *testing.T) {
	onEveryRoute(t, func(t *testing.T, s *stage) {
		var calls []func() rig.JSON
		var delivered []string
		for i, text := range numbered("text%02d", 0, 12) {
			if i%3 == 0 {
				s.irc.On("PRIVMSG #tea "+text, "404 wren #tea :Not "+text)
			} else {
				delivered = append(delivered, text)
			}
			calls = append(calls, s.Begin("send_message", "target", "#tea", "text", text))
		}
		for i, finish := range calls {
			if i%3 == 0 {
				finish().Want(`{"ok":false,"text":"Not text%02d"}`, i)
			} else {
				finish().Want(`{"ok":true}`)
			}
		}
		rig.Equal(t, sorted(s.Texts("#tea")), delivered)
	})
}

func TestUnrelatedErrorIsNoRefusal(t *testing.T) {
	onEveryRoute(t, func(_ *testing.T, s *stage) {
		s.irc.Handle("PRIVMSG", func(c *rig.Conn, line rig.Line) []string {
			c.Send("404 wren #elsewhere :Cannot send")
			return c.Usual(line)
		})
		s.OK("send_message", valid("send_message")...).Want(`{"confirmed":true}`)
	})
}

func TestSilentServerLeavesAWriteUnconfirmed(t *testing.T) {
	onEveryRoute(t, func(t *testing.T, s *stage) {
		s.irc.On("")
		s.OK("send_message", "target", "#tea", "text", "anyone there").Want(`{"confirmed":false}`)
		rig.Equal(t, s.said("PRIVMSG"), []string{"anyone there"})
	})
}

func TestEchoIsWhatHistoryKeeps(t *testing.T) {
	t.Parallel()
	s := boot(t, rig.ServerConfig{Caps: modernCaps})
	s.irc.On("PRIVMSG", "@msgid=m1 :wren PRIVMSG #tea :what the ****")
	s.OK("send_message", "target", "#tea", "text", "what the heck")
	rig.Equal(t, s.irc.Await("PRIVMSG").Tags["label"] != "", true, "the request has a label")
	s.History("#tea").At(`#(type=="message")#`).Want(`[{"text":"what the ****","self":true,"msgid":"m1"}]`)
}

func TestLongTextIsSplitToFitWhenRelayed(t *testing.T) {
	t.Parallel()
	host := strings.Repeat("h", 58) + ".test"
	s := boot(t, rig.ServerConfig{Host: host})
	words := numbered("word%03d", 0, 200)
	for _, tool := range []string{"send_message", "send_notice", "send_action"} {
		for separator, text := range map[string]string{" ": strings.Join(words, " "), "": strings.Repeat("語", 400)} {
			s.irc.Forget()
			s.OK(tool, "target", "#tea", "text", text)
			var pieces []string
			for _, line := range append(s.irc.Lines("PRIVMSG"), s.irc.Lines("NOTICE")...) {
				relayed := fmt.Sprintf(":wren!~wren@%s %s #tea :%s\r\n", host, line.Command, line.Trailing())
				rig.Equal(t, len(relayed) <= 512 && utf8.ValidString(relayed), true, "fits and is UTF-8:", relayed)
				rig.Equal(t, strings.HasPrefix(line.Trailing(), "\x01ACTION "), tool == "send_action", line.Raw)
				pieces = append(pieces, strings.Trim(strings.TrimPrefix(line.Trailing(), "\x01ACTION "), " \x01"))
			}
			rig.Equal(t, strings.Join(pieces, separator), text, tool)
		}
	}
	s.irc.Forget()
	s.OK("send_message", "target", "#tea", "text", "one\n\n  two\r\n:three\r/four")
	rig.Equal(t, s.said("PRIVMSG"), []string{"one", "  two", ":three", "/four"})
}

func TestWhatCannotBeSplitMustFit(t *testing.T) {
	t.Parallel()
	s := boot(t, rig.ServerConfig{ISupport: "TOPICLEN=20 NICKLEN=9 CHANNELLEN=10"})
	s.Call("set_topic", "channel", "#tea", "topic", strings.Repeat("t", 21)).Want(`{"ok":false}`)
	s.Call("set_nick", "nick", strings.Repeat("n", 10)).Want(`{"ok":false}`)
	s.Call("join_channel", "channel", "#"+strings.Repeat("c", 10)).Want(`{"ok":false}`)
	s.Call("send_raw", "line", "PRIVMSG #tea :"+strings.Repeat("r", 600)).Want(`{"ok":false}`)
	s.Call("send_message", "target", strings.Repeat("t", 600), "text", "hi").Want(`{"ok":false}`)
	s.requireSilence()
}

func TestRawLineReturnsItsReplies(t *testing.T) {
	onEveryRoute(t, func(t *testing.T, s *stage) {
		s.irc.On("LIST", "322 wren #tea 3 :Green", "322 wren #den 1 :Dark", "323 wren :End of LIST")
		result := s.OK("send_raw", "line", " LIST  :>0 ").Want(`{"serverBuffer":%q}`, s.ServerBuffer)
		rig.Equal(t, strings.HasSuffix(s.irc.Await("LIST").Raw, "LIST  :>0"), true, "the line goes as typed")
		rig.Equal(t, result.Get("replies.#").Int(), 3, result.Raw)
		rig.Contains(t, result.Get("replies").Raw, "322", "Green", "Dark", "End of LIST")
		s.AwaitText(s.ServerBuffer, "#tea 3 Green").Want(`{"type":"motd","numeric":"322","nick":null}`)

		s.OK("send_raw", "line", "PRIVMSG #tea :typed raw")
		s.play()
		rig.Equal(t, s.Texts("#tea"), []string{"typed raw"})
	})
}

func TestWhoisIsParsed(t *testing.T) {
	onEveryRoute(t, func(t *testing.T, s *stage) {
		s.irc.On("WHOIS", "311 wren Otto ident otto.test * :Otto Real", "319 wren Otto :@#tea #den", "312 wren Otto leaf.test :A leaf",
			"301 wren Otto :asleep", "330 wren Otto otto-account :is logged in as", "317 wren Otto 42 1700000000 :seconds idle",
			"318 wren otto :End of WHOIS")
		result := s.OK("whois", "nick", "otto").Want(`{"serverBuffer":%q}`, s.ServerBuffer)
		rig.Contains(t, result.Get("whois").Raw, `"Otto"`, `"ident"`, `"otto.test"`, `"Otto Real"`, `#tea"`, `"#den"`, `"leaf.test"`,
			`"asleep"`, `"otto-account"`, `:42`)
		s.AwaitText(s.ServerBuffer, "Otto ident otto.test * Otto Real").Want(`{"numeric":"311"}`)
	})
}

func TestAwayOnOneNetworkOrAll(t *testing.T) {
	t.Parallel()
	s := boot(t, rig.ServerConfig{})
	two := s.addNetwork("two")
	s.OK("set_away", "message", "at lunch")
	s.Caller.Call("set_away", "message", "gone home").Want(`{"ok":true,"away":true}`)
	two.OK("set_away", "message", " ").Want(`{"away":false}`)
	s.flush()
	two.flush()
	rig.Equal(t, s.said("AWAY"), []string{"at lunch", "gone home"})
	rig.Equal(t, two.said("AWAY"), []string{"gone home", ""})
}

func TestPasswordsAreSentButNeverKept(t *testing.T) {
	onEveryRoute(t, func(t *testing.T, s *stage) {
		for _, c := range [][2]string{
			{"NickServ", "IDENTIFY madeuppw"},
			{"nickserv", "identify wren madeuppw"},
			{"NickServ@services.test", "id madeuppw"},
			{"NickServ", "REGISTER madeuppw wren@example.invalid"},
			{"NickServ", "SET PASSWORD madeuppw"},
			{"NickServ", "GHOST wren madeuppw"},
			{"ChanServ", "IDENTIFY #tea madeuppw"},
			{"Q@CServe.test", "AUTH wren madeuppw"},
		} {
			s.OK("send_message", "target", c[0], "text", c[1])
			s.irc.Await("PRIVMSG " + c[0] + " :" + c[1])
		}
		for _, line := range []string{
			"OPER wren madeuppw", "PASS madeuppw", "NS IDENTIFY madeuppw", "NICKSERV :IDENTIFY madeuppw",
			"privmsg NickServ :IDENTIFY madeuppw", "NOTICE NickServ :IDENTIFY madeuppw",
		} {
			s.Call("send_raw", "line", line)
			s.irc.Await(line)
		}
		s.OK("send_message", "target", "#tea", "text", "identify this leaf")
		s.play()
		rig.Equal(t, s.Search("madeuppw"), nil)
		rig.Equal(t, s.Texts("#tea"), []string{"identify this leaf"})
		rig.Omits(t, readable(s.Network)+s.Log()+onDisk(t, s.Product), "madeuppw")
	})
}
