package browser

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-rod/rod/lib/input"
	"github.com/go-rod/rod/lib/proto"

	"lurker/internal/rig"
)

const controls = "a, button, summary, label, [role=button], [role=link], [role=tab], [role=menuitem], [role=option]"

// aim finds a point at which the mouse would hit one of some elements.
const aim = `(elements => {
	let obstacle = "no such element is displayed and enabled"
	for (const e of elements.filter(e => !e.matches(":disabled"))) {
		for (const block of ["nearest", "center"]) {
			e.scrollIntoView({block, inline: "nearest", behavior: "instant"})
			const box = e.getClientRects()[0], x = box.x + box.width / 2, y = box.y + box.height / 2
			const hit = document.elementFromPoint(x, y)
			if (e.contains(hit) || hit?.closest("label")?.control === e) return {x, y}
			obstacle = "covered by " + hit?.cloneNode().outerHTML
		}
	}
	throw new Error(obstacle)
})`

// Click clicks the first such element that is enabled and that nothing covers.
func (p *Page) Click(selector string) {
	p.t.Helper()
	p.point(selector, displayed(selector))
	p.click()
}

// ClickText clicks the link, button, summary or label with exactly this text or aria-label.
func (p *Page) ClickText(text string) {
	p.t.Helper()
	p.ClickTextIn("body", text)
}

// ClickTextIn is [Page.ClickText] within some elements.
func (p *Page) ClickTextIn(selector, text string) {
	p.t.Helper()
	named := ".filter(e => [e.innerText, e.textContent, e.ariaLabel].some(name => name?.trim() === " + Quote(text) + "))"
	p.point(fmt.Sprintf("a control named %q in %s", text, selector), displayed(":is("+selector+") :is("+controls+")")+named)
	p.click()
}

// Hover moves the mouse over an element.
func (p *Page) Hover(selector string) {
	p.t.Helper()
	p.point(selector, displayed(selector))
}

func (p *Page) point(what, elements string) {
	p.t.Helper()
	at := p.await(what, aim+"("+elements+")")
	rig.Check(p.t, p.tab.Mouse.MoveTo(proto.Point{X: at.Get("x").Float(), Y: at.Get("y").Float()}))
}

func (p *Page) click() {
	p.t.Helper()
	rig.Check(p.t, p.tab.Mouse.Click(proto.InputMouseButtonLeft, 1))
	p.settle()
}

// settle lets a navigation that the input asked for begin. Chromium then holds further steps for the new page.
func (p *Page) settle() {
	_, _ = p.eval("new Promise(done => setTimeout(done))") // Fails if the page is replaced meanwhile.
}

// Fill focuses a field and replaces its text, as pasting does.
func (p *Page) Fill(selector, text string) {
	p.t.Helper()
	typed := p.await("the field "+selector, `(e => {
		e.focus()
		if (document.activeElement !== e) throw new Error("it does not take the focus")
		if (!/^(date|time|month|week|color|range)/.test(e.type)) return e.select(), "typed"
		e.value = `+Quote(text)+`
		for (const type of ["input", "change"]) e.dispatchEvent(new Event(type, {bubbles: true}))
		return "picked"
	})(`+displayed(selector)+"[0])").String() == "typed"
	if typed && text == "" {
		p.Press("Delete")
	} else if typed {
		p.Send(proto.InputInsertText{Text: text})
	}
}

// Choose picks the option of a select that has this value or text.
func (p *Page) Choose(selector, option string) {
	p.t.Helper()
	p.await(fmt.Sprintf("the option %q in %s", option, selector), `((e, wanted) => {
		[...e.options].find(o => o.value === wanted || o.text === wanted).selected = true
		for (const type of ["input", "change"]) e.dispatchEvent(new Event(type, {bubbles: true}))
		return true
	})(`+displayed(selector)+"[0], "+Quote(option)+")")
	p.settle()
}

// Type presses a key for each character, wherever the focus is.
func (p *Page) Type(text string) {
	p.t.Helper()
	for _, r := range text {
		if r >= ' ' && r <= '~' {
			rig.Check(p.t, p.tab.Keyboard.Type(input.Key(r)))
		} else {
			p.Send(proto.InputInsertText{Text: string(r)})
		}
	}
}

var namedKeys = map[string]input.Key{
	"Alt": input.AltLeft, "Control": input.ControlLeft, "Meta": input.MetaLeft, "Shift": input.ShiftLeft,
	"Enter": input.Enter, "Tab": input.Tab, "Escape": input.Escape, "Space": input.Space,
	"Backspace": input.Backspace, "Delete": input.Delete, "Home": input.Home, "End": input.End,
	"PageUp": input.PageUp, "PageDown": input.PageDown,
	"ArrowUp": input.ArrowUp, "ArrowDown": input.ArrowDown, "ArrowLeft": input.ArrowLeft, "ArrowRight": input.ArrowRight,
}

// Press presses each chord in turn: "Enter", "Shift+Tab", "Control+k", "Alt+ArrowUp".
func (p *Page) Press(chords ...string) {
	p.t.Helper()
	for _, chord := range chords {
		var keys []input.Key
		for name := range strings.SplitSeq(chord, "+") {
			key, known := namedKeys[name]
			if len(name) == 1 {
				key = input.Key(name[0])
			} else if !known {
				p.t.Fatalf("no key is named %q", name)
			}
			keys = append(keys, key)
		}
		for _, key := range keys {
			p.key(key, proto.InputDispatchKeyEventTypeKeyDown, keys)
		}
		for i := len(keys) - 1; i >= 0; i-- {
			p.key(keys[i], proto.InputDispatchKeyEventTypeKeyUp, keys[:i])
		}
		p.settle()
	}
}

func (p *Page) key(key input.Key, motion proto.InputDispatchKeyEventType, held []input.Key) {
	p.t.Helper()
	modifiers := 0
	for _, other := range held {
		modifiers |= other.Modifier()
	}
	event := key.Encode(motion, modifiers)
	event.Key = strings.NewReplacer("\r", "Enter", "\t", "Tab").Replace(event.Key)
	if modifiers&^input.ModifierShift != 0 || key == input.Tab {
		event.Text, event.UnmodifiedText = "", "" // A shortcut types nothing.
	}
	p.Send(event)
}

// Upload puts files in a file input.
func (p *Page) Upload(selector string, paths ...string) {
	p.t.Helper()
	field, err := p.tab.Timeout(rig.Patience).Element(selector)
	rig.Check(p.t, err)
	rig.Check(p.t, field.SetFiles(paths))
}

// Download returns the name and content of the file that start makes the browser save.
func (p *Page) Download(start func()) (name string, content []byte) {
	p.t.Helper()
	folder := p.t.TempDir()
	rig.Check(p.t, proto.BrowserSetDownloadBehavior{
		Behavior: proto.BrowserSetDownloadBehaviorBehaviorAllow, BrowserContextID: p.profile.BrowserContextID, DownloadPath: folder,
	}.Call(p.profile))
	start()
	rig.Eventually(p.t, "a download", func() bool {
		files, _ := os.ReadDir(folder)
		if len(files) != 1 {
			return false
		}
		name = files[0].Name()
		return !strings.HasPrefix(name, ".") && !strings.HasSuffix(name, ".crdownload")
	})
	content, err := os.ReadFile(filepath.Join(folder, name))
	rig.Check(p.t, err)
	return name, content
}
