package uproar_test

import (
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"lurker/internal/rig"
)

func TestBotURLIsChecked(t *testing.T) {
	s := prepare(t, quirks{})
	s.AddNetwork("ada", "net", fmt.Sprint("irc://127.0.0.1:", rig.Port(t)))
	for _, c := range []struct{ network, url, complaint string }{
		{"up", s.Token, "a bot URL looks like"},
		{"up", s.url + "/api/bots/" + s.botID, "a bot URL looks like"},
		{"up", s.botURL() + "%zz", "a bot URL looks like"},
		{"up", s.botURL() + "x", "does not take the bot's token"},
		{"up", s.url + "/api/bots/other/" + s.Token, "no API route"},
		{"up", fmt.Sprint("http://127.0.0.1:", rig.Port(t), "/api/bots/b/", s.Token), "connection refused"},
		{"net", s.botURL(), "is an IRC network"},
	} {
		out, complaint, code := s.Try(c.url, "uproar", "link", "ada", c.network, "--bot-url-stdin")
		rig.Contains(t, complaint, c.complaint)
		rig.Omits(t, out+complaint, s.Token)
		rig.Equal(t, code, 1)
	}
	rig.Omits(t, s.Run("network", "list", "ada"), "uproar")

	s.Run("user", "add", "eve", "--password-stdin")
	s.Pipe(" <"+s.botURL()+"/>\r", "uproar", "link", "ada", "up", "--bot-url-stdin") // as pasted, with the server stopped
	s.Start()
	page := rig.NewVisitor(t, s.URL).LogIn("eve").Post("/settings/uproar", rig.Form("action", "link", "name", "up", "url", s.botURL()))
	rig.Contains(t, page.Body, "private and loopback addresses are closed")
}

// TestTokenReachesNoOutput makes Uproar fail in every way that quotes a request, and reads all that lurker puts out.
func TestTokenReachesNoOutput(t *testing.T) {
	b := bootRelay(t, *minute/2, quirks{})
	b.mayBeLimited = true
	b.Pipe(b.ReadToken, "uproar", "link", "ada", "up", "--read-token-stdin", "--all-writes")
	quote := func(r *http.Request) string { return r.URL.String() + " " + bearer(r) }
	var redirected atomic.Bool
	failures := map[string]func(http.ResponseWriter, *http.Request){
		"a refusal": func(w http.ResponseWriter, r *http.Request) { refusal(http.StatusNotFound, quote(r)).write(w) },
		"a breakdown": func(w http.ResponseWriter, r *http.Request) {
			refusal(http.StatusInternalServerError, quote(r)).write(w)
		},
		"a hang-up": func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"a page":    func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, "<html>", quote(r)) },
		"a redirect": func(w http.ResponseWriter, r *http.Request) {
			redirected.CompareAndSwap(false, strings.HasPrefix(r.URL.Path, "/moved"))
			http.Redirect(w, r, "/moved"+r.URL.Path, http.StatusTemporaryRedirect)
		},
		"a result": func(w http.ResponseWriter, r *http.Request) {
			ok(object{"id": newID(), "content": quote(r), "result": b.envelope(ok(object{"url": quote(r)}))}).write(w)
		},
		"no HTTP": func(w http.ResponseWriter, r *http.Request) {
			conn, _, _ := http.NewResponseController(w).Hijack()
			defer conn.Close()
			fmt.Fprint(conn, strings.ReplaceAll(quote(r), " ", "+"), "\r\n\r\n")
		},
	}
	var output strings.Builder
	for name, fail := range failures {
		var sends atomic.Int32
		failing := func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
			if isSend(r) {
				sends.Add(1)
			}
			fail(w, r)
		}
		b.AwaitConnected(true)
		b.intercept(func(r *http.Request) bool { return r.Method == http.MethodPost }, failing)
		b.ottoSays(name)
		output.WriteString(b.Caller.Result("send_message", b.Args("target", general, "text", name)...).Raw)
		output.WriteString(b.Caller.Result("uproar_get_mentions").Raw + b.Caller.Result("uproar_mem_clear").Raw)
		rig.Eventually(t, "the user's post and the relay's", func() bool { return sends.Load() >= 2 })

		b.intercept(func(*http.Request) bool { return true }, failing)
		b.dropSockets()
		if name != "a result" {
			b.AwaitConnected(false)
		}
		output.WriteString(b.State().Raw + b.settings("link", "name", "again", "url", b.botURL()))
		b.behave()
	}
	rig.Equal(t, redirected.Load(), false, "a redirect was followed")

	b.AwaitConnected(true)
	b.say(b.alice, b.general, "I found "+b.botURL())
	b.AwaitRow(general, `text%"I found *"`)
	output.WriteString(b.History(general).Raw + b.History(b.ServerBuffer).Raw + b.Run("network", "list", "ada") + b.Run("token", "activity", "ada"))
	for _, misplaced := range [][]string{{"uproar", "link", "ada", "up", b.botURL()}, {"network", "add", "ada", "x", b.botURL(), "--nick", "x"}} {
		output.WriteString(b.Fails(misplaced...))
	}
	rig.Contains(t, output.String(), "/api/bots/"+b.botID+"/[token]")
	rig.Omits(t, output.String()+b.Log(), b.Token, b.ReadToken)

	b.Stop()
	rig.Check(t, filepath.WalkDir(b.DataDir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			var content []byte
			content, err = os.ReadFile(path)
			rig.Omits(t, string(content), b.Token, b.ReadToken)
		}
		return err
	}))
}
