package e2e

import (
	"net/http"
	"regexp"
	"strings"
	"testing"

	"lurker/internal/rig"
	"lurker/internal/rig/browser"
)

func TestCallsWithoutAValidTokenAreChallenged(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	token := p.AddUser("ada").Token
	p.Start()
	for _, wrong := range []string{"", strings.Repeat("x", 43), token[1:], token + "x", rig.Password} {
		response := rig.NewMCP(t, p.URL, wrong).RPC("tools/list")
		response.JSON(http.StatusUnauthorized).Want(`{"error":"unauthorized"}`)
		rig.Contains(t, response.Header.Get("WWW-Authenticate"), "Bearer")
	}
	rig.Equal(t, len(rig.NewMCP(t, p.URL, "").With("Authorization", "bearer "+token).Tools()), 23)
}

func TestTokenIsShownOnceAndRevokedSoftlyAtOnce(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	kept := p.AddUser("ada")
	p.AddUser("bea")
	p.Start()
	create := func(label string) *rig.MCP {
		caller := rig.NewMCP(t, p.URL, p.Run("token", "create", "ada", label, "--scope", "read"))
		rig.Equal(t, regexp.MustCompile(`^[\w-]{43}$`).MatchString(caller.Token), true, "the form of", caller.Token)
		rig.Equal(t, len(caller.Tools()), 7)
		return caller
	}
	laptop, phone := create("laptop"), create("phone")
	listing := p.Run("token", "list", "ada")
	rig.Omits(t, listing+onDisk(t, p), laptop.Token, phone.Token)
	phoneID := strings.Fields(rowOf(t, listing, "phone"))[0]
	p.Fails("token", "revoke", "bea", phoneID)
	rig.Equal(t, len(phone.Tools()), 7)

	p.Run("token", "revoke", "ada", "laptop")
	p.Run("token", "revoke", "ada", phoneID)
	for range 2 {
		rig.Equal(t, laptop.RPC("tools/list").Status, http.StatusUnauthorized)
		rig.Equal(t, phone.RPC("tools/list").Status, http.StatusUnauthorized)
		rig.Equal(t, len(kept.Tools()), 23)
		rig.Contains(t, rowOf(t, p.Run("token", "list", "ada"), "laptop"), "revoked")
		p.Restart()
	}
}

func TestReadTokenOnlyReads(t *testing.T) {
	t.Parallel()
	s := boot(t, rig.ServerConfig{})
	requireReadOnly(t, s.MCP("ada", "read").On(s.ID))
	s.requireSilence()
	s.Call("get_nick_note", "nick", "otto").Want(`{"note":""}`)
}

func requireReadOnly(t *testing.T, n *rig.Network) {
	t.Helper()
	rig.Equal(t, sorted(n.Caller.Tools()), names(readTools))
	for tool, args := range readTools {
		n.Call(tool, args...)
	}
	for tool, args := range writeTools {
		n.Error(tool, args...).Want(`{"error":"forbidden"}`)
	}
	n.Caller.Error("send_message").Want(`{"error":"forbidden"}`) // The scope comes before the arguments.
}

func TestUsersAreKeptApart(t *testing.T) {
	t.Parallel()
	s := boot(t, rig.ServerConfig{})
	s.hear("a private matter")
	s.Call("set_nick_note", "nick", "otto", "note", "likes tea")
	irc := rig.NewServer(t, rig.ServerConfig{})
	bea := s.AddUser("bea").On(s.AddNetwork("bea", "net", irc.URL, "--join", "#tea"))
	bea.AwaitJoined("#tea")

	for tool, args := range allTools {
		if tool != "list_networks" {
			bea.Caller.On(s.ID).Error(tool, args...).Want(`{"error":"unknown_network"}`)
		}
	}
	bea.Caller.Call("list_networks").Want(`[{"id":%d}]`, bea.ID)
	bea.Caller.Call("list_buffers").Want(`[{"networkId":%d}]`, bea.ID)
	bea.Call("get_nick_note", "nick", "otto").Want(`{"note":""}`)
	rig.Equal(t, bea.Caller.Call("search_messages", "query", "matter").Texts(), nil)
	rig.Equal(t, bea.Texts("#tea"), nil)
	rig.Equal(t, bea.History(s.ServerBuffer).Strings("#.text"), nil)

	bea.Caller.Call("set_away", "message", "gone fishing")
	irc.Await("AWAY :gone fishing")
	s.requireSilence()
	rig.Equal(t, s.irc.Seen("AWAY"), nil)
}

func TestPausedAccountIsOfflineAndOnlyReads(t *testing.T) {
	t.Parallel()
	s := boot(t, rig.ServerConfig{})
	s.hear("still readable")
	s.Run("user", "pause", "ada")
	s.irc.Await("QUIT")
	rig.Contains(t, rowOf(t, s.Run("user", "list"), "ada"), "paused")
	for range 2 {
		s.AwaitConnected(false)
		s.State().Want(`{"state":"disconnected"}`)
		requireReadOnly(t, s.Network)
		rig.Equal(t, s.Texts("#tea"), []string{"still readable"})
		s.Restart()
	}
	rig.Equal(t, len(s.irc.Conns()), 1, "connections")

	s.irc.Drop()
	s.Run("user", "resume", "ada")
	s.awaitJoin()
	rig.Equal(t, sorted(s.Caller.Tools()), names(allTools))
}

func TestWhatAPausedUserReadsCountsAsRead(t *testing.T) {
	t.Parallel()
	s := boot(t, rig.ServerConfig{})
	s.hear("unread")
	agent := s.MCP("ada", "read-write", "--toolset", "assistant")
	s.Run("user", "pause", "ada")
	agent.Error("mark_read").Want(`{"error":"forbidden"}`)
	unread := func() int64 { return s.Call("list_buffers").Get("0.unread").Int() }
	rig.Equal(t, unread(), 1)

	page := browser.Open(t, s.URL)
	page.Fill("[name=name]", "ada")
	page.Fill("[name=password]", rig.Password)
	page.Press("Enter")
	page.ClickTextIn("#networks", "#tea")
	rig.Becomes(t, unread, 0)
}

func TestLockDownAllowsOnlyListedHosts(t *testing.T) {
	t.Parallel()
	s := boot(t, rig.ServerConfig{})
	s.hear("kept")
	s.Run("lockdown", "on", "LOCALHOST")
	rig.Contains(t, strings.ToLower(s.Run("lockdown", "show")), "localhost")
	s.Declines("locked-down", "connect_network", "force", true)
	rig.Contains(t, s.Fails("network", "add", "ada", "two", s.irc.URL, "--nick", "wren"), "127.0.0.1")

	other := rig.NewServer(t, rig.ServerConfig{})
	allowed := s.Caller.On(s.AddNetwork("ada", "allowed", byName(other.URL), "--join", "#tea"))
	allowed.AwaitJoined("#tea")
	s.Fails("network", "edit", "ada", "allowed", "--url", other.URL)

	s.Restart()
	allowed.AwaitJoined("#tea")
	s.AwaitError("lock")
	s.Declines("locked-down", "connect_network")
	rig.Equal(t, len(s.irc.Conns()), 1, "connections to the host that is not listed")
	rig.Equal(t, s.Texts("#tea"), []string{"kept"})

	s.Run("lockdown", "off")
	s.OK("connect_network")
	s.AwaitJoined("#tea")
}

func TestOriginIsChecked(t *testing.T) {
	t.Parallel()
	s := prepare(t, rig.ServerConfig{})
	s.Env = append(s.Env, "PUBLIC_BASE_URL=https://lurker.test")
	s.Start()
	s.awaitJoin()
	for origin, status := range map[string]int{
		s.URL:                           http.StatusOK,
		"https://lurker.test":           http.StatusOK,
		"http://lurker.test":            http.StatusForbidden,
		"https://elsewhere.test":        http.StatusForbidden,
		"https://lurker.test.else.test": http.StatusForbidden,
		"http://localhost:6274":         http.StatusOK, // a local tool, such as the MCP inspector
		"http://localhost.else.test":    http.StatusForbidden,
		"null":                          http.StatusForbidden,
	} {
		rig.Equal(t, s.Caller.With("Origin", origin).RPC("tools/list").Status, status, "Origin", origin)
	}
	// Behind a reverse proxy.
	rig.Equal(t, len(s.Caller.With("Host", "lurker.test").Tools()), 23)

	// After DNS rebinding, a page's own name is in both headers.
	rebound := s.Caller.With("Host", "elsewhere.test").With("Origin", "http://elsewhere.test")
	call := rebound.RPC("tools/call", "name", "send_message", "arguments", rig.Object(s.Args(valid("send_message")...)...))
	rig.Equal(t, call.Status, http.StatusForbidden)
	s.requireSilence()
}

func TestLockDownLeavesALinkUpButDoesNotRedialIt(t *testing.T) {
	t.Parallel()
	s := boot(t, rig.ServerConfig{})
	s.Run("lockdown", "on", "localhost")
	s.flush()
	s.irc.Drop()
	s.AwaitError("locked down")
	rig.Equal(t, len(s.irc.Conns()), 1, "connections")
	s.Run("lockdown", "off")
	s.awaitJoin()
}
