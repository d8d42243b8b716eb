package oauth_test

import (
	"html"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"lurker/internal/rig"
)

var allow = rig.Form("action", "consent", "decision", "allow", "scope", "read")

func TestConsentComesAfterTheLoginAndSaysWhoAsks(t *testing.T) {
	t.Parallel()
	s := boot(t)
	app := s.newApp("client_name", "<b>Tea</b>", "client_uri", "https://site.test/about", "redirect_uris", []string{"https://app.test/back"})
	address := app.ConsentURL("redirect_uri", "", "resource", s.URL+"/mcp")
	stranger := rig.NewVisitor(t, s.URL)
	rig.Equal(t, stranger.Post(address, allow).Location().Path, "/login")
	back := stranger.Post(stranger.Get(address).Location().String(), rig.Form("name", "ada", "password", rig.Password)).Location()
	rig.Equal(t, s.URL+back.String(), address)

	page := stranger.Get(address)
	rig.Contains(t, page.Body, "&lt;b&gt;Tea&lt;/b&gt;", "<strong>app.test</strong>", "site.test", `value="read"`, `value="read-write"`)
	rig.Omits(t, page.Body, "<b>", "full chat access")
	rig.Contains(t, page.Header.Get("Content-Security-Policy"), "frame-ancestors 'none'")
	rig.Equal(t, page.Header.Get("X-Frame-Options"), "DENY")
	rig.Contains(t, stranger.Get(app.ConsentURL("redirect_uri", "")).Body, "full chat access")
	rig.Equal(t, s.rows(), [3]int{2, 0, 0})
}

func TestOnlyTheConsentFormGrants(t *testing.T) {
	t.Parallel()
	s := boot(t)
	rig.Equal(t, s.ada.Get(s.app.ConsentURL("decision", "allow", "scope", "read")).Status, http.StatusOK)
	for _, scope := range []string{"", "manage"} {
		response := s.ada.Post(s.app.ConsentURL("scope", "read-write"), rig.Form("action", "consent", "decision", "allow", "scope", scope))
		rig.Equal(t, response.Status, http.StatusBadRequest, scope)
	}
	for _, header := range []http.Header{{"Origin": {"https://app.test"}}, {"Sec-Fetch-Site": {"cross-site"}}, {"Sec-Fetch-Site": {"same-site"}}} {
		s.ada.Header = header
		rig.Equal(t, s.ada.Post(s.app.ConsentURL(), allow).Status, http.StatusForbidden, header)
	}
	rig.Equal(t, s.rows(), [3]int{1, 0, 0})
}

func TestAnswersCarryStateAndIssuer(t *testing.T) {
	t.Parallel()
	s := boot(t)
	s.app.RedirectURI = "https://app.test/back?kept=a%2Fb"
	s.app.Register()
	const state = "a b&c=%"
	allowed := s.ada.Allow(s.app.ConsentURL("state", state), "read").Query()
	rig.Equal(t, allowed, rig.Form("kept", "a/b", "state", state, "iss", s.URL, "code", allowed.Get("code")))
	denied := s.ada.Post(s.app.ConsentURL("state", state), rig.Form("decision", "deny")).Location().Query()
	denied.Del("error_description")
	rig.Equal(t, denied, rig.Form("kept", "a/b", "state", state, "iss", s.URL, "error", "access_denied"))
	rig.Equal(t, s.ada.Allow(s.app.ConsentURL("state", ""), "read").Query().Has("state"), false)
}

func TestBadAuthorizationRequestsStayOnThePage(t *testing.T) {
	t.Parallel()
	s := boot(t)
	link := regexp.MustCompile(`href="(http://localhost[^"]*)"`)
	for _, c := range []struct {
		address, code string
		canReturn     bool
	}{
		{s.app.ConsentURL("client_id", ""), "invalid_request", false},
		{s.app.ConsentURL("client_id", "unknown"), "invalid_client", false},
		{s.app.ConsentURL("redirect_uri", "http://localhost:1/other"), "invalid_request", false},
		{s.app.ConsentURL("redirect_uri", "https://other.test/"), "invalid_request", false},
		{s.app.ConsentURL() + "&redirect_uri=https://other.test/", "invalid_request", false},
		{s.app.ConsentURL("state", strings.Repeat("x", 1025)), "invalid_request", false},
		{s.app.ConsentURL("response_type", ""), "invalid_request", true},
		{s.app.ConsentURL("response_type", "token"), "unsupported_response_type", true},
		{s.app.ConsentURL("response_mode", "fragment"), "invalid_request", true},
		{s.app.ConsentURL("code_challenge", ""), "invalid_request", true},
		{s.app.ConsentURL("code_challenge", "short"), "invalid_request", true},
		{s.app.ConsentURL("code_challenge_method", ""), "invalid_request", true},
		{s.app.ConsentURL("code_challenge_method", "plain"), "invalid_request", true},
		{s.app.ConsentURL("resource", "https://other.test/mcp"), "invalid_target", true},
		{s.app.ConsentURL("resource", s.URL+"/other"), "invalid_target", true},
		{s.app.ConsentURL("resource", s.URL+"/mcp#a"), "invalid_target", true},
		{s.app.ConsentURL("resource", s.URL+"/mcp") + "&resource=https://other.test", "invalid_target", true},
	} {
		for _, page := range []rig.Response{s.ada.Get(c.address), s.ada.Post(c.address, allow)} {
			rig.Equal(t, page.Status, http.StatusBadRequest, c.address)
			rig.Contains(t, page.Body, "<code>"+c.code+"</code>")
			rig.Omits(t, page.Body, "other.test")
			found := link.FindStringSubmatch(page.Body)
			if rig.Equal(t, found != nil, c.canReturn, c.address); found != nil {
				to, err := url.Parse(html.UnescapeString(found[1]))
				rig.Check(t, err)
				rig.Equal(t, []string{to.Query().Get("error"), to.Query().Get("iss"), to.Query().Get("state")}, []string{c.code, s.URL, "s"})
			}
		}
	}
	rig.Equal(t, s.rows(), [3]int{1, 0, 0})
}

func TestClientsQuirks(t *testing.T) {
	t.Parallel()
	s := boot(t)
	cursor := []string{"cursor://anysphere.cursor-mcp/oauth/callback", "https://app.test/callback", "http://localhost:8787/callback"}
	for name, c := range map[string]struct {
		registered []string
		used       string
		parameters []string
	}{
		"a portless localhost":   {[]string{"http://localhost/callback"}, "http://localhost:4567/callback", nil},
		"another port":           {[]string{"http://127.0.0.1:33418/"}, "http://127.0.0.1:4567/", nil},
		"mixed URIs, no state":   {cursor, cursor[0], []string{"state", ""}},
		"an app's own scheme":    {[]string{"test.app.tea:/back"}, "test.app.tea:/back", nil},
		"offline_access":         {cursor, cursor[1], []string{"scope", "read read-write offline_access"}},
		"OpenID scopes":          {cursor, cursor[1], []string{"scope", "openid email profile", "prompt", "consent"}},
		"the origin as resource": {cursor, cursor[1], []string{"resource", s.URL + "/"}},
		"a resource in capitals": {cursor, cursor[1], []string{"resource", strings.ToUpper(s.URL) + "/mcp/"}},
	} {
		app := s.newApp("redirect_uris", c.registered)
		app.RedirectURI = c.used
		answer := s.ada.Allow(app.ConsentURL(c.parameters...), "read-write")
		rig.Equal(t, strings.HasPrefix(answer.String(), c.used+"?"), true, name, answer)
		s.wantLive(granted(app.Refresh(granted(app.Exchange(answer.Query().Get("code"), c.parameters...)).refresh, c.parameters...)))
	}
}

func TestOverlappingSignInsOfOneAppBothWork(t *testing.T) {
	t.Parallel()
	s := boot(t)
	first, second := s.code("read"), s.code("read")
	later, earlier := granted(s.app.Exchange(second)), granted(s.app.Exchange(first))
	s.wantLive(later)
	s.wantLive(earlier)
}

func TestCodeIsShownToAnAppWithNoAddress(t *testing.T) {
	t.Parallel()
	s := boot(t)
	s.app.RedirectURI = "urn:ietf:wg:oauth:2.0:oob"
	s.app.Register()
	rig.Contains(t, s.ada.Post(s.app.ConsentURL(), rig.Form("decision", "deny")).Body, "got no access")
	code := regexp.MustCompile(`<pre>(.*)</pre>`).FindStringSubmatch(s.ada.Post(s.app.ConsentURL(), allow).Body)
	s.wantLive(granted(s.app.Exchange(code[1])))
}
