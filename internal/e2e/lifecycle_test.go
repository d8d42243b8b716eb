package e2e

import (
	"encoding/base64"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"

	"lurker/internal/rig"
)

func TestSecondServerOnAFolderIsRefused(t *testing.T) {
	t.Parallel()
	s := boot(t, rig.ServerConfig{})
	rig.Contains(t, s.Fails("serve", "--listen", fmt.Sprint("127.0.0.1:", rig.Port(t))), s.DataDir)
	rig.Equal(t, len(s.irc.Conns()), 1, "connections")
	s.addNetwork("two") // The first server still takes commands.
}

func TestTakenPortIsNamed(t *testing.T) {
	t.Parallel()
	taken := rig.NewServer(t, rig.ServerConfig{}).Addr
	rig.Contains(t, rig.New(t).Fails("serve", "--listen", taken), taken)
}

func TestSIGTERMSendsQuitAndStoresWhatIsQueued(t *testing.T) {
	t.Parallel()
	s := boot(t, rig.ServerConfig{})
	s.irc.Do(numbered(":otto PRIVMSG #tea :line %d", 0, 3000)...)
	s.Stop()
	s.irc.Await("QUIT")
	s.Start()

	var texts []string
	for page := s.Call("search_messages", "query", "line", "limit", 100); ; {
		texts = append(texts, page.Texts()...)
		if !page.Get("hasMore").Bool() {
			break
		}
		page = s.Call("search_messages", "query", "line", "limit", 100, "before", page.Get("messages.99.id").Int())
	}
	rig.Equal(t, reversed(texts), numbered("line %d", 0, 3000))
}

func TestSIGTERMDoesNotWaitForASilentServer(t *testing.T) {
	t.Parallel()
	s := boot(t, rig.ServerConfig{})
	s.irc.On("")
	s.Stop()
	s.irc.Await("QUIT")
}

func TestWhatWasShownSurvivesACrash(t *testing.T) {
	t.Parallel()
	s := boot(t, rig.ServerConfig{})
	s.OK("join_channel", "channel", "#den", "key", "k1")
	s.Call("set_nick_note", "nick", "otto", "note", "likes tea")
	s.hear("keep this")
	row := s.AwaitText("#tea", "keep this")
	s.Kill()
	s.MCP("ada", "read") // The dead server's socket and lock are in nobody's way.
	s.irc.Drop()
	s.Start()
	s.awaitJoin()

	rig.Equal(t, s.joins(), []string{"#den k1", "#tea"})
	rig.Equal(t, s.AwaitText("#tea", "keep this").Raw, row.Raw)
	rig.Equal(t, s.Search("keep"), []string{"keep this"})
	s.Call("get_nick_note", "nick", "otto").Want(`{"note":"likes tea"}`)
	s.hear("and this")
	if next := s.AwaitText("#tea", "and this"); next.Get("id").Int() <= row.Get("id").Int() {
		t.Errorf("%s does not follow %s", next.Raw, row.Raw)
	}
}

func TestDataFolderIsPrivate(t *testing.T) {
	t.Parallel()
	s := boot(t, rig.ServerConfig{})
	var files []string
	rig.Check(t, filepath.Walk(s.DataDir, func(path string, info fs.FileInfo, err error) error {
		if err == nil {
			files = append(files, info.Name())
			rig.Equal(t, info.Mode().Perm()&0o077, 0, "what others may do with", path)
		}
		return err
	}))
	rig.Contains(t, strings.Join(files, " "), "lurker.db", "history.db", "secret.key")
}

func TestSecretsAndMessagesStayOutOfTheLog(t *testing.T) {
	t.Parallel()
	s := prepare(t, rig.ServerConfig{Caps: modernCaps + " sasl", Password: "sasl-secret"})
	proxy := rig.NewProxy(t, s.irc.Addr, "ada:proxy-secret")
	s.Start()
	edit := []string{"network", "edit", "ada", "net"}
	s.Pipe("server-secret", append(edit, "--password-stdin")...)
	s.Pipe("sasl-secret", append(edit, "--sasl-user", "wren", "--sasl-password-stdin")...)
	s.Run(append(edit, "--proxy", "socks5://ada:proxy-secret@"+proxy.Addr, "--on-connect", "OPER wren oper-secret")...)
	s.irc.Await("OPER")
	s.AwaitJoined("#tea")
	s.drop()

	s.OK("send_message", "target", "#tea", "text", "outgoing-words")
	s.play(":otto PRIVMSG #tea :incoming-words", "@broken=incoming-words ", ":otto PRIVMSG :incoming-words")
	s.Search("sought-words")
	s.Error("send_message", "target", 1.5, "text", []string{"outgoing-words"})
	rig.NewMCP(t, s.URL, "wrong-secret").RPC("tools/list")
	visible := readable(s.Network) + s.Run("network", "list", "ada") + s.Run("token", "list", "ada")
	s.Stop()

	secrets := []string{
		"sasl-secret", "server-secret", "proxy-secret", "oper-secret", "wrong-secret", s.Caller.Token, rig.Password,
		base64.StdEncoding.EncodeToString([]byte("\x00wren\x00sasl-secret")),
	}
	for _, place := range []string{s.Log(), visible, onDisk(t, s.Product)} {
		rig.Omits(t, place, secrets...)
	}
	rig.Omits(t, s.Log(), "-words")
	rig.Contains(t, s.Log(), "level=")
}

func TestFullDiskIsReportedAndKeepsTheLink(t *testing.T) {
	t.Parallel()
	s := boot(t, rig.ServerConfig{})
	s.hear("before")
	free := s.Process.FillDisk()
	s.irc.Do(numbered(":otto PRIVMSG #tea :lost %d", 0, 50_000)...) // More than any queue holds.
	rig.Eventually(t, "an error in the log", func() bool { return strings.Contains(s.Log(), "level=ERROR") })
	rig.Equal(t, s.Search("before"), []string{"before"})
	s.irc.Do()
	free()

	rig.Eventually(t, "storage to recover", func() bool {
		s.irc.Do(":otto PRIVMSG #tea :after")
		return len(s.Search("after")) > 0
	})
	rig.Equal(t, len(s.irc.Conns()), 1, "connections")
	rig.Contains(t, readable(s.Network), "could not be stored")
}

func TestPingsAreAnsweredDuringSearches(t *testing.T) {
	t.Parallel()
	s := boot(t, rig.ServerConfig{})
	s.hear(numbered("a common line %d", 0, 10_000)...)
	var searches []func() rig.JSON
	for range 8 {
		searches = append(searches, s.Begin("search_messages", "query", "common -7 lin*", "limit", 100, "context", 2))
	}
	s.irc.Do(":otto PRIVMSG #tea :meanwhile")
	for _, finish := range searches {
		finish().Want(`{"hasMore":true}`)
	}
	s.AwaitText("#tea", "meanwhile")
	rig.Equal(t, len(s.irc.Conns()), 1, "connections")
}
