package main

import (
	"testing"

	"lurker/internal/rig"
	"lurker/internal/rig/browser"
)

func TestEncryptedChatNeverReachesTheModel(t *testing.T) {
	s := newStage(t)
	s.Run("e2e", "on", "ada", "net", "#den")
	s.OK("send_message", "target", "#den", "text", "the hive is behind the shed")
	s.AwaitText("#den", "the hive is behind the shed")
	page := s.open()
	page.Await("select")
	rig.Equal(t, page.Eval(`[...document.querySelector("select").options].map(o => o.text).sort().join()`).Str, "#tea,otto (private)")

	s.Run("e2e", "off", "ada", "net", "#den")
	s.scan(page, "#den")
	s.api.next().call(use("search_messages", "query", "hive"))
	asked := s.api.next()
	rig.Contains(t, asked.backlog(), "bees")
	rig.Omits(t, asked.Raw, "behind the shed")
	asked.propose()
	page.AwaitText("Nothing new")
}

func TestATokenLimitedToSomeBuffers(t *testing.T) {
	s := newStage(t)
	page := browser.Open(t, s.startWith(s.MCP("ada", "read-write", "--only", "net/#tea").Token))
	s.scan(page, "#tea")
	page.AwaitText("The API token cannot reach your notes on these people")

	page.Go(s.startWith(s.MCP("ada", "read-write", "--only", "net/#tea", "--only", "net/otto").Token))
	s.review(page, draft{"pia", "potter", "", []int64{s.id("pottery")}}, draft{"otto", "in Lisbon", "", []int64{s.id("Lisbon")}})
	rig.Equal(t, page.Texts("article h2"), []string{"otto"})
	page.ClickText("Accept")
	page.AwaitText("All reviewed")
	rig.Equal(t, s.noteOn("otto"), "in Lisbon")
}

func TestANoteThatAwaitsApprovalIsNotCalledSaved(t *testing.T) {
	s := newStage(t)
	page := browser.Open(t, s.startWith(s.MCP("ada", "read-write", "--ask").Token))
	s.review(page, draft{"otto", "in Lisbon", "", []int64{s.id("Lisbon")}})
	page.ClickText("Accept")
	page.AwaitTextIn("article .tag", string(held))
	rig.Equal(t, s.noteOn("otto"), "")

	s.Call("set_nick_note", "nick", "otto", "note", "in Lisbon") // as an approval would
	page.ClickText("Reopen")
	page.ClickText("Accept")
	page.AwaitTextIn("article .tag", string(saved))
	rig.Equal(t, s.called("set_nick_note"), 1)
}
