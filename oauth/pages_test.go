package oauth_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"

	"lurker/internal/rig"
	"lurker/internal/rig/browser"
)

func (s *stage) open(address string) *browser.Page {
	page := browser.Open(s.t, address)
	page.Fill("[name=name]", "ada")
	page.Fill("[name=password]", rig.Password)
	page.Press("Enter")
	page.AwaitGone("[name=password]")
	return page
}

func checkLooks(page *browser.Page) {
	page.Resize(390, 844)
	page.CheckFits()
	page.CheckAccessibility()
}

func serve(t *testing.T, handle http.HandlerFunc) string {
	site := httptest.NewServer(handle)
	t.Cleanup(site.Close)
	return site.URL
}

func TestConsentThenChangeThenRevokeInChromium(t *testing.T) {
	t.Parallel()
	s := boot(t)
	// Hosted apps pass the browser on to a further site.
	landing := serve(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "Welcome back") })
	s.app.RedirectURI = serve(t, func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, landing+"/?"+r.URL.RawQuery, http.StatusFound)
	})
	s.app.Register()

	page := s.open(s.app.ConsentURL())
	checkLooks(page)
	page.ClickText("Deny")
	page.AwaitURL("error=access_denied")
	page.Go(s.app.ConsentURL())
	page.ClickText("Allow")
	page.AwaitText("Welcome back")
	answer, err := url.Parse(page.URL())
	rig.Check(t, err)
	held := granted(s.app.Exchange(answer.Query().Get("code")))

	page.Go(s.URL + "/settings/authorized-apps")
	page.AwaitText("last used never")
	rig.Equal(t, len(s.mcp(held.access).Tools()), 7)
	page.ClickText("Change")
	page.Click("[name=scope][value=read-write]")
	checkLooks(page)
	page.ClickText("Save")
	page.AwaitTextIn(".list", "full chat access")
	rig.Omits(t, page.Text(".list"), "never")
	checkLooks(page)
	rig.Equal(t, len(s.mcp(held.access).Tools()), 23)

	page.ClickText("Revoke")
	page.AwaitText("No app has signed in yet")
	s.wantDead(held)
}

func TestGrantHasToolsetsAndGuardRails(t *testing.T) {
	t.Parallel()
	s := boot(t)
	answer := s.ada.Allow(s.app.ConsentURL(), "read-write", "toolset", "assistant", "no-raw", "on")
	held := granted(s.app.Exchange(answer.Query().Get("code")))
	rig.Equal(t, s.mcp(held.access).Tools(), s.MCP("ada", "read-write", "--toolset", "assistant", "--no-raw").Tools())
	rig.Omits(t, s.ada.Get("/settings/authorized-apps").Body, "full chat access")

	_, err := s.database().Exec(`UPDATE grants SET rights = json_set(rights, '$.expires', '2020-01-01T00:00:00Z')`)
	rig.Check(t, err)
	s.wantDead(held)
	s.ada.Post("/settings/authorized-apps/1", rig.Form("action", "save", "scope", "read")).Location()
	s.wantLive(granted(s.app.Refresh(held.refresh)))
}
