// Package faults puts the built binary through what years on a small server bring: kills, full disks, damaged
// files, bad peers, jumping clocks and panics. Lines are numbered, so that a loss or a double shows.
package faults

import (
	"context"
	"database/sql"
	"flag"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"lurker/internal/rig"
	"lurker/internal/sqlite"
)

var (
	kills      = flag.Int("kills", 2, "rounds of kill -9 in each test that has them")
	reconnects = flag.Int("reconnects", 20, "rounds of the leak test")
)

func TestMain(m *testing.M) { rig.Main(m) }

// stage is the usual cast on a scripted server, with the IRC listener on.
type stage struct {
	*rig.Bouncer
	irc      *rig.Server
	listener string
	password string // of IRC clients: a token, which is quick to check
	t        *testing.T
}

// prepare sets a stage without starting lurker. The flags are those of `network add`.
func prepare(t *testing.T, config rig.ServerConfig, flags ...string) *stage {
	t.Helper()
	irc := rig.NewServer(t, config)
	b := rig.Prepare(t, irc.URL, flags...)
	s := &stage{b, irc, fmt.Sprint("127.0.0.1:", rig.Port(t)), b.Caller.Token, t}
	s.Flags = []string{"--irc-listen", "irc://" + s.listener}
	return s
}

// start starts lurker and waits until it is in #tea.
func (s *stage) start() *stage {
	s.t.Helper()
	s.irc.Drop()
	s.Start()
	s.irc.Await("WHO #tea")
	s.AwaitJoined("#tea")
	return s
}

// addUser adds a user who is in #tea on a server of their own.
func (s *stage) addUser(name string, config rig.ServerConfig) *stage {
	s.t.Helper()
	irc, caller := rig.NewServer(s.t, config), s.AddUser(name)
	network := caller.On(s.AddNetwork(name, "net", irc.URL, "--join", "#tea"))
	return &stage{&rig.Bouncer{Product: s.Product, Network: network}, irc, s.listener, caller.Token, s.t}
}

// hear has otto say a text in #tea, and waits until it is in history.
func (s *stage) hear(text string) rig.JSON {
	s.t.Helper()
	s.irc.Send(":otto PRIVMSG #tea :" + text)
	return s.AwaitText("#tea", text)
}

// login is what ada's IRC client sends first.
func (s *stage) login(client string) []string {
	return []string{"PASS ada/net@" + client + ":" + s.password, "NICK wren", "USER wren 0 * :wren"}
}

func (s *stage) attach(name string) *rig.Client {
	s.t.Helper()
	client := rig.Dial(s.t, s.listener)
	client.Do(s.login(name)...)
	return client
}

// openTab does what the browser client does to follow #tea.
func (s *stage) openTab(visitor *rig.Visitor) *websocket.Conn {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(s.t.Context(), rig.Patience)
	defer cancel()
	tab, _, err := websocket.Dial(ctx, s.URL+"/socket", &websocket.DialOptions{HTTPClient: visitor.Client}) //nolint:bodyclose // The library does.
	rig.Check(s.t, err)
	s.t.Cleanup(func() { _ = tab.CloseNow() })
	tab.SetReadLimit(-1)
	ask := func(id int, op string, args ...any) rig.JSON {
		rig.Check(s.t, wsjson.Write(ctx, tab, rig.Object("id", id, "op", op, "args", rig.Object(args...))))
		for {
			_, frame, err := tab.Read(ctx)
			rig.Check(s.t, err)
			if answer := rig.ParseJSON(s.t, op, string(frame)); answer.Get("id").Int() == int64(id) {
				return answer.Lacks("error")
			}
		}
	}
	buffer := query[string](s.t, s.historyFile(1), `SELECT id FROM buffers WHERE name = '#tea'`)[0]
	ask(1, "view", "buffer", buffer)
	return tab
}

func (s *stage) awaitHealth(status int) {
	s.t.Helper()
	rig.Becomes(s.t, s.Health, status)
}

func (s *stage) awaitUnhealthy() { s.awaitHealth(http.StatusServiceUnavailable) }

func (s *stage) historyFile(user int) string {
	return filepath.Join(s.DataDir, "users", strconv.Itoa(user), "history.db")
}

// numbered returns the texts "WORD 0" up to, but not including, "WORD end", each behind a prefix.
func numbered(prefix, word string, first, end int) (texts []string) {
	for n := first; n < end; n++ {
		texts = append(texts, fmt.Sprint(prefix, word, " ", n))
	}
	return texts
}

const inTea = ":otto!o@users.test PRIVMSG #tea :"

// countIn returns how many lines of a numbered series must exist, given that text shows some of them.
func countIn(text, word string) (count int) {
	for _, match := range regexp.MustCompile(word+` (\d+)`).FindAllStringSubmatch(text, -1) {
		n, _ := strconv.Atoi(match[1])
		count = max(count, n+1)
	}
	return count
}

// stored checks that a history file has the start of a numbered series, in order, with no gap and no double.
// It returns how long that start is.
func stored(t *testing.T, file, word string) int {
	t.Helper()
	texts := query[string](t, file, `SELECT text FROM messages WHERE text GLOB ? ORDER BY id`, word+" [0-9]*")
	for n, text := range texts {
		if text != fmt.Sprint(word, " ", n) {
			t.Fatalf("line %d of %d is %q", n, len(texts), text)
		}
	}
	return len(texts)
}

func open(t *testing.T, file string) *sql.DB {
	t.Helper()
	db, err := sql.Open("sqlite3", "file:"+file+"?_busy_timeout=30000")
	rig.Check(t, err)
	return db
}

func query[T any](t *testing.T, file, statement string, args ...any) []T {
	t.Helper()
	db := open(t, file)
	defer db.Close()
	values, err := sqlite.All(db, sqlite.Value[T], statement, args...)
	rig.Check(t, err)
	return values
}

// files returns the content of each regular file under a folder, by its path in there.
func files(t *testing.T, dir string) map[string]string {
	t.Helper()
	contents := map[string]string{}
	rig.Check(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			var content []byte
			content, err = os.ReadFile(filepath.Join(dir, path))
			contents[path] = string(content)
		}
		return err
	}))
	return contents
}

func writeFile(t *testing.T, path, content string) {
	t.Helper()
	rig.Check(t, os.MkdirAll(filepath.Dir(path), 0o700))
	rig.Check(t, os.WriteFile(path, []byte(content), 0o600))
}

// examine runs SQLite's and FTS5's checks on a copy of a data folder, which leaves recovering the original to
// lurker. It returns the copy of the first user's history.
func examine(t *testing.T, dataDir string) (history string) {
	t.Helper()
	dir, contents := t.TempDir(), files(t, dataDir)
	for path, content := range contents {
		writeFile(t, filepath.Join(dir, path), content)
	}
	for path := range contents {
		if file := filepath.Join(dir, path); strings.HasSuffix(path, ".db") {
			rig.Equal(t, query[string](t, file, `PRAGMA integrity_check`), []string{"ok"}, path)
			rig.Equal(t, query[int](t, file, `SELECT count(*) FROM pragma_foreign_key_check`), []int{0}, path)
			for _, index := range query[string](t, file, `SELECT name FROM sqlite_schema WHERE sql LIKE '%USING fts5%'`) {
				query[int](t, file, fmt.Sprintf(`INSERT INTO %s (%[1]s) VALUES ('integrity-check')`, index))
			}
		}
	}
	return filepath.Join(dir, "users", "1", "history.db")
}
