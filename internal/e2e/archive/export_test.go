package archive

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"lurker/internal/rig"
)

// unzip returns the two files of an export.
func unzip(t *testing.T, export []byte) (manifest, messages string) {
	t.Helper()
	archive, err := zip.NewReader(bytes.NewReader(export), int64(len(export)))
	rig.Check(t, err)
	rig.Equal(t, len(archive.File), 2)
	read := func(name string) string {
		content, err := fs.ReadFile(archive, name)
		rig.Check(t, err)
		return string(content)
	}
	return read("manifest.json"), read("messages.ndjson")
}

func export(t *testing.T, p *rig.Product) (path, manifest, messages string) {
	t.Helper()
	path = filepath.Join(t.TempDir(), "ada.zip")
	p.Run("export", "ada", path)
	content, err := os.ReadFile(path)
	rig.Check(t, err)
	manifest, messages = unzip(t, content)
	return path, manifest, messages
}

func TestImportOfSettingsAddsAndSkipsWhatItCannot(t *testing.T) {
	t.Parallel()
	p := rig.Prepare(t, nowhere).Product
	archive := func(account string) string {
		var content bytes.Buffer
		w := zip.NewWriter(&content)
		rig.Check(t, w.AddFS(os.DirFS(rig.Folder(t, "manifest.json", `{"format":"lurker-export","version":1,`+account+`}`))))
		rig.Check(t, w.Close())
		return rig.Folder(t, "ada.zip", content.String())
	}
	p.Run("import", "lurker", "ada", "*", archive(`"preferences":{"highlights":["tea"],"browser":{"theme":"dark"}},"networks":[{"name":"net"}]`))
	_, stderr, code := p.Try("", "import", "lurker", "ada", "*", archive(`"preferences":{"highlights":["tea","cake"],"browser":{"theme":"light"}},
		"networks":[{"name":"odd","url":"gopher://127.0.0.1:1"},{"name":"work","url":"`+nowhere+`","nick":"robin","channels":["#desk"]}]`))
	rig.Equal(t, code, 1)
	rig.Contains(t, stderr, `the network "odd" is left out`, "add it yourself")
	_, manifest, _ := export(t, p)
	rig.ParseJSON(t, "the manifest", manifest).Want(`{"preferences":{"highlights":["tea","cake"],"browser":{"theme":"dark"}},
		"networks":[{"name":"net","nick":"wren"},{"name":"work","nick":"robin","channels":["#desk"]}]}`)
}

func TestExportAndImportGiveTheSameBack(t *testing.T) {
	t.Parallel()
	irc := rig.NewServer(t, rig.ServerConfig{Caps: "server-time message-tags sasl=PLAIN"})
	b := rig.Boot(t, irc.URL, "--join", "#tea,#den made-up-key", "--sasl-user", "wren", "--sasl-password-stdin")
	b.Run("import", "weechat", "ada", "net", rig.Folder(t, "irc.home.#old.weechatlog", chatter("oolong", daysAgo(400), 3)))
	b.OK("send_message", "target", "NickServ", "text", "IDENTIFY made-up-nickserv")
	b.OK("send_message", "target", "#tea", "text", "mine")
	b.Call("set_nick_note", "nick", "otto", "note", "likes oolong")
	b.Call("set_relay_bot", "nick", "bridge", "marked", true)
	b.Run("retention", "set", "ada", "net", "5y")
	b.Run("retention", "set", "ada", "net/#tea", "forever")
	irc.Send("@msgid=m1 :otto PRIVMSG #tea :\x02wren\x02: 茶 \"<&>\"", ":otto PRIVMSG #tea :same", ":otto PRIVMSG #tea :same",
		"@+draft/reply=m1 :pia PRIVMSG #tea :\x01ACTION nods\x01", ":bridge PRIVMSG #tea :<una> relayed", ":otto MODE #tea +ov pia otto",
		":otto MODE #den -k+ok made-up-key pia made-up-key2", ":otto TOPIC #tea :leaves", ":pia NICK pia2", ":otto KICK #tea pia2 :out", ":otto INVITE wren #attic",
		"@time=2020-01-01T00:00:00.000Z :otto PRIVMSG #tea :a wrong clock", ":otto PRIVMSG wren :the end")
	b.AwaitText("otto", "the end")
	b.Stop()
	path, manifest, messages := export(t, b.Product)
	rig.Omits(t, manifest+messages, rig.Password, "made-up-key", "made-up-nickserv", b.Caller.Token)
	rig.Contains(t, b.Run("export", "ada", "-", "--text", "net/#den"), "otto set mode -k+ok ******** pia ********")
	rig.Contains(t, b.Fails("export", "ada", path), "exists already")
	rig.Contains(t, b.Run("import", "lurker", "ada", "*", path), "Imported 0 lines")

	fresh := rig.New(t)
	caller := fresh.AddUser("ada")
	rig.Contains(t, fresh.Run("import", "lurker", "ada", "*", path, "--dry-run"), "would import", "The network net is new")
	rig.Omits(t, fresh.Run("network", "list", "ada"), irc.Addr)
	fresh.Run("import", "lurker", "ada", "*", path)
	rig.Contains(t, fresh.Run("import", "lurker", "ada", "*", path), "Imported 0 lines")
	_, manifestAgain, messagesAgain := export(t, fresh)
	incidental := regexp.MustCompile(`"exported": .*|"flags":\["imported"\],|,"imported"`)
	lines := func(text string) []string { return strings.Split(incidental.ReplaceAllString(text, ""), "\n") }
	rig.Equal(t, lines(manifestAgain), lines(manifest))
	rig.Equal(t, lines(messagesAgain), lines(messages))

	fresh.Start()
	moved := caller.On(b.ID)
	moved.State().Want(`{"connected":false}`)
	rig.Equal(t, moved.Search("from:una"), []string{"relayed"})
	rig.Contains(t, moved.Call("get_nick_note", "nick", "otto").Raw, "likes oolong")
}
