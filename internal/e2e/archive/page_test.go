package archive

import (
	"testing"
	"time"

	"lurker/internal/rig"
	"lurker/internal/rig/browser"
)

func TestHistoryPages(t *testing.T) {
	t.Parallel()
	b, irc := boot(t)
	b.Run("import", "weechat", "ada", "net", rig.Folder(t,
		"irc.home.#tea.weechatlog", chatter("oolong", time.Date(2021, 3, 4, 9, 0, 0, 0, time.UTC), 2)+chatter("sencha", daysAgo(10), 1)))
	irc.Send(":otto PRIVMSG wren :hello")
	b.AwaitText("otto", "hello")
	page := browser.Open(t, b.URL+"/settings/history")
	signIn := func(name string) {
		page.Fill("[name=name]", name)
		page.Fill("[name=password]", rig.Password)
		page.Press("Enter")
	}
	signIn("ada")
	name, content := page.Download(func() { page.ClickText("Download everything") })
	_, messages := unzip(t, content)
	rig.Contains(t, name, "lurker-ada-", ".zip")
	rig.Contains(t, messages, "oolong number 1", "hello")

	page.AcceptDialogs(true)
	page.Fill("[name=age]", "soon")
	page.ClickText("Save")
	page.AwaitTextIn("[role=alert]", "is not an age")
	rig.Equal(t, page.Value("[name=age]"), "soon")
	page.Fill("[name=age]", "100 years")
	page.ClickText("Save")
	page.AwaitTextIn("[role=status]", "Saved")
	page.Click("summary")
	page.CheckAccessibility()
	page.ClickText("#tea")

	name, content = page.Download(func() { page.ClickText("Download as text") })
	rig.Equal(t, name, "net-#tea.txt")
	rig.Contains(t, string(content), "[2021-03-04T09:00:00Z] <otto> oolong number 0\n[2021-03-04T09:00:01Z] <otto> oolong number 1\n")
	page.Fill("[name=age]", "30 days")
	page.ClickText("Save")
	page.AwaitTextIn("[role=status]", "deleted: 2")
	rig.Equal(t, b.Texts("#tea"), []string{"sencha number 0"})
	page.CheckAccessibility()
	page.Phone()
	page.CheckFits()
	page.ClickText("Clear history")
	page.AwaitTextIn("[role=status]", "cleared")
	rig.Equal(t, b.Texts("#tea"), nil)
	rig.Equal(t, b.Texts("otto"), []string{"hello"})
	page.TakeFaults() // The refused form.
}
