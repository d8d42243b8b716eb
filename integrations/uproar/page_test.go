package uproar_test

import (
	"fmt"
	"os"
	"testing"

	"lurker/internal/rig"
	"lurker/internal/rig/browser"
)

func (s *stage) open(path string) *browser.Page {
	page := browser.Open(s.t, s.URL+path)
	page.Fill("[name=name]", "ada")
	page.Fill("[name=password]", rig.Password)
	page.Press("Enter")
	page.AwaitGone("[name=password]")
	return page
}

func shoot(page *browser.Page, name string) { //SHOT
	if os.Getenv("SHOTS") == "" {
		return
	}
	page.Resize(1280, 1500)
	page.Screenshot(fmt.Sprint("/tmp/uproar-shots/", name, "-wide.png"))
	page.Resize(390, 1900)
	page.ColorScheme("dark")
	page.Screenshot(fmt.Sprint("/tmp/uproar-shots/", name, "-phone.png"))
	page.ColorScheme("light")
	page.Resize(1280, 800)
}

func TestSettingsPage(t *testing.T) {
	b := prepareWithIRC(t, *minute, quirks{})
	b.Start()
	b.irc.AwaitJoined("#tea")
	app := rig.NewApp(t, b.URL)
	app.Register()
	page := b.open("/settings/uproar")
	boxes := func() (ticked []bool) {
		for _, url := range []string{b.URL + "/settings/api-tokens", app.ConsentURL()} {
			page.Go(url)
			ticked = append(ticked, page.Eval("document.querySelector('[name=toolset][value=uproar]:not(.list *)').checked").Bool())
		}
		page.Go(b.URL + "/settings/uproar")
		return ticked
	}
	rig.Equal(t, boxes(), []bool{false, false})

	page.Fill("[name=url]", b.botURL()+"x")
	page.ClickText("Link bot")
	page.AwaitTextIn("[role=alert]", "does not take the bot's token")
	shoot(page, "empty")
	page.Fill("[name=url]", b.botURL())
	page.ClickText("Link bot")
	page.AwaitText("1 channel")
	page.AwaitTextIn(".tag.good", "connected")

	page.Choose("[name=irc]", "net #tea")
	page.Choose("[name=uproar]", general)
	page.ClickText("Add relay")
	page.AwaitText("net #tea ↔ " + general)
	b.ottoSays("hello")
	page.AwaitText("To Uproar: 1 message")
	page.ClickText("Add relay")
	page.AwaitTextIn("[role=alert]", "relayed already")
	rig.Equal(t, boxes(), []bool{true, true})

	page.Click("[name=all-writes]")
	page.Fill("[name=read-token]", b.ReadToken)
	page.ClickText("Save")
	page.AwaitText("Forget the stored read token")
	b.Caller.Call("uproar_write", "name", "get_or_make_invite").Want(`{"ran":"get_or_make_invite"}`)
	b.Caller.Call("uproar_read", "name", "get_audit_log").Want(`{"ran":"get_audit_log"}`)
	rig.Omits(t, page.Eval("document.documentElement.outerHTML").Str, b.Token, b.ReadToken)

	b.with(func() { b.Paused = true })
	b.dropSockets()
	page.AwaitText("the bot is paused on Uproar")
	shoot(page, "linked")
	page.Phone()
	page.CheckFits()
	page.CheckAccessibility()
	page.ClickText("End relay")
	page.AwaitNoText("↔")
	page.ClickText("Unlink")
	page.AwaitText("uproar is unlinked")
	rig.Equal(t, b.Caller.Call("list_networks").Strings("#.name"), []string{"net"})
}
