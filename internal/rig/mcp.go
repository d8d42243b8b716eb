package rig

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
)

// Like curl, it opens a connection for each request, so none goes stale when the server restarts.
var httpClient = &http.Client{Timeout: Patience, Transport: &http.Transport{DisableKeepAlives: true}}

// MCP calls /mcp as curl does: with no handshake, and no headers but those it is given.
// A tool's arguments are passed as name, value, name, value; the last value of a name wins.
type MCP struct {
	Endpoint string
	Token    string

	t      testing.TB
	header http.Header
}

// NewMCP returns a caller for the server at baseURL. The token may be empty.
func NewMCP(t testing.TB, baseURL, token string) *MCP {
	m := &MCP{Endpoint: baseURL + "/mcp", Token: token, t: t}
	m.header = http.Header{"Content-Type": {"application/json"}, "Accept": {"*/*"}}
	if token != "" {
		m.header.Set("Authorization", "Bearer "+token)
	}
	return m
}

// With returns a caller that also sends this header.
func (m *MCP) With(name, value string) *MCP {
	changed := *m
	changed.header = m.header.Clone()
	changed.header.Set(name, value)
	return &changed
}

// Response is an HTTP response, read to its end.
type Response struct {
	Status int
	Header http.Header
	Body   string

	t       testing.TB
	request string
}

// JSON checks the status and returns the body.
func (r Response) JSON(status int) JSON {
	r.t.Helper()
	Equal(r.t, r.Status, status, "HTTP status of", clip(r.request), "answered with", clip(r.Body))
	return ParseJSON(r.t, r.request, r.Body)
}

// Request sends a body as it is.
func (m *MCP) Request(method, body string) Response {
	m.t.Helper()
	request, err := http.NewRequest(method, m.Endpoint, strings.NewReader(body))
	Check(m.t, err)
	request.Header, request.Host = m.header, m.header.Get("Host")
	response, err := httpClient.Do(request)
	Check(m.t, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	Check(m.t, err)
	return Response{response.StatusCode, response.Header, string(answer), m.t, body}
}

// RPC posts a JSON-RPC request.
func (m *MCP) RPC(method string, params ...any) Response {
	m.t.Helper()
	body, err := json.Marshal(Object("jsonrpc", "2.0", "id", 1, "method", method, "params", Object(params...)))
	Check(m.t, err)
	return m.Request(http.MethodPost, string(body))
}

// Tools returns the names of the tools on offer.
func (m *MCP) Tools() []string {
	m.t.Helper()
	return m.RPC("tools/list").JSON(http.StatusOK).Strings("result.tools.#.name")
}

// Result calls a tool and returns its whole result.
func (m *MCP) Result(tool string, args ...any) JSON {
	m.t.Helper()
	result := m.RPC("tools/call", "name", tool, "arguments", Object(args...)).JSON(http.StatusOK).At("result")
	result.origin = clip(fmt.Sprintf("%s %q", tool, fmt.Sprint(Object(args...))))
	return result
}

// Call returns the payload of a result that must not be marked isError.
func (m *MCP) Call(tool string, args ...any) JSON {
	m.t.Helper()
	return m.payload(false, tool, args)
}

// Error returns the payload of a result that must be marked isError.
func (m *MCP) Error(tool string, args ...any) JSON {
	m.t.Helper()
	return m.payload(true, tool, args)
}

func (m *MCP) payload(isError bool, tool string, args []any) JSON {
	m.t.Helper()
	result := m.Result(tool, args...).Want(`{"isError":%t}`, isError)
	return ParseJSON(m.t, result.origin, result.Get("content.0.text").Str)
}

// Object makes a JSON object of name, value, name, value.
func Object(pairs ...any) map[string]any {
	object := map[string]any{}
	for i := 0; i < len(pairs); i += 2 {
		object[pairs[i].(string)] = pairs[i+1]
	}
	return object
}
