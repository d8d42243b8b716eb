package oauth_test

import (
	"net/http"
	"strings"
	"testing"

	"lurker/internal/rig"
)

const issuerMetadata = "/.well-known/oauth-authorization-server"

func wantIssuer(t *testing.T, p *rig.Product, host, issuer string, documents bool) {
	t.Helper()
	v := rig.NewVisitor(t, p.URL)
	v.Header = http.Header{"Host": {host}, "X-Forwarded-Host": {"forged.test"}}
	v.Get(issuerMetadata).JSON(http.StatusOK).Want(`{"issuer":"%[1]s", "authorization_endpoint":"%[1]s/oauth/authorize",
		"token_endpoint":"%[1]s/oauth/token", "registration_endpoint":"%[1]s/oauth/register", "revocation_endpoint":"%[1]s/oauth/revoke",
		"code_challenge_methods_supported":["S256"], "authorization_response_iss_parameter_supported":true,
		"client_id_metadata_document_supported":%[2]t}`, issuer, documents)
	for _, path := range []string{"", "/mcp"} {
		v.Get("/.well-known/oauth-protected-resource"+path).JSON(http.StatusOK).
			Want(`{"resource":"%[1]s/mcp", "authorization_servers":["%[1]s"], "scopes_supported":["read","read-write"]}`, issuer)
	}
	lead := `resource_metadata="` + issuer + `/.well-known/oauth-protected-resource/mcp", scope="read read-write"`
	for token, want := range map[string]string{"": lead, "wrong": `error="invalid_token", ` + lead} {
		response := rig.NewMCP(t, p.URL, token).With("Host", host).RPC("tools/list")
		rig.Equal(t, response.Status, http.StatusUnauthorized)
		rig.Equal(t, response.Header.Get("WWW-Authenticate"), `Bearer realm="lurker", `+want)
	}
}

func TestIssuerIsTheLoopbackHostWithoutAPublicURL(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	p.Start()
	for _, name := range []string{"127.0.0.1", "localhost", "[::1]"} {
		host := strings.Replace(p.Addr, "127.0.0.1", name, 1)
		wantIssuer(t, p, host, "http://"+host, false)
	}
	for _, host := range []string{"forged.test", "localhost.forged.test", "127.0.0.1.forged.test"} {
		v := rig.NewVisitor(t, p.URL)
		v.Header.Set("Host", host)
		rig.Contains(t, v.Get(issuerMetadata).JSON(http.StatusBadRequest).Raw, "public_base_url")
		rig.Equal(t, rig.NewMCP(t, p.URL, "").With("Host", host).RPC("ping").Header.Get("WWW-Authenticate"), `Bearer realm="lurker"`)
	}
}

func TestIssuerIsThePublicURLWhateverTheHost(t *testing.T) {
	t.Parallel()
	for public, documents := range map[string]bool{"https://irc.test": true, "http://irc.test": false, "https://localhost:8443": false} {
		p := rig.New(t)
		p.Env = append(p.Env, "PUBLIC_BASE_URL="+public+"/")
		p.Start()
		for _, host := range []string{"forged.test", p.Addr} {
			wantIssuer(t, p, host, public, documents)
		}
	}
}

func TestScriptsOfAnySiteMayCallTheEndpoints(t *testing.T) {
	t.Parallel()
	s := boot(t)
	s.app.Header = http.Header{"Origin": {"https://app.test"}, "Sec-Fetch-Site": {"cross-site"}}
	for _, path := range []string{issuerMetadata, "/oauth/register", "/oauth/token", "/oauth/revoke"} {
		preflight := s.app.Send(http.MethodOptions, path, "", "")
		rig.Equal(t, preflight.Status, http.StatusNoContent)
		rig.Equal(t, preflight.Header.Get("Access-Control-Allow-Origin"), "*")
		s.app.Send(http.MethodPut, path, "", "").JSON(http.StatusMethodNotAllowed)
	}
	s.wantLive(s.signIn("read"))
}

func TestEndpointsAreAlsoWhereClientsGuess(t *testing.T) {
	t.Parallel()
	s := boot(t)
	s.app.Send(http.MethodPost, "/register", "application/json", `{"redirect_uris":["https://app.test/back"]}`).JSON(http.StatusCreated)
	page := s.ada.Get(strings.Replace(s.app.ConsentURL(), "/oauth", "", 1)).Location()
	s.wantLive(granted(s.app.Post("/token", rig.Form("grant_type", "authorization_code", "client_id", s.app.ID,
		"code", s.ada.Allow(page.String(), "read").Query().Get("code"), "code_verifier", s.app.Verifier, "redirect_uri", s.app.RedirectURI))))
}
