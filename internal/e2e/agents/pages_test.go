package agents

import (
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"

	"lurker/internal/rig"
	"lurker/internal/rig/browser"
)

func (s *stage) open(path string) *browser.Page {
	s.t.Helper()
	page := browser.Open(s.t, s.URL+path)
	page.Fill("[name=name]", "ada")
	page.Fill("[name=password]", rig.Password)
	page.Press("Enter")
	page.AwaitURL(path)
	return page
}

// audit checks a page on a phone in the dark, and on a desktop in the light.
func audit(page *browser.Page) {
	page.Phone()
	page.ColorScheme("dark")
	page.CheckFits()
	page.CheckAccessibility()
	page.Resize(1280, 800)
	page.ColorScheme("light")
	page.CheckAccessibility()
}

func TestTokensPage(t *testing.T) {
	s := boot(t)
	page := s.open("/settings/api-tokens")
	page.Await("[name=scope][value=read]:checked")
	page.Fill("[name=label]", "<b>laptop</b>")
	page.ClickText("Create token")
	page.AwaitText("it will not be shown again")
	pastes := page.Texts(".copyable pre")
	token, endpoint := pastes[0], s.URL+"/mcp"
	rig.Equal(t, pastes[1], "claude mcp add --transport http lurker '"+endpoint+"' --header 'Authorization: Bearer "+token+"'")
	desktop := rig.ParseJSON(t, "the configuration", pastes[2]).At("mcpServers.lurker").Want(`{"env":{"LURKER_AUTH":"Bearer %s"}}`, token)
	rig.Contains(t, desktop.Get("args").Raw, "mcp-remote", endpoint, "--allow-http")
	rig.Contains(t, page.Text("#tokens li"), "<b>laptop</b> read-only", "last used never")
	audit(page)

	rig.Need(t, "curl")
	curl := exec.Command("sh", "-c", pastes[3])
	curl.Env = append(s.Env, "PATH="+os.Getenv("PATH"))
	out, err := curl.Output()
	rig.Check(t, err)
	rig.Contains(t, string(out), `\"name\":\"net\"`)
	agent := rig.NewMCP(t, s.URL, token)
	rig.Equal(t, len(agent.Tools()), 7)
	page.ClickText("Done")
	page.AwaitText("New token")
	rig.Omits(t, page.Eval("document.documentElement.outerHTML").Str, token)
	rig.Omits(t, page.Text("#tokens li"), "never")

	page.ClickText("Edit <b>laptop</b>")
	page.Click("[name=scope][value=read-write]")
	page.Click("[name=toolset][value=assistant]")
	page.ClickText("Guard rails")
	page.Click("[name=ask]")
	page.Choose("[name=expires]", "In a week")
	page.Fill("[name=writes-per-minute]", "20")
	page.Fill("[name=only]", "net/#tea\nnope")
	page.ClickText("Save")
	page.AwaitTextIn("[role=alert]", "there is no network nope")
	rig.Equal(t, page.Value("[name=only]"), "net/#tea\nnope")
	audit(page)
	page.Fill("[name=only]", "net/#tea")
	page.ClickText("Save")
	page.AwaitTextIn("#tokens li", "only net/#tea · asks first · 20 writes a minute")
	rig.Equal(t, agent.On(s.ID).Buffers(), []string{"#tea"})
	rig.Contains(t, strings.Join(agent.Tools(), " "), "catch_up", "send_message", "check_approval")

	saved := page.Text("#tokens li")
	rig.Contains(t, saved, "read-write", "Expires ")
	page.ClickText("Edit <b>laptop</b>")
	page.ClickText("Save")
	page.AwaitText("rights are changed")
	rig.Equal(t, page.Text("#tokens li"), saved, "saved without a change")

	page.ClickTextIn("#tokens li:nth-child(2)", "Revoke")
	page.AwaitTextIn("#tokens li:last-child", "helper revoked")
	rig.Contains(t, page.Dialogs()[0], "helper")
	rig.Equal(t, s.Caller.RPC("ping").Status, http.StatusUnauthorized)
	audit(page)
}

func TestAgentsPage(t *testing.T) {
	s := boot(t)
	agent := s.token("<i>scribe</i>", "--ask")
	page := s.open(agentsPage)
	page.AwaitText("No agent has written anything")
	s.irc.Forget()

	// Requests show without a reload, with all that would otherwise be invisible.
	text := "<b>pay</b> \u202eotto\u200b\n" + strings.Repeat("long", 60)
	agent.Begin("send_message", "target", "#tea", "text", text)
	page.AwaitTextIn("#approvals", "<i>scribe</i> · message · #tea on net")
	rig.Equal(t, page.Text("#approvals pre"), "<b>pay</b> ⟨U+202E⟩otto⟨U+200B⟩\n"+strings.Repeat("long", 60))
	rig.Equal(t, s.sent(), nil)
	page.ClickText("Approve")
	page.AwaitTextIn("#activity li", "done")
	rig.Equal(t, s.Texts("#tea"), strings.Split(text, "\n"))

	agent.Begin("send_message", "target", "NickServ", "text", "IDENTIFY swordfish")
	page.AwaitTextIn("#approvals", "IDENTIFY swordfish")
	page.ClickText("Deny")
	page.AwaitTextIn("#activity li", "denied")
	rig.Omits(t, page.Text("main"), "swordfish")

	page.ClickText("Stop all writes")
	page.AwaitText("Agents cannot write")
	s.Declines("writes-stopped", "set_topic", "channel", "#tea", "topic", "mine now")
	page.AwaitTextIn("#activity li:first-child", "blocked helper · set the topic")
	page.ClickText("Let agents write")
	page.AwaitText("Agents can write again")
	agent.Begin("send_message", "target", "#tea", "text", text)
	page.Await("#approvals pre")
	audit(page)

	for _, note := range numbered("note %d", 50) {
		s.Call("set_nick_note", "nick", "otto", "note", note)
	}
	page.AwaitTextIn("#activity li:first-child", "note 49")
	page.ClickText("Older")
	page.AwaitText("mine now")
	rig.Equal(t, len(page.Texts("#activity li")), 4)
}
