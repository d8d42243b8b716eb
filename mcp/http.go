// Package mcp serves the Model Context Protocol over stateless Streamable HTTP, and holds the tool table.
package mcp

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"lurker/bouncer"
	"lurker/internal/fault"
	"lurker/internal/inbound"
)

const (
	maxBody  = 1 << 20
	maxBatch = 32
)

// Server is the handler of /mcp.
type Server struct {
	Version   string
	Tools     []Tool
	PublicURL *url.URL // nil if there is none
	// Authenticate returns the caller that a bearer token stands for.
	Authenticate func(token string) (*bouncer.Caller, error)
	// Challenge returns the parameters of WWW-Authenticate that lead a client to sign in. It may be nil.
	Challenge func(*http.Request) []string
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if !s.allowsOrigin(r.Header.Get("Origin")) {
		respond(w, failure(nil, &rpcError{Code: invalidRequest, Message: "this Origin is not allowed", status: http.StatusForbidden}))
		return
	}
	if r.Method != http.MethodPost {
		w.Header().Set("Allow", http.MethodPost)
		respond(w, failure(nil, &rpcError{Code: invalidRequest, Message: "only POST is served here", status: http.StatusMethodNotAllowed}))
		return
	}
	caller, err := s.authenticate(w, r)
	if err != nil {
		problem := fault.Public(err)
		respond(w, reply{problem.HTTPStatus(), encode(object{"error": problem.Code, "message": problem.Message})})
		return
	}
	// Refusing by Content-Length alone can reset a client that is still sending, which then never sees why.
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	if err != nil {
		problem := &rpcError{Code: invalidRequest, Message: "the body could not be read", status: http.StatusBadRequest}
		if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
			problem.Message, problem.status = "the body is over the limit of 1 MB", http.StatusRequestEntityTooLarge
		}
		respond(w, failure(nil, problem))
		return
	}
	respond(w, s.answerBody(&exchange{Context: r.Context(), server: s, caller: caller, header: r.Header}, body))
}

// allowsOrigin stops pages of other sites. The Host header is no guide, since DNS rebinding sets both.
func (s *Server) allowsOrigin(header string) bool {
	if header == "" {
		return true
	}
	origin, err := url.Parse(header)
	if err != nil {
		return false
	}
	return inbound.IsLoopback(origin.Hostname()) ||
		s.PublicURL != nil && origin.Scheme == s.PublicURL.Scheme && strings.EqualFold(origin.Host, s.PublicURL.Host)
}

func (s *Server) authenticate(w http.ResponseWriter, r *http.Request) (*bouncer.Caller, error) {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if token = strings.TrimSpace(token); !strings.EqualFold(scheme, "Bearer") || token == "" {
		s.challenge(w, r)
		return nil, fault.New(fault.Unauthorized, "sign in with OAuth, or send a token in the header Authorization: Bearer TOKEN")
	}
	caller, err := s.Authenticate(token)
	if fault.Is(err, fault.Unauthorized) {
		s.challenge(w, r, `error="invalid_token"`)
	}
	return caller, err
}

func (s *Server) challenge(w http.ResponseWriter, r *http.Request, parameters ...string) {
	if s.Challenge != nil {
		parameters = append(parameters, s.Challenge(r)...)
	}
	w.Header().Set("WWW-Authenticate", strings.Join(append([]string{`Bearer realm="lurker"`}, parameters...), ", "))
}

func (s *Server) answerBody(x *exchange, body []byte) reply {
	if !bytes.HasPrefix(bytes.TrimSpace(body), []byte("[")) {
		return x.answer(body)
	}
	var batch []json.RawMessage
	if json.Unmarshal(body, &batch) != nil {
		return failure(nil, errParse)
	}
	if x.headerVersion() > oldestRevision || len(batch) == 0 || len(batch) > maxBatch {
		return failure(nil, &rpcError{Code: invalidRequest, status: http.StatusBadRequest,
			Message: "a batch has 1 to " + strconv.Itoa(maxBatch) + " messages, and only revision " + oldestRevision + " has batches"})
	}
	var answers [][]byte
	for _, message := range batch {
		if answer := x.answer(message); answer.body != nil {
			answers = append(answers, answer.body)
		}
	}
	if answers == nil {
		return reply{status: http.StatusAccepted}
	}
	return reply{http.StatusOK, slices.Concat([]byte("["), bytes.Join(answers, []byte(",")), []byte("]"))}
}

// reply is an HTTP status and a JSON body, which may be nil.
type reply struct {
	status int
	body   []byte
}

func respond(w http.ResponseWriter, r reply) {
	if r.body != nil {
		w.Header().Set("Content-Type", "application/json")
	}
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("Content-Length", strconv.Itoa(len(r.body)))
	w.WriteHeader(r.status)
	_, _ = w.Write(r.body) // A client that has gone needs no answer.
}

// encode returns compact JSON with real characters, since a model reads escapes as they stand.
func encode(value any) []byte {
	var out bytes.Buffer
	encodeTo(&out, value)
	return bytes.TrimSuffix(out.Bytes(), []byte("\n"))
}

// encodeTo writes what [encode] returns, and a line break.
func encodeTo(out io.Writer, value any) {
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(err) // Results are made of our own types.
	}
}
