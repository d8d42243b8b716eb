package webui_test

import (
	"fmt"
	"testing"

	"lurker/internal/rig"
)

func TestNetworkForm(t *testing.T) {
	t.Parallel()
	irc, p := rig.NewServer(t, rig.ServerConfig{Caps: "sasl=PLAIN"}), started(t)
	page := signIn(t, p, "ada", "/")
	page.ClickText("Add a network")
	page.ClickText("Log in to an account")
	page.ClickText("More options")
	fields := map[string]string{"url": irc.URL, "nick": "two words", "name": "home", "join": "#tea, #den key", "sasl-user": "ada",
		"username": "nest", "realname": "A Wren", "on-connect": "MODE wren +R", "charset": "koi8-r", "send-burst": "50", "send-rate": "2.5"}
	for name, value := range fields {
		page.Fill(fmt.Sprintf("[name=%s]", name), value)
	}
	page.ClickText("Connect")
	page.AwaitText("The nick must be one word")

	fields["nick"] = "wren"
	page.Fill("[name=nick]", "wren")
	page.Fill("[name=sasl-password]", rig.Password)
	page.Fill("[name=password]", "server-word")
	page.ClickText("Connect")
	for _, line := range []string{"PASS server-word", "AUTHENTICATE PLAIN", "USER nest 0 * :A Wren", "MODE wren +R", "JOIN #den,#tea key"} {
		irc.Await(line)
	}

	page.Go(p.URL + "/settings/networks/1")
	for name, value := range fields {
		rig.Equal(t, page.Value(fmt.Sprintf("[name=%s]", name)), value)
	}
	rig.Omits(t, page.Eval(`document.documentElement.outerHTML`).String(), rig.Password, "server-word")
	irc.Forget()
	page.Click("[name=forget-password]")
	page.ClickText("Save")
	irc.Await("JOIN")
	rig.Equal(t, irc.Seen("PASS"), nil)
	rig.Equal(t, len(irc.Seen("AUTHENTICATE")), 2)

	page.ClickText("Disconnect")
	page.AwaitTextIn("#networks", "disconnected")
	page.ClickText("Remove")
	page.AwaitText("You have none yet.")
}

func TestLockdown(t *testing.T) {
	t.Parallel()
	irc, p := rig.NewServer(t, rig.ServerConfig{}), started(t)
	page := signIn(t, p, "ada", "/settings/lockdown")
	page.Click("[name=on]")
	page.Fill("[name=hosts]", "localhost")
	page.ClickText("Save")
	page.AwaitText("Saved.")
	page.Go(p.URL + "/settings/networks/new")
	page.Fill("[name=url]", irc.URL)
	page.ClickText("Connect")
	page.AwaitText("does not allow the host 127.0.0.1")
}

func TestANoticeIsShownOnceEvenAfterALiveRefresh(t *testing.T) {
	t.Parallel()
	v := rig.NewVisitor(t, started(t).URL).LogIn("ada")
	v.Post("/settings/lockdown", rig.Form("action", "save"))
	v.Header.Set("Lurker-Live", "1")
	v.Get("/settings/networks")
	v.Header.Del("Lurker-Live")
	rig.Contains(t, v.Get("/settings/lockdown").Body, "Saved.")
	rig.Omits(t, v.Get("/settings/lockdown").Body, "Saved.")
}
