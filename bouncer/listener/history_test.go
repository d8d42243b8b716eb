package listener

import (
	"fmt"
	"io"
	"net"
	"regexp"
	"strings"
	"testing"

	"lurker/internal/rig"
)

// said returns lines of otto's in #tea, each with its number as its second, msgid and text.
func said(from, to int) (lines []string) {
	for i := from; i <= to; i++ {
		lines = append(lines, fmt.Sprintf("@time=%s;msgid=m%d :otto PRIVMSG #tea :%[2]d", at(i), i))
	}
	return lines
}

func TestBacklog(t *testing.T) {
	s := boot(t, rig.ServerConfig{Caps: echoCaps})
	s.play(said(1, 1)...)
	laptop, phone := s.attach("ada/net@laptop", "server-time"), s.attach("ada/net@phone", "server-time")
	rig.Equal(t, laptop.texts("PRIVMSG #tea :mine"), "1", "a new client gets what is unread")
	laptop.quit()
	s.play(said(2, 2)...)
	rig.Equal(t, phone.texts(), "1 mine 2")
	phone.quit()
	s.play(append(said(3, 3), "@time="+at(4)+" :pia PRIVMSG wren :psst", ":kit JOIN #tea")...)
	rig.Equal(t, s.attach("ada/net@laptop", historyCaps).texts(), "", "such a client asks for itself")

	s.Restart()
	laptop = s.attach("ada/net@LAPTOP", "server-time")
	var got []string
	for _, line := range laptop.Lines("PRIVMSG") {
		got = append(got, line.Raw)
	}
	want(t, got, "@time="+at(4)+" :pia!pia@users.test PRIVMSG wren :psst",
		"@time="+at(2)+" :otto!otto@users.test PRIVMSG #tea :2", "@time="+at(3)+" :otto!otto@users.test PRIVMSG #tea :3")
	laptop.Do()
	rig.Equal(t, s.attach("ada/net@laptop", "").texts(), "", "while the first is still attached")
	rig.Equal(t, s.attach("ada/net@phone", "").texts(), "[2024-05-01 10:00:04 UTC] psst [2024-05-01 10:00:03 UTC] 3")
}

func TestLinesToADeadClientAreNotLost(t *testing.T) {
	s := boot(t, rig.ServerConfig{})
	conn, err := net.Dial("tcp", s.addr)
	rig.Check(t, err)
	defer conn.Close()
	fmt.Fprintf(conn, "PASS ada/net:%s\r\nNICK a\r\nUSER a 0 * :a\r\n", rig.Password)
	_, err = conn.Read(make([]byte, 1))
	rig.Check(t, err)
	s.play(":otto PRIVMSG #tea :unseen")
	rig.Check(t, conn.(*net.TCPConn).CloseWrite())
	_, _ = io.Copy(io.Discard, conn)
	rig.Equal(t, s.attach("ada/net", "server-time").texts(), "unseen")
}

func TestAttachingDuringAFloodGivesEachLineOnce(t *testing.T) {
	s := boot(t, rig.ServerConfig{})
	s.attach("ada/net", "").quit()
	c := s.dial(append(passLogin(rig.Password, "ada/net"), "PING in")...)
	count := 0
	for after := 0; after < 5 && count < maxBacklog-10; after += len(c.Lines("PONG")) {
		var lines []string
		for range 3 {
			count++
			lines = append(lines, fmt.Sprint(":otto PRIVMSG #tea :", count))
		}
		s.irc.Do(lines...)
	}
	s.play()
	c.Do()
	lines := c.Lines("PRIVMSG")
	rig.Equal(t, len(lines), count)
	for i, line := range lines {
		rig.Equal(t, regexp.MustCompile(`^\[.*\] `).ReplaceAllString(line.Trailing(), ""), fmt.Sprint(i+1))
	}
}

func TestBacklogSaysWhatItLeavesOut(t *testing.T) {
	s := boot(t, rig.ServerConfig{}, "--join", "#tea,#den")
	s.attach("ada/net", "").quit()
	s.irc.Write(strings.Repeat(":otto!o@h PRIVMSG #tea :more\r\n", maxBacklog+1))
	s.play(":otto PRIVMSG #den :goodbye", ":otto KICK #den wren")
	c := s.attach("ada/net", "")
	rig.Equal(t, len(c.Lines("PRIVMSG")), maxBacklog)
	rig.Contains(t, strings.Join(c.Seen(":*lurker NOTICE"), "\n"), "You missed more in #tea", "say: history #den 1")
	c.Forget()
	rig.Contains(t, c.texts("PRIVMSG *lurker :history #den 1"), "<otto> goodbye")
}

func TestChathistory(t *testing.T) {
	s := boot(t, rig.ServerConfig{Caps: echoCaps})
	s.play(said(1, 9)...)
	c := s.client(historyCaps)
	for _, p := range []func(int) string{
		func(i int) string { return fmt.Sprint("msgid=m", i) },
		func(i int) string { return "timestamp=" + at(i) },
	} {
		for query, texts := range map[string]string{
			"LATEST #TEA * 3":                                  "7 8 9",
			"LATEST #tea * 99999":                              "1 2 3 4 5 6 7 8 9",
			"LATEST #tea " + p(7) + " 5":                       "8 9",
			"latest #tea " + p(2) + " 2":                       "8 9",
			"BEFORE #tea " + p(5) + " 2":                       "3 4",
			"BEFORE #tea " + p(1) + " 2":                       "",
			"AFTER #tea " + p(5) + " 2":                        "6 7",
			"AFTER #tea " + p(30) + " 2":                       "",
			"AROUND #tea " + p(5) + " 3":                       "4 5 6",
			"BETWEEN #tea " + p(2) + " " + p(8) + " 2":         "3 4",
			"BETWEEN #tea " + p(8) + " " + p(2) + " 2":         "6 7",
			"BETWEEN #tea " + p(4) + " msgid=m7 9":             "5 6",
			"BETWEEN #tea " + p(4) + " " + p(4) + " 9":         "",
			"BEFORE #tea timestamp=0001-01-01T00:00:00.000Z 9": "",
		} {
			rig.Equal(t, c.texts("CHATHISTORY "+query), texts, query)
		}
	}
	want(t, s.client(historyCaps).raw("CHATHISTORY LATEST #TEA * 1"), ":lurker.bouncer BATCH +1 chathistory #tea",
		"@batch=1;time="+at(9)+";msgid=m9 :otto!otto@users.test PRIVMSG #tea :9", ":lurker.bouncer BATCH -1")
	for query, failure := range map[string]string{
		"":                            "INVALID_PARAMS * Insufficient parameters",
		"SOON #tea * 1":               "INVALID_PARAMS SOON Unknown command",
		"LATEST #tea *":               "INVALID_PARAMS LATEST Insufficient parameters",
		"LATEST #tea * 1 2":           "INVALID_PARAMS LATEST Too many parameters",
		"LATEST #tea * -1":            "INVALID_PARAMS LATEST -1 Invalid limit",
		"BEFORE #tea * 1":             "INVALID_PARAMS BEFORE * Invalid timestamp or msgid",
		"AFTER #tea timestamp=noon 1": "INVALID_PARAMS AFTER timestamp=noon Invalid timestamp or msgid",
		"LATEST #nowhere * 1":         "INVALID_TARGET LATEST #nowhere There is no history of this channel",
	} {
		want(t, c.ask("CHATHISTORY "+query), "FAIL CHATHISTORY "+failure)
	}
}

func TestHistoryOfEventsAndQueries(t *testing.T) {
	s := boot(t, rig.ServerConfig{Caps: echoCaps})
	s.Call("set_relay_bot", "nick", "pia", "marked", true)
	s.play("@msgid=m1 :pia PRIVMSG @#tea :<kit> hi", "@+draft/react=👍;+draft/reply=m1 :otto TAGMSG #tea", ":otto TOPIC #tea :new", ":otto MODE #tea +o pia",
		":otto PRIVMSG wren :\x01ACTION waves\x01", ":wren PRIVMSG otto :hello", ":otto NICK udo", ":udo KICK #tea pia :out", ":udo QUIT :gone", ":wren NICK robin")
	plain, events := s.client("draft/chathistory"), s.client("server-time message-tags draft/chathistory draft/event-playback")
	rig.Contains(t, strings.Join(plain.ask("CHATHISTORY LATEST #tea * 99"), "|"), ":pia PRIVMSG @#tea [", " UTC] <kit> hi")
	want(t, events.ask("CHATHISTORY LATEST #tea * 99"), ":wren JOIN #tea", ":pia PRIVMSG @#tea <kit> hi", ":otto TAGMSG #tea", ":otto TOPIC #tea new",
		":otto MODE #tea +o pia", ":otto NICK udo", ":udo KICK #tea pia out", ":udo QUIT gone", ":wren NICK robin")
	want(t, events.ask("CHATHISTORY LATEST udo * 99"),
		":udo PRIVMSG robin \x01ACTION waves\x01", ":robin PRIVMSG udo hello", ":otto NICK udo", ":udo QUIT gone")
}

func TestTargets(t *testing.T) {
	s := boot(t, rig.ServerConfig{Caps: echoCaps})
	for i, nick := range []string{"al", "bo", "cy", "di"} {
		s.play(fmt.Sprintf("@time=%s :%s PRIVMSG wren :hi", at(i+1), nick))
	}
	c := s.client(historyCaps)
	targets := func(from, to, limit int) []string {
		return c.ask(fmt.Sprintf("CHATHISTORY TARGETS timestamp=%s timestamp=%s %d", at(from), at(to), limit))
	}
	want(t, targets(1, 9, 2), "BATCH +1 draft/chathistory-targets", "CHATHISTORY TARGETS bo "+at(2), "CHATHISTORY TARGETS cy "+at(3), "BATCH -1")
	want(t, targets(4, 0, 1), "BATCH +2 draft/chathistory-targets", "CHATHISTORY TARGETS cy "+at(3), "BATCH -2")
}

func TestTargetsGoByWhatTheClientCanFetch(t *testing.T) {
	s := boot(t, rig.ServerConfig{Caps: echoCaps})
	rig.NewVisitor(t, s.URL).LogIn("ada").Post("/settings/notifications", rig.Form("action", "rules", "ignores", "pest"))
	for i, text := range []string{":al PRIVMSG wren :hi", ":otto PRIVMSG #tea :hi", ":pest PRIVMSG wren :buy", ":al QUIT :bye", ":kit JOIN #tea"} {
		s.play("@time=" + at(i+1) + " " + text)
	}
	s.play("@time="+at(7)+" :bo PRIVMSG wren :live", "@time="+at(0)+" :bo PRIVMSG wren :late", "@time=2200-01-01T00:00:00.000Z :cy PRIVMSG wren :early")
	plain, events := s.client("draft/chathistory"), s.client("draft/chathistory draft/event-playback")
	targets := func(c peer, from, to string) string {
		return strings.ReplaceAll(strings.Join(c.ask("CHATHISTORY TARGETS timestamp="+from+" timestamp="+to+" 9"), ", "), "CHATHISTORY TARGETS ", "")
	}
	rig.Equal(t, targets(plain, at(0), at(4)), "al "+at(1)+", #tea "+at(2))
	rig.Equal(t, targets(plain, at(2), at(9)), "bo "+at(7))
	rig.Equal(t, targets(events, at(2), at(9)), "al "+at(4)+", #tea "+at(5)+", bo "+at(7))
	rig.Contains(t, targets(plain, at(9), "2100-01-01T00:00:00.000Z"), "cy ")
}

func TestSearch(t *testing.T) {
	s := boot(t, rig.ServerConfig{Caps: echoCaps})
	s.play("@time="+at(1)+" :otto PRIVMSG #tea :green tea", "@time="+at(2)+" :pia PRIVMSG #tea :black tea", "@time="+at(3)+" :pia PRIVMSG wren :tea?",
		"@time="+at(4)+" :otto PRIVMSG #tea :C++", ":irc.test NOTICE wren :tea is served")
	c := s.client("server-time batch soju.im/search")
	for attributes, texts := range map[string]string{
		"text=tea":                       "green tea black tea tea?",
		"text=tea;limit=2":               "black tea tea?",
		"text=tea;in=#TEA;from=Pia":      "black tea",
		`text=black\stea`:                "black tea",
		"text=c++":                       "C++",
		"in=pia":                         "tea?",
		"in=#nowhere":                    "",
		"after=" + at(2) + ";limit=2":    "black tea tea?",
		"in=#tea;before=" + at(2) + ";x": "green tea black tea",
	} {
		rig.Equal(t, c.texts("SEARCH "+attributes), texts, attributes)
	}
	want(t, s.client(historyCaps).ask("SEARCH in=pia"), "BATCH +1 soju.im/search", ":pia PRIVMSG wren tea?", "BATCH -1")
	want(t, c.ask("SEARCH after=noon", "SEARCH"), "FAIL SEARCH INVALID_PARAMS after Invalid after", "FAIL SEARCH INVALID_PARAMS Missing attributes")
}

func TestReadMarkers(t *testing.T) {
	s := boot(t, rig.ServerConfig{Caps: echoCaps})
	s.irc.Handle("JOIN #den", func(*rig.Conn, rig.Line) []string {
		return []string{"@time=" + at(0) + " :wren JOIN #den", "366 wren #den :End"}
	})
	c, other, plain := s.client("draft/read-marker"), s.client("draft/read-marker"), s.client("")
	want(t, c.ask("JOIN #den"), ":wren JOIN #den", "MARKREAD #den *", "366 wren #den End")
	for i := range 3 {
		s.play(fmt.Sprintf("@time=%s :otto PRIVMSG #den :%d", at(i+1), i+1))
	}
	for _, one := range []peer{c, other, plain} {
		one.heard()
	}
	second := "MARKREAD #den timestamp=" + at(2)
	want(t, c.ask(second, "MARKREAD #den timestamp="+at(1), "MARKREAD #den", "MARKREAD pia"), second, second, second, "MARKREAD pia *")
	want(t, other.ask(), second)
	want(t, plain.ask())
	rig.Contains(t, strings.Join(s.attach("ada/net", "draft/read-marker").ask(), "|"), ":wren JOIN #den|"+second+"|353")
	rig.Equal(t, s.attach("ada/net@new", "server-time").texts(), "3")

	s.MCP("ada", "read-write", "--toolset", "assistant").On(s.ID).Call("mark_read", "target", "#den")
	want(t, other.ask(), "MARKREAD #den timestamp="+at(3))
	want(t, other.ask("MARKREAD", "MARKREAD #den *"), "FAIL MARKREAD NEED_MORE_PARAMS Missing parameters", "FAIL MARKREAD INVALID_PARAMS * Invalid timestamp")
}

func TestPlaybackHoldsNoPasswords(t *testing.T) {
	s := boot(t, rig.ServerConfig{Caps: echoCaps})
	c, other := s.client(""), s.client("echo-message server-time")
	c.Do("PRIVMSG NickServ :IDENTIFY made-up-pw")
	s.irc.Await("PRIVMSG NickServ :IDENTIFY made-up-pw")
	rig.Equal(t, other.texts("CHATHISTORY LATEST NickServ * 9"), "IDENTIFY ******** IDENTIFY ********")
}
