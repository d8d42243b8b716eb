// Package e2e drives the built binary as its users do: by command line, over /mcp, and from the IRC server's side.
package e2e

import (
	"crypto/rand"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"lurker/internal/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

// Capability sets. A write's verdict comes by a different route with each.
const (
	echoCaps   = "server-time message-tags echo-message"
	modernCaps = echoCaps + " batch labeled-response"
)

// Valid values for each tool's required arguments, other than networkId.
var (
	readTools = map[string][]any{
		"list_networks":   nil,
		"list_buffers":    nil,
		"search_messages": nil,
		"recent_messages": {"target", "#tea"},
		"get_nick_note":   {"nick", "otto"},
		"list_members":    {"channel", "#tea"},
		"get_topic":       {"channel", "#tea"},
	}
	onlineTools = map[string][]any{
		"send_message":      {"target", "#tea", "text", "hi"},
		"send_action":       {"target", "#tea", "text", "hi"},
		"send_notice":       {"target", "#tea", "text", "hi"},
		"send_raw":          {"line", "PRIVMSG #tea :hi"},
		"join_channel":      {"channel", "#den"},
		"part_channel":      {"channel", "#tea"},
		"set_nick":          {"nick", "robin"},
		"whois":             {"nick", "otto"},
		"set_topic":         {"channel", "#tea", "topic", "hi"},
		"get_mode_list":     {"channel", "#tea", "letter", "b"},
		"set_channel_modes": {"channel", "#tea", "changes", changes("+m")},
	}
	writeTools = union(onlineTools, map[string][]any{
		"set_nick_note":      {"nick", "otto", "note", "hi"},
		"set_relay_bot":      {"nick", "otto", "marked", true},
		"set_away":           nil,
		"connect_network":    nil,
		"disconnect_network": nil,
	})
	allTools = union(readTools, writeTools)
)

func union(a, b map[string][]any) map[string][]any {
	both := maps.Clone(a)
	maps.Copy(both, b)
	return both
}

func names(tools map[string][]any) []string { return slices.Sorted(maps.Keys(tools)) }

// valid returns valid arguments for a tool, with some replaced or added.
func valid(tool string, others ...any) []any { return slices.Concat(allTools[tool], others) }

// changes turns "+l 50" into the argument of set_channel_modes.
func changes(specs ...string) (list []any) {
	for _, spec := range specs {
		change := rig.Object("sign", spec[:1], "letter", spec[1:2])
		if len(spec) > 3 {
			change["param"] = spec[3:]
		}
		list = append(list, change)
	}
	return list
}

// stage is the usual cast on a scripted server.
type stage struct {
	*rig.Bouncer
	irc *rig.Server
	t   *testing.T
}

// prepare sets a stage without starting lurker. The flags are those of `network add`.
func prepare(t *testing.T, config rig.ServerConfig, flags ...string) *stage {
	t.Helper()
	irc := rig.NewServer(t, config)
	return &stage{rig.Prepare(t, irc.URL, flags...), irc, t}
}

// boot sets a stage and waits until lurker has joined its channels.
func boot(t *testing.T, config rig.ServerConfig, flags ...string) *stage {
	t.Helper()
	s := prepare(t, config, flags...)
	s.Start()
	s.awaitJoin()
	return s
}

// addNetwork gives ada another network, on a server of its own, while lurker runs.
func (s *stage) addNetwork(name string) *stage {
	s.t.Helper()
	irc := rig.NewServer(s.t, rig.ServerConfig{})
	network := s.Caller.On(s.AddNetwork("ada", name, irc.URL, "--join", "#tea"))
	other := &stage{&rig.Bouncer{Product: s.Product, Network: network}, irc, s.t}
	other.awaitJoin()
	return other
}

// play sends lines from the server and waits until whatever they lead to is in history.
func (s *stage) play(lines ...string) {
	s.t.Helper()
	marker := rand.Text()
	s.irc.Send(append(slices.Clip(lines), "372 wren :"+marker)...)
	s.AwaitRow(s.ServerBuffer, fmt.Sprintf(`text%%"*%s"`, marker))
}

// hear has otto say the texts in #tea.
func (s *stage) hear(texts ...string) {
	s.t.Helper()
	s.play(prefixed(":otto PRIVMSG #tea :", texts)...)
}

// flush waits until the lines that lurker has queued have reached the server.
func (s *stage) flush() {
	s.t.Helper()
	token := rand.Text()
	s.OK("send_raw", "line", "TIME "+token)
	s.irc.Await("TIME " + token)
}

// awaitJoin waits until a JOIN has been sent and its answer taken in.
func (s *stage) awaitJoin() {
	s.t.Helper()
	s.irc.Await("JOIN")
	s.play()
	s.flush()
}

// drop cuts the link and waits until lurker is back. The transcript then holds only the new connection.
func (s *stage) drop() {
	s.t.Helper()
	s.flush()
	s.irc.Drop()
	s.awaitJoin()
}

// restart is drop for the whole process.
func (s *stage) restart() {
	s.t.Helper()
	s.Stop()
	s.irc.Drop()
	s.Start()
	s.awaitJoin()
}

// joins returns the channels that lurker has asked for, each with any key, however it packed them. They are sorted.
func (s *stage) joins() (joins []string) {
	for _, line := range s.irc.Lines("JOIN") {
		keys := strings.Split(line.Param(1), ",")
		for i, channel := range strings.Split(line.Param(0), ",") {
			if i < len(keys) && keys[i] != "" {
				channel += " " + keys[i]
			}
			joins = append(joins, channel)
		}
	}
	return sorted(joins)
}

// said returns the text of each line that the server has received and that matches pattern.
func (s *stage) said(pattern string) (texts []string) {
	for _, line := range s.irc.Lines(pattern) {
		texts = append(texts, line.Trailing())
	}
	return texts
}

// requireSilence checks that no request of a tool has reached the server.
func (s *stage) requireSilence() {
	s.t.Helper()
	s.flush()
	for _, pattern := range []string{"PRIVMSG", "NOTICE", "PART", "QUIT", "TOPIC", "WHOIS otto", "NICK robin", "JOIN #den", "MODE #tea +m"} {
		rig.Equal(s.t, s.irc.Seen(pattern), nil, "sent to the server")
	}
}

// readable returns all that a reader can see of a network.
func readable(n *rig.Network) string {
	text := n.State().Raw
	for _, target := range append(n.Buffers(), n.ServerBuffer) {
		text += n.History(target).Raw
	}
	return text
}

// onDisk returns the bytes of every file in the data folder.
func onDisk(t *testing.T, p *rig.Product) string {
	t.Helper()
	var all strings.Builder
	rig.Check(t, filepath.WalkDir(p.DataDir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		content, err := os.ReadFile(path)
		all.Write(content)
		return err
	}))
	return all.String()
}

// stamp returns a server-time value at this distance from now.
func stamp(offset time.Duration) string {
	return time.Now().Add(offset).UTC().Format("2006-01-02T15:04:05.000Z")
}

// numbered returns format filled with each number from first up to, but not including, end.
func numbered(format string, first, end int) (texts []string) {
	for n := first; n < end; n++ {
		texts = append(texts, fmt.Sprintf(format, n))
	}
	return texts
}

func prefixed(prefix string, texts []string) (lines []string) {
	for _, text := range texts {
		lines = append(lines, prefix+text)
	}
	return lines
}

func sorted(texts []string) []string { return slices.Sorted(slices.Values(texts)) }

func reversed(texts []string) []string {
	texts = slices.Clone(texts)
	slices.Reverse(texts)
	return texts
}

// byName spells a loopback address or URL with the host name.
func byName(addr string) string { return strings.Replace(addr, "127.0.0.1", "localhost", 1) }
