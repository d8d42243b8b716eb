package webui_test

import (
	"strings"
	"testing"

	"lurker/internal/rig"
)

func TestCompletion(t *testing.T) {
	t.Parallel()
	irc, _, page := scripted(t)
	irc.Send(":oscar JOIN #tea", ":otto PRIVMSG #tea :I spoke last")
	page.AwaitTextIn("#members", "oscar")
	page.awaitSaid("I spoke last")
	for _, c := range []struct{ typed, keys, want string }{
		{"o", "Tab", "otto: "},
		{"O", "Tab Tab", "oscar: "},
		{"o", "Tab Tab Shift+Tab", "otto: "},
		{"ask @p", "Tab", "ask pia "},
		{"see #t", "Tab", "see #tea "},
		{"/wh", "Tab", "/whois "},
	} {
		page.Fill("#entry", c.typed)
		page.Press(strings.Fields(c.keys)...)
		rig.Equal(t, page.Value("#entry"), c.want, c.typed, c.keys)
	}
	page.Fill("#entry", "zz")
	page.Press("Tab")
	page.Await("#composer button:focus")
	page.Fill("#entry", "@os")
	page.ClickTextIn("#suggestions", "oscar")
	rig.Equal(t, page.Value("#entry"), "oscar: ")
}

func TestDraftsHistoryAndKeys(t *testing.T) {
	t.Parallel()
	irc, _, page := scripted(t)
	page.enter("one")
	page.enter("two")
	page.Type("half a thought")
	page.Press("ArrowUp", "ArrowUp")
	rig.Equal(t, page.Value("#entry"), "one")
	page.Press("ArrowDown", "ArrowDown")
	rig.Equal(t, page.Value("#entry"), "half a thought")

	irc.Send(":otto PRIVMSG wren :psst", ":pia PRIVMSG wren :psst")
	page.awaitBadge("pia", "1 for you")
	page.Press("Alt+ArrowDown")
	page.awaitShown("otto")
	rig.Equal(t, page.Value("#entry"), "")
	page.Type("/msg NickServ identify made-up")
	rig.Omits(t, page.Eval(`JSON.stringify(localStorage)`).String(), "made-up")
	page.Press("Alt+Shift+ArrowUp")
	page.awaitShown("pia")
	page.Reload()
	page.awaitShown("pia")
	page.Press("Control+k")
	page.Type("ta")
	page.Press("Enter")
	page.awaitShown("#tea")
	rig.Equal(t, page.Value("#entry"), "half a thought")

	// A message's actions need no mouse.
	irc.Send(":otto PRIVMSG #tea :https://tea.example/", ":otto PRIVMSG #tea :three")
	page.awaitSaid("three")
	page.Press("Shift+Tab")
	page.Await("#log:focus")
	page.Press("ArrowUp", "ArrowUp", "Tab")
	page.Await(".words a:focus")
	page.Press("Tab", "Tab", "Enter")
	page.Await(page.rowOf("https://tea.example/") + ".saved:focus-within")
}

func TestTheArrowsLoseNoDraft(t *testing.T) {
	t.Parallel()
	_, _, page := scripted(t)
	page.enter("one")
	long := strings.Repeat("a long thought ", 12)
	page.Fill("#entry", long)
	page.Press("ArrowUp")
	rig.Equal(t, page.Value("#entry"), long, "the caret moves up in a wrapped line")

	page.Fill("#entry", "half a thought")
	page.Press("ArrowUp", "Enter", "ArrowUp", "ArrowUp")
	rig.Equal(t, page.Value("#entry"), "half a thought")
}

func TestServicesHaveShortcuts(t *testing.T) {
	t.Parallel()
	irc, _, page := scripted(t)
	page.enter("/ns info wren")
	irc.Await("PRIVMSG NickServ :info wren")
	page.awaitShown("NickServ")
}

func TestLongPasteAsksFirst(t *testing.T) {
	t.Parallel()
	irc, _, page := scripted(t)
	paste := strings.Join(numbered(1, 5), "\n")
	page.enter(paste)
	page.AwaitText("Send 5 lines?")
	page.ClickText("Keep editing")
	rig.Equal(t, page.Value("#entry"), paste)
	page.Click("#composer button")
	page.ClickText("Send them")
	rig.Becomes(t, page.said, numbered(1, 5))
	rig.Equal(t, irc.Seen("PRIVMSG"), prefixed("PRIVMSG #tea ", numbered(1, 5)))
}

func TestRefusedTextIsKept(t *testing.T) {
	t.Parallel()
	irc, _, page := scripted(t)
	page.enter("/frobnicate now")
	page.AwaitText("There is no command /frobnicate")
	rig.Equal(t, page.Value("#entry"), "/frobnicate now")
	page.enter(" /msg")
	page.AwaitText("Write it as /msg TARGET TEXT")

	// The refusal comes when the user is at the next line.
	irc.On("PRIVMSG", "404 wren #tea :Cannot send")
	page.Fill("#entry", "first")
	page.Eval(`document.querySelector("#composer").requestSubmit(); document.execCommand("insertText", false, "second")`)
	page.AwaitTextIn("#notes .bad", "Cannot send")
	rig.Equal(t, page.Value("#entry"), "second")
	page.ClickTextIn("#notes", "Edit")
	rig.Equal(t, page.Value("#entry"), "first\nsecond")
	rig.Equal(t, irc.Seen("PRIVMSG"), []string{"PRIVMSG #tea first"})
}
