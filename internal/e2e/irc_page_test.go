package e2e

import (
	"fmt"
	"regexp"
	"testing"

	"lurker/internal/rig"
	"lurker/internal/rig/browser"
)

func TestIRCClientsPage(t *testing.T) {
	t.Parallel()
	s := boot(t, rig.ServerConfig{})
	page := browser.Open(t, s.URL+"/settings/irc-clients")
	page.Fill("[name=name]", "ada")
	page.Fill("[name=password]", rig.Password)
	page.Press("Enter")
	page.AwaitText("The listener is off")

	port := fmt.Sprint(rig.Port(t))
	s.Flags = []string{"--irc-listen", "ircs://127.0.0.1:" + port}
	page.Go("about:blank")
	s.Restart()
	page.Go(s.URL + "/settings/irc-clients")
	page.AwaitText("port " + port)
	page.AwaitText("ada/net@laptop:PASSWORD")
	page.AwaitText(regexp.MustCompile(`self_signed_sha256=(\w+)`).FindStringSubmatch(s.Log())[1])

	page.Fill("[name=message]", "Out for tea")
	page.Fill("[name=minutes]", "0")
	page.ClickText("Save")
	page.AwaitTextIn("[role=status]", "Auto-away is on")
	s.irc.Await("AWAY :Out for tea")
	page.CheckAccessibility()
	page.Phone()
	page.CheckFits()
}
