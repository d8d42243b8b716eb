package uproar_test

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"lurker/internal/rig"
)

func uproarTools(m *rig.MCP) []string {
	return slices.Sorted(slices.Values(slices.DeleteFunc(m.Tools(), func(name string) bool { return !strings.HasPrefix(name, "uproar_") })))
}

func sorted(lists ...[]string) []string { return slices.Sorted(slices.Values(slices.Concat(lists...))) }

func (s *stage) allowAllWrites() {
	s.Run("uproar", "link", "ada", "up", "--all-writes")
	s.AwaitConnected(true)
}

func TestToolsAreOnlyForTheToolset(t *testing.T) {
	s := boot(t, quirks{ToolsPage: 50})
	plain, reader := s.MCP("ada", "read-write"), s.MCP("ada", "read", "--toolset", "uproar")
	rig.Equal(t, len(plain.Tools()), 23)
	rig.Equal(t, len(s.MCP("ada", "read").Tools()), 7)
	rig.Equal(t, uproarTools(reader), sorted(toolNames(coreReads), []string{"uproar_find_tools", "uproar_read"}))
	rig.Equal(t, uproarTools(s.Caller), sorted(toolNames(coreReads), toolNames(coreWrites), []string{"uproar_find_tools", "uproar_read", "uproar_write"}))
	s.Caller.RPC("tools/list").JSON(http.StatusOK).At(`result.tools.#(name=="uproar_react")`).
		Want(`{"inputSchema":%s,"description":"Does react.","annotations":{"readOnlyHint":false}}`, marshal(tool{required: []string{"message_id", "emoji"}}.schema()))

	for _, name := range []string{"uproar_get_mentions", "uproar_read", "uproar_write"} {
		rig.Omits(t, plain.RPC("tools/call", "name", name, "arguments", object{"name": "get_mentions"}).Body, `"isError":false`)
	}
	confined := s.MCP("ada", "read-write", "--toolset", "uproar", "--only", "up/"+general)
	rig.Omits(t, confined.RPC("tools/call", "name", "uproar_get_mentions").Body, "ran")
	rig.Equal(t, s.called("get_mentions"), nil)

	late := rig.NewMCP(t, s.URL, s.Run("token", "create", "ada", "late", "--scope", "read"))
	s.Run("token", "edit", "ada", "late", "--toolset", "uproar")
	rig.Equal(t, late.Tools(), reader.Tools())
}

func TestFindTools(t *testing.T) {
	s := boot(t, quirks{ToolsPage: 100})
	s.Caller.Call("uproar_find_tools").Want(`{"total":222}`)
	found := s.Caller.Call("uproar_find_tools", "query", "create polls").Lacks("tools.0.inputSchema")
	found.At("tools.0").Want(`{"name":"create_poll","call":"uproar_write"}`)
	found.At(`tools.#(name=="get_poll")`).Want(`{"call":"uproar_read"}`)
	rig.Equal(t, len(s.Caller.Call("uproar_find_tools", "query", "thing").Strings("tools.#.name")), 15)
	s.Caller.Call("uproar_find_tools", "names", []string{"create_poll"}).Want(`{"tools":[{"inputSchema":{"required":["channel_id","question"]}}]}`)
}

func TestResultsAndErrorsPassThrough(t *testing.T) {
	t.Parallel()
	for name, q := range map[string]quirks{"structured": {}, "text alone": {NoStructuredValue: true}} {
		t.Run(name, func(t *testing.T) {
			s := boot(t, q)
			s.Caller.Call("uproar_send_message", "channel_id", s.general.id, "content", "by tool").Want(`{"content":"by tool","is_bot":true}`)
			s.AwaitText(general, "by tool").Want(`{"self":true,"nick":"Wren"}`)
			result := s.Caller.With("MCP-Protocol-Version", "2025-06-18").Result("uproar_read_channel", "channel_id", s.general.id)
			rig.Equal(t, result.Get("structuredContent.items.0.content").Exists(), !q.NoStructuredValue)
			s.Caller.Error("uproar_get_message").Want(`{"error":"missing required argument: message_id"}`)
			s.Caller.Call("uproar_read", "name", "list_roles", "arguments", object{"server_id": "s", "big": 1 << 53}).
				Want(`{"ran":"list_roles","with":{"server_id":"s","big":9007199254740992}}`)
			s.allowAllWrites()
			s.Caller.Call("uproar_write", "name", "no_such_tool").Want(`{"ok":false,"error":"refused","text":"unknown tool: no_such_tool"}`)
		})
	}
}

func TestWritesBeyondTheCoreAreOffAtFirst(t *testing.T) {
	s := boot(t, quirks{})
	poll := []any{"name", "create_poll", "arguments", object{"channel_id": s.general.id, "question": "tea?"}}
	rig.Contains(t, s.Caller.Error("uproar_write", poll...).Raw, "switch them on")
	rig.Contains(t, s.Caller.Error("uproar_write", "name", "get_or_make_invite").Raw, "switch them on")
	s.Caller.Call("uproar_write", "name", "mem_clear").Want(`{"status":"ok"}`)
	rig.Equal(t, s.called("create_poll"), nil)

	s.allowAllWrites()
	s.Caller.Call("uproar_write", poll...).Want(`{"ran":"create_poll"}`)
	s.MCP("ada", "read-write", "--toolset", "uproar", "--no-raw").Error("uproar_write", poll...)
	rig.Contains(t, s.Run("token", "activity", "ada"), "uproar_create_poll")

	s.Run("user", "add", "eve", "--password-stdin")
	stranger := s.MCP("eve", "read-write", "--toolset", "uproar")
	stranger.Call("uproar_write", poll...).Want(`{"error":"not-linked"}`)
	stranger.Error("uproar_write", append(poll, "networkId", s.ID)...)

	paused := s.Run("token", "create", "ada", "paused", "--scope", "read-write", "--toolset", "uproar")
	s.Run("user", "add", "admin", "--password-stdin", "--admin") // The last admin cannot be paused.
	s.Run("user", "pause", "ada")
	rig.NewMCP(t, s.URL, paused).Error("uproar_write", poll...)
	rig.Equal(t, s.called("create_poll"), []string{"main"})
}

func TestReadOnlyCallerCausesNoWrite(t *testing.T) {
	s := prepareAt(t, *minute/4, quirks{}).boot()
	s.allowAllWrites()
	reader := s.MCP("ada", "read", "--toolset", "uproar")
	tryEveryWrite := func() {
		for _, tool := range s.catalogue() {
			if tool.writes {
				reader.Error("uproar_read", "name", tool.name)
			}
		}
		for _, name := range append(toolNames(coreWrites), "uproar_write") {
			reader.Error(name, "name", "mem_clear")
		}
	}
	tryEveryWrite()
	reader.Error("uproar_read", "name", "get_audit_log") // It is a read, but no document says so.
	s.with(func() {
		rig.Equal(t, slices.DeleteFunc(s.calls, func(c toolCall) bool { return c.Name == "list_dms" }), nil)
		s.calls = nil
	})
	reader.Call("uproar_read", "name", "get_poll", "arguments", object{"poll_id": "p"}).Want(`{"ran":"get_poll"}`)

	_, complaint, _ := s.Try(s.WriteToken, "uproar", "link", "ada", "up", "--read-token-stdin")
	rig.Contains(t, complaint, "does not confirm that the read token is read-only")
	s.Pipe(s.ReadToken, "uproar", "link", "ada", "up", "--read-token-stdin")
	s.AwaitConnected(true)
	s.with(func() { s.calls = nil })
	reader.Call("uproar_read", "name", "get_audit_log").Want(`{"ran":"get_audit_log"}`)
	reader.Call("uproar_get_mentions")
	rig.Contains(t, reader.Error("uproar_read", "name", "get_or_make_invite").Raw, "this token is read-only")
	tryEveryWrite()
	s.with(func() {
		rig.Equal(t, slices.DeleteFunc(s.calls, func(c toolCall) bool { return c.Scope == "read" || c.Name == "list_dms" }), nil)
		s.ReadToken = "another-read-token"
	})
	reader.Call("uproar_get_mentions").Want(`{"error":"refused"}`)
	s.State().Want(`{"connected":true}`)
}

func TestUproarHangingHoldsUpNothingElse(t *testing.T) {
	s := prepareWithIRC(t, *minute, quirks{})
	s.boot()
	listed := s.Caller.RPC("tools/list").Body
	var heldCalls atomic.Int32
	hanging, release := context.WithCancel(t.Context())
	defer release()
	s.intercept(func(*http.Request) bool { return true }, func(w http.ResponseWriter, r *http.Request, serve http.Handler) {
		if isMCP(r) {
			heldCalls.Add(1)
		}
		<-hanging.Done()
		serve.ServeHTTP(w, r)
	})
	s.Restart() // Now only the stored catalogue is at hand.
	s.irc.AwaitJoined("#tea")
	finish := s.Caller.Begin("uproar_get_mentions")
	rig.Becomes(t, heldCalls.Load, 1)

	rig.Equal(t, s.Caller.RPC("tools/list").Body, listed)
	s.Caller.Call("uproar_find_tools").Want(`{"total":222}`)
	s.irc.OK("send_message", "target", "#tea", "text", "still here")
	rig.Equal(t, s.irc.Search("still"), []string{"still here"})
	rig.Equal(t, heldCalls.Load(), 1)
	release()
	finish().Want(`{"ran":"get_mentions"}`) // So all that was answered before it could time out.
}

func TestSeveralBotsAreToldApartByNetwork(t *testing.T) {
	s := boot(t, quirks{})
	other := newFake(t, *minute, quirks{})
	id := s.Pipe(other.botURL(), "uproar", "link", "ada", "other", "--bot-url-stdin")
	rig.Contains(t, s.Caller.Error("uproar_get_mentions").Raw, "networkId")
	s.Caller.Call("uproar_get_mentions", "networkId", id).Want(`{"ran":"get_mentions"}`).Lacks("with.networkId")
	rig.Equal(t, [][]string{s.called("get_mentions"), other.called("get_mentions")}, [][]string{nil, {"main"}})
	s.Caller.RPC("tools/list").JSON(http.StatusOK).At(`result.tools.#(name=="uproar_react").inputSchema.properties`).Want(`{"networkId":{},"emoji":{}}`)
}
