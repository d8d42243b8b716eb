package webui_test

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"lurker/internal/rig"
	"lurker/internal/rig/browser"
)

// These tests go through the product with a real IRC server.

func TestFirstRun(t *testing.T) {
	t.Parallel()
	ircd, p := rig.InspIRCd(t), rig.New(t)
	otto := rig.Connect(t, ircd.Addr, "otto")
	otto.Do("JOIN #tea")
	p.Start()
	link := regexp.MustCompile(`http://\S+/invite/\S+`)
	p.Process.Await("a link is printed", func() bool { return link.MatchString(p.Log()) })

	page := tab{browser.Open(t, p.URL), t}
	page.AwaitText("This server has no account yet")
	page.Go(link.FindString(p.Log()))
	page.Fill("[name=name]", "wren")
	page.Fill("[name=password]", rig.Password)
	page.ClickText("Create account")
	page.AwaitURL("/settings/networks/new")
	rig.Equal(t, rig.NewVisitor(t, p.URL).Get(link.FindString(p.Log())).Status, http.StatusNotFound)

	page.ClickText("OFTC")
	rig.Equal(t, page.Value("[name=url]"), "ircs://irc.oftc.net")
	page.Fill("[name=url]", ircd.TLSURL+"/#tea")
	page.ClickText("Connect")
	page.AwaitTextIn("#banners", "certificate")
	page.ClickTextIn("#banners", "Edit")
	page.Fill("[name=fingerprint]", ircd.Cert.Fingerprint)
	page.ClickText("Save")
	page.AwaitJS(`document.querySelector("#networks .tag").textContent === "connected"`)
	page.ClickText("← Chat")

	page.visit("#tea")
	page.AwaitTextIn("#members", "@\notto")
	page.enter("hello from a browser")
	otto.Await(":wren PRIVMSG #tea :hello from a browser")
	otto.Send("PRIVMSG #tea :hello back")
	rig.Becomes(t, page.said, []string{"hello from a browser", "hello back"})
}

func TestChatWithASecondClient(t *testing.T) {
	t.Parallel()
	otto, b := onInspIRCd(t)
	page := openChat(t, b)

	otto.Send("@+typing=active TAGMSG #tea")
	page.AwaitText("otto is typing…")
	otto.Send("PRIVMSG #tea :which pot?")
	page.awaitSaid("which pot?")
	page.AwaitNoText("otto is typing…")

	page.act("which pot?", "Reply")
	page.Type("the brown one")
	rig.Equal(t, otto.Await(":wren TAGMSG #tea").Tags["+typing"], "active")
	page.Press("Enter")
	reply := otto.Await(":wren PRIVMSG #tea :the brown one")
	page.AwaitTextIn(page.rowOf("the brown one")+" .quote", "otto which pot?")
	otto.Send("@+draft/react=👍;+draft/reply=" + reply.Tags["msgid"] + " TAGMSG #tea")
	page.AwaitTextIn(page.rowOf("the brown one")+" .chips", "👍 1")
	page.act("which pot?", "React")
	page.ClickTextIn("#actions", "🎉")
	rig.Eventually(t, "otto gets the reaction", func() bool {
		return slices.ContainsFunc(otto.Lines(":wren TAGMSG #tea"), func(l rig.Line) bool { return l.Tags["+draft/react"] == "🎉" })
	})
	page.AwaitTextIn(page.rowOf("which pot?")+" .chips", "🎉 1")

	for _, step := range [][2]string{
		{"/me pours", ":wren PRIVMSG #tea :\x01ACTION pours\x01"},
		{"//etc/tea", ":wren PRIVMSG #tea :/etc/tea"},
		{"/notice otto psst", ":wren NOTICE otto :psst"},
		{"/msg otto in private", ":wren PRIVMSG otto :in private"},
		{"/topic Oolong week", ":wren TOPIC #tea :Oolong week"},
		{"/mode +l 9", ":wren MODE #tea +l 9"},
		{"/voice otto", ":wren MODE #tea +v otto"},
		{"/op otto", ":wren MODE #tea +o otto"},
		{"/raw PRIVMSG #tea :by hand", ":wren PRIVMSG #tea :by hand"},
		{"/nick robin", ":wren NICK robin"},
		{"/ban otto", ":robin MODE #tea +b *!*@127.0.0.1"},
		{"/unban *!*@127.0.0.1", ":robin MODE #tea -b *!*@127.0.0.1"},
		{"/kick otto out you go", ":robin KICK #tea otto :out you go"},
		{"/invite otto", ":robin INVITE otto #tea"},
	} {
		page.enter(step[0])
		otto.Await(step[1])
	}
	page.AwaitTextIn("#topic", "Oolong week")
	page.AwaitTextIn("#members", "1 member")
	page.enter("/away at the kettle")
	page.AwaitTextIn("#me", "robin (away)")
	page.enter("/back")
	page.AwaitNoText("(away)")

	otto.Do("JOIN #den", "TOPIC #den :A quiet corner")
	page.enter("/list quiet")
	page.AwaitTextIn(".listing", "A quiet corner")
	rig.Equal(t, page.Texts(".listing strong"), []string{"#den"})
	page.ClickText("Join #den")
	page.awaitShown("#den")
	otto.Do("MODE #den +m", "PRIVMSG #den :hush")
	page.act("hush", "Reply")
	page.enter("may I?")
	page.AwaitTextIn("#notes", "Not sent.")
	page.AwaitText("Replying to otto: hush")
	rig.Equal(t, page.Value("#entry"), "may I?")
	rig.Equal(t, page.said(), []string{"hush"})
	page.enter("/part bye")
	otto.Await(":robin PART #den :bye")
	page.AwaitText("You are not in #den.")
	page.enter("/close")
	page.awaitShown("#tea")
	rig.Equal(t, page.Texts("#networks .name"), []string{"net", "#tea", "otto"})
	page.enter("/join den")
	page.awaitShown("#den")
	page.enter("/query otto")
	page.awaitSaid("in private")
	page.enter("/help")
	page.AwaitTextIn("#panel", "/kick NICK [REASON]")
}

func TestCardsModerate(t *testing.T) {
	t.Parallel()
	otto, b := onInspIRCd(t)
	page := openChat(t, b)

	page.ClickText("Details")
	page.ClickText("Only voiced members speak")
	otto.Await(":wren MODE #tea +m")
	page.AwaitJS(`/m/.test(document.querySelector("#panel h3 code").textContent)`)
	page.ClickText("Change the topic")
	page.Fill("[aria-label=Topic]", "Quiet, please")
	page.ClickText("Set the topic")
	page.AwaitTextIn("#panel .topic", "Quiet, please")
	page.ClickText("Bans")
	page.AwaitText("The list is empty.")
	page.Fill("#list-b input", "*!*@magpie.example")
	page.Press("Enter")
	page.ClickText("Remove *!*@magpie.example")
	otto.Await(":wren MODE #tea -b *!*@magpie.example")

	page.enter("/whois otto")
	page.AwaitTextIn(".facts", "otto@127.0.0.1")
	page.ClickText("Voice")
	otto.Await(":wren MODE #tea +v otto")
	page.AwaitText("Done.")
	page.ClickText("Ignore what they say from now on")
	page.AwaitTextIn("#notes", "Ignoring otto!*.")
	otto.Do("PRIVMSG #tea :unheard", "TOPIC #tea :refused")
	page.enter("heard")
	rig.Becomes(t, page.said, []string{"heard"})
	page.ClickText("Kick")
	otto.Await(":wren KICK #tea otto")
	rig.Equal(t, page.Dialogs(), []string{"Kick otto?"})
	page.enter("/whois nobody")
	page.AwaitTextIn("#panel .bad", "No such nick")
}

func TestTwoTabs(t *testing.T) {
	t.Parallel()
	otto, b := onInspIRCd(t)
	first := openChat(t, b)
	second := first.another()
	first.enter("from the first")
	second.awaitSaid("from the first")

	otto.Send("PRIVMSG wren :are you there?", "PRIVMSG wren :hello?")
	first.awaitBadge("otto", "2 for you")
	second.awaitBadge("otto", "2 for you")
	first.visit("otto")
	second.awaitBadge("otto", "")

	// Nobody reads in a tab that lacks the focus, and an agent's marker counts like any other.
	second.Focused(false)
	second.Eval(`document.hasFocus = () => false; dispatchEvent(new Event("blur"))`)
	otto.Send("PRIVMSG #tea :<pia> through the bridge")
	second.Await(".unread-line")
	first.awaitBadge("#tea", "1 unread")
	b.MCP("ada", "read-write", "--toolset", "assistant").On(b.ID).OK("mark_read", "target", "#tea")
	first.awaitBadge("#tea", "")
	second.AwaitGone(".unread-line")

	first.enter("/whois")
	second.enter("/whois otto")
	first.Fill("[data-op=note] textarea", "likes oolong")
	second.Await("[data-op=note]")
	first.ClickText("Save the note")
	second.AwaitJS(`document.querySelector("[data-op=note] textarea").value === "likes oolong"`)
	b.Call("set_nick_note", "nick", "otto", "note", "and sencha")
	first.AwaitJS(`document.querySelector("[data-op=note] textarea").value === "and sencha"`)
	b.Call("set_relay_bot", "nick", "otto", "marked", true)
	second.AwaitTextIn(second.rowOf("through the bridge"), "via otto")
	rig.Equal(t, second.Text(second.rowOf("through the bridge")+" .who"), "pia")
	first.Await("[name=marked]:checked")

	first.ClickText("Bookmarks")
	first.AwaitText("Bookmark a message")
	second.act("from the first", "Bookmark")
	first.AwaitTextIn(".hit", "from the first")
	second.Await(second.rowOf("from the first") + ".saved")
}

func TestSearchAndJump(t *testing.T) {
	t.Parallel()
	otto, b := onInspIRCd(t)
	otto.Do(prefixed("PRIVMSG #tea :", numbered(1, 150))...)
	otto.Do("PRIVMSG #tea :wren: the \x02Darjeeling\x02 is in the blue tin")
	otto.Do(prefixed("PRIVMSG #tea :", numbered(151, 700))...)
	b.AwaitText("#tea", "line 700")
	page := openChat(t, b)
	page.awaitSaid("line 700")
	page.visit("net")

	page.Press("Control+Shift+f")
	page.Fill("[data-filter]", `darj* "blue tin" from:otto`)
	page.AwaitTextIn(".hit", "#tea · net")
	rig.Becomes(t, func() []string { return page.Texts(".hit mark") }, []string{"Darj", "blue tin"})
	page.Click(".hit p")
	page.awaitInView(".target")
	page.awaitInView(page.rowOf("line 150"))
	page.awaitInView(page.rowOf("line 151"))
	page.AwaitURL("/m/")

	permalink := page.another()
	permalink.AwaitTextIn(".target", "blue tin")
	permalink.ClickText("↓ Newest")
	permalink.awaitInView(permalink.rowOf("line 700"))
	permalink.ClickText("Mentions")
	permalink.AwaitTextIn(".hit", "blue tin")
	otto.Send("PRIVMSG #tea :found it, wren?")
	permalink.AwaitTextIn(".hit", "found it")
	permalink.Go(b.URL + "/m/1")
	permalink.AwaitTextIn("#notes", "no such message")

	page.Fill("[data-filter]", "line")
	page.AwaitTextIn(".hit", "line 700")
	page.Eval(`document.querySelector("#panel .more").scrollIntoView()`)
	page.AwaitTextIn(".hit", "line 641")
	page.Fill("[data-filter]", "in:#tae")
	page.AwaitText("Did you mean #tea?")
}

func TestCatchesUpAfterARestartOrASleep(t *testing.T) {
	t.Parallel()
	otto, b := onInspIRCd(t)
	page := openChat(t, b)
	otto.Do(prefixed("PRIVMSG #tea :", numbered(1, 3))...)
	page.awaitSaid("line 3")

	b.Stop()
	page.AwaitText("The connection to lurker is lost")
	page.enter("kept for later")
	page.AwaitTextIn("#notes", "Not sent.")
	b.Start()
	b.AwaitJoined("#tea")
	otto.Do(prefixed("PRIVMSG #tea :", numbered(4, 6))...)
	rig.Becomes(t, page.said, numbered(1, 6))
	page.AwaitNoText("The connection to lurker is lost")

	// A sleeping machine leaves a socket that looks open and hears nothing.
	page.Eval(`const send = WebSocket.prototype.send;
		WebSocket.prototype.send = function () { WebSocket.prototype.send = send; this.close() };
		dispatchEvent(new Event("online"))`)
	otto.Do(prefixed("PRIVMSG #tea :", numbered(7, 9))...)
	rig.Becomes(t, page.said, numbered(1, 9))
	page.AwaitNoText("The connection to lurker is lost")
	page.Click("#composer button")
	otto.Await(":wren PRIVMSG #tea :kept for later")
}

func TestMintAndRevokeAToken(t *testing.T) {
	t.Parallel()
	otto, b := onInspIRCd(t)
	page := openChat(t, b)
	settings := page.Tab(b.URL + "/settings/api-tokens")
	settings.Fill("[name=label]", "Teapot")
	settings.Click("[value=read-write]")
	settings.ClickText("Create token")
	agent := rig.NewMCP(t, b.URL, settings.Text(".copyable pre")).On(b.ID)

	agent.OK("send_message", "target", "#tea", "text", "by an agent")
	otto.Await(":wren PRIVMSG #tea :by an agent")
	page.AwaitTextIn(page.rowOf("by an agent"), "sent by Teapot")
	settings.Reload()
	rig.Equal(t, strings.Count(settings.Text("#tokens"), "Teapot"), 1)
	settings.Click(fmt.Sprintf(`[data-confirm*=%q] button`, "Teapot"))
	settings.AwaitTextIn("#tokens", "revoked")
	rig.Equal(t, agent.Caller.RPC("tools/list").Status, http.StatusUnauthorized)
}

func TestInvitePauseAndDeleteAUser(t *testing.T) {
	t.Parallel()
	ircd, p := rig.InspIRCd(t), rig.New(t)
	p.Env = append(p.Env, "LURKER_ALLOW_PRIVATE_HOSTS=true")
	p.AddUser("ada")
	p.Start()
	otto := rig.Connect(t, ircd.Addr, "otto")
	otto.Do("JOIN #tea")
	admin := signIn(t, p, "ada", "/settings/users")
	admin.ClickText("Make a link")

	page := tab{browser.Open(t, admin.Text(".copyable pre")), t}
	page.Fill("[name=name]", "pia")
	page.Fill("[name=password]", rig.Password)
	page.ClickText("Create account")
	page.Fill("[name=url]", ircd.URL)
	page.Fill("[name=join]", "#tea")
	rig.Omits(t, strings.Join(page.Texts("nav a"), " "), "Users")
	page.ClickText("Connect")
	page.visit("#tea")
	page.enter("before the pause")
	otto.Await(":pia PRIVMSG #tea :before the pause")
	rig.Equal(t, rig.NewVisitor(t, p.URL).LogIn("pia").Get("/settings/users").Status, http.StatusForbidden)

	admin.Go(p.URL + "/settings/users")
	admin.ClickText("Pause")
	otto.Await(":pia QUIT")
	page.AwaitText("An admin has paused your account")
	page.Reload() // A pause also ends the socket, which this could otherwise meet.
	page.awaitSaid("before the pause")
	page.enter("during the pause")
	page.AwaitTextIn("#notes", "paused")
	rig.Equal(t, page.said(), []string{"before the pause"})

	admin.ClickText("Resume")
	otto.AwaitN(2, ":pia JOIN #tea")
	page.AwaitGone("#banners p")
	admin.ClickText("Delete")
	page.AwaitURL("/login")
}
