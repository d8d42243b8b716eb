package oauth_test

import (
	"database/sql"
	"net/http"
	"path/filepath"
	"testing"
	"time"

	_ "github.com/mattn/go-sqlite3"

	"lurker/internal/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

// stage is a running lurker, its user ada in her browser, and a registered app.
type stage struct {
	*rig.Product
	t   testing.TB
	ada *rig.Visitor
	app *rig.App
}

func boot(t testing.TB, env ...string) *stage {
	t.Helper()
	p := rig.New(t)
	p.Env = append(p.Env, env...)
	p.Run("user", "add", "ada", "--password-stdin")
	p.Start()
	s := &stage{Product: p, t: t, ada: rig.NewVisitor(t, p.URL).LogIn("ada")}
	s.app = s.newApp()
	return s
}

func (s *stage) newApp(metadata ...any) *rig.App {
	s.t.Helper()
	app := rig.NewApp(s.t, s.URL)
	app.Register(metadata...).JSON(http.StatusCreated)
	return app
}

// code has ada allow the app to use /mcp.
func (s *stage) code(scope string, parameters ...string) string {
	s.t.Helper()
	return s.ada.Allow(s.app.ConsentURL(append([]string{"resource", s.URL + "/mcp"}, parameters...)...), scope).Query().Get("code")
}

type tokens struct{ access, refresh string }

func granted(response rig.Response) tokens {
	answer := response.JSON(http.StatusOK)
	return tokens{answer.Get("access_token").Str, answer.Get("refresh_token").Str}
}

func (s *stage) signIn(scope string) tokens {
	s.t.Helper()
	return granted(s.app.Exchange(s.code(scope)))
}

func (s *stage) mcp(token string) *rig.MCP { return rig.NewMCP(s.t, s.URL, token) }

func (s *stage) wantLive(held tokens) {
	s.t.Helper()
	rig.Equal(s.t, s.mcp(held.access).RPC("tools/list").Status, http.StatusOK, "the access token")
}

func (s *stage) wantDead(held tokens) {
	s.t.Helper()
	rig.Equal(s.t, s.mcp(held.access).RPC("tools/list").Status, http.StatusUnauthorized, "the access token")
	s.wantError(s.app.Refresh(held.refresh), "invalid_grant")
}

func (s *stage) wantError(response rig.Response, code string) {
	s.t.Helper()
	status := http.StatusBadRequest
	if code == "invalid_client" {
		status = http.StatusUnauthorized
	}
	response.JSON(status).Want(`{"error":%q}`, code)
}

func (s *stage) database() *sql.DB {
	db, err := sql.Open("sqlite3", filepath.Join(s.DataDir, "lurker.db")+"?_busy_timeout=30000")
	rig.Check(s.t, err)
	s.t.Cleanup(func() { db.Close() })
	return db
}

// rows counts the apps, grants and tickets.
func (s *stage) rows() (n [3]int) {
	s.t.Helper()
	rig.Check(s.t, s.database().QueryRow(`SELECT (SELECT count(*) FROM apps), (SELECT count(*) FROM grants), (SELECT count(*) FROM tickets)`).
		Scan(&n[0], &n[1], &n[2]))
	return n
}

// pass makes all that is stored older.
func (s *stage) pass(span time.Duration) {
	s.t.Helper()
	ms := span.Milliseconds()
	_, err := s.database().Exec(`UPDATE apps SET created = created - ?; UPDATE grants SET created = created - ?;
		UPDATE tickets SET expires = expires - ?, spent = max(0, spent - ?)`, ms, ms, ms, ms)
	rig.Check(s.t, err)
}
