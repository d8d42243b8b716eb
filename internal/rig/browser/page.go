// Package browser drives Chromium in tests.
//
//	page := browser.Open(t, url)
//	page.Fill("[name=nick]", "otto")
//	page.ClickText("Save")
//	page.AwaitText("Saved")
//
// Every step waits until it can be taken, and ends the test if it never can. Selectors are CSS, and match only
// elements that are displayed. An uncaught exception or a breach of the Content-Security-Policy fails the test.
package browser

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/proto"

	"lurker/internal/rig"
)

// Page is a tab.
type Page struct {
	t       testing.TB
	profile *rod.Browser
	tab     *rod.Page

	mu      sync.Mutex
	faults  []string
	dialogs []string
	dismiss bool
}

// New returns a blank tab, 1280 by 800 in light colours and UTC, that shares no cookies or storage with any other.
func New(t testing.TB) *Page {
	t.Helper()
	profile, err := chromium(t).Incognito()
	rig.Check(t, err)
	t.Cleanup(func() { profile.Close() })
	return newTab(t, profile)
}

// Open is [New] and then [Page.Go].
func Open(t testing.TB, url string) *Page {
	t.Helper()
	p := New(t)
	p.Go(url)
	return p
}

// Tab opens another tab with the same cookies, storage and permissions.
func (p *Page) Tab(url string) *Page {
	p.t.Helper()
	other := newTab(p.t, p.profile)
	other.Go(url)
	return other
}

func newTab(t testing.TB, profile *rod.Browser) *Page {
	t.Helper()
	ctx, cancel := context.WithCancel(context.Background())
	// In a window of its own, a tab is never in the background, where it would not be drawn.
	tab, err := profile.Context(ctx).Page(proto.TargetCreateTarget{NewWindow: true})
	p := &Page{t: t, profile: profile, tab: tab}
	t.Cleanup(func() {
		cancel()
		for _, fault := range p.TakeFaults() {
			t.Errorf("in the browser: %s", fault)
		}
	})
	rig.Check(t, err)
	go tab.EachEvent(p.onException, p.onLog, p.onDialog)()
	p.Resize(1280, 800)
	p.ColorScheme("light")
	p.TimeZone("UTC")
	p.Focused(true)
	return p
}

func (p *Page) onException(e *proto.RuntimeExceptionThrown) {
	text := e.ExceptionDetails.Text
	if thrown := e.ExceptionDetails.Exception; thrown != nil {
		text += " " + thrown.Description
	}
	p.record(&p.faults, text)
}

func (p *Page) onLog(e *proto.LogEntryAdded) {
	if strings.Contains(strings.ReplaceAll(e.Entry.Text, "-", " "), "Content Security Policy") {
		p.record(&p.faults, e.Entry.Text)
	}
}

func (p *Page) onDialog(e *proto.PageJavascriptDialogOpening) {
	p.record(&p.dialogs, e.Message)
	p.mu.Lock()
	answer := proto.PageHandleJavaScriptDialog{Accept: !p.dismiss, PromptText: e.DefaultPrompt}
	p.mu.Unlock()
	_ = answer.Call(p.tab) // Fails only if the page has gone.
}

func (p *Page) record(list *[]string, text string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	*list = append(*list, text)
}

// TakeFaults returns the uncaught exceptions and policy breaches so far, which then no longer fail the test.
func (p *Page) TakeFaults() (faults []string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	faults, p.faults = p.faults, nil
	return faults
}

// Dialogs returns the messages of the alerts and confirmations so far.
func (p *Page) Dialogs() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.dialogs)
}

// AcceptDialogs sets the answer to confirmations, which is at first yes.
func (p *Page) AcceptDialogs(accept bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.dismiss = !accept
}

// Go loads a URL.
func (p *Page) Go(url string) {
	p.t.Helper()
	if err := p.tab.Timeout(rig.Patience).Navigate(url); err != nil {
		p.t.Fatalf("going to %s: %v", url, err)
	}
	p.AwaitJS("true")
}

// Reload loads the page again.
func (p *Page) Reload() {
	p.t.Helper()
	p.Eval("window.awaitsReload = true")
	p.Send(proto.PageReload{})
	p.AwaitJS("!window.awaitsReload")
}

// Close closes the tab.
func (p *Page) Close() {
	p.t.Helper()
	rig.Check(p.t, p.tab.Timeout(rig.Patience).Close())
}

// URL returns the address now shown.
func (p *Page) URL() string {
	p.t.Helper()
	return p.await("the address", "location.href").String()
}

// Screenshot writes what the window shows as a PNG file.
func (p *Page) Screenshot(path string) {
	p.t.Helper()
	rig.Check(p.t, p.screenshot(path))
}

func (p *Page) screenshot(path string) error {
	image, err := p.tab.Timeout(rig.Patience).Screenshot(false, nil)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, image, 0o644)
}

// Send makes any DevTools request of the tab.
func (p *Page) Send(request interface{ Call(proto.Client) error }) {
	p.t.Helper()
	if err := request.Call(p.tab.Timeout(rig.Patience)); err != nil {
		p.t.Fatalf("%T: %v", request, err)
	}
}

// Rod returns the tab, for whatever this package lacks.
func (p *Page) Rod() *rod.Page { return p.tab }
