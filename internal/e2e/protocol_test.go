package e2e

import (
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"lurker/internal/rig"
)

const (
	versionHeader = "MCP-Protocol-Version"
	versionKey    = "io.modelcontextprotocol/protocolVersion"
	newest        = "2026-07-28"
)

// The revisions that begin with initialize.
var handshakeRevisions = []string{"2025-03-26", "2025-06-18", "2025-11-25"}

// serve returns a caller for a user with no networks.
func serve(t *testing.T) *rig.MCP {
	t.Helper()
	p := rig.New(t)
	caller := p.AddUser("ada")
	p.Start()
	return caller
}

func meta(version string) map[string]any {
	return rig.Object(versionKey, version, "io.modelcontextprotocol/clientCapabilities", rig.Object())
}

// modern posts a request as the newest revision has it.
func modern(m *rig.MCP, method string, params ...any) rig.Response {
	return m.With(versionHeader, newest).With("Mcp-Method", method).RPC(method, append(params, "_meta", meta(newest))...)
}

func TestHandshake(t *testing.T) {
	t.Parallel()
	m := serve(t)
	for _, revision := range handshakeRevisions {
		response := m.RPC("initialize", "protocolVersion", revision, "capabilities", rig.Object())
		result := response.JSON(http.StatusOK).At("result")
		result.Want(`{"protocolVersion":%q,"capabilities":{"tools":{}},"serverInfo":{"name":"lurker"}}`, revision)
		rig.Contains(t, result.Get("instructions").Str, "list_networks")
		rig.Equal(t, response.Header.Get("Mcp-Session-Id"), "")

		client := m.With(versionHeader, revision).With("Accept", "application/json, text/event-stream")
		ack := client.Request(http.MethodPost, `{"jsonrpc":"2.0","method":"notifications/initialized"}`)
		rig.Equal(t, []any{ack.Status, ack.Body}, []any{http.StatusAccepted, ""})
		rig.Equal(t, client.RPC("ping").JSON(http.StatusOK).Get("result").Raw, "{}")
		rig.Equal(t, len(client.Tools()), 23)
	}
	m.RPC("initialize", "protocolVersion", "1999-01-01").JSON(http.StatusOK).Want(`{"result":{"protocolVersion":"2025-11-25"}}`)
	rig.Equal(t, m.With(versionHeader, "1999-01-01").RPC("tools/list").Status, http.StatusBadRequest)
}

func TestNewestRevisionNeedsNoHandshake(t *testing.T) {
	t.Parallel()
	m := serve(t)
	discovery := modern(m, "server/discover").JSON(http.StatusOK).At("result")
	discovery.Want(`{"capabilities":{"tools":{}},"_meta":{"io.modelcontextprotocol/serverInfo":{"name":"lurker"}}}`)
	rig.Contains(t, discovery.Get("supportedVersions").Raw, append(handshakeRevisions, newest)...)

	list := modern(m, "tools/list").JSON(http.StatusOK).At("result")
	list.Want(`{"cacheScope":"private"}`) // The list depends on the token.
	rig.Equal(t, sorted(list.Strings("tools.#.name")), names(allTools))
	for _, result := range []rig.JSON{discovery, list} {
		result.Want(`{"resultType":"complete"}`)
		rig.Equal(t, result.Get("ttlMs").Exists() && result.Get("cacheScope").Exists(), true, "cache hints in", result.Raw)
	}
	for _, name := range []string{"list_networks", "=?base64?bGlzdF9uZXR3b3Jrcw==?="} {
		modern(m.With("Mcp-Name", name), "tools/call", "name", "list_networks").JSON(http.StatusOK).
			Want(`{"result":{"resultType":"complete","isError":false,"structuredContent":{"items":[]}}}`)
	}
	modern(m.With("Mcp-Name", "nothing"), "tools/call", "name", "nothing").JSON(http.StatusOK).
		Want(`{"result":{"resultType":"complete","isError":true}}`)
}

func TestNewestRevisionChecksHeadersAgainstTheBody(t *testing.T) {
	t.Parallel()
	m := serve(t)
	versioned := m.With(versionHeader, newest)
	lister := versioned.With("Mcp-Method", "tools/list")
	for _, response := range []rig.Response{
		m.With("Mcp-Method", "tools/list").RPC("tools/list", "_meta", meta(newest)),
		lister.With(versionHeader, "2025-11-25").RPC("tools/list", "_meta", meta(newest)),
		versioned.RPC("tools/list", "_meta", meta(newest)),
		lister.RPC("server/discover", "_meta", meta(newest)),
		modern(m, "tools/call", "name", "list_networks"),
		modern(m.With("Mcp-Name", "list_buffers"), "tools/call", "name", "list_networks"),
	} {
		response.JSON(http.StatusBadRequest).Want(`{"id":1,"error":{"code":-32020}}`)
	}
	lister.RPC("tools/list", "_meta", rig.Object(versionKey, newest)).JSON(http.StatusBadRequest).Want(`{"error":{"code":-32602}}`)

	future := lister.With(versionHeader, "2099-01-01").RPC("tools/list", "_meta", meta("2099-01-01")).JSON(http.StatusBadRequest)
	future.Want(`{"error":{"code":-32022,"data":{"requested":"2099-01-01"}}}`)
	rig.Contains(t, future.Get("error.data.supported").Raw, newest)
	for _, method := range []string{"no/such/method", "ping"} {
		modern(m, method).JSON(http.StatusNotFound).Want(`{"error":{"code":-32601}}`)
	}
}

func TestOnlyTheOldestRevisionHasBatches(t *testing.T) {
	t.Parallel()
	m := serve(t)
	const batch = `[{"jsonrpc":"2.0","id":"a","method":"ping"},{"jsonrpc":"2.0","method":"notifications/initialized"},
		{"jsonrpc":"2.0","id":"b","method":"nothing"}]`
	m.Request(http.MethodPost, batch).JSON(http.StatusOK).Want(`[{"id":"a","result":{}},{"id":"b","error":{"code":-32601}}]`)
	refusal := m.With(versionHeader, "2025-06-18").Request(http.MethodPost, batch)
	rig.ParseJSON(t, "a batch", refusal.Body).Want(`{"id":null,"error":{"code":-32600}}`)
}

func TestEnvelope(t *testing.T) {
	t.Parallel()
	m := serve(t)
	for _, id := range []string{`0`, `"seven"`, `9007199254740993`} {
		response := m.Request(http.MethodPost, `{"jsonrpc":"2.0","id":`+id+`,"method":"tools/call","params":{"name":"list_networks"}}`)
		reply := response.JSON(http.StatusOK).Want(`{"jsonrpc":"2.0","result":{"isError":false,"content":[{"type":"text","text":"[]"}]}}`)
		rig.Equal(t, reply.Get("id").Raw, id)
		rig.Contains(t, response.Header.Get("Content-Type"), "application/json")
	}
	for body, code := range map[string]int{
		``:                         -32700,
		`{"jsonrpc":"2.0","id":1,`: -32700,
		`7`:                        -32600,
		`[]`:                       -32600,
		`{"jsonrpc":"1.0","id":1,"method":"tools/list"}`:             -32600,
		`{"jsonrpc":"2.0","id":1,"method":7}`:                        -32600,
		`{"jsonrpc":"2.0","id":1,"method":"no/such/method"}`:         -32601,
		`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{}}`: -32602,
	} {
		rig.ParseJSON(t, body, m.Request(http.MethodPost, body).Body).Want(`{"jsonrpc":"2.0","error":{"code":%d}}`, code)
	}
	for _, method := range []string{http.MethodGet, http.MethodDelete} {
		rig.Equal(t, m.Request(method, "").Status, http.StatusMethodNotAllowed, method)
	}
	m.Error("no_such_tool").Want(`{"error":"unknown_verb"}`)
}

func TestBodyMayBeOneMegabyte(t *testing.T) {
	t.Parallel()
	m := serve(t)
	const request = `{"jsonrpc":"2.0","id":1,"method":"ping"}`
	m.Request(http.MethodPost, strings.Repeat(" ", 1_000_000-len(request))+request).JSON(http.StatusOK).Want(`{"result":{}}`)
	refusal := m.Request(http.MethodPost, strings.Repeat(" ", 1<<20)+request).JSON(http.StatusRequestEntityTooLarge)
	rig.Contains(t, refusal.Raw, "1 MB")
	rig.Equal(t, len(m.Tools()), 23)
}

func TestToolsDescribeThemselves(t *testing.T) {
	t.Parallel()
	list := serve(t).With(versionHeader, "2025-11-25").RPC("tools/list").JSON(http.StatusOK).At("result.tools")
	rig.Equal(t, sorted(list.Strings("#.name")), names(allTools))
	for name, args := range allTools {
		tool := list.At(`#(name=="` + name + `")`)
		_, readOnly := readTools[name]
		readOnly = readOnly || name == "whois" || name == "get_mode_list" // They use the link, and change nothing.
		rig.Equal(t, tool.Get("annotations.readOnlyHint").Bool(), readOnly, name, "is read-only")
		rig.Equal(t, tool.Get("title").Str != "" && len(tool.Get("description").Str) > 30, true, name, "has a title and a description")

		var schema jsonschema.Schema
		rig.Check(t, json.Unmarshal([]byte(tool.Get("inputSchema").Raw), &schema))
		for argument, property := range schema.Properties {
			rig.Equal(t, property.Description != "", true, name, "describes", argument)
		}
		required := rig.Object(args...)
		if needsNetwork(name) {
			required["networkId"] = 1
		}
		rig.Equal(t, sorted(schema.Required), slices.Sorted(maps.Keys(required)), "required by", name)
		resolved, err := schema.Resolve(nil)
		rig.Check(t, err)
		rig.Check(t, resolved.Validate(required))
	}
}

func needsNetwork(tool string) bool {
	return !slices.Contains([]string{"list_networks", "list_buffers", "search_messages", "set_away"}, tool)
}

func TestStructuredContentFollowsTheRevision(t *testing.T) {
	t.Parallel()
	s := boot(t, rig.ServerConfig{})
	s.Caller.Result("list_networks").Lacks("structuredContent")
	s.Caller.With(versionHeader, "2025-03-26").Result("list_networks").Lacks("structuredContent")
	for _, revision := range handshakeRevisions[1:] {
		m := s.Caller.With(versionHeader, revision)
		m.Result("list_networks").Want(`{"structuredContent":{"items":[{"name":"net"}]}}`)
		page := m.Result("recent_messages", s.Args("target", "#tea")...)
		page.Want(`{"structuredContent":%s}`, page.Get("content.0.text").Str)
		m.Result("recent_messages", s.Args("target", "#tea", "format", "text")...).Lacks("structuredContent")
	}
}

func TestResultsHoldRealCharacters(t *testing.T) {
	t.Parallel()
	s := boot(t, rig.ServerConfig{})
	s.hear("東京 <b> & more")
	for _, tool := range []string{"recent_messages", "search_messages"} {
		rig.Contains(t, s.Call(tool, "target", "#tea").Raw, "東京 <b> & more")
	}
}
