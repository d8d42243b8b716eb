package oauth

import (
	"slices"
	"strings"
	"testing"

	"lurker/internal/inbound"
	"lurker/internal/rig"
)

var (
	goodRedirects = []string{"https://app.test/back?a=b", "http://localhost/back", "http://127.0.0.1:33418/", "http://[::1]:9/back",
		"test.app.tea:/back", "test.app.tea://back", "cursor://anysphere.cursor-mcp/oauth/callback", outOfBand}
	badRedirects = []string{"", "/back", "//app.test", "http://app.test/", "http://localhost.app.test/", "http://127.0.0.2/", "https:///back",
		"https:back", "https://app.test/#", "https://app.test/#a", "https://a@app.test/", "http://localhost@app.test/", `https://app.test/\a`,
		"https://äpp.test/", "https://app.test/a b", "https://app.test/\r\nA: b", "javascript:alert(1)", "data:text/html,a", "file:///a",
		"tea://back", "urn:other", "http://localhost:x/", "https://%c3%a4pp.test/"}
)

func TestWhichRedirectsAreAllowed(t *testing.T) {
	for _, uri := range slices.Concat(goodRedirects, badRedirects) {
		rig.Equal(t, parseRedirect(uri) != nil, slices.Contains(goodRedirects, uri), uri)
	}
}

func TestOnlyALoopbackPortMayDiffer(t *testing.T) {
	for uri, want := range map[string]bool{
		"http://localhost:5555/back": true, "http://127.0.0.1:1/": true, "http://127.0.0.1:1": true, "http://[::1]/back": true,
		"http://localhost:5555/other": false, "http://localhost:5555/back?a": false, "http://127.0.0.1:5555/back": false,
		"https://localhost:5555/back": false, "http://a@localhost:5555/back": false, "http://localhost:5555/back#a": false,
		"https://app.test:444/back?a=b": false, "https://app.test/back": false, "https://APP.test/back?a=b": false, "": false,
	} {
		rig.Equal(t, matchRedirect(goodRedirects, uri) != nil, want, uri)
	}
}

func FuzzMatchRedirect(f *testing.F) {
	for _, uri := range slices.Concat(goodRedirects, badRedirects) {
		f.Add(uri)
	}
	f.Fuzz(func(t *testing.T, uri string) {
		if to := matchRedirect(goodRedirects, uri); to != nil && !slices.Contains(goodRedirects, uri) && !inbound.IsLoopback(to.Hostname()) {
			t.Errorf("%q leads to %s", uri, to)
		}
		if to := parseRedirect(uri); to != nil && parseRedirect(to.String()) == nil {
			t.Errorf("%q is sent as %s, which is not allowed", uri, to)
		}
	})
}

func FuzzReadMetadata(f *testing.F) {
	f.Add(`{"client_name":"Teapot","client_uri":"https://app.test","redirect_uris":["https://app.test/back"]}`)
	f.Add(`{"client_name":"a\u202e","client_uri":"%","redirect_uris":[null]}`)
	f.Fuzz(func(t *testing.T, text string) {
		m, err := readMetadata(strings.NewReader(text))
		if err == nil && (m.Name == "" || strings.ContainsFunc(m.Name+hostOf(m.Site), misleads) || matchRedirect(m.RedirectURIs, m.RedirectURIs[0]) == nil) {
			t.Errorf("accepted %+v", m)
		}
	})
}
