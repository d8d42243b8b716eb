package webui_test

import (
	"crypto/tls"
	"crypto/x509"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/coder/websocket"

	"lurker/internal/rig"
)

func started(t *testing.T, env ...string) *rig.Product {
	t.Helper()
	p := rig.New(t)
	p.Env = append(p.Env, env...)
	p.AddUser("ada")
	p.Start()
	return p
}

func logIn(v *rig.Visitor, target, password string) rig.Response {
	return v.Post(target, rig.Form("action", "login", "name", "ada", "password", password))
}

// socketStatus returns the answer to a request for the chat socket.
func socketStatus(t *testing.T, p *rig.Product, v *rig.Visitor) int {
	t.Helper()
	conn, response, err := websocket.Dial(t.Context(), p.URL+"/socket", &websocket.DialOptions{HTTPClient: v.Client, HTTPHeader: v.Header}) //nolint:bodyclose // Dial does.
	if err == nil {
		rig.Check(t, conn.CloseNow())
	}
	return response.StatusCode
}

func TestSessionCookieAndHeaders(t *testing.T) {
	t.Parallel()
	p := started(t)
	v := rig.NewVisitor(t, p.URL)
	rig.Equal(t, v.Get("/m/5").Location().RequestURI(), "/login?next=%2Fm%2F5")
	answer := logIn(v, "/login?next=%2Fm%2F5", rig.Password)
	rig.Equal(t, answer.Location().Path, "/m/5")
	rig.Contains(t, answer.Header.Get("Set-Cookie"), "HttpOnly", "SameSite=Lax")
	policy := v.Get("/").Header.Get("Content-Security-Policy")
	rig.Contains(t, policy, "default-src 'none'", "frame-ancestors 'none'")
	rig.Omits(t, policy, "unsafe")
	for _, elsewhere := range []string{"//other.example", `/\other.example`, "https://other.example", "/%09/other.example"} {
		rig.Equal(t, logIn(rig.NewVisitor(t, p.URL), "/login?next="+elsewhere, rig.Password).Header.Get("Location"), "/", elsewhere)
	}
}

func TestWrongPasswordsAreThrottled(t *testing.T) {
	t.Parallel()
	v := rig.NewVisitor(t, started(t).URL)
	for range 5 {
		rig.Equal(t, logIn(v, "/login", "wrong").Status, http.StatusUnauthorized)
	}
	rig.Equal(t, logIn(v, "/login", rig.Password).Status, http.StatusTooManyRequests)
}

func TestOtherSitesAndTokensAreKeptOut(t *testing.T) {
	t.Parallel()
	p := started(t)
	v := rig.NewVisitor(t, p.URL).LogIn("ada")
	v.Header.Set("Origin", p.URL)
	rig.Equal(t, socketStatus(t, p, v), http.StatusSwitchingProtocols)
	for _, origin := range []string{"http://other.example", "http://127.0.0.1:1", "null"} {
		v.Header.Set("Origin", origin)
		rig.Equal(t, socketStatus(t, p, v), http.StatusForbidden, origin)
		rig.Equal(t, v.Post("/settings/api-tokens", rig.Form("action", "create", "label", "x")).Status, http.StatusForbidden, origin)
	}

	agent := rig.NewVisitor(t, p.URL)
	rig.Equal(t, socketStatus(t, p, agent), http.StatusUnauthorized)
	agent.Header.Set("Authorization", "Bearer "+p.MCP("ada", "read-write").Token)
	rig.Equal(t, socketStatus(t, p, agent), http.StatusForbidden)
	for _, path := range []string{"/", "/settings/api-tokens"} {
		rig.Equal(t, agent.Get(path).Location().Path, "/login")
	}
}

func TestPasswordChangeEndsOtherSessions(t *testing.T) {
	t.Parallel()
	_, b, other := scripted(t)
	page := signIn(t, b.Product, "ada", "/settings/account")
	page.AwaitText("this device")
	rig.Equal(t, page.Texts(".list strong"), []string{"Chrome on Linux", "Chrome on Linux"})
	page.Fill("[name=current]", rig.Password)
	page.Fill("[name=password]", "another-made-up-one")
	page.ClickText("Change password")
	other.AwaitURL("/login")
	page.AwaitText("Your password is changed")
	page.ClickText("Sign out")
	page.AwaitURL("/login")
}

func TestOnlyAdminsReachPrivateHosts(t *testing.T) {
	t.Parallel()
	p, irc, service := started(t), rig.NewServer(t, rig.ServerConfig{}), newPushService(t)
	pia := p.AddUser("pia")
	v := rig.NewVisitor(t, p.URL).LogIn("pia")
	rig.Equal(t, v.Post("/settings/networks/new", rig.Form("action", "save", "url", irc.URL, "nick", "pia")).Location().Path, "/n/1")
	pia.On(1).AwaitError("private")
	rig.Equal(t, len(irc.Conns()), 0)

	keys := []string{"action", "push-on", "auth", base64URL.EncodeToString(service.auth), "p256dh", base64URL.EncodeToString(service.key.PublicKey().Bytes())}
	rig.Equal(t, v.Post("/settings/notifications", rig.Form(append(keys, "endpoint", service.url)...)).Status, http.StatusBadRequest)
	v.Post("/settings/notifications", rig.Form(append(keys, "endpoint", strings.Replace(service.url, "http:", "https:", 1))...))
	rig.Contains(t, v.Post("/settings/notifications", rig.Form("action", "push-test")).Body, "private")
}

func TestServesTLSAndReloadsItsCertificate(t *testing.T) {
	t.Parallel()
	p, first, second := rig.New(t), rig.NewCertificate(t), rig.NewCertificate(t)
	p.AddUser("ada")
	p.Env = append(p.Env, "LURKER_TLS_CERT="+first.PEMFile, "LURKER_TLS_KEY="+first.PEMFile)
	server := rig.Spawn(t, p.Command("serve", "--listen", p.Addr))
	server.Await("it runs", func() bool { return strings.Contains(server.Output(), "lurker is running") })
	trusting := func(cert *rig.Certificate) *rig.Visitor {
		v, roots := rig.NewVisitor(t, "https://"+p.Addr), x509.NewCertPool()
		roots.AppendCertsFromPEM(must(os.ReadFile(cert.CertFile)))
		v.Client.Transport = &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}
		return v
	}
	rig.Contains(t, logIn(trusting(first), "/login", rig.Password).Header.Get("Set-Cookie"), "__Host-", "Secure")
	rig.Check(t, os.Rename(second.PEMFile, first.PEMFile))
	rig.Equal(t, trusting(second).Get("/healthz").Status, http.StatusOK)
}

func TestOnlyANamedProxyIsBelieved(t *testing.T) {
	t.Parallel()
	for proxies, address := range map[string]string{"127.0.0.1": "192.0.2.7", "192.0.2.1": "127.0.0.1"} {
		v := rig.NewVisitor(t, started(t, "LURKER_TRUSTED_PROXIES="+proxies).URL)
		v.Header.Set("X-Forwarded-For", "192.0.2.99, 192.0.2.7")
		rig.Contains(t, v.LogIn("ada").Get("/settings/account").Body, "Signed in from "+address)
	}
}
