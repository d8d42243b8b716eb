package mcp

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"lurker/bouncer"
	"lurker/internal/accounts"
	"lurker/internal/fault"
)

// Revisions of the protocol. They are dates, and so compare as text.
const (
	oldestRevision     = "2025-03-26"
	structuredRevision = "2025-06-18" // the first with structuredContent
	handshakeRevision  = "2025-11-25" // the last with initialize
	statelessRevision  = "2026-07-28" // requests carry their version and capabilities
)

var revisions = []string{statelessRevision, handshakeRevision, structuredRevision, oldestRevision}

// JSON-RPC error codes.
const (
	parseError         = -32700
	invalidRequest     = -32600
	methodNotFound     = -32601
	invalidParams      = -32602
	internalError      = -32603
	headerMismatch     = -32020
	unsupportedVersion = -32022
)

type rpcError struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
	Data    any    `json:"data,omitempty"`
	status  int    // of HTTP; 200 if unset
}

func (e *rpcError) Error() string { return e.Message }

func badRequest(code int, format string, args ...any) *rpcError {
	return &rpcError{Code: code, Message: fmt.Sprintf(format, args...), status: http.StatusBadRequest}
}

var errParse = badRequest(parseError, "the body is not valid JSON")

// exchange is one HTTP request.
type exchange struct {
	context.Context
	server *Server
	caller *bouncer.Caller
	header http.Header
}

func (x *exchange) headerVersion() string { return x.header.Get("MCP-Protocol-Version") }

func (x *exchange) isAssistant() bool { return x.caller.Rights().Has(accounts.Assistant) }

func (x *exchange) isStateless() bool { return x.headerVersion() >= statelessRevision }

type message struct {
	JSONRPC string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id"`
	Method  string          `json:"method"`
	Params  json.RawMessage `json:"params"`
	Result  json.RawMessage `json:"result"`
	Error   json.RawMessage `json:"error"`
}

// params are those of all methods.
type params struct {
	Name            string          `json:"name"`
	URI             string          `json:"uri"`
	Arguments       json.RawMessage `json:"arguments"`
	ProtocolVersion string          `json:"protocolVersion"`
	Cursor          string          `json:"cursor"`
	Argument        struct {
		Name  string `json:"name"`
		Value string `json:"value"`
	} `json:"argument"`
	Context struct {
		Arguments map[string]string `json:"arguments"`
	} `json:"context"`
	Meta struct {
		Version      string          `json:"io.modelcontextprotocol/protocolVersion"`
		Capabilities json.RawMessage `json:"io.modelcontextprotocol/clientCapabilities"`
	} `json:"_meta"`
}

func (x *exchange) answer(body []byte) reply {
	var m message
	err := json.Unmarshal(body, &m)
	if _, wrongShape := errors.AsType[*json.UnmarshalTypeError](err); err != nil && !wrongShape {
		return failure(nil, errParse)
	}
	if m.ID != nil && !strings.ContainsAny(string(m.ID[:1]), `"-0123456789`) {
		return failure(nil, badRequest(invalidRequest, "the id must be a string or a number"))
	}
	if err != nil || m.JSONRPC != "2.0" || m.Method == "" && m.Result == nil && m.Error == nil {
		return failure(m.ID, x.protocolError(invalidRequest, `a request is an object with "jsonrpc":"2.0" and a method`))
	}
	if m.ID == nil || m.Method == "" { // We ask nothing, and no notification has a use without a session.
		if version := x.headerVersion(); version != "" && !slices.Contains(revisions, version) {
			return failure(nil, errVersion(version))
		}
		return reply{status: http.StatusAccepted}
	}
	var result []byte
	err = fault.Contain(func() (err error) { // Left to net/http, a panic would cut the connection without a word.
		result, err = x.dispatch(&m)
		return err
	})
	if err != nil {
		problem, ok := errors.AsType[*rpcError](err)
		if !ok {
			problem = &rpcError{Code: internalError, Message: fault.Public(err).Message}
		}
		return failure(m.ID, problem)
	}
	// Results can be large and are JSON already, so they are not passed through the encoder again.
	var complete []byte
	if x.isStateless() {
		if complete = []byte(`"resultType":"complete"`); len(result) > len("{}") {
			complete = append(complete, ',')
		}
	}
	return reply{http.StatusOK, slices.Concat([]byte(`{"jsonrpc":"2.0","id":`), m.ID, []byte(`,"result":{`), complete, result[1:], []byte("}"))}
}

func failure(id json.RawMessage, problem *rpcError) reply {
	return reply{cmp.Or(problem.status, http.StatusOK), encode(struct {
		JSONRPC string          `json:"jsonrpc"`
		ID      json.RawMessage `json:"id"`
		Error   *rpcError       `json:"error"`
	}{"2.0", id, problem})}
}

// protocolError has the HTTP status that the revision gives it. Before the stateless one, that is 200.
func (x *exchange) protocolError(code int, format string, args ...any) *rpcError {
	problem := badRequest(code, format, args...)
	if !x.isStateless() {
		problem.status = http.StatusOK
	} else if code == methodNotFound {
		problem.status = http.StatusNotFound
	}
	return problem
}

// dispatch returns a JSON object.
func (x *exchange) dispatch(m *message) ([]byte, error) {
	var p params
	if m.Params != nil && json.Unmarshal(m.Params, &p) != nil {
		return nil, x.protocolError(invalidParams, "params must be an object whose members have the types that the method needs")
	}
	if err := x.checkVersion(m.Method, &p); err != nil {
		return nil, err
	}
	method, ok := methods[m.Method]
	if !ok || method.assistant && !x.isAssistant() || method.only == handshake && x.isStateless() || method.only == stateless && !x.isStateless() {
		return nil, x.protocolError(methodNotFound, "Method not found: %s", m.Method)
	}
	return method.run(x, &p)
}

func errVersion(requested string) *rpcError {
	problem := badRequest(unsupportedVersion, "Unsupported protocol version")
	problem.Data = object{"supported": revisions, "requested": requested}
	return problem
}

func (x *exchange) checkVersion(method string, p *params) error {
	header, body := x.headerVersion(), p.Meta.Version
	switch {
	case body != "" && header != body:
		return badRequest(headerMismatch, "the MCP-Protocol-Version header must match the version in _meta")
	case header != "" && !slices.Contains(revisions, header) && (method != "initialize" || body != ""):
		return errVersion(header)
	case !x.isStateless():
		return nil
	case body == "" || !strings.HasPrefix(string(p.Meta.Capabilities), "{"):
		return badRequest(invalidParams, "_meta must give io.modelcontextprotocol/protocolVersion and io.modelcontextprotocol/clientCapabilities")
	case x.header.Get("Mcp-Method") != method:
		return badRequest(headerMismatch, "the Mcp-Method header must match the method")
	case methods[method].named && decodeHeader(x.header.Get("Mcp-Name")) != cmp.Or(p.Name, p.URI):
		return badRequest(headerMismatch, "the Mcp-Name header must match the name in params")
	}
	return nil
}

// decodeHeader undoes the wrapping of a value that a header could not carry as it is.
func decodeHeader(value string) string {
	if encoded, ok := strings.CutPrefix(value, "=?base64?"); ok && strings.HasSuffix(encoded, "?=") {
		if decoded, err := base64.StdEncoding.DecodeString(strings.TrimSuffix(encoded, "?=")); err == nil {
			return string(decoded)
		}
	}
	return value
}
