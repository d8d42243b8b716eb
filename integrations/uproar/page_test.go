package uproar_test

import (
	"fmt"
	"testing"
	"time"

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
	page.Phone()
	page.CheckFits()
	page.CheckAccessibility()
	page.ClickText("End relay")
	page.AwaitNoText("↔")
	page.ClickText("Unlink")
	page.AwaitText("uproar is unlinked")
	rig.Equal(t, b.Caller.Call("list_networks").Strings("#.name"), []string{"net"})
}

func TestChatInTheBrowser(t *testing.T) {
	s := prepare(t, quirks{})
	s.say(s.bob, s.general, "from last week", "created_at", time.Now().AddDate(0, 0, -7))
	s.boot()
	question := s.say(s.alice, s.general, "**green** or ||black||?\n```\nsteep(3)\n```")
	page := s.open(fmt.Sprint("/m/", s.AwaitRow(general, `nick=="alice"`).Get("id").Int()))
	page.AwaitTextIn("#rows", "from last week")
	page.AwaitJS(`/from last week.*New.*green/s.test(document.querySelector("#rows").innerText)`) // Fetched history is read.
	page.AwaitTextIn("#members", "bob")

	s.say(s.bob, s.general, "green, "+mention(s.bot), "reply_to", question.id)
	page.AwaitTextIn(".row.mention .quote", "green or")
	rig.Omits(t, page.Text(".row.mention .quote"), "black")
	s.react("reaction_add", s.bob, question, "👍")
	page.AwaitTextIn("#rows", "👍 1")
	page.ClickTextIn("#rows", "👍 1")
	page.AwaitTextIn("#rows", "👍 2")
	rig.Equal(t, s.executed("react"), []object{{"action": "react", "message_id": question.id, "emoji": "👍"}})
	s.say(newBot("CI"), s.general, "", "attachments", []object{{"url": "/uploads/pot.png", "filename": "pot.png"}},
		"embeds", []object{{"title": "Build 12", "description": "*passed*", "fields": []object{{"name": "time", "value": "3 min"}}}})
	page.Await(`#rows a[href$="/uploads/pot.png"]`)
	page.AwaitTextIn("#rows", "│ Build 12\n│ passed\n│ time: 3 min")

	typo, doomed := s.say(s.alice, s.general, "oolnog"), s.say(s.alice, s.general, "regretted")
	s.say(s.bob, s.general, "what?", "reply_to", doomed.id)
	s.say(s.bob, s.general, "hm?", "reply_to", typo.id)
	page.AwaitTextIn(".quote", "oolnog")
	s.edit(typo, "oolong")
	s.delete(doomed)
	page.AwaitTextIn("#rows", "edited")
	page.AwaitNoText("oolnog") // in the quotes too
	page.AwaitNoText("regretted")
	page.Fill("#entry", "pouring now")
	page.Press("Enter")
	s.awaitPosts(s.general, "pouring now")
	page.AwaitTextIn(".row.self", "pouring now")

	page.Fill("#entry", "/query alice") // This makes a buffer before Uproar has a DM for it.
	page.Press("Enter")
	page.AwaitTextIn("h1", "alice")
	s.say(s.alice, s.addChannel(&channel{peer: s.alice}), "psst")
	page.AwaitTextIn("#rows", "psst")
	rig.Equal(t, s.Buffers(), []string{general, "alice"})
}
