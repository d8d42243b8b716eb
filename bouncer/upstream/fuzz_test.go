package upstream

import (
	"io"
	"log/slog"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"lurker/bouncer/link"
	"lurker/bouncer/rpe2e"
	"lurker/history"
	"lurker/internal/irctext"
)

// checkingHost fails a test when a link emits what history or a client could not take.
type checkingHost struct {
	link.Host // for what no script reaches
	t         *testing.T
	memory    link.Memory
}

func (h *checkingHost) Emit(event *link.Event) {
	if event.Line != nil && !irctext.IsOneLine(event.Line.String()) {
		h.t.Errorf("a client would get %q", event.Line)
	}
	for _, m := range event.Messages {
		if m.Kind != history.Server && m.Placement == history.Create && (m.Target == "" || m.Target[0] == ':' || strings.Contains(m.Target, " ")) {
			h.t.Errorf("a buffer would be called %q", m.Target)
		}
	}
}

func (h *checkingHost) Memory() link.Memory                { return h.memory.Clone() }
func (h *checkingHost) Remember(change func(*link.Memory)) { change(&h.memory) }
func (h *checkingHost) LastSeen(string) time.Time          { return time.Unix(1, 0) }
func (h *checkingHost) Keyring() *rpe2e.Keyring            { return nil }
func (h *checkingHost) Log() *slog.Logger                  { return slog.New(slog.DiscardHandler) }

// FuzzConnection plays a script to a connection, without the recovery that would hide a panic. A line
// that starts with ">" is the user's, and any other is the server's.
func FuzzConnection(f *testing.F) {
	const joined = ":s.test 001 wren :Hi\n376 wren :End\n:wren!w@h JOIN #a\n353 wren = #a :@wren +otto!o@h pia\n366 wren #a :End\n"
	const caps = "batch labeled-response echo-message server-time message-tags draft/chathistory"
	const modern = "CAP * LS :" + caps + "\nCAP * ACK :" + caps + "\n" + joined
	for _, seed := range []string{
		joined + ":otto!o@h MODE #a +ok-v pia k otto\n:otto!o@h NICK pia\n:pia!o@h KICK #a wren\n:pia!o@h QUIT\n",
		joined + "005 wren CASEMAPPING=ascii PREFIX=(o CHANTYPES= :x\n:A[!a@h JOIN #a\n:otto!o@h PART #a\n324 wren #a +l 1\n",
		joined + ":a[!a@h JOIN #a\n005 wren CASEMAPPING=ascii :x\n:a{!a@h JOIN #a\n005 wren -CASEMAPPING :x\n:a[!a@h QUIT\n",
		joined + ">PRIVMSG #a,otto :hi\n404 wren #a :No\nPONG s :lurker3\n>WHOIS otto\n311 wren otto o h * :O\n318 wren otto :End\n",
		joined + ":otto!o@h PRIVMSG wren :\x01PING 1\x01\n:wren!w@h PRIVMSG @x :hi\n:!u@h PRIVMSG wren :x\n::server:1!u@h PRIVMSG wren :x\n",
		joined + ":wren!w@h TAGMSG :a b\n@+react=x :wren!w@h TAGMSG :#a b\n:otto!o@h INVITE wren #b\n>JOIN #b k\n470 wren #b #c :x\n",
		modern + ">PRIVMSG NickServ :IDENTIFY secret\n@label=lurker5.1 :wren!w@h PRIVMSG NickServ :IDENTIFY secret\nCAP wren DEL :batch\n",
		modern + "BATCH +1 chathistory #a\n@batch=1;time=2020-01-01T00:00:00Z :otto!o@h PRIVMSG #a :x\n@batch=1 PRIVMSG\nBATCH -1\n",
		"433 * wren :In use\nCAP * LS * :sts=port=1\nAUTHENTICATE +\n903\nERROR :Bye\n",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, script string) {
		near, far := net.Pipe()
		go io.Copy(io.Discard, far) //nolint:errcheck // It ends when the pipe is closed.
		c := (&Driver{PingInterval: time.Hour}).newConn(link.Settings{URL: "irc://irc.test", Nick: "wren", SendBurst: 100}, &checkingHost{t: t})
		c.session = newSession(near, endpoint{}, c.settings)
		defer c.hangUp()
		defer far.Close()
		c.register()
		for text := range strings.SplitSeq(strings.ToValidUTF8(script, "?"), "\n") {
			if own, ok := strings.CutPrefix(text, ">"); ok && c.isConnected() {
				c.post(link.Request{Lines: []string{own}, Origin: new(link.Origin)})
			} else if c.failure == nil {
				line, err := irctext.Parse(text)
				c.receive(received{line, err})
			}
			checkRoster(t, &c.roster, text)
		}
	})
}

// checkRoster checks that people and channels agree on who is where.
func checkRoster(t *testing.T, r *roster, after string) {
	for _, ch := range r.channels {
		for p := range ch.ranks {
			if !slices.Contains(ch.members, p) {
				t.Fatalf("after %q, %s has a rank for somebody who is not there", after, ch.name)
			}
		}
		for _, p := range ch.members {
			if r.person(p.nick) != p || !slices.Contains(p.channels, ch) {
				t.Fatalf("after %q, %s has a member %q that cannot be found", after, ch.name, p.nick)
			}
		}
	}
	for _, p := range r.people {
		for _, ch := range p.channels {
			if !slices.Contains(ch.members, p) || r.channel(ch.name) != ch {
				t.Fatalf("after %q, %q is in a %s that does not have them", after, p.nick, ch.name)
			}
		}
	}
}
