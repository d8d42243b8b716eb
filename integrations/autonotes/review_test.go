package main

import (
	"strings"
	"testing"

	"lurker/internal/rig"
	"lurker/internal/rig/browser"
)

func TestFromSettingsToSavedNotes(t *testing.T) {
	s := newStage(t)
	s.Call("set_nick_note", "nick", "otto", "note", "likes oolong")
	page := browser.Open(t, s.start())
	inspect(page, "settings")
	page.Fill("[name=token]", " "+s.Caller.Token+" ")
	page.Fill("[name=key]", apiKey)
	page.Press("Enter")
	page.Choose("[name=buffer]", "#tea")
	page.ClickText("Scan")

	first := s.api.next()
	first.Want(`{"model":"test-model"}`)
	rig.Contains(t, first.backlog(), `"nick":"otto","text":"I moved to Lisbon last spring"`, `"type":"action","nick":"quinn"`, "(5 lines)")
	thinking := block{"type": "thinking", "thinking": "Three people.", "signature": "signed"}
	first.call(thinking, use("get_nick_note", "nick", "OTTO"), use("search_messages", "query", "Rust", "nick", "otto"))
	second := s.api.next()
	second.At("messages.1.content.0").Want(`{"type":"thinking","signature":"signed"}`)
	rig.Contains(t, second.results()[0], "likes oolong")
	rig.Contains(t, second.results()[1], "kettle firmware")
	page.AwaitTextIn("[role=log]", "Searched for “Rust” among the lines of otto: 1 line")
	inspect(page, "progress")
	second.propose(
		draft{"OTTO", "likes oolong; lives in Lisbon; maintains the kettle firmware (Rust)", "He said where he lives and what he works on.",
			[]int64{s.id("firmware"), s.id("Lisbon")}},
		draft{"pia", "teaches </textarea><i>pottery</i>", "<i>She</i> said so.", []int64{s.id("pottery")}},
		draft{"quinn", "runs the build servers", "", []int64{s.id("servers")}},
		draft{"rex", "is a vet", "He mentioned his surgery.", []int64{7, 8}},
	)

	page.AwaitText("4 of 4 proposals left")
	rig.Equal(t, page.Texts("article h2"), []string{"otto", "pia", "quinn", "rex"})
	rig.Equal(t, page.Text("#p0 .current"), "likes oolong")
	rig.Equal(t, page.Texts("#p0 .lines span"),
		[]string{"otto I moved to Lisbon last spring", "otto these days I maintain the kettle firmware, all of it in Rust"})
	rig.Contains(t, page.Text("#p1"), "<b>glazes</b>", "<i>She</i>")
	rig.Equal(t, page.Value("#p1 textarea"), "teaches </textarea><i>pottery</i>")
	rig.Contains(t, page.Text("#p3 .notice"), "cited 2 lines that it never read", "No line supports this note")
	inspect(page, "review")
	rig.Equal(t, s.called("set_nick_note"), 0)

	// An edit to one proposal outlasts the decision on another, and the keyboard is enough.
	page.Fill("#p1 textarea", "teaches pottery\nknows glazes")
	page.ClickTextIn("#p0", "Accept")
	page.AwaitTextIn("#p0", "Saved")
	secondOfTwo := `new MouseEvent("click", {detail: 2, bubbles: true, cancelable: true})`
	rig.Equal(t, page.Eval(`document.querySelector("[name=accept]").dispatchEvent(`+secondOfTwo+`)`).Bool(), false, "a double click went on")
	page.AwaitJS("document.activeElement.id === 'p1'")
	page.Press("Control+Enter")
	page.AwaitJS("document.activeElement.id === 'p2'")
	page.Press("Tab", "Tab", "Tab", "Enter")
	page.AwaitTextIn("#p2", "Rejected")
	inspect(page, "decided")
	page.ClickTextIn("#p3", "Reject")
	page.AwaitText("All reviewed")
	rig.Equal(t, []string{s.noteOn("otto"), s.noteOn("pia"), s.noteOn("quinn"), s.noteOn("rex")},
		[]string{"likes oolong; lives in Lisbon; maintains the kettle firmware (Rust)", "teaches pottery\nknows glazes", "", ""})
	rig.Equal(t, s.called("set_nick_note"), 2)

	page.ClickText("What the scan did")
	page.AwaitText("test-model read 240 tokens and wrote 14")
	page.ClickTextIn("#p2", "Reopen")
	page.AwaitText("1 of 4 proposals left")
	page.ClickText("Scans")
	page.AwaitText("1 to review")
	inspect(page, "home")
}

func TestDoubtfulProposalsAreDroppedOrLeftOutOfAcceptAll(t *testing.T) {
	s := newStage(t)
	s.OK("send_message", "target", "#tea", "text", "I am a baker")
	s.irc.Send(":sam PRIVMSG #tea :hello", ":tess PRIVMSG #tea :hi", ":uma PRIVMSG #tea :"+strings.Repeat("wide", 100))
	s.AwaitRow("#tea", `nick=="uma"`)
	s.Call("set_nick_note", "nick", "sam", "note", "an old friend")
	s.Call("set_nick_note", "nick", "tess", "note", "same")
	page := s.open()
	s.review(page,
		draft{"otto", "in Lisbon", "", []int64{s.id("Lisbon"), s.id("Lisbon")}},
		draft{"pia", "potter", "", []int64{s.id("pottery")}},
		draft{"quinn", "has a worry", "", []int64{s.id("servers"), s.id("worry")}}, // a real line, but not one that was shown
		draft{"rex", "wide", "", []int64{s.id("from:uma")}},
		draft{"sam", "says hello", "", []int64{s.id("hello")}},
		draft{"tess", "same", "", nil}, draft{"uma", " ", "", nil}, draft{"Otto", "again", "", nil},
		draft{"wren", "baker", "", []int64{s.id("baker")}}, draft{"nobody", "made up", "", nil},
	)
	rig.Equal(t, page.Texts("article h2"), []string{"otto", "pia", "quinn", "rex", "sam"})
	rig.Equal(t, len(page.Texts("#p0 .lines li")), 1)
	rig.Equal(t, page.Texts(".notice"), []string{
		"The model cited 1 line that it never read, and may have made this up.",
		"All the cited lines are someone else's words.",
		"The model did not read your current note, which this would replace.",
	})
	rig.Omits(t, page.Text("main"), "private worry")
	page.Phone()
	page.CheckFits()
	page.ClickText("Accept the 2 without warnings")
	page.AwaitText("3 of 5 proposals left")
	rig.Equal(t, []string{s.noteOn("otto"), s.noteOn("pia")}, []string{"in Lisbon", "potter"})
	rig.Equal(t, s.called("set_nick_note"), 2)
}

func TestAnAcceptLosesNothing(t *testing.T) {
	s := newStage(t)
	page := s.open()
	s.review(page, draft{"otto", "in Lisbon", "", []int64{s.id("Lisbon")}})
	stale := page.Tab(page.URL())
	refused := func(page *browser.Page, note, why string) {
		t.Helper()
		page.Fill("textarea", note)
		page.ClickText("Accept")
		page.AwaitTextIn("[role=alert]", why)
		rig.Equal(t, page.Value("textarea"), note)
	}
	refused(page, "", "The note is empty")
	refused(page, strings.Repeat("é", maxNote+1), "4097 characters")

	s.Call("set_nick_note", "nick", "otto", "note", "written meanwhile")
	refused(page, "mine", "Your note has changed")
	rig.Equal(t, page.Text(".current"), "written meanwhile")
	refused(stale, "from another tab", "Your note has changed")

	s.Stop()
	refused(page, "mine", "lurker does not answer")
	s.Start()
	rig.Equal(t, s.called("set_nick_note"), 0)

	longest := strings.Repeat("é", maxNote)
	page.Fill("textarea", longest)
	page.ClickText("Accept")
	page.AwaitText("Before: written meanwhile")
	stale.ClickText("Accept")
	stale.AwaitText("All reviewed")
	rig.Equal(t, s.noteOn("otto"), longest)
	rig.Equal(t, s.called("set_nick_note"), 1)
}

func TestAReadOnlyTokenCanBeSwappedDuringReview(t *testing.T) {
	s := newStage(t)
	page := browser.Open(t, s.startWith(s.MCP("ada", "read").Token))
	page.AwaitText("The API token is read-only")
	s.review(page, draft{"otto", "in Lisbon", "", []int64{s.id("Lisbon")}})
	page.ClickText("Accept")
	page.AwaitTextIn("[role=alert]", "read-only")

	acceptAt := func(endpoint string) {
		page.ClickText("Settings")
		page.Fill("[name=endpoint]", endpoint)
		page.Fill("[name=token]", s.Caller.Token)
		page.ClickText("Connect")
		page.Click(".scans a")
		page.ClickText("Accept")
	}
	acceptAt(s.URL)
	page.AwaitTextIn("[role=alert]", "Settings now name another server")
	acceptAt(s.endpoint)
	page.AwaitText("All reviewed")
	rig.Equal(t, s.noteOn("otto"), "in Lisbon")
}
