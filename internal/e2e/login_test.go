package e2e

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"testing"

	"lurker/internal/rig"
)

// withSASL logs in as wren with [rig.Password].
var withSASL = []string{"--sasl-user", "wren", "--sasl-password-stdin"}

// position returns the place of the first matching line in what the server has received.
func (s *stage) position(pattern string) int {
	s.t.Helper()
	s.irc.Await(pattern)
	return slices.IndexFunc(s.irc.Lines(""), func(line rig.Line) bool { return line.Is(pattern) })
}

func (s *stage) requireOrder(patterns ...string) {
	s.t.Helper()
	for i := range patterns[1:] {
		if s.position(patterns[i]) > s.position(patterns[i+1]) {
			s.t.Errorf("%q came after %q in %q", patterns[i], patterns[i+1], s.irc.Seen(""))
		}
	}
}

func TestServerPasswordAndCommandsOnConnect(t *testing.T) {
	t.Parallel()
	s := boot(t, rig.ServerConfig{}, "--password-stdin", "--on-connect", "MODE wren +x", "--on-connect", "PRIVMSG Q :hello, Q")
	for range 2 {
		s.requireOrder("PASS "+rig.Password, "NICK wren", "MODE wren +x", "PRIVMSG Q :hello, Q", "JOIN #tea")
		s.drop()
	}
}

func TestWrongServerPasswordIsShown(t *testing.T) {
	t.Parallel()
	s := prepare(t, rig.ServerConfig{}, "--password-stdin")
	s.irc.Handle("USER", func(c *rig.Conn, _ rig.Line) []string { return c.HangUp("464 wren :Password incorrect") })
	s.Start()
	s.AwaitError("Password incorrect")
}

func TestEveryKnownCapabilityIsRequested(t *testing.T) {
	t.Parallel()
	const known = modernCaps + " multi-prefix userhost-in-names extended-join away-notify account-notify account-tag" +
		" chghost setname invite-notify draft/chathistory"
	s := boot(t, rig.ServerConfig{Caps: known + " sasl=PLAIN example.test/unknown"})
	s.irc.Await("CAP LS 302")
	rig.Equal(t, sorted(strings.Fields(strings.Join(s.said("CAP REQ"), " "))), sorted(strings.Fields(known)))
}

func TestCapabilitiesComeAndGo(t *testing.T) {
	t.Parallel()
	s := boot(t, rig.ServerConfig{Caps: "cap-notify"})
	s.irc.Send(":irc.test CAP wren NEW :echo-message")
	s.irc.Await("CAP REQ echo-message")
	s.play()
	s.OK("send_message", "target", "#tea", "text", "echoed")

	s.irc.On("PRIVMSG")
	s.play(":irc.test CAP wren DEL :echo-message")
	s.OK("send_message", "target", "#tea", "text", "not echoed")
	s.play()
	rig.Equal(t, s.Texts("#tea"), []string{"echoed", "not echoed"})
}

func TestRegistersWhateverBecomesOfCAP(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		pattern string
		answer  []string
	}{
		"ignored": {"CAP", nil},
		"unknown": {"CAP", []string{"421 * CAP :Unknown command"}},
		"refused": {"CAP REQ", []string{":irc.test CAP * NAK :server-time"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := prepare(t, rig.ServerConfig{Caps: "server-time"})
			s.irc.On(c.pattern, c.answer...)
			s.Start()
			s.awaitJoin()
			rig.Equal(t, len(s.irc.Conns()), 1, "connections")
		})
	}
}

func TestSASLMechanisms(t *testing.T) {
	t.Parallel()
	for _, mechanism := range []string{"PLAIN", "SCRAM-SHA-256"} {
		t.Run(mechanism, func(t *testing.T) {
			t.Parallel()
			s := boot(t, rig.ServerConfig{Caps: "sasl=PLAIN,SCRAM-SHA-256"}, append(withSASL, "--sasl-mechanism", strings.ToLower(mechanism))...)
			s.requireOrder("AUTHENTICATE "+mechanism, "CAP END", "JOIN")
			s.AwaitRow(s.ServerBuffer, `text%"*Logged in as wren*"`)
		})
	}
}

func TestSCRAMNeedsTheServersProof(t *testing.T) {
	t.Parallel()
	forged := "AUTHENTICATE " + base64.StdEncoding.EncodeToString([]byte("v="+base64.StdEncoding.EncodeToString(make([]byte, 32))))
	for name, answer := range map[string]string{"forged": forged, "missing": "903 wren :SASL succeeded"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := prepare(t, rig.ServerConfig{Caps: "sasl"}, append(withSASL, "--sasl-mechanism", "scram-sha-256")...)
			s.irc.Handle("AUTHENTICATE", func(c *rig.Conn, line rig.Line) []string {
				if message, _ := base64.StdEncoding.DecodeString(line.Param(0)); strings.Contains(string(message), ",p=") {
					return []string{answer}
				}
				return c.Usual(line)
			})
			s.Start()
			s.AwaitError("SASL")
			rig.Equal(t, s.joins(), nil)
		})
	}
}

func TestLongSASLPasswordGoesInPieces(t *testing.T) {
	t.Parallel()
	// With or without an authorization name, the first makes exactly 400 bytes of base64.
	for _, length := range []int{296, 326} {
		t.Run(fmt.Sprint(length), func(t *testing.T) {
			t.Parallel()
			password := strings.Repeat("p", length)
			s := prepare(t, rig.ServerConfig{Caps: "sasl", Password: password})
			s.Pipe(password, "network", "edit", "ada", "net", "--sasl-user", "w", "--sasl-password-stdin")
			s.Start()
			s.awaitJoin()
			pieces := s.said("AUTHENTICATE")
			rig.Equal(t, []any{len(pieces), len(pieces[1]), pieces[len(pieces)-1] == "+"}, []any{3, 400, length == 296}, pieces)
		})
	}
}

func TestNegotiationEndsOnlyAfterLogin(t *testing.T) {
	t.Parallel()
	s := prepare(t, rig.ServerConfig{}, withSASL...)
	s.irc.Handle("CAP LS", func(c *rig.Conn, line rig.Line) []string {
		c.Usual(line)
		return []string{":irc.test CAP * LS * :sasl", ":irc.test CAP * LS :batch"}
	})
	s.irc.On("CAP REQ")
	s.irc.On("AUTHENTICATE")
	s.Start()
	s.irc.AwaitMention("CAP REQ", "sasl")
	s.irc.Do()
	s.irc.Do(prefixed(":irc.test CAP * ACK :", s.said("CAP REQ"))...)
	s.irc.Await("AUTHENTICATE PLAIN")
	s.irc.Do("AUTHENTICATE +")
	s.irc.AwaitN(2, "AUTHENTICATE")
	s.irc.Do()
	rig.Equal(t, s.irc.Seen("CAP END"), nil, "before the verdict")
	s.irc.Send("903 wren :SASL succeeded")
	s.awaitJoin()
}

func TestNeverGoesOnUnidentified(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		pattern string
		answer  []string
		reason  string
	}{
		"refused":      {"AUTHENTICATE", []string{"904 wren :Wrong password", "906 wren :Aborted"}, "Wrong password"},
		"not offered":  {"CAP LS", []string{":irc.test CAP * LS :batch"}, "SASL"},
		"not granted":  {"CAP REQ", []string{":irc.test CAP * NAK :sasl"}, "SASL"},
		"no CAP known": {"CAP", nil, "SASL"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := prepare(t, rig.ServerConfig{Caps: "sasl"}, append(withSASL, "--on-connect", "MODE wren +x")...)
			s.irc.On(c.pattern, c.answer...)
			s.Start()
			s.AwaitError(c.reason)
			s.State().Want(`{"connected":false}`)
			rig.Equal(t, append(s.joins(), s.irc.Seen("MODE")...), nil, "sent while unidentified")
			if attempts := len(s.irc.Seen("AUTHENTICATE")); attempts > 3*len(s.irc.Conns()) {
				t.Errorf("%d AUTHENTICATE lines on %d connections", attempts, len(s.irc.Conns()))
			}

			s.irc.Off(c.pattern)
			s.awaitJoin()
			s.AwaitRow(s.ServerBuffer, `text%"*Logged in as wren*"`)
		})
	}
}

func TestNickIsRegained(t *testing.T) {
	t.Parallel()
	for name, freed := range map[string]string{"quit": ":wren QUIT :timeout", "rename": ":wren NICK away"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := prepare(t, rig.ServerConfig{Members: "otto wren"})
			s.irc.On("NICK wren", "433 * wren :In use")
			s.Start()
			s.awaitJoin()
			fallback := s.said("NICK")[1]
			s.State().Want(`{"nick":%q}`, fallback)

			s.restart()
			rig.Equal(t, s.said("NICK")[0], "wren", "the first nick after a restart")
			s.irc.Off("NICK wren")
			s.irc.Send(freed)
			rig.Becomes(t, func() string { return s.State().Get("nick").Str }, "wren")
			rig.Omits(t, s.Members("#tea"), fallback)
		})
	}
}

func TestChosenNickAndAwayOutliveTheLink(t *testing.T) {
	t.Parallel()
	s := boot(t, rig.ServerConfig{})
	s.OK("set_nick", "nick", "robin")
	s.OK("set_away", "message", "at lunch").Want(`{"away":true}`)
	s.State().Want(`{"nick":"robin"}`)
	rig.Equal(t, s.Members("#tea"), "otto pia robin(away)")
	s.drop()
	rig.Equal(t, s.said("NICK"), []string{"robin"})
	rig.Equal(t, s.said("AWAY"), []string{"at lunch"})

	s.OK("set_away").Want(`{"away":false}`)
	s.AwaitMembers("#tea", "otto pia robin")
}

func TestNickIsRegainedAfterACollision(t *testing.T) {
	t.Parallel()
	s := boot(t, rig.ServerConfig{})
	s.irc.Forget()
	s.play(":wren NICK 001AAAAAB", ":wren!other@far.test JOIN #tea", ":wren!other@far.test QUIT :bye")
	s.irc.Await("NICK wren")
}

func TestSCRAMRefusesEndlessRounds(t *testing.T) {
	t.Parallel()
	s := prepare(t, rig.ServerConfig{Caps: "sasl"}, append(withSASL, "--sasl-mechanism", "scram-sha-256")...)
	s.irc.Handle("AUTHENTICATE", func(c *rig.Conn, line rig.Line) []string {
		message, _ := base64.StdEncoding.DecodeString(line.Param(0))
		if _, nonce, ok := strings.Cut(string(message), ",r="); ok {
			return []string{"AUTHENTICATE " + base64.StdEncoding.EncodeToString([]byte("r="+nonce+"x,s=c2FsdA==,i=2000000000"))}
		}
		return c.Usual(line)
	})
	s.Start()
	s.AwaitError("iterations")
}
