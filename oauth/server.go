// Package oauth is the authorization server through which apps sign in. fosite runs the exchanges;
// discovery, registration, consent and the rules for redirects and resources are here.
package oauth

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"sync"

	"github.com/ory/fosite"

	"lurker/bouncer"
	"lurker/internal/dialer"
	"lurker/webui"
)

const maxBody = 16 << 10

// Server serves the OAuth endpoints.
type Server struct {
	// Documents fetches client ID metadata documents. That of [New] reaches public addresses only.
	Documents *http.Client

	bouncer   *bouncer.Bouncer
	publicURL *url.URL
	provider  fosite.OAuth2Provider
	// exchanging keeps two requests from spending one code, which fosite does in several steps.
	exchanging sync.Mutex
}

// New returns a server. Without a publicURL, apps can sign in only over loopback.
func New(b *bouncer.Bouncer, publicURL *url.URL) *Server {
	return &Server{Documents: dialer.Dialer{}.HTTPClient(), bouncer: b, publicURL: publicURL, provider: newProvider(b)}
}

// Mount adds the endpoints to mux. The consent page is served as one of pages.
func (s *Server) Mount(mux *http.ServeMux, pages *webui.Server) {
	mux.Handle("/oauth/authorize", pages.SignedIn(s.authorize))
	mux.Handle(resourceMetadataPath, s.endpoint(http.MethodGet, describeResource))
	mux.Handle(resourceMetadataPath+mcpPath, s.endpoint(http.MethodGet, describeResource))
	mux.Handle("/.well-known/oauth-authorization-server", s.endpoint(http.MethodGet, describeIssuer))
	// Clients that skip discovery guess at the root.
	mux.HandleFunc("GET /authorize", func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, "/oauth/authorize?"+r.URL.RawQuery, http.StatusSeeOther)
	})
	for _, prefix := range []string{"/oauth", ""} {
		mux.Handle(prefix+"/register", s.endpoint(http.MethodPost, s.register))
		mux.Handle(prefix+"/token", s.endpoint(http.MethodPost, s.token))
	}
	mux.Handle("/oauth/revoke", s.endpoint(http.MethodPost, s.revoke))
}

// Authenticate returns the caller that a bearer token stands for at /mcp, which every grant is good for.
func (s *Server) Authenticate(token string) (*bouncer.Caller, error) {
	caller, _, err := s.bouncer.BearerCaller(token)
	return caller, err
}

// endpoint returns the handler of an address that apps call. None reads a cookie, so any site's script may.
func (s *Server) endpoint(method string, handle func(http.ResponseWriter, *http.Request, issuer) error) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Access-Control-Allow-Origin", "*")
		header.Set("Cache-Control", "no-store")
		r.Body = http.MaxBytesReader(w, r.Body, maxBody)
		iss, err := s.issuer(r)
		switch {
		case r.Method == http.MethodOptions:
			header.Set("Access-Control-Allow-Headers", "Authorization, *")
			w.WriteHeader(http.StatusNoContent)
			return
		case r.Method != method:
			header.Set("Allow", method)
			err = problem(http.StatusMethodNotAllowed, "invalid_request", "Only %s is served here.", method)
		case err == nil:
			err = handle(w, r, iss)
		}
		if err != nil {
			refusal := public(err)
			if refusal.CodeField == http.StatusUnauthorized {
				header.Set("WWW-Authenticate", `Basic realm="lurker"`)
			}
			respond(w, refusal.CodeField, refusal)
		}
	})
}

func respond(w http.ResponseWriter, status int, value any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(value) // A client that has gone needs no answer.
}

// problem returns an error with one of the RFCs' codes.
func problem(status int, code, format string, args ...any) *fosite.RFC6749Error {
	return &fosite.RFC6749Error{CodeField: status, ErrorField: code, DescriptionField: fmt.Sprintf(format, args...)}
}

func badRequest(code, format string, args ...any) *fosite.RFC6749Error {
	return problem(http.StatusBadRequest, code, format, args...)
}

// public returns what an app may see of err. The server's own failures are logged and hidden.
func public(err error) *fosite.RFC6749Error {
	refusal := fosite.ErrorToRFC6749Error(err)
	if refusal.CodeField < http.StatusInternalServerError {
		return refusal
	}
	slog.Error("an OAuth request failed", "error", err, "cause", refusal.DebugField)
	return fosite.ErrServerError
}
