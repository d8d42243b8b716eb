package faults

import (
	"archive/zip"
	"flag"
	"io/fs"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"lurker/internal/accounts"
	"lurker/internal/rig"
)

var keep = flag.String("keep-folder", "", "keep a data folder of this version as testdata/folders/`NAME`.zip")

var databases = []string{"lurker.db", "users/1/history.db"}

// writeFolder fills every table. Beside the data folder it leaves the API token.
func writeFolder(t *testing.T) (home string) {
	s := prepare(t, rig.ServerConfig{Caps: "server-time message-tags sasl"},
		"--join", "#tea,#den k1", "--sasl-user", "wren", "--sasl-password-stdin").start()
	s.Run("user", "add", "kit", "--password-stdin")
	s.Run("import", "weechat", "ada", "net", s.WriteFile("irc.net.#tea.weechatlog", "2021-03-04 09:00:00\totto\timported oolong\n"), "--timezone=UTC")
	s.Run("retention", "set", "ada", "net", "100y")
	s.Run("e2e", "on", "ada", "net", "#den")
	s.Run("e2e", "fingerprint", "ada", "net")
	s.Call("set_nick_note", "nick", "otto", "note", "likes tea")
	s.Call("set_relay_bot", "nick", "bridge", "marked", true)
	client := s.attach("laptop")
	s.irc.Send("@msgid=m1 "+inTea+"wren: \x02oolong\x02 語", ":bridge PRIVMSG #tea :<pia> relayed oolong", ":otto PRIVMSG wren :psst", ":otto MODE #tea +o pia")
	client.Await("MODE #tea +o pia")
	s.OK("send_message", "target", "#tea", "text", "own oolong")
	client.Do()
	s.OAuthToken("ada", "read", "")
	visitor := rig.NewVisitor(t, s.URL).LogIn("ada")
	visitor.Post("/settings/users", rig.Form("action", "invite", "label", "a friend"))
	visitor.Post("/settings/lockdown", rig.Form("action", "save", "hosts", "irc.example.org"))
	s.OK("disconnect_network") // So that the folder dials nothing when it is opened.
	visitor.Post("/settings/agents", rig.Form("action", "stop"))
	s.Stop()

	// These have rows only at times: during a deletion, with Uproar, and for minutes after an encrypted line.
	query[int](t, s.historyFile(1), `INSERT INTO deletions (lines, marked) VALUES (1, 0)`)
	query[int](t, s.historyFile(1), `INSERT INTO expiring SELECT id, 1 << 50 FROM messages WHERE text = 'psst'`)
	store, err := accounts.Open(t.Context(), s.DataDir, "")
	rig.Check(t, err)
	rig.Check(t, store.SetNetworkValue(s.ID, "key", "value"))
	_, err = store.MarkSeen(s.ID, "line", time.Now().AddDate(100, 0, 0))
	rig.Check(t, err)
	rig.Check(t, store.Close())

	home = t.TempDir()
	writeFile(t, filepath.Join(home, "token"), s.Caller.Token)
	for path, content := range files(t, s.DataDir) {
		writeFile(t, filepath.Join(home, "data", path), content)
	}
	return home
}

// rowCounts returns the number of rows in each of the project's own tables, but for those of work on the index.
func rowCounts(t *testing.T, dataDir string) map[string]int {
	counts := map[string]int{}
	for _, path := range databases {
		file := filepath.Join(dataDir, path)
		for _, table := range query[string](t, file, `SELECT name FROM pragma_table_list
			WHERE type = 'table' AND name NOT LIKE 'sqlite%' AND name NOT IN ('unindexed', 'reindex')`) {
			counts[path+" "+table] = query[int](t, file, `SELECT count(*) FROM `+table)[0]
		}
	}
	return counts
}

// openFolder checks that this version finds in a folder all that writeFolder has put there.
func openFolder(t *testing.T, home fs.FS) {
	p, irc := rig.New(t), rig.NewServer(t, rig.ServerConfig{Caps: "sasl"})
	rig.Check(t, os.CopyFS(filepath.Dir(p.DataDir), home))
	token, err := fs.ReadFile(home, "token")
	rig.Check(t, err)
	before := rowCounts(t, p.DataDir)
	rig.Contains(t, p.Run("retention", "list", "ada"), "100 years") // Opens and migrates both files.
	for table, count := range rowCounts(t, p.DataDir) {
		if count < before[table] {
			t.Errorf("%s had %d rows, and has %d", table, before[table], count)
		}
	}
	examine(t, p.DataDir)
	rig.Contains(t, p.Run("user", "list"), "ada", "kit")
	rig.Contains(t, p.Run("grant", "list", "ada"), "Teapot")
	rig.Contains(t, p.Run("e2e", "status", "ada", "net"), "#den")

	p.Start()
	net := rig.NewMCP(t, p.URL, string(token)).On(1)
	said := []string{"imported oolong", "wren: oolong 語", "relayed oolong", "own oolong"}
	rig.Equal(t, net.Texts("#tea"), said)
	rig.Equal(t, net.Search("oolong"), []string{said[3], said[2], said[1], said[0]})
	rig.Equal(t, net.Search("oolong", "until", "2022-01-01"), said[:1])
	net.AwaitText("#tea", said[1]).Want(`{"msgid":"m1","matched":true}`)
	net.AwaitText("#tea", said[2]).Want(`{"nick":"pia","relayedBy":"bridge"}`)
	net.AwaitRow("#tea", `type=="mode"`).Want(`{"modes":[{"mode":"+o","param":"pia"}]}`)
	net.Call("list_buffers").At(`#(target=="otto")`).Want(`{"kind":"dm","unread":1}`)
	net.Call("get_nick_note", "nick", "otto").Want(`{"note":"likes tea"}`)
	net.Declines("writes-stopped", "connect_network")

	visitor := rig.NewVisitor(t, p.URL).LogIn("ada")
	rig.Contains(t, visitor.Get("/settings/lockdown").Body, "irc.example.org")
	visitor.Post("/settings/agents", rig.Form("action", "resume"))
	p.Run("network", "edit", "ada", "net", "--url", irc.URL)
	net.OK("connect_network") // With the stored SASL password.
	irc.Await("JOIN #den,#tea k1")
	rig.Equal(t, p.Health(), http.StatusOK)
	p.Stop()
}

func TestThisVersionsFolderFillsEveryTable(t *testing.T) {
	t.Parallel()
	home := writeFolder(t)
	for table, count := range rowCounts(t, filepath.Join(home, "data")) {
		if count == 0 {
			t.Errorf("writeFolder leaves %s empty", table)
		}
	}
	if openFolder(t, os.DirFS(home)); *keep == "" || t.Failed() {
		return
	}
	file, err := os.Create(filepath.Join("testdata", "folders", *keep+".zip"))
	rig.Check(t, err)
	defer file.Close()
	archive := zip.NewWriter(file)
	rig.Check(t, archive.AddFS(os.DirFS(home)))
	rig.Check(t, archive.Close())
}

func TestKeptFoldersOpenWhole(t *testing.T) {
	t.Parallel()
	kept, err := os.ReadDir("testdata/folders")
	rig.Check(t, err)
	for _, entry := range kept {
		t.Run(entry.Name(), func(t *testing.T) {
			archive, err := zip.OpenReader(filepath.Join("testdata", "folders", entry.Name()))
			rig.Check(t, err)
			defer archive.Close()
			openFolder(t, archive)
		})
	}
}

func TestANewerFolderIsRefusedUntouched(t *testing.T) {
	t.Parallel()
	for _, path := range databases {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			s := prepare(t, rig.ServerConfig{}).start()
			s.hear("before")
			s.Stop()
			query[int](t, filepath.Join(s.DataDir, path), `INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, 1)`)
			before := files(t, s.DataDir)
			for _, command := range []string{"serve --listen " + s.Addr, "user add kit --password-stdin", "retention set ada net 1d"} {
				rig.Contains(t, s.Fails(strings.Fields(command)...), "newer lurker", path)
			}
			rig.Equal(t, maps.Equal(files(t, s.DataDir), before), true, "every file is as it was")
			rig.Equal(t, len(s.irc.Conns()), 1, "connections")
		})
	}
}
