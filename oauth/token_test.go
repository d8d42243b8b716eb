package oauth_test

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"lurker/internal/accounts"
	"lurker/internal/rig"
)

const day = 24 * time.Hour

func TestGrantIsTheSameCallerAsAnAPIToken(t *testing.T) {
	t.Parallel()
	s := boot(t)
	for scope, named := range map[string]string{"read": "read", "read-write": "read read-write"} {
		response := s.app.Exchange(s.code(scope))
		response.JSON(http.StatusOK).Want(`{"token_type":"Bearer", "scope":%q}`, named)
		rig.Equal(t, response.Header.Get("Cache-Control"), "no-store")
		rig.Equal(t, s.mcp(granted(response).access).Tools(), s.MCP("ada", scope).Tools())
	}
	s.mcp(s.signIn("read").access).Error("set_away").Want(`{"error":"forbidden"}`)

	writer := s.mcp(s.signIn("read-write").access)
	s.Run("user", "pause", "ada")
	rig.Equal(t, len(writer.Tools()), 7)
	rig.Equal(t, s.ada.Post(s.app.ConsentURL(), allow).Status, http.StatusForbidden)
	s.Run("user", "resume", "ada")
	rig.Equal(t, len(writer.Tools()), 23)
}

func TestNoTokenReachesThePages(t *testing.T) {
	t.Parallel()
	s := boot(t)
	s.app.Header.Set("Authorization", "Bearer "+s.OAuthToken("ada", "read-write", ""))
	for _, page := range []string{"/settings/authorized-apps", "/settings/account", s.app.ConsentURL()} {
		rig.Equal(t, s.app.Get(page).Location().Path, "/login")
		rig.Equal(t, s.app.Post(page, allow).Location().Path, "/login")
	}
}

func TestEachSecretIsGoodForOneThing(t *testing.T) {
	t.Parallel()
	s := boot(t)
	held, code := s.signIn("read"), s.code("read")
	s.wantDead(tokens{access: held.refresh, refresh: held.access})
	s.wantDead(tokens{access: code, refresh: code})
	s.wantDead(tokens{access: accounts.AccessPrefix + held.refresh, refresh: strings.TrimPrefix(held.access, accounts.AccessPrefix)})
	s.wantError(s.app.Exchange(held.refresh), "invalid_grant")
	s.wantError(s.newApp().Refresh(held.refresh), "invalid_grant")
	s.wantLive(held)
}

func TestRestartSignsNobodyOutAndNoSecretIsKept(t *testing.T) {
	t.Parallel()
	s := boot(t)
	held, code := s.signIn("read"), s.code("read")
	s.Restart()
	s.wantLive(held)
	s.wantLive(granted(s.app.Exchange(code)))
	s.wantLive(granted(s.app.Refresh(held.refresh)))
	s.Stop()
	stored, err := os.ReadFile(filepath.Join(s.DataDir, "lurker.db"))
	rig.Check(t, err)
	rig.Omits(t, string(stored)+s.Log(), held.access, held.refresh, code)
}

func TestFailedCheckBurnsTheCode(t *testing.T) {
	t.Parallel()
	s := boot(t)
	for _, wrong := range [][]string{
		{"code_verifier", strings.Repeat("x", 43)}, {"code_verifier", "short"},
		{"redirect_uri", "http://localhost:2/callback"}, {"redirect_uri", ""}, {"client_id", s.newApp().ID},
	} {
		code := s.code("read")
		s.wantError(s.app.Exchange(code, wrong...), "invalid_grant")
		s.wantError(s.app.Exchange(code), "invalid_grant")
	}
	rig.Equal(t, s.rows(), [3]int{2, 0, 0})
}

func TestMalformedTokenRequestsChangeNothing(t *testing.T) {
	t.Parallel()
	s := boot(t)
	code := s.code("read")
	for _, c := range [][]string{
		{"invalid_request", "grant_type", ""}, {"invalid_request", "code", ""}, {"invalid_request", "code_verifier", ""},
		{"invalid_request", "client_id", ""}, {"invalid_request", "grant_type", "refresh_token"},
		{"invalid_request", "padding", strings.Repeat("x", 17<<10)},
		{"unsupported_grant_type", "grant_type", "client_credentials"}, {"unsupported_grant_type", "grant_type", "password"},
		{"invalid_client", "client_id", "unknown"}, {"invalid_grant", "code", "unknown"},
		{"invalid_target", "resource", "https://other.test/mcp"},
	} {
		s.wantError(s.app.Exchange(code, c[1:]...), c[0])
	}
	const form = "application/x-www-form-urlencoded"
	for _, c := range [][2]string{{form, ""}, {form, "%"}, {form, "grant_type=a&grant_type=b"}, {"application/json", `{"code":1}`}, {"text/plain", "a=b"}} {
		s.wantError(s.app.Send(http.MethodPost, "/oauth/token", c[0], c[1]), "invalid_request")
	}
	rig.Equal(t, s.rows(), [3]int{1, 1, 1})

	body, err := json.Marshal(rig.Object("grant_type", "authorization_code", "client_id", s.app.ID, "code", code,
		"code_verifier", s.app.Verifier, "redirect_uri", s.app.RedirectURI))
	rig.Check(t, err)
	s.wantLive(granted(s.app.Send(http.MethodPost, "/oauth/token", "application/json; charset=utf-8", string(body))))
}

func TestSecondUseOfACodeEndsItsGrant(t *testing.T) {
	t.Parallel()
	s := boot(t)
	code := s.code("read")
	held := granted(s.app.Exchange(code))
	s.wantError(s.app.Exchange(code, "code_verifier", strings.Repeat("x", 43)), "invalid_grant")
	s.wantLive(held)
	s.wantError(s.app.Exchange(code), "invalid_grant")
	s.wantDead(held)

	code = s.code("read")
	answers := atOnce(func() rig.Response { return s.app.Exchange(code) })
	rig.Equal(t, len(slices.DeleteFunc(answers, func(r rig.Response) bool { return r.Status == http.StatusBadRequest })), 1)
}

func atOnce(request func() rig.Response) []rig.Response {
	answers := make([]rig.Response, 8)
	var all sync.WaitGroup
	for i := range answers {
		all.Go(func() { answers[i] = request() })
	}
	all.Wait()
	return answers
}

func TestLifetimes(t *testing.T) {
	t.Parallel()
	s := boot(t)
	early, late := s.code("read"), s.code("read")
	s.pass(8 * time.Minute)
	held := granted(s.app.Exchange(early))
	s.pass(2 * time.Minute)
	s.wantError(s.app.Exchange(late), "invalid_grant")

	s.pass(6 * day)
	s.wantLive(held)
	s.pass(day)
	rig.Equal(t, s.mcp(held.access).RPC("ping").Status, http.StatusUnauthorized)
	for range 2 { // Each refresh starts the 90 days again.
		s.pass(82 * day)
		held = granted(s.app.Refresh(held.refresh))
		s.wantLive(held)
	}
	s.pass(91 * day)
	s.wantDead(held)
	rig.Omits(t, s.Run("grant", "list", "ada"), "Teapot")
	s.wantLive(s.signIn("read"))
	rig.Equal(t, s.rows(), [3]int{1, 1, 3})
}

func TestCopiesOfAnAppShareARefreshTokenForADay(t *testing.T) {
	t.Parallel()
	s := boot(t)
	first, other := s.signIn("read"), s.signIn("read")
	var copies []tokens
	for _, answer := range atOnce(func() rig.Response { return s.app.Refresh(first.refresh) }) {
		copies = append(copies, granted(answer))
	}
	s.pass(23 * time.Hour)
	copies = append(copies, granted(s.app.Refresh(first.refresh)))
	s.pass(2 * time.Hour)
	s.wantLive(first)
	for _, held := range copies {
		rig.Omits(t, held.refresh, first.refresh)
		s.wantLive(held)
		s.wantLive(granted(s.app.Refresh(held.refresh)))
	}

	s.wantError(s.app.Refresh(first.refresh), "invalid_grant")
	s.wantDead(copies[0])
	s.wantLive(other)
}

func TestAppThatRefreshesInALoopKeepsBoundedState(t *testing.T) {
	t.Parallel()
	s := boot(t)
	held := s.signIn("read")
	idle := granted(s.app.Refresh(held.refresh))
	for range 210 {
		held = granted(s.app.Refresh(held.refresh))
	}
	rig.Equal(t, s.rows(), [3]int{1, 1, 401})
	s.wantLive(held)
	s.wantLive(granted(s.app.Refresh(idle.refresh)))
}

func TestAppRevokesItsOwnTokens(t *testing.T) {
	t.Parallel()
	s := boot(t)
	revoke := func(app, token string, more ...string) rig.Response {
		return s.app.Post("/oauth/revoke", rig.Form(append([]string{"client_id", app, "token", token}, more...)...))
	}
	byAccess, byRefresh := s.signIn("read"), s.signIn("read")
	s.wantError(revoke("unknown", byAccess.access), "invalid_client")
	s.wantError(revoke(s.app.ID, ""), "invalid_request")
	rig.Equal(t, revoke(s.app.ID, "unknown").Status, http.StatusOK)
	rig.Equal(t, revoke(s.newApp().ID, byAccess.access).Status, http.StatusOK)
	s.wantLive(byAccess)

	rig.Equal(t, revoke(s.app.ID, byAccess.access).Status, http.StatusOK)
	s.wantDead(byAccess)
	s.wantLive(byRefresh)
	rig.Equal(t, revoke(s.app.ID, byRefresh.refresh, "token_type_hint", "access_token").Status, http.StatusOK)
	s.wantDead(byRefresh)
	rig.Equal(t, s.rows(), [3]int{2, 0, 0})
}

func TestOnlyItsUserOrTheOperatorEndsAGrant(t *testing.T) {
	t.Parallel()
	s := boot(t)
	first, second := s.signIn("read"), s.signIn("read")
	s.Run("user", "add", "bea", "--password-stdin")
	bea := rig.NewVisitor(t, s.URL).LogIn("bea")
	rig.Omits(t, bea.Get("/settings/authorized-apps").Body, "Teapot")
	rig.Equal(t, bea.Post("/settings/authorized-apps", rig.Form("action", "revoke", "id", "1")).Status, http.StatusNotFound)
	rig.Equal(t, bea.Post("/settings/authorized-apps/1", rig.Form("action", "save", "scope", "read-write")).Status, http.StatusNotFound)
	s.Fails("grant", "revoke", "bea", "1")
	rig.Equal(t, len(s.mcp(first.access).Tools()), 7)

	rig.Contains(t, s.Run("grant", "list", "ada"), "Teapot", s.app.RedirectURI)
	s.Run("grant", "revoke", "ada", "1")
	s.wantDead(first)
	s.wantLive(second)
	s.Run("user", "delete", "ada")
	s.wantDead(second)
}
