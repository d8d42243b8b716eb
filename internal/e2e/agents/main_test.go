// Package agents tests what is made for agents, through the built binary: the assistant toolset, the guard rails
// and their pages.
package agents

import (
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"testing"

	"lurker/internal/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

const modernCaps = "server-time message-tags echo-message batch labeled-response"

// stage is the usual cast on a scripted server. Its own caller is an assistant without guard rails.
type stage struct {
	*rig.Bouncer
	irc    *rig.Server
	listen string // the address of the IRC listener
	t      *testing.T
}

// boot starts lurker and waits until it is in #tea and #den.
func boot(t *testing.T) *stage {
	t.Helper()
	t.Parallel()
	irc := rig.NewServer(t, rig.ServerConfig{Caps: modernCaps})
	s := &stage{rig.Prepare(t, irc.URL, "--join", "#tea,#den"), irc, fmt.Sprint("127.0.0.1:", rig.Port(t)), t}
	s.Flags = append(s.Flags, "--irc-listen", "irc://"+s.listen)
	s.Start()
	s.Network = s.token("helper")
	s.AwaitJoined("#den")
	return s
}

// token gives ada a read-write assistant, unless the flags say otherwise.
func (s *stage) token(label string, flags ...string) *rig.Network {
	s.t.Helper()
	secret := s.Run(append([]string{"token", "create", "ada", label, "--scope", "read-write", "--toolset", "assistant"}, flags...)...)
	return rig.NewMCP(s.t, s.URL, secret).On(s.ID)
}

// addNetwork gives the caller's user another network, on a server of its own.
func (s *stage) addNetwork(caller *rig.MCP, user, name string) *stage {
	s.t.Helper()
	irc := rig.NewServer(s.t, rig.ServerConfig{Caps: modernCaps})
	network := caller.On(s.AddNetwork(user, name, irc.URL, "--join", "#tea", "--send-burst", "1000", "--send-rate", "1000"))
	network.AwaitJoined("#tea")
	return &stage{&rig.Bouncer{Product: s.Product, Network: network}, irc, s.listen, s.t}
}

// play sends lines from the server and waits until whatever they lead to is in history.
func (s *stage) play(lines ...string) {
	s.t.Helper()
	marker := rand.Text()
	s.irc.Send(append(slices.Clip(lines), "372 wren :"+marker)...)
	s.AwaitRow(s.ServerBuffer, fmt.Sprintf(`text%%"*%s"`, marker))
}

// sent returns what has reached the server since the transcript was last emptied, without the link's own upkeep.
func (s *stage) sent() []string {
	s.t.Helper()
	s.OK("get_mode_list", "channel", "#upkeep", "letter", "b") // It leaves behind all that is queued, and is no write.
	return slices.DeleteFunc(s.irc.Seen(""), func(line string) bool {
		words := strings.Fields(line)
		return slices.Contains([]string{"PING", "PONG", "WHO"}, words[0]) || words[0] == "MODE" && (len(words) == 2 || words[1] == "#upkeep")
	})
}

// activity returns the rows of `token activity` from the token's name on, with single spaces.
func (s *stage) activity() (rows []string) {
	s.t.Helper()
	for _, row := range strings.Split(s.Run("token", "activity", "ada"), "\n")[1:] {
		words := strings.Fields(row)
		rows = append(rows, strings.Join(words[3:], " "))
	}
	return rows
}

func numbered(format string, count int) (lines []string) {
	for n := range count {
		lines = append(lines, fmt.Sprintf(format, n))
	}
	return lines
}

func modeChange(sign, letter, param string) []any {
	return []any{rig.Object("sign", sign, "letter", letter, "param", param)}
}
