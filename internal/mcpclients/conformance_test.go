package mcpclients_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"lurker/internal/rig"
)

var revisions = []string{"2025-11-25", "2026-07-28"}

// signedIn returns an address at which every request carries a grant's token, since the suite can send none.
func signedIn(t *testing.T, p *rig.Product) string {
	t.Helper()
	// The assistant toolset brings resources, prompts and completions.
	token := p.OAuthToken("ada", "read-write", p.URL+"/mcp", "toolset", "assistant")
	target, err := url.Parse(p.URL)
	rig.Check(t, err)
	proxy := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(target)
		r.Out.Host = r.In.Host
		r.Out.Header.Set("Authorization", "Bearer "+token)
	}})
	t.Cleanup(proxy.Close)
	return proxy.URL + "/mcp"
}

func TestServerConformance(t *testing.T) {
	t.Parallel()
	d, server := newDesktop(t), rig.NewServer(t, rig.ServerConfig{})
	b := rig.Boot(t, server.URL)
	server.Send(":otto!o@host PRIVMSG #tea :a resource to read")
	b.AwaitText("#tea", "a resource to read")
	endpoint := signedIn(t, b.Product)
	for _, revision := range revisions {
		suite := d.start(d.npm("conformance"), "server", "--url", endpoint, "--suite", "all",
			"--spec-version", revision, "--expected-failures", d.path("needs-fixtures.yaml"))
		// On a busy machine, the whole suite takes longer than any one wait may.
		for printed := ""; !suite.Exited(); printed = suite.Output() {
			rig.Eventually(t, "the next scenario", func() bool { return suite.Exited() || suite.Output() != printed })
		}
		rig.Contains(t, d.finish(suite), "✓ tools-list", "✓ resources-list", "✓ dns-rebinding-protection")
	}
}

func TestAuthorizationConformance(t *testing.T) {
	t.Parallel()
	d, p := newDesktop(t), prepare(t)
	p.Start()
	app := rig.NewApp(t, p.URL)
	app.Register("redirect_uris", []string{"http://127.0.0.1/callback"}).JSON(http.StatusCreated)
	page := regexp.MustCompile(`(http\S+/oauth/authorize\S+)\n`)
	for _, revision := range revisions {
		suite := d.start(d.npm("conformance"), "authorization", "--url", p.URL, "--spec-version", revision,
			"--client-id", app.ID, "--resource", p.URL+"/mcp", "--port", fmt.Sprint(rig.Port(t)))
		suite.Await("its callback server", func() bool { return strings.Contains(suite.Output(), "Callback server started") })
		consent(t, p.URL, page.FindStringSubmatch(suite.Output())[1])
		rig.Contains(t, d.finish(suite), "✓ authorization-server-metadata-endpoint", "✓ authorization-code-grant: 1 passed", " 0 failed")
	}
}
