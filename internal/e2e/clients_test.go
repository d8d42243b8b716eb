package e2e

import (
	"net/http"
	"os/exec"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"lurker/internal/rig"
)

type bearer string

func (token bearer) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Set("Authorization", "Bearer "+string(token))
	return http.DefaultTransport.RoundTrip(request)
}

func TestOfficialSDKClient(t *testing.T) {
	t.Parallel()
	for _, revision := range append(handshakeRevisions, newest) {
		t.Run(revision, func(t *testing.T) {
			t.Parallel()
			s := boot(t, rig.ServerConfig{Caps: modernCaps})
			s.hear("hello 東京")
			client := sdk.NewClient(&sdk.Implementation{Name: "e2e", Version: "1"}, nil)
			transport := &sdk.StreamableClientTransport{Endpoint: s.Caller.Endpoint, HTTPClient: &http.Client{Transport: bearer(s.Caller.Token)}}
			session, err := client.Connect(t.Context(), transport, &sdk.ClientSessionOptions{ProtocolVersion: revision})
			rig.Check(t, err)
			rig.Equal(t, session.InitializeResult().ProtocolVersion, revision)
			rig.Equal(t, session.InitializeResult().ServerInfo.Name, "lurker")

			var listed []string
			for tool, err := range session.Tools(t.Context(), nil) {
				rig.Check(t, err)
				listed = append(listed, tool.Name)
			}
			rig.Equal(t, sorted(listed), names(allTools))

			call := func(isError bool, tool string, args ...any) rig.JSON {
				result, err := session.CallTool(t.Context(), &sdk.CallToolParams{Name: tool, Arguments: rig.Object(s.Args(args...)...)})
				rig.Check(t, err)
				rig.Equal(t, result.IsError, isError, tool, "failed")
				if !isError {
					rig.Equal(t, result.StructuredContent != nil, revision >= "2025-06-18", tool, "has structured content")
				}
				return rig.ParseJSON(t, tool, result.Content[0].(*sdk.TextContent).Text)
			}
			call(false, "list_networks").Want(`[{"name":"net","connected":true}]`)
			call(false, "search_messages", "query", "hello").Want(`{"messages":[{"text":"hello 東京"}]}`)
			call(false, "send_message", "target", "#tea", "text", "from the SDK").Want(`{"ok":true,"confirmed":true}`)
			call(true, "get_topic").Want(`{"error":"invalid_input"}`)
			s.irc.Await("PRIVMSG #tea :from the SDK")
			rig.Check(t, session.Close())
		})
	}
}

func TestCurl(t *testing.T) {
	t.Parallel()
	program := rig.Need(t, "curl")
	s := boot(t, rig.ServerConfig{}, "--join", "#lurker")
	s.play(":otto PRIVMSG #lurker :hello curl")
	curl := func(body string, headers ...string) rig.JSON {
		args := []string{"-X", "POST", s.Caller.Endpoint, "-H", "Authorization: Bearer " + s.Caller.Token, "-d", body}
		for _, header := range headers {
			args = append(args, "-H", header)
		}
		cmd := exec.Command(program, args...)
		cmd.Env = s.Env // with no proxy and no .curlrc
		out, err := cmd.Output()
		rig.Check(t, err)
		return rig.ParseJSON(t, body, string(out))
	}
	const asJSON = "Content-Type: application/json"

	curl(`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{}}`, asJSON).Want(`{"id":1,"result":{"serverInfo":{"name":"lurker"}}}`)
	const list = `{"jsonrpc":"2.0","id":2,"method":"tools/list"}`
	rig.Equal(t, sorted(curl(list, asJSON).Strings("result.tools.#.name")), names(allTools))
	rig.Equal(t, sorted(curl(list, asJSON, "Accept:").Strings("result.tools.#.name")), names(allTools))
	page := curl(`{
		"jsonrpc":"2.0","id":3,"method":"tools/call",
		"params":{"name":"recent_messages",
		          "arguments":{"networkId":1,"target":"#lurker","limit":20}}
	}`, asJSON)
	rig.Contains(t, page.Get("result.content.0.text").Str, `"text":"hello curl"`)

	send := `{"jsonrpc":"2.0","id":4,"method":"tools/call","params":{"name":"send_message",` +
		`"arguments":{"networkId":1,"target":"#lurker","text":"hello back"}}}`
	rig.Contains(t, curl(send, asJSON).Get("result.content.0.text").Str, `"ok":true`)
	s.irc.Await("PRIVMSG #lurker :hello back")
}
