// Package mcpclients_test signs in with the real clients that package.json pins.
package mcpclients_test

import (
	"database/sql"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	_ "github.com/mattn/go-sqlite3"

	"lurker/internal/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

// prepare returns a product, not yet started, whose user ada has the network teanet.
func prepare(t *testing.T) *rig.Product {
	t.Helper()
	p := rig.New(t)
	p.Run("user", "add", "ada", "--password-stdin")
	p.AddNetwork("ada", "teanet", rig.NewServer(t, rig.ServerConfig{}).URL)
	return p
}

// expireAccessTokens leaves the clients only their refresh tokens.
func expireAccessTokens(t *testing.T, p *rig.Product) {
	t.Helper()
	db, err := sql.Open("sqlite3", filepath.Join(p.DataDir, "lurker.db")+"?_busy_timeout=30000")
	rig.Check(t, err)
	defer db.Close()
	_, err = db.Exec(`UPDATE tickets SET expires = 1 WHERE kind = 'access'`)
	rig.Check(t, err)
}

// desktop is a user's computer: an empty home, and a "browser" that only notes the address it is given.
type desktop struct {
	t    *testing.T
	home string
	env  []string
	port int // on which mcp-remote waits for the answer
}

func newDesktop(t *testing.T) *desktop {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("elsewhere the clients would use the developer's own browser and keychain")
	}
	rig.Need(t, "node")
	rig.Need(t, "node_modules/.bin/mcp-remote") // from `npm ci`
	// Clients that honour a proxy can reach nothing beyond loopback.
	wall := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		t.Errorf("a client tried to reach %s", r.Host)
		w.WriteHeader(http.StatusForbidden)
	}))
	t.Cleanup(wall.Close)
	d := &desktop{t: t, home: t.TempDir(), port: rig.Port(t)}
	browser := filepath.Join(d.home, "browser")
	rig.Check(t, os.WriteFile(browser, []byte("#!/bin/sh\nprintf '%s\\n' \"$1\" >>\"$HOME/opened\"\n"), 0o700))
	d.env = []string{
		"HOME=" + d.home, "PATH=" + os.Getenv("PATH"), "BROWSER=" + browser, "NO_COLOR=1",
		"HTTP_PROXY=" + wall.URL, "HTTPS_PROXY=" + wall.URL, "NO_PROXY=localhost,127.0.0.1",
		"NODE_USE_ENV_PROXY=1", "NODE_NO_WARNINGS=1",
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_TELEMETRY=1", "DISABLE_ERROR_REPORTING=1", "DISABLE_AUTOUPDATER=1",
	}
	return d
}

func (d *desktop) path(file string) string {
	path, err := filepath.Abs(file)
	rig.Check(d.t, err)
	return path
}

func (d *desktop) npm(program string) string { return d.path("node_modules/.bin/" + program) }

func (d *desktop) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Env, cmd.Dir = d.env, d.home
	return cmd
}

func (d *desktop) start(program string, args ...string) *rig.Process {
	d.t.Helper()
	return rig.Spawn(d.t, d.command(program, args...))
}

// finish waits for a process to succeed, and returns its output.
func (d *desktop) finish(process *rig.Process) string {
	d.t.Helper()
	if code := process.Wait(); code != 0 {
		d.t.Fatalf("exit code %d:\n%s", code, process.Output())
	}
	return process.Output()
}

func (d *desktop) opened() []string {
	noted, _ := os.ReadFile(filepath.Join(d.home, "opened")) // Missing until the first.
	return strings.Fields(string(noted))
}

// awaitBrowser returns the first address that a client has opened.
func (d *desktop) awaitBrowser(client *rig.Process) string {
	d.t.Helper()
	client.Await("the browser", func() bool { return len(d.opened()) > 0 })
	return d.opened()[0]
}

// consent has ada allow an app over plain HTTP, and takes the answer to the app.
func consent(t *testing.T, origin, page string) {
	t.Helper()
	ada := rig.NewVisitor(t, origin).LogIn("ada")
	ada.Get(ada.Allow(page, "read-write").String())
}
