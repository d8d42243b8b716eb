package browser

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-rod/rod/lib/proto"
	"github.com/tidwall/gjson"

	"lurker/internal/rig"
)

// Eval runs JavaScript once and returns the value of its last expression, after awaiting it if it is a promise.
func (p *Page) Eval(script string) gjson.Result {
	p.t.Helper()
	value, err := p.eval(script)
	if err != nil {
		p.t.Fatalf("running %.200s: %v", script, err)
	}
	return value
}

// AwaitJS waits until an expression is truthy and returns it. One that throws is tried again.
func (p *Page) AwaitJS(expression string) gjson.Result {
	p.t.Helper()
	return p.await(expression, expression)
}

// Await waits for an element.
func (p *Page) Await(selector string) {
	p.t.Helper()
	p.await(selector, displayed(selector)+".length")
}

// AwaitGone waits until no such element is displayed.
func (p *Page) AwaitGone(selector string) {
	p.t.Helper()
	p.await(selector+" to go", "!"+displayed(selector)+".length")
}

// AwaitText waits until the page shows a text.
func (p *Page) AwaitText(text string) {
	p.t.Helper()
	p.AwaitTextIn("body", text)
}

// AwaitTextIn waits until one of the elements shows a text.
func (p *Page) AwaitTextIn(selector, text string) {
	p.t.Helper()
	p.await(fmt.Sprintf("%q in %s", text, selector), displayed(selector)+".some(e => e.innerText.includes("+Quote(text)+"))")
}

// AwaitNoText waits until the page does not show a text.
func (p *Page) AwaitNoText(text string) {
	p.t.Helper()
	p.await(fmt.Sprintf("%q to go", text), "!document.body.innerText.includes("+Quote(text)+")")
}

// AwaitURL waits until the address holds part, and returns all of it.
func (p *Page) AwaitURL(part string) string {
	p.t.Helper()
	return p.await("an address with "+part, "location.href.includes("+Quote(part)+") && location.href").String()
}

// Text waits for an element and returns what it shows.
func (p *Page) Text(selector string) string {
	p.t.Helper()
	return p.await(selector, "["+displayed(selector)+"[0].innerText]").Get("0").String()
}

// Value waits for a field and returns what it holds.
func (p *Page) Value(selector string) string {
	p.t.Helper()
	return p.await(selector, "["+displayed(selector)+"[0].value]").Get("0").String()
}

// Texts returns what each of the elements shows now. There may be none.
func (p *Page) Texts(selector string) (texts []string) {
	p.t.Helper()
	for _, text := range p.await(selector, displayed(selector)+".map(e => e.innerText)").Array() {
		texts = append(texts, text.String())
	}
	return texts
}

// Quote returns a value as a JavaScript literal.
func Quote(value any) string {
	literal, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(literal)
}

func displayed(selector string) string {
	return "[...document.querySelectorAll(" + Quote(selector) + ")].filter(e => e.checkVisibility({visibilityProperty: true}))"
}

// await polls an expression in a page that has loaded. Errors are expected while one page replaces another.
func (p *Page) await(what, expression string) gjson.Result {
	p.t.Helper()
	script := "(async () => document.readyState === 'complete' && await (" + expression + "\n) || null)()"
	deadline := time.Now().Add(rig.Patience)
	for pause := 5 * time.Millisecond; ; pause = min(2*pause, 100*time.Millisecond) {
		value, err := p.eval(script)
		if err == nil && value.Type != gjson.Null {
			return value
		}
		if time.Now().After(deadline) || err != nil && strings.HasPrefix(err.Error(), "SyntaxError") {
			p.t.Fatalf("gave up waiting for %s (last error: %v)\n%s", what, err, p.describe())
		}
		time.Sleep(pause)
	}
}

func (p *Page) eval(script string) (gjson.Result, error) {
	tab := p.tab.Timeout(rig.Patience)
	defer tab.CancelTimeout()
	reply, err := proto.RuntimeEvaluate{Expression: script, AwaitPromise: true, ReturnByValue: true}.Call(tab)
	if err != nil {
		return gjson.Result{}, err
	}
	if failure := reply.ExceptionDetails; failure != nil {
		if failure.Exception != nil && failure.Exception.Description != "" {
			return gjson.Result{}, errors.New(failure.Exception.Description)
		}
		return gjson.Result{}, errors.New(failure.Text)
	}
	return gjson.Parse(reply.Result.Value.JSON("", "")), nil
}

// describe tells the reader of a failure what the user would have seen.
func (p *Page) describe() string {
	shown, _ := p.eval("`${location.href} shows:\n${document.body?.innerText.slice(0, 3000)}`")
	path := filepath.Join(os.TempDir(), "lurker-failures", filepath.FromSlash(p.t.Name())+".png")
	if p.screenshot(path) != nil {
		return shown.String()
	}
	return shown.String() + "\nScreenshot: " + path
}
