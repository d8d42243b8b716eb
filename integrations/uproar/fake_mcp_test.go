package uproar_test

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// The core tools, each with its required arguments.
var (
	coreReads = strings.Fields(`read_channel:channel_id get_message:message_id get_events search:query list_channels:server_id
		list_members:server_id list_pins:channel_id get_mentions mem_get:key mem_list mem_usage`)
	coreWrites = strings.Fields(`send_message:content edit_message:message_id:content delete_message:message_id pin_message:message_id
		unpin_message:message_id react:message_id:emoji unreact:message_id:emoji open_dm:target_user_id send_typing:channel_id
		mem_set:key:value mem_incr:key mem_delete:key mem_clear`)
)

type tool struct {
	name     string
	required []string
	writes   bool
}

type toolCall struct {
	Name, Scope string
	Arguments   object
}

// catalogue has 88 reads and 134 writes. The documents name few of them, so the rest are made up.
func (f *fake) catalogue() (tools []tool) {
	dmTools := []string{"list_dms", "get_dm_timer:channel_id"}
	if f.OtherToolNames {
		dmTools = []string{"inbox", "vanishing:channel_id"}
	}
	add := func(writes bool, count int, filler string, specs ...string) {
		for len(specs) < count {
			specs = append(specs, fmt.Sprint(filler, len(specs)))
		}
		for _, spec := range specs {
			parts := strings.Split(spec, ":")
			tools = append(tools, tool{parts[0], parts[1:], writes})
		}
	}
	add(false, 88, "get_thing_", slices.Concat(coreReads, dmTools, []string{"list_roles:server_id", "get_poll:poll_id", "get_audit_log"})...)
	add(true, 134, "set_thing_", slices.Concat(coreWrites, []string{"create_poll:channel_id:question", "close_poll:poll_id", "get_or_make_invite"})...)
	return tools
}

func (t tool) schema() object {
	properties := object{}
	for _, name := range t.required {
		properties[name] = object{"type": "string", "description": "The " + name}
	}
	return object{"type": "object", "properties": properties, "required": t.required}
}

func (f *fake) serveMCP(r *http.Request, request object) answer {
	reply := func(status int, key string, value any) answer {
		return answer{status, object{"jsonrpc": "2.0", "id": request["id"], key: value}}
	}
	scope := map[string]string{f.Token: "main", f.WriteToken: "write", f.ReadToken: "read"}[bearer(r)]
	params, _ := request["params"].(object)
	tools := f.catalogue()
	switch at := slices.IndexFunc(tools, func(t tool) bool { return t.name == params["name"] }); {
	case scope == "":
		return reply(http.StatusUnauthorized, "error", object{"code": -32001, "message": "authentication required"})
	case request["method"] == "tools/list":
		f.isOver("mcp")
		return reply(http.StatusOK, "result", f.listTools(tools, text(params["cursor"])))
	case request["method"] != "tools/call":
		return reply(http.StatusOK, "error", object{"code": -32601, "message": "method not found"})
	case at < 0:
		return reply(http.StatusOK, "error", object{"code": -32602, "message": "unknown tool: " + text(params["name"])})
	default:
		arguments, _ := params["arguments"].(object)
		return reply(http.StatusOK, "result", f.envelope(f.callTool(tools[at], scope, arguments)))
	}
}

func (f *fake) listTools(tools []tool, cursor string) object {
	var listed []object
	for _, t := range tools {
		listed = append(listed, object{"name": t.name, "description": "Does " + strings.ReplaceAll(t.name, "_", " ") + ".", "inputSchema": t.schema()})
	}
	start, _ := strconv.Atoi(cursor)
	if end := start + f.ToolsPage; f.ToolsPage > 0 && end < len(listed) {
		return object{"tools": listed[start:end], "nextCursor": strconv.Itoa(end)}
	}
	return object{"tools": listed[start:]}
}

func (f *fake) envelope(a answer) object {
	result := object{"content": []object{{"type": "text", "text": marshal(a.body)}}, "isError": a.status/100 != 2}
	if list, isList := a.body.([]object); isList && !f.NoStructuredValue {
		result["structuredContent"] = object{"items": list}
	} else if !f.NoStructuredValue {
		result["structuredContent"] = a.body
	}
	return result
}

func (f *fake) callTool(t tool, scope string, arguments object) answer {
	if f.calls = append(f.calls, toolCall{t.name, scope, arguments}); f.isOver("mcp") {
		return tooSoon("MCP rate limit exceeded", f.minute)
	} else if t.writes && scope == "read" {
		return refusal(http.StatusForbidden, "this token is read-only; "+t.name+" requires a write-scoped token")
	}
	for _, name := range t.required {
		if arguments[name] == nil {
			return refusal(http.StatusBadRequest, "missing required argument: "+name)
		}
	}
	actions := map[string]string{"send_message": "send", "edit_message": "edit", "delete_message": "delete", "send_typing": "typing"}
	switch {
	case t.name == "read_channel":
		return f.read("messages", "", url.Values{"channel_id": {text(arguments["channel_id"])}})
	case t.name == "list_dms":
		dms := []object{}
		for _, c := range f.channels {
			if c.server == nil {
				dms = append(dms, c.object())
			}
		}
		return ok(dms)
	case t.name == "get_dm_timer" && f.channel(arguments["channel_id"]) != nil:
		return ok(object{"timer": f.channel(arguments["channel_id"]).timer.Seconds()})
	case slices.ContainsFunc(coreWrites, func(spec string) bool { return strings.HasPrefix(spec+":", t.name+":") }):
		return f.execute(cmp.Or(actions[t.name], t.name), arguments)
	}
	return ok(object{"ran": t.name, "with": arguments})
}

// called returns the scope of the token with which each call of a tool has come.
func (f *fake) called(name string) (scopes []string) {
	f.with(func() {
		for _, call := range f.calls {
			if call.Name == name {
				scopes = append(scopes, call.Scope)
			}
		}
	})
	return scopes
}
