package webui_test

import (
	"testing"

	"lurker/internal/rig"
	"lurker/internal/rig/browser"
)

// eachLook runs a test on a desktop in light colours, and on a phone in dark ones.
func eachLook(t *testing.T, test func(t *testing.T, dress func(*browser.Page))) {
	t.Run("desktop", func(t *testing.T) {
		t.Parallel()
		test(t, func(*browser.Page) {})
	})
	t.Run("phone", func(t *testing.T) {
		t.Parallel()
		test(t, func(page *browser.Page) {
			page.Phone()
			page.ColorScheme("dark")
		})
	})
}

func TestChatIsAccessible(t *testing.T) {
	t.Parallel()
	eachLook(t, func(t *testing.T, dress func(*browser.Page)) {
		irc, _, page := scripted(t)
		dress(page.Page)
		for _, nick := range []string{"a", "b", "c", "d", "e", "f", "g", "h", "i", "j", "k", "l", "m", "n"} {
			irc.Send(":" + nick + " PRIVMSG #tea :wren: \x0308yellow\x03 \x0302navy\x03 \x16reverse\x16 https://tea.example/")
		}
		irc.Send(":ann JOIN #tea", ":bo JOIN #tea", ":otto NOTICE @#tea :psst", ":otto PRIVMSG wren :psst", ":otto PRIVMSG #tea :last")
		page.awaitSaid("last")
		page.CheckAccessibility()
		for _, step := range [][2]string{{"/search navy", ".hit"}, {"/topic", "#list-b"}, {"/whois otto", ".facts"}, {"/help", ".commands"}} {
			page.enter(step[0])
			page.Await(step[1])
			page.CheckAccessibility()
			page.CheckFits()
			page.ClickText("Close the panel")
		}
		page.Press("Control+k")
		page.Await("#choices")
		page.CheckAccessibility()
	})
}

func TestSettingsAreAccessible(t *testing.T) {
	t.Parallel()
	eachLook(t, func(t *testing.T, dress func(*browser.Page)) {
		b := rig.Boot(t, rig.NewServer(t, rig.ServerConfig{}).URL)
		page := signIn(t, b.Product, "ada", "/settings")
		dress(page)
		paths := []string{"/settings/networks/1", "/no/such/page"}
		for _, path := range page.AwaitJS(`document.querySelector("nav") && [...document.querySelectorAll("nav a[href^='/settings']")].map(a => a.pathname)`).Array() {
			paths = append(paths, path.String())
		}
		for _, path := range paths {
			page.Go(b.URL + path)
			page.CheckAccessibility()
			page.CheckFits()
		}
	})
}

func TestByThumb(t *testing.T) {
	t.Parallel()
	irc, _, page := scripted(t)
	page.Phone()
	irc.Send(prefixed(":otto PRIVMSG wren :", numbered(1, 60))...)
	page.Await("#menu.alert")
	page.Click("#menu")
	page.Click("#networks .dm")
	page.AwaitGone("#sidebar")
	page.awaitInView(page.rowOf("line 60"))

	page.Resize(390, 420) // The keyboard comes up.
	page.awaitInView(page.rowOf("line 60"))
	page.Fill("#entry", "by thumb")
	page.Click("#composer button")
	irc.Await("PRIVMSG otto :by thumb")
	page.awaitInView(page.rowOf("by thumb"))
	page.Await("#entry:focus")
}

func TestInstallable(t *testing.T) {
	t.Parallel()
	_, _, page := scripted(t)
	page.AwaitJS(`navigator.serviceWorker.controller !== null`)
	manifest := page.Eval(`fetch(document.querySelector("link[rel=manifest]").href).then(r => r.json())`)
	rig.Equal(t, manifest.Get("display").String(), "standalone")
	width := page.Eval(`Object.assign(window, {icon: new Image()}).icon.src = ` + manifest.Get("icons.0.src").Raw + `; icon.decode().then(() => icon.width)`)
	rig.Equal(t, width.Int(), 512)
}
