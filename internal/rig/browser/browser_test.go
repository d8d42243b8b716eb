package browser_test

import (
	"fmt"
	"html"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"lurker/internal/rig"
	"lurker/internal/rig/browser"
)

const form = `<form method=post>
	<label>Nick <input name=nick value=old></label> <label>Day <input name=day type=date></label>
	<label>Tea <select name=tea><option>green<option value=b>black</select></label>
	<label><input type=checkbox name=milk> Milk</label> <button>Save</button></form>
	<label>File <input type=file></label> <a href=/ download=page.html>Keep</a>`

// site serves a page under a strict policy, and answers a form with what was sent.
func site(t *testing.T, start func(http.Handler) *httptest.Server, body string) string {
	server := start(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", "default-src 'none'; require-trusted-types-for 'script'")
		fmt.Fprint(w, `<!doctype html><html lang=en><meta charset=utf-8><meta name=viewport content="width=device-width"><title>Test</title>`)
		if r.ParseForm() == nil && r.Method == http.MethodPost {
			fmt.Fprint(w, "<p>", html.EscapeString(r.PostForm.Encode()), "</p>")
		}
		fmt.Fprint(w, body)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestInput(t *testing.T) {
	t.Parallel()
	page := browser.Open(t, site(t, httptest.NewServer, form))
	page.Fill("[name=day]", "2020-02-03")
	page.Choose("select", "black")
	page.ClickText("Milk")
	page.Fill("[name=nick]", "ot")
	page.Type("To é")
	page.Press("Backspace", "Alt+x", "Backspace", "Enter")
	rig.Equal(t, page.Text("p"), "day=2020-02-03&milk=on&nick=otTo&tea=b")

	page.Fill("[name=nick]", "")
	page.ClickText("Save")
	rig.Equal(t, page.Texts("p"), []string{"day=&nick=&tea=green"})

	page.Eval(`window.keys = []; onkeydown = e => { keys.push(e.key + e.ctrlKey) }; 0`)
	page.Press("Tab", "Control+a", "Escape")
	rig.Equal(t, page.Eval("keys.join()").String(), "Tabfalse,Controltrue,atrue,Escapefalse")
	rig.Equal(t, page.Eval("document.activeElement.name").String(), "nick")

	name, content := page.Download(func() { page.ClickText("Keep") })
	rig.Equal(t, name, "page.html")
	rig.Contains(t, string(content), "Milk")

	shot := filepath.Join(t.TempDir(), "shot.png")
	page.Screenshot(shot)
	info, err := os.Stat(shot)
	rig.Check(t, err)
	page.Upload("[type=file]", shot)
	rig.Equal(t, page.Eval("document.querySelector('[type=file]').files[0].size").Int(), info.Size())
}

func TestOnlyTabsShareCookies(t *testing.T) {
	t.Parallel()
	url := site(t, httptest.NewServer, "")
	page := browser.Open(t, url)
	page.Eval("document.cookie = 'a=b'")
	page.Reload()
	tab := page.Tab(url)
	rig.Equal(t, tab.Eval("document.cookie").String(), "a=b")
	tab.Close()
	rig.Equal(t, browser.Open(t, url).Eval("document.cookie").String(), "")
	page.Go(strings.Replace(url, "127.0.0.1", "other.test", 1))
	rig.Equal(t, page.Eval("document.title + document.cookie").String(), "Test")
}

func TestEmulation(t *testing.T) {
	t.Parallel()
	page := browser.New(t)
	page.IgnoreCertificateErrors()
	page.Phone()
	page.ColorScheme("dark")
	page.TimeZone("Asia/Tokyo")
	page.Grant("notifications")
	page.Go(site(t, httptest.NewTLSServer, ""))
	rig.Equal(t, page.Eval(`[innerWidth, matchMedia("(prefers-color-scheme: dark) and (pointer: coarse)").matches,
		new Date(0).getHours(), Notification.permission, confirm("Sure?")].join()`).String(), "390,true,9,granted,true")
	page.AcceptDialogs(false)
	rig.Equal(t, page.Eval(`confirm("Really?")`).Bool(), false)
	rig.Equal(t, page.Dialogs(), []string{"Sure?", "Really?"})
}

func TestFaultsAreNoticed(t *testing.T) {
	t.Parallel()
	page := browser.Open(t, site(t, httptest.NewServer, "<script>1</script>"))
	page.Eval("setTimeout(() => { throw new Error('spilt') })")
	var faults string
	rig.Eventually(t, "both faults", func() bool {
		faults += fmt.Sprint(page.TakeFaults())
		return strings.Contains(faults, "inline script") && strings.Contains(faults, "spilt")
	})
}

// complaints keeps the errors that would have failed a test.
type complaints struct {
	testing.TB
	text string
}

func (c *complaints) Errorf(format string, args ...any) { c.text += fmt.Sprintf(format, args...) }

func TestAudits(t *testing.T) {
	t.Parallel()
	good := browser.Open(t, site(t, httptest.NewServer, form))
	good.CheckFits()
	good.CheckAccessibility()

	heard := &complaints{TB: t}
	bad := browser.Open(heard, site(t, httptest.NewServer, "<input size=200>"))
	bad.Phone()
	bad.CheckFits()
	bad.CheckAccessibility()
	rig.Contains(t, heard.text, "wider than the screen", "label at <input")
}
