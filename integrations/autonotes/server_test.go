package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os/exec"
	"strings"
	"testing"

	"lurker/internal/rig"
	"lurker/internal/rig/browser"
)

func TestOnlyItsOwnPageGetsIn(t *testing.T) {
	s := newStage(t)
	address := s.startWith(s.Caller.Token)
	home, err := url.Parse(address)
	rig.Check(t, err)
	page := browser.Open(t, strings.TrimSuffix(address, "/"))
	page.AwaitText("Scan a conversation")
	page.Go(strings.Replace(address, "127.0.0.1", "localhost", 1))
	page.AwaitText("Scan a conversation")

	page.Go(strings.Replace(address, "127.0.0.1", "rebound.test", 1))
	page.AwaitText("answers only as localhost")
	for _, path := range []string{"/", "/settings", "/" + strings.Repeat("A", 26) + "/"} {
		page.Go("http://" + home.Host + path)
		page.AwaitText("Open the address that lurker-autonotes printed")
		rig.Omits(t, page.Eval("document.documentElement.outerHTML").Str, home.Path)
	}

	// Even a site that has learnt the address can neither send a form nor frame the page.
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `<!doctype html><form method=post action="%sscans"><input name=buffer value="%d/#tea">
			<input name=depth value=5><button>Send</button></form>`, address, s.ID)
	}))
	defer site.Close()
	for _, origin := range []string{site.URL, strings.Replace(site.URL, "127.0.0.1", "other.test", 1)} {
		page.Go(origin)
		page.ClickText("Send")
		page.AwaitText("cross-origin request")
	}
	response, err := http.Get(address + "settings")
	rig.Check(t, err)
	defer response.Body.Close()
	html, err := io.ReadAll(response.Body)
	rig.Check(t, err)
	rig.Contains(t, response.Header.Get("Content-Security-Policy"), "frame-ancestors 'none'")
	rig.Omits(t, string(html), s.Caller.Token, apiKey)
}

func TestBadForms(t *testing.T) {
	s := newStage(t)
	address := s.startWith(s.Caller.Token)
	tea := fmt.Sprintf("buffer=%d/%%23tea", s.ID)
	for _, c := range []struct {
		path, form string
		status     int
		want       string
	}{
		{"scans", tea + "&depth=501", 422, "from 1 to 500"},
		{"scans", tea + "&depth=0", 422, "from 1 to 500"},
		{"scans", tea + "pot&depth=5", 422, "choose another"},
		{"scans", "%", 400, "malformed"},
		{"scans/9/review", "accept=0", 404, "no such scan"},
	} {
		response, err := http.Post(address+c.path, "application/x-www-form-urlencoded", strings.NewReader(c.form))
		rig.Check(t, err)
		html, err := io.ReadAll(response.Body)
		rig.Check(t, err)
		response.Body.Close()
		rig.Equal(t, response.StatusCode, c.status, c.form)
		rig.Contains(t, string(html), c.want)
	}
}

func TestSettings(t *testing.T) {
	s := newStage(t)
	page := browser.Open(t, s.start("LURKER_TOKEN=mistyped", "ANTHROPIC_API_KEY=mistyped"))
	page.AwaitText(errToken.Error())
	enter := func(pairs ...string) {
		page.ClickText("Settings")
		for i := 0; i < len(pairs); i += 2 {
			page.Fill("[name="+pairs[i]+"]", pairs[i+1])
		}
		page.ClickText("Connect")
	}
	enter("token", "wrong too")
	page.AwaitTextIn("[role=alert]", errToken.Error())
	enter("endpoint", s.URL)
	page.AwaitText("Enter the API token for " + s.URL + "/mcp")
	enter("base", s.URL)
	page.AwaitText("Enter the API key for " + s.URL)

	enter("token", s.Caller.Token)
	s.scan(page, "#tea")
	page.AwaitText("answered 401: “invalid key”. Check the API key in Settings.")
	enter("key", apiKey, "model", "another-model", "base", s.api.url+"/v1/")
	s.scan(page, "#tea")
	asked := s.api.next()
	asked.Want(`{"model":"another-model"}`)
	asked.propose()
	page.AwaitText("Nothing new")
}

func TestBadFlags(t *testing.T) {
	t.Parallel()
	for args, want := range map[string]string{
		"--listen :0":                        "must be a loopback address",
		"--listen 0.0.0.0:0":                 "must be a loopback address",
		"--mcp-url localhost:1":              "the MCP URL must be",
		"--base-url http://a:secret@[::1]:1": "the base URL must be",
		"--model=":                           "name a model",
		"scan":                               "Usage:",
	} {
		process := program(t, nil, strings.Fields(args)...)
		rig.Equal(t, process.Wait() != 0, true, args, "fails")
		rig.Contains(t, process.Output(), want)
		rig.Omits(t, process.Output(), "secret")
	}
}

func TestItSharesNoCodeWithLurker(t *testing.T) {
	t.Parallel()
	imports := func(program string) string {
		out, err := exec.Command("go", "list", "-tags=sqlite_fts5", "-f", `{{range .Deps}} {{.}}{{end}}`, program).Output()
		rig.Check(t, err)
		return string(out)
	}
	rig.Omits(t, imports("."), " lurker/")
	rig.Omits(t, imports("lurker/cmd/lurker"), "anthropic")
}
