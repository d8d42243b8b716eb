package oauth_test

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"lurker/bouncer"
	"lurker/internal/accounts"
	"lurker/internal/fault"
	"lurker/internal/rig"
	"lurker/oauth"
	"lurker/webui"
)

// embedded is the server in this process, where a test can see its callers and let it fetch from loopback.
type embedded struct {
	*oauth.Server
	bouncer *bouncer.Bouncer
	ada     *rig.Visitor
	app     *rig.App
	url     string
}

func embed(t *testing.T) embedded {
	t.Helper()
	b, err := bouncer.Open(t.Context(), bouncer.Options{DataDir: t.TempDir()})
	rig.Check(t, err)
	t.Cleanup(func() { b.Close() })
	_, err = b.Operator().AddUser("ada", rig.Password, true)
	rig.Check(t, err)
	mux, pages, server := http.NewServeMux(), &webui.Server{Bouncer: b, Sections: oauth.Sections}, oauth.New(b, nil)
	pages.Mount(mux)
	server.Mount(mux, pages)
	site := httptest.NewServer(mux)
	t.Cleanup(site.Close)
	return embedded{server, b, rig.NewVisitor(t, site.URL).LogIn("ada"), rig.NewApp(t, site.URL), site.URL}
}

func (e embedded) signIn(scope, resource string, fields ...string) tokens {
	e.app.Register()
	return granted(e.app.Exchange(e.ada.Allow(e.app.ConsentURL("resource", resource), scope, fields...).Query().Get("code")))
}

func TestFullChatTakesReadWriteAndNoResource(t *testing.T) {
	t.Parallel()
	e := embed(t)
	want := func(token string, want bool, what string) {
		t.Helper()
		caller, fullChat, err := e.bouncer.BearerCaller(token)
		rig.Check(t, err)
		rig.Equal(t, fullChat, want, what)
		rig.Equal(t, caller.IsAdmin() || caller.Can(accounts.Manage), false, what)
		_, err = caller.Grants()
		rig.Equal(t, fault.Is(err, fault.Forbidden), true, what, "listing grants")
		err = caller.Authorize(&accounts.App{ID: "more"}, &accounts.Grant{Rights: accounts.Rights{Scope: accounts.Read}})
		rig.Equal(t, fault.Is(err, fault.Forbidden), true, what, "granting")
	}
	full, bound := e.signIn("read-write", ""), e.signIn("read-write", e.url+"/mcp")
	want(full.access, true, "no resource")
	want(granted(e.app.Refresh(bound.refresh)).access, false, "refreshed without the resource")
	want(bound.access, false, "for /mcp")
	want(e.signIn("read-write", e.url).access, false, "for the origin")
	want(e.signIn("read", "").access, false, "read-only")
	full = e.signIn("read-write", "")
	want(granted(e.app.Refresh(full.refresh)).access, true, "refreshed")
	want(granted(e.app.Refresh(full.refresh, "resource", e.url+"/mcp")).access, false, "narrowed")

	ada, err := e.bouncer.Operator().As("ada")
	rig.Check(t, err)
	token, err := ada.CreateToken("script", accounts.Rights{Scope: accounts.ReadWrite})
	rig.Check(t, err)
	want(token, false, "an API token")
}

func TestEndingOrChangingAGrantEndsItsConnections(t *testing.T) {
	t.Parallel()
	e := embed(t)
	for _, end := range []func(tokens){
		func(tokens) {
			e.ada.Post("/settings/authorized-apps", rig.Form("action", "revoke", "id", "1")).Location()
		},
		func(tokens) {
			e.ada.Post("/settings/authorized-apps/2", rig.Form("action", "save", "scope", "read")).Location()
		},
		func(held tokens) { e.app.Post("/oauth/revoke", rig.Form("client_id", e.app.ID, "token", held.refresh)) },
	} {
		held := e.signIn("read-write", "")
		caller, err := e.Authenticate(held.access)
		rig.Check(t, err)
		subscription, err := caller.Subscribe()
		rig.Check(t, err)
		end(held)
		_, err = subscription.Take()
		rig.Equal(t, fault.Is(err, fault.Unauthorized), true, err)
	}
}
