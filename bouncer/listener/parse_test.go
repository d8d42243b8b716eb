package listener

import (
	"net"
	"strings"
	"testing"
	"time"

	"gopkg.in/irc.v4"

	"lurker/bouncer"
	"lurker/internal/irctext"
	"lurker/internal/rig"
)

func FuzzLogin(f *testing.F) {
	for _, seed := range []string{"ada/net@phone:pw", "ada@phone/net:a:b", "\x00ada\x00pw", "n,a=ada/net,\x01auth=Bearer x\x01\x01", ""} {
		f.Add(seed, "guest")
	}
	f.Fuzz(func(t *testing.T, text, username string) {
		all := claims(text, username)
		for _, parse := range []func(string) (claim, bool){parsePlain, parseBearer} {
			if one, ok := parse(text); ok {
				all = append(all, one)
			}
		}
		for _, one := range all {
			if strings.ContainsAny(one.user, "/@") || !strings.Contains(text, one.secret) {
				t.Errorf("%q and %q give %+v", text, username, one)
			}
		}
	})
}

func FuzzQueries(f *testing.F) {
	for _, seed := range []string{"LATEST #tea * 5", "BETWEEN a msgid=x timestamp=" + at(1) + " 9999", "text=a\\sb;limit=3", "host=::1;port=1;tls=0"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if q, err := parseHistoryQuery(strings.Fields(text)); err == nil && (q.limit < 0 || q.limit > maxHistory) {
			t.Errorf("history limit %d", q.limit)
		}
		if search, err := parseSearch(text); err == nil && (search.Limit < 1 || search.Limit > maxHistory) {
			t.Errorf("search limit %d", search.Limit)
		}
		var spec bouncer.NetworkSpec
		if applyAttributes(&spec, irc.ParseTags(text)) == nil && (spec.Address().User != nil || spec.Address().Path != "") {
			t.Errorf("URL %q", spec.URL)
		}
	})
}

// Whatever a row holds, it makes one line, with its parameters in their places.
func FuzzWrite(f *testing.F) {
	f.Add("otto!o@h", "#tea", "hello", "m1", int64(1714557601007))
	f.Add("a b\r\n", ":x y", "one\r\nQUIT\x00", "a; \\\n", int64(5))
	f.Fuzz(func(t *testing.T, source, target, text, msgid string, ms int64) {
		o, when := output{caps: ^capSet(0)}, time.UnixMilli(ms&(1<<46-1))
		if len(source+target+text+msgid) > flushSize/4 {
			return
		}
		o.send(line{time: when, msgid: msgid, source: source, command: "PRIVMSG", params: []string{target, text}})
		written := strings.TrimSuffix(string(o.buffer), "\r\n")
		m, err := irctext.Parse(written)
		if err != nil || !irctext.IsOneLine(written) || m.Command != "PRIVMSG" || len(m.Params) != 2 {
			t.Fatalf("%q: %v", written, err)
		}
		rig.Equal(t, m.Params[1], irctext.OneLine(text))
		rig.Equal(t, m.Tags["time"], irctext.FormatTime(when))
	})
}

type connFrom struct {
	net.Conn
	from net.Addr
}

func (c connFrom) RemoteAddr() net.Addr { return c.from }

func TestAFullLobbyDropsItsOldest(t *testing.T) {
	var l lobby
	var oldest net.Conn
	for i := range maxWaiting + 1 {
		ours, theirs := net.Pipe()
		if i == 0 {
			oldest = theirs
		}
		if l.enter(connFrom{ours, &net.TCPAddr{IP: net.IPv4(127, 0, 0, byte(i))}}) == nil {
			t.Fatalf("connection %d was refused", i)
		}
	}
	rig.Equal(t, len(l.seats), maxWaiting)
	if _, err := oldest.Read(make([]byte, 1)); err == nil {
		t.Error("the oldest is still open")
	}
}
