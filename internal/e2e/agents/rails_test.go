package agents

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/coder/websocket"

	"lurker/internal/rig"
)

const forbidden = `{"error":"forbidden"}`

func TestOnlyLetsATokenWorkInItsPlaces(t *testing.T) {
	s := boot(t)
	s.addNetwork(s.Caller, "ada", "other")
	agent := s.token("a", "--only", "NET/#Tea", "--only", "net/otto", "--only", "net/#new", "--toolset", "uproar")
	s.play(":otto PRIVMSG #tea :wren: tea", ":otto PRIVMSG #den :wren: den", ":otto PRIVMSG wren :private")
	s.irc.Forget()

	agent.Caller.Call("list_networks").Want(`[{"name":"net"}]`)
	rig.Equal(t, agent.Buffers(), []string{"#tea", "otto"})
	rig.Equal(t, agent.Search("from:otto"), []string{"private", "wren: tea"})
	agent.Caller.Call("catch_up").Want(`{"dms":[{"target":"otto"}],"mentions":[{"target":"#tea"}],"channels":[{"target":"#tea"}]}`)
	rig.Equal(t, agent.Call("wait_for_messages", "cursor", 1).Texts(), []string{"wren: tea", "private"})
	for _, target := range []string{"#TEA", "@#tea", "#tea,otto"} {
		agent.OK("send_message", "target", target, "text", "hi")
	}
	agent.OK("join_channel", "channel", "#new")
	rig.Equal(t, s.sent(), []string{"PRIVMSG #TEA hi", "PRIVMSG @#tea hi", "PRIVMSG #tea,otto hi", "JOIN #new"})
	agent.Caller.Call("mark_read").Want(`{"marked":2}`)

	// What exists out of reach is answered as what does not exist.
	rig.Equal(t, strings.Replace(agent.Error("recent_messages", "target", "#den").Want(forbidden).Raw, "#den", "#nope", 1),
		agent.Error("recent_messages", "target", "#nope").Raw)
	rig.Omits(t, strings.Join(agent.Caller.Tools(), " "), "send_raw", "set_channel_modes", "uproar")
	agent.Error("send_raw", "line", "PRIVMSG #tea :hi").Want(forbidden)
	agent.Error("set_channel_modes", "channel", "#tea", "changes", modeChange("+", "m", "")).Want(forbidden)
	rig.Contains(t, agent.Caller.RPC("initialize").Body, "net/#Tea, net/otto")
}

func TestRemovingATokensNetworkDoesNotFreeIt(t *testing.T) {
	s := boot(t)
	s.addNetwork(s.Caller, "ada", "other")
	agent := s.token("a", "--only", "other")
	s.Run("network", "remove", "ada", "other")
	s.addNetwork(s.Caller, "ada", "other")
	agent.Caller.Call("list_networks").Want(`[]`)
	agent.Caller.Call("list_buffers").Want(`[]`)
}

func TestBadLimitsAreRefused(t *testing.T) {
	s := boot(t)
	for flag, says := range map[string]string{
		"--only=": "no network", "--only=nope": "no network nope", "--only=net/": "not one place", "--only=net/#a,#b": "not one place",
		"--only=net/#a #b": "not a channel or a nick", "--expires=soon": "not an expiry", "--expires=-1h": "future", "--expires=0": "future",
		"--writes-per-minute=0": "1 or more", "--scope=manage": "read or read-write",
	} {
		rig.Contains(t, s.Fails("token", "create", "ada", "bad", flag), says)
	}
	rig.Omits(t, s.Run("token", "list", "ada"), "bad")
}

func TestNoRaw(t *testing.T) {
	s := boot(t)
	agent := s.token("a", "--no-raw")
	s.irc.Forget()
	agent.Error("send_raw", "line", "TIME").Want(forbidden)
	agent.Error("set_channel_modes", "channel", "#tea", "changes", modeChange("+", "o", "otto")).Want(forbidden)
	for _, tool := range []string{"send_message", "send_notice", "send_action"} {
		for _, target := range []string{"NickServ", " chanserv ", "ns", "Q@CServe.test", "otto@irc.test", "otto,NickServ", "#tea,,MemoServ",
			"otto%users.test", "$*.test", "#*.test", "@NickServ"} {
			agent.Error(tool, "target", target, "text", "help").Want(forbidden)
		}
	}
	for _, tool := range []string{"send_message", "send_notice"} {
		agent.Error(tool, "target", "otto", "text", "hi\n\x01DCC SEND x 1 1\x01").Want(forbidden)
	}
	rig.Equal(t, s.sent(), nil)

	agent.OK("send_action", "target", "otto", "text", "waves\x01\x01VERSION")
	agent.OK("send_message", "target", "@#tea,pia", "text", "one\r\nMODE #tea +o otto")
	agent.OK("send_message", "target", "#observ", "text", "a channel")
	rig.Equal(t, s.sent(), []string{"PRIVMSG otto \x01ACTION wavesVERSION\x01", "PRIVMSG @#tea,pia one", "PRIVMSG @#tea,pia MODE #tea +o otto",
		"PRIVMSG #observ a channel"})
}

func TestEditingATokenHoldsAtOnce(t *testing.T) {
	s := boot(t)
	agent := s.token("a", "--no-raw", "--only", "net/#tea")
	s.Run("token", "edit", "ada", "a", "--everywhere", "--expires", "720h")
	agent.OK("send_message", "target", "#den", "text", "hi")
	agent.Error("send_raw", "line", "TIME").Want(forbidden)
	rig.Contains(t, s.Run("token", "list", "ada"), "assistant, no raw")

	s.Run("token", "edit", "ada", "a", "--expires", "3s")
	rig.Eventually(t, "the expiry", func() bool { return agent.Caller.RPC("ping").Status == http.StatusUnauthorized })
	rig.Contains(t, agent.Caller.RPC("ping").Body, "expired")
	s.Run("token", "edit", "ada", "a", "--expires", "never", "--no-raw=false")
	agent.OK("send_raw", "line", "TIME")
}

func TestWritesPerMinute(t *testing.T) {
	s := boot(t)
	agent := s.token("a", "--writes-per-minute", "2")
	s.irc.Forget()
	agent.OK("send_message", "target", "#tea", "text", "one")
	agent.Call("set_nick_note", "nick", "otto", "note", "two")
	for range 3 {
		if wait := agent.Declines("rate-limited", "send_message", "target", "#tea", "text", "more").Get("retry_after").Int(); wait < 1 || wait > 61 {
			t.Errorf("retry_after is %d", wait)
		}
	}
	agent.OK("whois", "nick", "otto")
	s.OK("send_message", "target", "#tea", "text", "other")
	rig.Equal(t, s.sent(), []string{"PRIVMSG #tea one", "WHOIS otto", "PRIVMSG #tea other"})
	rig.Equal(t, s.activity(), []string{"a send_message net/#tea done one", "a set_nick_note net/otto done two",
		"a send_message net/#tea throttled more", "helper send_message net/#tea done other"})
}

func TestActivityHasNoPasswords(t *testing.T) {
	s := boot(t)
	const secret = "swordfish"
	s.irc.On("PRIVMSG #den", "404 wren #den :Cannot send to channel")
	s.OK("send_message", "target", "NickServ", "text", "IDENTIFY "+secret)
	s.OK("send_message", "target", "ChanServ,NickServ", "text", "help\n"+secret)
	s.OK("join_channel", "channel", "#locked", "key", secret)
	s.OK("set_channel_modes", "channel", "#tea", "changes", modeChange("+", "k", secret))
	for _, line := range []string{"oper wren ", "ns identify ", "join #a ", "mode #tea +k ", "@+x=y privmsg nickserv@services.test :identify "} {
		s.Call("send_raw", "line", line+secret)
	}
	s.token("limited", "--no-raw").Error("send_message", "target", "NickServ", "text", "IDENTIFY "+secret)
	s.Declines("refused", "send_message", "target", "#den", "text", "hello")

	rows := s.activity()
	rig.Omits(t, strings.Join(rows, "\n"), secret)
	rig.Equal(t, len(rows), 11)
	rig.Equal(t, []string{rows[0], rows[9], rows[10]}, []string{"helper send_message net/NickServ done IDENTIFY ********",
		"limited send_message net/NickServ blocked IDENTIFY ********", "helper send_message net/#den failed hello"})
}

func TestLinesCarryTheTokensName(t *testing.T) {
	s := boot(t)
	s.OK("send_message", "target", "#tea", "text", "by tool")
	s.OK("send_raw", "line", "PRIVMSG #tea :by raw line")
	s.attach(rig.Password, "001").Do("PRIVMSG #tea :in person")
	s.attach(s.token("client").Caller.Token, "001").Do("PRIVMSG #tea :by listener")
	s.AwaitText("#tea", "by listener").Want(`{"agent":"client"}`)
	s.AwaitText("#tea", "by tool").Want(`{"agent":"helper"}`)
	s.AwaitText("#tea", "by raw line").Want(`{"agent":"helper"}`)
	s.AwaitText("#tea", "in person").Lacks("agent")
	rig.Equal(t, len(s.activity()), 3)
}

// attach logs in at the IRC listener, and waits for the answer.
func (s *stage) attach(secret, answer string) *rig.Client {
	s.t.Helper()
	client := rig.Dial(s.t, s.listen)
	client.Send("PASS ada/net:"+secret, "NICK guest", "USER guest 0 * :Guest")
	client.Await(answer)
	return client
}

func TestTheStopSwitchHoldsAtEveryDoorAndAcrossARestart(t *testing.T) {
	s := boot(t)
	grant := rig.NewMCP(t, s.URL, s.OAuthToken("ada", "read-write", "")).On(s.ID)
	s.Run("token", "stop", "ada")
	s.Restart()
	s.AwaitJoined("#den")
	client := s.attach(s.Caller.Token, "001")
	s.sent()
	s.irc.Forget()
	s.Declines("writes-stopped", "send_message", "target", "#tea", "text", "token")
	grant.Declines("writes-stopped", "send_message", "target", "#tea", "text", "grant")
	client.Do("PRIVMSG #tea :listener", "TOPIC #tea :listener", "JOIN #new", "PART #den", "NICK robin", "AWAY :listener", "KICK #tea otto")
	s.attach(rig.Password, "001").Do("PRIVMSG #tea :in person")
	rig.Equal(t, s.sent(), []string{"PRIVMSG #tea in person"})

	s.Run("token", "resume", "ada")
	grant.OK("send_message", "target", "#tea", "text", "grant")
	s.AwaitText("#tea", "grant").Want(`{"agent":"Teapot"}`)
}

// grant returns the access token of a read-write grant, made with these fields of the consent page.
func (s *stage) grant(fields ...string) string {
	s.t.Helper()
	app := rig.NewApp(s.t, s.URL)
	app.Register()
	answer := rig.NewVisitor(s.t, s.URL).LogIn("ada").Allow(app.ConsentURL(), "read-write", fields...)
	return app.Exchange(answer.Query().Get("code")).JSON(http.StatusOK).Get("access_token").Str
}

func TestAGrantTakesGuardRails(t *testing.T) {
	s := boot(t)
	agent := rig.NewMCP(t, s.URL, s.grant("toolset", "assistant", "only", "net/#tea")).On(s.ID)
	s.play(":otto PRIVMSG #tea :tea", ":otto PRIVMSG #den :den")
	agent.Caller.Call("catch_up").Want(`{"channels":[{"target":"#tea"}]}`)
	agent.Error("send_message", "target", "#den", "text", "hi").Want(forbidden)
}

func TestLimitsCloseTheListenerAndTheSocket(t *testing.T) {
	s := boot(t)
	opensSocket := func(token string) bool {
		socket, _, err := websocket.Dial(t.Context(), s.URL+"/socket", //nolint:bodyclose // Dial closes it.
			&websocket.DialOptions{HTTPHeader: http.Header{"Authorization": {"Bearer " + token}}})
		return err == nil && socket.CloseNow() == nil
	}
	rig.Equal(t, opensSocket(s.grant()), true, "a grant without limits")
	for name, value := range map[string]string{"only": "net", "no-raw": "true", "ask": "true", "expires": "1h", "writes-per-minute": "10"} {
		token := s.token(name, fmt.Sprintf("--%s=%s", name, value)).Caller.Token
		refused := s.attach(token, "ERROR")
		rig.Equal(t, refused.Seen("001"), nil, name)
		rig.Contains(t, strings.Join(refused.Seen(""), "\n"), "limits")
		rig.Equal(t, opensSocket(token) || opensSocket(s.grant(name, value)), false, name)
	}
}
