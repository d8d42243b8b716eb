package listener

import (
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"lurker/internal/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

const (
	echoCaps   = "server-time message-tags echo-message"
	modernCaps = echoCaps + " batch labeled-response"
	// historyCaps are those of a client that asks for its history.
	historyCaps = "server-time message-tags batch draft/chathistory"
)

// serverKinds are the three ways in which the bouncer learns what became of a line.
var serverKinds = map[string]string{"plain": "", "echo": echoCaps, "labels": modernCaps}

// stage is the built program with its listener on, and a scripted network.
type stage struct {
	*rig.Bouncer
	irc  *rig.Server
	addr string // of the listener
	t    *testing.T
}

func listen(t *testing.T, b *rig.Bouncer, scheme string) (addr string) {
	addr = fmt.Sprint("127.0.0.1:", rig.Port(t))
	b.Flags = append(b.Flags, "--irc-listen", scheme+"://"+addr)
	return addr
}

// boot starts lurker and waits until it is in #tea. The flags are those of `network add`.
func boot(t *testing.T, config rig.ServerConfig, flags ...string) *stage {
	t.Helper()
	t.Parallel()
	irc := rig.NewServer(t, config)
	b := rig.Prepare(t, irc.URL, flags...)
	s := &stage{b, irc, listen(t, b, "irc"), t}
	b.Start()
	b.AwaitJoined("#tea")
	irc.Await("WHO #tea")
	s.play()
	return s
}

// play sends lines from the network and waits until they are stored.
func (s *stage) play(lines ...string) {
	s.t.Helper()
	marker := rand.Text()
	s.irc.Send(append(lines, "372 wren :"+marker)...)
	s.AwaitRow(s.ServerBuffer, fmt.Sprintf(`text%%"*%s"`, marker))
}

// peer is an attached client.
type peer struct{ *rig.Client }

func (s *stage) dial(lines ...string) peer {
	s.t.Helper()
	c := peer{rig.Dial(s.t, s.addr)}
	c.Send(lines...)
	return c
}

// attach logs in under a login name with some capabilities, and waits for the whole welcome.
func (s *stage) attach(login, caps string) peer {
	s.t.Helper()
	c := s.dial("PASS "+login+":"+rig.Password, "CAP REQ :"+caps, "NICK guest", "USER guest 0 * :Guest", "CAP END")
	c.Await("001")
	c.Do()
	return c
}

// client is attach to the usual network, with the welcome forgotten.
func (s *stage) client(caps string) peer {
	s.t.Helper()
	c := s.attach("ada/net@"+rand.Text(), caps)
	c.Forget()
	return c
}

func (c peer) quit() {
	c.Do()
	c.Send("QUIT :bye")
	c.Await("ERROR")
}

// heard returns, and forgets, the lines since it was last called, without pings and the markers of play.
func (c peer) heard(lines ...string) (heard []rig.Line) {
	c.Do(lines...)
	for _, line := range c.Lines("") {
		if line.Command != "PING" && line.Command != "PONG" && line.Command != "372" {
			heard = append(heard, line)
		}
	}
	c.Forget()
	return heard
}

// ask is heard as text: each line with its sender's nick, unless that is a server, and without its tags.
func (c peer) ask(lines ...string) (heard []string) {
	for _, line := range c.heard(lines...) {
		words := append([]string{line.Command}, line.Params...)
		if line.Name != "" && !strings.Contains(line.Name, ".") {
			words = append([]string{":" + line.Name}, words...)
		}
		heard = append(heard, strings.Join(words, " "))
	}
	return heard
}

// raw is heard as it came.
func (c peer) raw(lines ...string) (heard []string) {
	for _, line := range c.heard(lines...) {
		heard = append(heard, line.Raw)
	}
	return heard
}

// texts is heard with only the texts of messages, joined by spaces.
func (c peer) texts(lines ...string) string {
	var texts []string
	for _, line := range c.heard(lines...) {
		if line.Command == "PRIVMSG" {
			texts = append(texts, line.Trailing())
		}
	}
	return strings.Join(texts, " ")
}

func want(t *testing.T, got []string, lines ...string) {
	t.Helper()
	rig.Equal(t, got, lines)
}

func authenticate(mechanism, payload string) []string {
	lines := []string{"CAP REQ :sasl", "NICK guest", "USER guest 0 * :Guest", "AUTHENTICATE " + mechanism}
	encoded := base64.StdEncoding.EncodeToString([]byte(payload))
	for ; len(encoded) >= saslChunk; encoded = encoded[saslChunk:] {
		lines = append(lines, "AUTHENTICATE "+encoded[:saslChunk])
	}
	if encoded == "" {
		encoded = "+"
	}
	return append(lines, "AUTHENTICATE "+encoded)
}

// at returns a server-time, some seconds into a day that is past.
func at(second int) string { return fmt.Sprintf("2024-05-01T10:%02d:%02d.000Z", second/60, second%60) }
