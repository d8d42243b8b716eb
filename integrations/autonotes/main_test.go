package main

import (
	"bytes"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"lurker/internal/rig"
	"lurker/internal/rig/browser"
)

// The test binary doubles as the program, which saves linking it a second time.
func TestMain(m *testing.M) {
	if os.Getenv("BE_AUTONOTES") != "" {
		main()
		return
	}
	rig.Main(m)
}

const apiKey = "made-up-key"

// stage is a real lurker with some chat in it, and a stand-in for the Messages API.
type stage struct {
	*rig.Bouncer
	t        *testing.T
	irc      *rig.Server
	api      *messagesAPI
	endpoint string // lurker's, behind a proxy that records the tools called

	mu    sync.Mutex
	calls []string
}

func newStage(t *testing.T) *stage {
	t.Parallel()
	s := &stage{t: t, irc: rig.NewServer(t, rig.ServerConfig{}), api: newMessagesAPI(t)}
	s.Bouncer = rig.Boot(t, s.irc.URL, "--join", "#tea,#den")
	s.AwaitJoined("#den")
	s.irc.Send(
		":otto PRIVMSG wren :my private worry",
		":otto PRIVMSG #den :I also keep bees",
		":otto PRIVMSG #tea :I moved to Lisbon last spring",
		":otto PRIVMSG #tea :these days I maintain the kettle firmware, all of it in Rust",
		":pia PRIVMSG #tea :I teach pottery, so ask me about <b>glazes</b> any time",
		":quinn PRIVMSG #tea :\x01ACTION runs the build servers\x01",
		":rex PRIVMSG #tea :good night",
	)
	s.AwaitText("#tea", "good night")

	target, err := url.Parse(s.URL)
	rig.Check(t, err)
	forward := &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(target) }, ErrorLog: log.New(t.Output(), "", 0)}
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		s.mu.Lock()
		s.calls = append(s.calls, gjson.GetBytes(body, "params.name").Str)
		s.mu.Unlock()
		forward.ServeHTTP(w, r)
	}))
	t.Cleanup(proxy.Close)
	s.endpoint = proxy.URL + "/mcp"
	return s
}

// called counts the calls of a tool that have reached lurker.
func (s *stage) called(tool string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(slices.DeleteFunc(slices.Clone(s.calls), func(name string) bool { return name != tool }))
}

func (s *stage) noteOn(nick string) string {
	return s.Call("get_nick_note", "nick", nick).Get("note").Str
}

// id finds the line that holds these words.
func (s *stage) id(words string) int64 {
	return s.Call("search_messages", "query", words).Get("messages.0.id").Int()
}

func program(t *testing.T, env []string, args ...string) *rig.Process {
	self, err := os.Executable()
	rig.Check(t, err)
	cmd := exec.Command(self, args...)
	cmd.Env = append([]string{"BE_AUTONOTES=1", "GORACE=atexit_sleep_ms=0"}, env...)
	return rig.Spawn(t, cmd)
}

// start runs the program and returns the address that it prints, which must be all that it ever prints.
func (s *stage) start(env ...string) string {
	process := program(s.t, append([]string{"ANTHROPIC_BASE_URL=" + s.api.url}, env...),
		"--listen", "127.0.0.1:0", "--mcp-url", s.endpoint, "--model", "test-model")
	process.Await("its address", func() bool { return strings.HasSuffix(process.Output(), "\n") })
	printed := process.Output()
	s.t.Cleanup(func() {
		rig.Equal(s.t, process.End(os.Interrupt), 0)
		rig.Equal(s.t, process.Output(), printed)
	})
	return strings.TrimSpace(printed)
}

func (s *stage) startWith(token string) string {
	return s.start("LURKER_TOKEN="+token, "ANTHROPIC_API_KEY="+apiKey)
}

func (s *stage) open() *browser.Page { return browser.Open(s.t, s.startWith(s.Caller.Token)) }

func (s *stage) scan(page *browser.Page, target string) {
	s.t.Helper()
	page.ClickText("Scans")
	page.Choose("[name=buffer]", fmt.Sprintf("%d/%s", s.ID, target))
	page.ClickText("Scan")
}

// review has the model propose these notes on #tea, and waits until they are shown.
func (s *stage) review(page *browser.Page, drafts ...draft) {
	s.t.Helper()
	s.scan(page, "#tea")
	s.api.next().propose(drafts...)
	page.Await("article")
}

// inspect checks a page on a desktop in light colours and on a phone in dark ones.
// SCREENSHOTS names a folder in which to keep pictures of both.
func inspect(page *browser.Page, name string) {
	look := func(device string) {
		page.CheckFits()
		page.CheckAccessibility()
		if folder := os.Getenv("SCREENSHOTS"); folder != "" {
			page.Screenshot(fmt.Sprintf("%s/%s-%s.png", folder, name, device))
		}
	}
	page.Phone()
	page.ColorScheme("dark")
	look("phone")
	page.Resize(1280, 800)
	page.ColorScheme("light")
	look("desktop")
}
