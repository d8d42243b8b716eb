package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"lurker/internal/rig"
)

// messagesAPI speaks the Messages API. The test plays the model, one request at a time.
type messagesAPI struct {
	t        *testing.T
	url      string
	requests chan *request
}

type request struct {
	rig.JSON
	abandoned <-chan struct{}
	respond   chan func(http.ResponseWriter)
}

func newMessagesAPI(t *testing.T) *messagesAPI {
	api := &messagesAPI{t: t, requests: make(chan *request, 100)}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		rig.Equal(t, r.Method+" "+r.URL.Path, "POST /v1/messages")
		if r.Header.Get("Authorization") != "Bearer "+apiKey {
			apiError(w, http.StatusUnauthorized, "authentication_error", "invalid key")
			return
		}
		checkTurns(t, gjson.GetBytes(body, "messages").Array())
		asked := &request{rig.ParseJSON(t, "the request", string(body)), r.Context().Done(), make(chan func(http.ResponseWriter), 1)}
		api.requests <- asked
		select {
		case respond := <-asked.respond:
			respond(w)
		case <-asked.abandoned:
		}
	}))
	t.Cleanup(func() {
		server.Close()
		rig.Equal(t, len(api.requests), 0, "requests that the test did not expect")
	})
	api.url = server.URL
	return api
}

// checkTurns holds requests to the API's rules: no empty message, and a result for each tool call in the next one.
func checkTurns(t *testing.T, messages []gjson.Result) {
	unanswered := "[]"
	for _, message := range messages {
		rig.Equal(t, message.Get("content.#").Int() > 0, true, "has content:", message)
		rig.Equal(t, message.Get(`content.#(type=="tool_result")#.tool_use_id`).Raw, unanswered)
		unanswered = message.Get(`content.#(type=="tool_use")#.id`).Raw
	}
	rig.Equal(t, messages[len(messages)-1].Get("role").Str, "user")
}

func apiError(w http.ResponseWriter, status int, kind, message string) {
	w.Header().Set("Retry-After-Ms", "1")
	writeJSON(w, status, rig.Object("type", "error", "error", rig.Object("type", kind, "message", message)))
}

func writeJSON(w http.ResponseWriter, status int, value any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(value)
}

func (api *messagesAPI) next() *request {
	api.t.Helper()
	select {
	case r := <-api.requests:
		return r
	case <-time.After(rig.Patience):
		api.t.Fatal("the model was not asked")
		return nil
	}
}

type block = map[string]any

func use(tool string, input ...any) block {
	return rig.Object("type", "tool_use", "name", tool, "input", rig.Object(input...))
}

func (r *request) answer(stopReason string, content ...block) {
	for i, b := range content {
		if b["type"] == "tool_use" {
			b["id"] = fmt.Sprintf("toolu_%d_%d", r.Get("messages.#").Int(), i)
		}
	}
	r.respond <- func(w http.ResponseWriter) {
		writeJSON(w, http.StatusOK, rig.Object("id", "msg_1", "type", "message", "role", "assistant", "model", r.Get("model").Str,
			"content", append([]block{}, content...), "stop_reason", stopReason,
			"usage", rig.Object("input_tokens", 100, "cache_read_input_tokens", 20, "output_tokens", 7)))
	}
}

func (r *request) call(uses ...block) { r.answer("tool_use", uses...) }

func (r *request) propose(drafts ...draft) {
	r.call(use("propose_notes", "proposals", append([]draft{}, drafts...)))
}

func (r *request) fail(status int, kind, message string) {
	r.respond <- func(w http.ResponseWriter) { apiError(w, status, kind, message) }
}

// results returns what the tools answered, with "error: " before each failure.
func (r *request) results() (texts []string) {
	for _, result := range r.Get(`messages.@reverse.0.content.#(type=="tool_result")#`).Array() {
		text := result.Get("content.0.text").Str
		if result.Get("is_error").Bool() {
			text = "error: " + text
		}
		texts = append(texts, text)
	}
	return texts
}

func (r *request) backlog() string { return r.Get("messages.0.content.0.text").Str }
