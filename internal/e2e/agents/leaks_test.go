package agents

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/sync/errgroup"

	"lurker/integrations/uproar"
	"lurker/internal/rig"
	"lurker/mcp"
)

// These tests take the tools from the running server and their arguments from the schemas, so a new tool is walked
// without being named here. If its arguments are of a new kind, TestTheWalkReachesEveryTool says so.

// samples are the values tried for an argument. Any other string is given the name of a place.
var samples = map[string][]any{
	"text": {"hi"}, "topic": {"hi"}, "note": {"hi"}, "reason": {"hi"}, "message": {"hi"}, "key": {"hi"}, "pattern": {"<{nick}> {message}"},
	"letter": {"b"}, "changes": {modeChange("+", "b", "x!*@*")}, "line": {"PRIVMSG #cellar :hi"},
	"query": {"common", "in:#cellar", "in:#cellr", "on:vault", "from:mole", "#3"}, "name": {"read_channel", "send_message", "ban_member"},
	"since": {"2020-01-01"}, "until": {"2200-01-01"}, "timezone": {"UTC"}, "format": {"text"}, "countBy": {"chat"},
	"limit": {100}, "maxTokens": {9000}, "upTo": {1 << 50}, "before": {1 << 50},
}

// fixed are in every call of a tool, so that it finds something, never waits long, and does not depend on the clock.
var fixed = map[string][]any{
	"search_messages":   {"query", "common"},
	"wait_for_messages": {"cursor", 1, "timeout", 1},
	"channel_activity":  {"since", "2020-01-01", "until", "2200-01-01"},
}

var places = []string{"#tea", "#cellar", "mole", "otto", "#CELLAR", "#cellr", "#tea,#cellar", "@#cellar", "mole@irc.test", "otto,mole", ":server:1"}

type request struct {
	method string
	params []any
}

func (r request) String() string {
	text, _ := json.Marshal(rig.Object(r.params...))
	return r.method + " " + string(text)
}

func valuesFor(name, kind, place string) []any {
	if values := samples[name]; values != nil {
		return values
	}
	return []any{map[string]any{"string": place, "array": []string{place}, "integer": 1, "boolean": true, "object": rig.Object()}[kind]}
}

// callsOf aims a tool at every place on every network, and at the first few with each optional argument in turn.
func (w *world) callsOf(tool rig.JSON) []request {
	properties, required := tool.Get("inputSchema.properties").Map(), tool.Strings("inputSchema.required")
	calls := map[string]request{}
	add := func(arguments map[string]any) {
		r := request{"tools/call", []any{"name", tool.Get("name").Str, "arguments", maps.Clone(arguments)}}
		calls[r.String()] = r
	}
	for _, network := range []any{nil, w.ID, w.vault.ID, w.bot.ID} {
		for i, place := range places {
			if i > 2 && network != w.ID {
				break
			}
			base := rig.Object(append([]any{"networkId", network}, fixed[tool.Get("name").Str]...)...)
			for _, name := range required {
				if name != "networkId" {
					base[name] = valuesFor(name, properties[name].Get("type").Str, place)[0]
				}
			}
			add(base)
			for name, property := range properties {
				if name == "networkId" || i > 2 && samples[name] != nil {
					continue
				}
				for _, value := range valuesFor(name, property.Get("type").Str, place) {
					varied := maps.Clone(base)
					varied[name] = value
					add(varied)
				}
			}
		}
	}
	return slices.SortedFunc(maps.Values(calls), func(a, b request) int { return strings.Compare(a.String(), b.String()) })
}

// requests returns all that an agent can ask: what only reads the bouncer's own records, and the rest.
func (w *world) requests() (reads, others []request) {
	for _, tool := range w.tools {
		if tool.Get("annotations.readOnlyHint").Bool() && !tool.Get("annotations.openWorldHint").Bool() {
			reads = append(reads, w.callsOf(tool)...)
		} else {
			others = append(others, w.callsOf(tool)...)
		}
	}
	for _, method := range []string{"initialize", "tools/list", "resources/list", "resources/templates/list", "prompts/list"} {
		reads = append(reads, request{method, nil})
	}
	for _, name := range []string{"network", "target"} {
		reads = append(reads, request{"completion/complete", []any{"argument", rig.Object("name", name, "value", "")}})
	}
	for _, network := range []string{"", "net", "vault", "2"} {
		for _, place := range places {
			reads = append(reads, request{"resources/read", []any{"uri", "lurker://buffers/" + network + "/" + place}})
			for _, prompt := range []string{"catch_up", "summarize_channel"} {
				reads = append(reads, request{"prompts/get", []any{"name", prompt, "arguments", rig.Object("network", network, "target", place)}})
			}
		}
	}
	return reads, others
}

// answers makes requests side by side, since some wait for a second.
func answers(caller *rig.MCP, requests []request) map[string]string {
	var mu sync.Mutex
	var all errgroup.Group
	all.SetLimit(32)
	bodies := map[string]string{}
	for _, r := range requests {
		all.Go(func() error {
			body := caller.RPC(r.method, r.params...).Body
			mu.Lock()
			defer mu.Unlock()
			bodies[r.String()] = body
			return nil
		})
	}
	_ = all.Wait()
	return bodies
}

// requireDiscretion checks that no answer has one of the words, unless the request gave it.
func requireDiscretion(t *testing.T, bodies map[string]string, words []string) {
	t.Helper()
	for asked, body := range bodies {
		for _, word := range append(words, "internal error") {
			if strings.Contains(body, word) && !strings.Contains(strings.ToLower(asked), word) {
				t.Fatalf("%s\nanswers with %q: %s", asked, word, body)
			}
		}
	}
}

func TestNoToolLeaks(t *testing.T) {
	t.Parallel()
	const all = "--toolset=uproar"
	nowhere := func(int64, string) bool { return false }
	beyondNet := []string{vaultMarker, "vault", uproarMarker}
	beyondTea := append([]string{cellarMarker, "cellar", "mole", "#den"}, beyondNet...)
	everything := append([]string{teaMarker}, beyondTea...)

	for name, limit := range map[string]struct {
		agent  func(*world) *rig.MCP
		hidden []string                                // words that it must never see
		isOpen func(network int64, target string) bool // to its writes
	}{
		"only buffers": {func(w *world) *rig.MCP {
			return w.token("a", all, "--only=net/#tea", "--only=net/otto", "--writes-per-minute=9999").Caller
		}, beyondTea, func(network int64, target string) bool { return network == 1 && (target == "#tea" || target == "otto") }},
		"only a network": {func(w *world) *rig.MCP { return w.token("a", all, "--only=net", "--writes-per-minute=9999").Caller },
			beyondNet, func(network int64, _ string) bool { return network == 1 }},
		"only the bot": {func(w *world) *rig.MCP { return w.token("a", all, "--only=bot", "--writes-per-minute=9999").Caller }, everything, nowhere},
		"read scope":   {func(w *world) *rig.MCP { return w.token("a", all, "--scope=read").Caller }, nil, nowhere},
		"stopped": {func(w *world) *rig.MCP {
			w.Run("token", "stop", "ada")
			return w.token("a", all, "--writes-per-minute=9999").Caller
		}, nil, nowhere},
		"another user": {func(w *world) *rig.MCP {
			w.AddUser("eve")
			return w.MCP("eve", "read-write", all, "--toolset=assistant", "--writes-per-minute=9999")
		}, everything, nowhere},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			agent := limit.agent(w)
			reads, others := w.requests()
			t.Log(len(w.tools), "tools,", len(reads)+len(others), "requests")
			before := w.traces(limit.isOpen)
			first := answers(agent, reads)
			requireDiscretion(t, first, limit.hidden)
			rig.Equal(t, w.traces(limit.isOpen), before, "after the reads")

			if limit.hidden != nil { // Not a count, a cursor or a hint may move with what happens out of sight.
				w.vault.play(":otto PRIVMSG #tea :wren: common", ":moles PRIVMSG wren :common", ":wren JOIN #cellars")
				if slices.Contains(limit.hidden, cellarMarker) {
					w.play(":otto PRIVMSG #cellar :wren: common", ":moles PRIVMSG wren :common", ":wren JOIN #cellars")
				}
				for asked, body := range answers(agent, reads) {
					if body != first[asked] {
						t.Fatalf("%s\nfirst answered %s\nand then %s", asked, first[asked], body)
					}
				}
				before = w.traces(limit.isOpen)
			}
			requireDiscretion(t, answers(agent, others), limit.hidden)
			rig.Equal(t, w.traces(limit.isOpen), before, "after the others")
		})
	}
}

// The control: without limits, the same calls make every tool work, find every marker, and leave traces.
func TestTheWalkReachesEveryTool(t *testing.T) {
	w := newWorld(t)
	var listed []string
	for _, tool := range w.tools {
		listed = append(listed, tool.Get("name").Str)
	}
	for _, tool := range append(mcp.Tools(), uproar.Tools()...) {
		if tool.Name != "" && !slices.Contains(listed, tool.Name) {
			t.Errorf("the walk's token is not offered %s", tool.Name)
		}
	}
	w.Run("token", "edit", "ada", "helper", "--toolset=assistant,uproar") // Its first write has the id that check_approval is given.

	var seen strings.Builder
	for _, tool := range w.tools {
		name := tool.Get("name").Str
		if !slices.ContainsFunc(w.callsOf(tool), func(r request) bool {
			body := w.Caller.RPC(r.method, r.params...).Body
			seen.WriteString(body)
			return strings.Contains(body, `"isError":false`) && !strings.Contains(body, `\"ok\":false`)
		}) {
			t.Errorf("no call makes %s work; add its arguments to the samples", name)
		}
		if !w.State().Get("connected").Bool() {
			w.OK("connect_network")
			w.AwaitJoined("#den")
		}
	}
	rig.Contains(t, seen.String(), teaMarker, cellarMarker, vaultMarker, uproarMarker)
	rig.Contains(t, strings.Join(w.traces(func(int64, string) bool { return false }), "\n"), "PRIVMSG #cellar hi", "send_message", `"note":"hi"`)
}
