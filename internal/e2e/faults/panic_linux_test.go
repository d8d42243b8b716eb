package faults

import (
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	"lurker/internal/rig"
)

const source = "../../../"

// corePanics put a bug on each kind of goroutine that works for one user. The word BAD sets them off.
var corePanics = []rig.Alteration{
	rig.PanicAfter(source+"bouncer/send.go", "request link.Request, label any) (<-chan link.Outcome, error) {",
		`request.Speech != nil && request.Speech.Text == "BAD" || strings.Contains(strings.Join(request.Lines, " "), "BAD")`),
	rig.PanicAfter(source+"bouncer/attendance.go", "changes := map[link.Link]string{}", `away.Message == "BAD"`),
	rig.PanicAfter(source+"bouncer/network.go", "func (n *network) reconcile(reason string) {", `n.stored.Load().Name == "BAD"`),
	rig.PanicAfter(source+"bouncer/retention.go", "func (u *user) expire(ctx context.Context) (total int, err error) {", `u.account.Load().Name == "BAD"`),
	rig.PanicAfter(source+"bouncer/user.go", "func (u *user) close(reason string) error {", `u.account.Load().Name == "BAD"`),
	rig.PanicAfter(source+"bouncer/listener/relay.go", "func (c *client) onEvent(event *bouncer.Event) {",
		`len(event.Messages) > 0 && event.Messages[0].Text == "BAD-EVENT"`),
	rig.PanicAfter(source+"internal/irctext/line.go", "func Parse(line string) (*irc.Message, error) {", `line == "BAD"`),
}

// withBystander starts a sabotaged lurker with a second user. When the test ends, it checks that they have lost
// neither a line nor a connection.
func withBystander(t *testing.T) (ada *stage) {
	t.Helper()
	t.Parallel()
	ada = sabotaged(t, rig.ServerConfig{})
	ada.AllowPanics = true
	kit := ada.addUser("kit", rig.ServerConfig{})
	ada.start()
	kit.AwaitJoined("#tea")
	client := rig.Dial(t, kit.listener)
	client.Do("PASS kit/net:"+kit.password, "NICK wren", "USER wren 0 * :wren")
	kit.hear("line 0")
	t.Cleanup(func() {
		kit.hear("line 1")
		client.Await("PRIVMSG #tea :line 1")
		rig.Equal(t, len(kit.irc.Conns()), 1, "the other user's connections")
		rig.Equal(t, ada.Health(), http.StatusOK)
		ada.Stop()
		rig.Equal(t, stored(t, ada.historyFile(2), "line"), 2)
	})
	return ada
}

func (s *stage) awaitPanicUnder(function string) {
	s.t.Helper()
	rig.Eventually(s.t, "a panic under "+function, func() bool { return strings.Contains(s.Log(), function+"(") })
}

func TestAPanicEndsOnlyItsOwnIRCClient(t *testing.T) {
	ada := withBystander(t)
	steady := ada.attach("steady")
	for _, line := range []string{"BAD", "PRIVMSG #tea :BAD"} { // in its reader, and in a verb
		client := ada.attach("doomed")
		client.Send(line)
		client.AwaitMention("ERROR", "internal error")
	}
	steady.Do("AWAY :BAD") // This verb runs beside the connection.
	steady.AwaitMention("400", "internal error")

	ada.hear("BAD-EVENT")
	steady.AwaitMention("ERROR", "internal error")
	ada.attach("steady").AwaitMention("PRIVMSG", "BAD-EVENT")
	rig.Becomes(t, func() int { return strings.Count(ada.Log(), "IRC client detached") }, 3)
	rig.Equal(t, len(ada.irc.Conns()), 1, "connections")
}

func TestAPanicFailsOnlyItsOwnMCPCall(t *testing.T) {
	ada := withBystander(t)
	bad := ada.Args("target", "#tea", "text", "BAD")
	ada.Caller.RPC("tools/call", "name", "send_message", "arguments", rig.Object(bad...)).JSON(http.StatusOK).At("error").Want(`{"code":-32603}`)
	rig.Contains(t, ada.Error("set_away", "message", "BAD").Raw, "internal error") // Each network has a goroutine.

	agent, user := ada.MCP("ada", "read-write", "--ask"), rig.NewVisitor(t, ada.URL).LogIn("ada")
	agent.Begin("send_message", bad...)
	var button []string
	rig.Eventually(t, "a write to approve", func() bool {
		button = regexp.MustCompile(`value="(\d+)"[^>]*>Approve<`).FindStringSubmatch(user.Get("/settings/agents").Body)
		return button != nil
	})
	user.Post("/settings/agents", rig.Form("action", "approve", "id", button[1]))
	ada.awaitPanicUnder("(*approval).follow")

	ada.OK("send_message", "target", "#tea", "text", "still here")
	rig.Equal(t, len(ada.irc.Conns()), 1, "connections")
}

func TestAPanicFailsOnlyItsOwnCommand(t *testing.T) {
	ada := withBystander(t)
	rig.Contains(t, ada.Fails("network", "edit", "ada", "net", "--join", "#tea,#BAD"), "internal error")
	ada.Run("network", "edit", "ada", "net", "--join", "#tea,#BAD,#den") // The panic has left no lock held.
	ada.AwaitJoined("#den")
}

func TestAPanicInAServersReaderEndsOnlyThatConnection(t *testing.T) {
	ada := withBystander(t)
	ada.irc.Send("BAD")
	ada.AwaitRow(ada.ServerBuffer, `text%"connection lost: internal error*trying again*"`)
}

func TestAPanicInTheBackgroundStopsNobodyElse(t *testing.T) {
	t.Parallel()
	ada := sabotaged(t, rig.ServerConfig{Caps: "server-time"})
	ada.AllowPanics, ada.password = true, rig.Password
	ada.Run("retention", "set", "ada", "net", "90d")
	ada.Run("import", "weechat", "ada", "net", ada.WriteFile("irc.net.#tea.weechatlog", "2001-03-04 09:00:00\totto\told\n"))
	ada.AddNetwork("ada", "spare", ada.irc.URL)
	ada.Run("network", "edit", "ada", "spare", "--name", "BAD")
	rig.Contains(t, ada.Fails("user", "add", "BAD"), "internal error") // The user is added, and then fails to close.

	ada.start().hear("line 0")
	ada.awaitPanicUnder("(*network).reconcile")
	ada.awaitPanicUnder("(*user).expire")
	rig.Becomes(t, func() []string { return ada.Texts("#tea") }, []string{"line 0"})

	ada.attach("laptop").Do("LURKER autoaway BAD")
	ada.awaitPanicUnder("(*user).reviewAway")
	ada.hear("line 1")
	rig.Equal(t, ada.Process.End(os.Interrupt), 1, "exit code")
	ada.awaitPanicUnder("(*user).close")
	rig.Equal(t, stored(t, ada.historyFile(1), "line"), 2)
}
