package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"lurker/internal/rig"
)

func TestIRCClientsPage(t *testing.T) {
	t.Parallel()
	s := boot(t, rig.ServerConfig{})
	page := openAsAda(t, s.URL+"/settings/irc-clients")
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

func TestATabAndAnIRCClientShareOnePresence(t *testing.T) {
	t.Parallel()
	s, addr := prepare(t, rig.ServerConfig{Caps: modernCaps}), fmt.Sprint("127.0.0.1:", rig.Port(t))
	s.Flags = []string{"--irc-listen", "irc://" + addr}
	s.Start()
	s.awaitJoin()
	client := rig.Dial(t, addr)
	client.Do("PASS ada/net:"+rig.Password, "CAP REQ :server-time draft/read-marker", "NICK wren", "USER wren 0 * :wren", "CAP END",
		"LURKER autoaway 0s Out for tea")
	page, enter := openTea(t, s.Bouncer)

	enter("from a tab")
	client.Await(":wren PRIVMSG #tea :from a tab")
	client.Do("PRIVMSG #tea :from a client")
	s.hear("read in the tab")
	page.AwaitTextIn("#rows", "read in the tab")
	client.Await("MARKREAD #tea timestamp=" + client.Await(":otto PRIVMSG").Tags["time"])
	rig.Equal(t, client.Seen(":wren PRIVMSG"), []string{"PRIVMSG #tea from a tab"})
	for _, text := range []string{"from a tab", "from a client"} {
		rig.Equal(t, strings.Count(page.Text("#rows"), text), 1, text)
	}

	client.Send("QUIT")
	client.Await("ERROR")
	s.flush()
	rig.Equal(t, s.irc.Seen("AWAY"), nil, "while the tab is open")
	page.Close()
	s.irc.Await("AWAY :Out for tea")
}
