package mcp_test

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"lurker/bouncer"
	"lurker/bouncer/link"
	"lurker/bouncer/upstream"
	"lurker/internal/rig"
	"lurker/mcp"
)

// offlineServer serves a user who has network 1. The bouncer is never started, and so dials nothing.
func offlineServer(f *testing.F) *mcp.Server {
	b, err := bouncer.Open(f.Context(), bouncer.Options{DataDir: f.TempDir(), Drivers: map[string]link.Driver{"irc": new(upstream.Driver)}})
	rig.Check(f, err)
	f.Cleanup(func() { rig.Check(f, b.Close()) })
	_, err = b.Operator().AddUser("ada", rig.Password, false)
	rig.Check(f, err)
	ada, err := b.Operator().As("ada")
	rig.Check(f, err)
	_, err = ada.AddNetwork(bouncer.NetworkSpec{Name: "net", Settings: link.Settings{URL: "irc://127.0.0.1", Nick: "wren"}})
	rig.Check(f, err)
	return &mcp.Server{Tools: mcp.Tools(), Authenticate: func(string) (*bouncer.Caller, error) { return ada, nil }}
}

// Whatever the body, the answer is JSON-RPC or nothing, and never an internal error.
func FuzzJSONRPC(f *testing.F) {
	for _, seed := range []string{
		``, `{`, `null`, `[]`, `[1,{"jsonrpc":"2.0","id":"a","method":"ping"}]`, `{"jsonrpc":"2.0","method":"notifications/initialized"}`,
		`{"jsonrpc":"2.0","id":null,"method":"ping"}`, `{"jsonrpc":"2.0","id":1e999,"method":"initialize","params":[]}`,
		`{"jsonrpc":"2.0","id":1,"method":"tools/list","params":{"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28",` +
			`"io.modelcontextprotocol/clientCapabilities":{}}}}`,
	} {
		f.Add(seed, "")
		f.Add(seed, "2026-07-28")
	}
	for _, tool := range mcp.Tools() {
		f.Add(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"`+tool.Name+`","arguments":{"networkId":"1","target":"#a",`+
			`"channel":"#a","nick":"o","text":"\ud800","note":"n","marked":true,"pattern":"{nick}(","line":"@","topic":"","letter":"b",`+
			`"changes":[{"sign":"+"}],"query":"a* -\"","limit":-1e30,"before":1e30,"since":"999999y"}}}`, "2025-06-18")
	}
	server := offlineServer(f)
	f.Fuzz(func(t *testing.T, body, version string) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		request, response := httptest.NewRequestWithContext(ctx, http.MethodPost, "/mcp", strings.NewReader(body)), httptest.NewRecorder()
		request.Header = http.Header{"Authorization": {"Bearer x"}, "Mcp-Protocol-Version": {version}, "Mcp-Method": {gjson.Get(body, "method").Str}}
		server.ServeHTTP(response, request)
		if response.Code == http.StatusAccepted {
			rig.Equal(t, response.Body.String(), "")
			return
		}
		if !json.Valid(response.Body.Bytes()) || response.Code >= http.StatusInternalServerError {
			t.Fatalf("%d %s", response.Code, response.Body)
		}
		for _, answer := range gjson.Parse(response.Body.String()).Array() {
			if answer.Get("jsonrpc").Str != "2.0" || !answer.Get("id").Exists() || answer.Get("result").Exists() == answer.Get("error").Exists() ||
				answer.Get("error.code").Int() == -32603 || gjson.Get(answer.Get("result.content.0.text").Str, "error").Str == "error" {
				t.Fatal(answer.Raw)
			}
		}
	})
}
