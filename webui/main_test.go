package webui_test

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"lurker/internal/rig"
	"lurker/internal/rig/browser"
)

// A tab keeps a core busy. More of them at once finish no sooner, and bring each step near its time limit.
func TestMain(m *testing.M) { rig.MainWith(m, runtime.NumCPU()+1) }

const modernCaps = "server-time message-tags echo-message batch labeled-response"

// tab is a page of the chat.
type tab struct {
	*browser.Page
	t *testing.T
}

// signIn opens a path in a new browser, through the sign-in form.
func signIn(t testing.TB, p *rig.Product, user, path string) *browser.Page {
	t.Helper()
	page := browser.Open(t, p.URL+path)
	page.Fill("[name=name]", user)
	page.Fill("[name=password]", rig.Password)
	page.ClickText("Sign in")
	page.AwaitGone("[data-action=login]")
	return page
}

// openChat shows ada #tea.
func openChat(t *testing.T, b *rig.Bouncer) tab {
	t.Helper()
	page := tab{signIn(t, b.Product, "ada", "/"), t}
	page.visit("#tea")
	return page
}

// scripted is the usual cast on a scripted server, with a tab on #tea.
func scripted(t *testing.T) (*rig.Server, *rig.Bouncer, tab) {
	t.Helper()
	irc := rig.NewServer(t, rig.ServerConfig{Caps: modernCaps})
	b := rig.Boot(t, irc.URL)
	return irc, b, openChat(t, b)
}

// onInspIRCd is the usual cast on a real server, where wren is the operator of #tea and otto is a second client.
func onInspIRCd(t *testing.T) (otto *rig.Client, b *rig.Bouncer) {
	t.Helper()
	ircd := rig.InspIRCd(t)
	b = rig.Boot(t, ircd.URL)
	otto = rig.Dial(t, ircd.Addr)
	otto.Send("CAP REQ :message-tags", "NICK otto", "USER otto 0 * :Otto", "CAP END")
	otto.Await("001")
	otto.Do("JOIN #tea")
	b.AwaitMembers("#tea", "otto wren+o")
	return otto, b
}

func (p tab) another() tab {
	other := tab{p.Tab(p.URL()), p.t}
	other.Await("#rows .day")
	return other
}

func entryOf(buffer string) string {
	return fmt.Sprintf(`[...document.querySelectorAll("#networks a")].find(a => a.firstChild.textContent === %s)`, browser.Quote(buffer))
}

func (p tab) visit(buffer string) {
	p.t.Helper()
	p.AwaitJS(entryOf(buffer) + `.click(), true`)
	p.awaitShown(buffer)
}

func (p tab) awaitShown(buffer string) {
	p.t.Helper()
	p.AwaitJS(fmt.Sprintf(`document.querySelector("h1").textContent === %s && document.querySelector("#start").textContent`, browser.Quote(buffer)))
}

// awaitBadge waits for what the sidebar says of a buffer, such as "2 unread", "1 for you" or "".
func (p tab) awaitBadge(buffer, want string) {
	p.t.Helper()
	rig.Becomes(p.t, func() string {
		return p.Eval(entryOf(buffer) + `?.querySelector(".count")?.ariaLabel ?? ""`).String()
	}, want)
}

func (p tab) enter(text string) {
	p.t.Helper()
	p.Fill("#entry", text)
	p.Press("Enter")
}

// said returns the chat lines in the page.
func (p tab) said() []string { return p.Texts("#rows .row:not(.event) .words") }

func (p tab) awaitSaid(text string) {
	p.t.Helper()
	rig.Eventually(p.t, "the page shows "+text, func() bool { return slices.Contains(p.said(), text) })
}

// rowOf returns the selector of the row with a text.
func (p tab) rowOf(text string) string {
	p.t.Helper()
	id := p.AwaitJS(fmt.Sprintf(`[...document.querySelectorAll("#rows .words")].find(w => w.textContent === %s).closest(".row").dataset.id`, browser.Quote(text)))
	return fmt.Sprintf(`.row[data-id="%s"]`, id)
}

// act uses one of a message's buttons.
func (p tab) act(text, label string) {
	p.t.Helper()
	p.Hover(p.rowOf(text) + " .text")
	p.ClickTextIn("#actions", label)
}

func (p tab) awaitInView(selector string) {
	p.t.Helper()
	p.AwaitJS(fmt.Sprintf(`(([row, log]) => row.height > 0 && row.top >= log.top - 1 && row.bottom <= log.bottom + 1)(
		[%s, "#log"].map(selector => document.querySelector(selector).getBoundingClientRect()))`, browser.Quote(selector)))
}

// numbered returns the texts "line FIRST" to "line LAST".
func numbered(first, last int) (texts []string) {
	for i := first; i <= last; i++ {
		texts = append(texts, fmt.Sprint("line ", i))
	}
	return texts
}

func prefixed(prefix string, texts []string) []string {
	return strings.Split(prefix+strings.Join(texts, "\n"+prefix), "\n")
}
