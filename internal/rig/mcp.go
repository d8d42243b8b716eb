package rig

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"sync"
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
	response, err := m.exchange(method, body)
	Check(m.t, err)
	return response
}

// exchange leaves the test alone, so any goroutine may call it.
func (m *MCP) exchange(method, body string) (Response, error) {
	request, err := http.NewRequest(method, m.Endpoint, strings.NewReader(body))
	if err != nil {
		return Response{}, err
	}
	request.Header, request.Host = m.header, m.header.Get("Host")
	response, err := httpClient.Do(request)
	if err != nil {
		return Response{}, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	return Response{response.StatusCode, response.Header, string(answer), m.t, body}, err
}

// RPC posts a JSON-RPC request.
func (m *MCP) RPC(method string, params ...any) Response {
	m.t.Helper()
	return m.Request(http.MethodPost, m.envelope(method, params...))
}

func (m *MCP) envelope(method string, params ...any) string {
	m.t.Helper()
	body, err := json.Marshal(Object("jsonrpc", "2.0", "id", 1, "method", method, "params", Object(params...)))
	Check(m.t, err)
	return string(body)
}

// Tools returns the names of the tools on offer.
func (m *MCP) Tools() []string {
	m.t.Helper()
	return m.RPC("tools/list").JSON(http.StatusOK).Strings("result.tools.#.name")
}

// Result calls a tool and returns its whole result.
func (m *MCP) Result(tool string, args ...any) JSON {
	m.t.Helper()
	return m.RPC("tools/call", "name", tool, "arguments", Object(args...)).JSON(http.StatusOK).At("result")
}

// Call returns the payload of a result that must not be marked isError.
func (m *MCP) Call(tool string, args ...any) JSON {
	m.t.Helper()
	return m.Result(tool, args...).payload(false)
}

// Error returns the payload of a result that must be marked isError.
func (m *MCP) Error(tool string, args ...any) JSON {
	m.t.Helper()
	return m.Result(tool, args...).payload(true)
}

// Begin starts a [MCP.Call] and returns the function that waits for its payload.
func (m *MCP) Begin(tool string, args ...any) (finish func() JSON) {
	m.t.Helper()
	body := m.envelope("tools/call", "name", tool, "arguments", Object(args...))
	answer := sync.OnceValues(func() (Response, error) { return m.exchange(http.MethodPost, body) })
	go answer() //nolint:errcheck // finish reports it
	return func() JSON {
		m.t.Helper()
		response, err := answer()
		Check(m.t, err)
		return response.JSON(http.StatusOK).At("result").payload(false)
	}
}

func (j JSON) payload(isError bool) JSON {
	j.t.Helper()
	return ParseJSON(j.t, j.origin, j.Want(`{"isError":%t}`, isError).Get("content.0.text").Str)
}

// Object makes a JSON object of name, value, name, value.
func Object(pairs ...any) map[string]any {
	object := map[string]any{}
	for i := 0; i < len(pairs); i += 2 {
		object[pairs[i].(string)] = pairs[i+1]
	}
	return object
}
