// Package webui is the browser client. Pages and messages are rendered here, with templ; the script
// only places them. Every action is a verb of package bouncer.
package webui

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"sync"

	"github.com/a-h/templ"

	"lurker/bouncer"
	"lurker/internal/fault"
)

//go:generate go tool templ generate -log-level warn

const maxForm = 1 << 20

// ContentPolicy is the Content-Security-Policy of every page, but for where its forms may lead.
const ContentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; manifest-src 'self'; " +
	"base-uri 'none'; frame-ancestors 'none'"

// Server serves the pages.
type Server struct {
	Bouncer   *bouncer.Bouncer
	PublicURL *url.URL // nil if there is none
	// Sections are the Settings pages of other packages.
	Sections []Section

	origins   http.CrossOriginProtection
	tabs      tabs
	notifiers sync.Map // the ids of the sessions that have one
}

// Mount adds the pages to mux, and starts to notify the browsers that have asked for it.
func (s *Server) Mount(mux *http.ServeMux) {
	if s.PublicURL != nil {
		_ = s.origins.AddTrustedOrigin(s.PublicURL.String()) // The configuration has checked its form.
	}
	s.Sections = slices.Concat(sections, s.Sections)
	slices.SortStableFunc(s.Sections, func(a, b Section) int { return cmp.Compare(a.Group, b.Group) })
	for _, section := range s.Sections {
		mux.Handle(section.Path, s.SignedIn(section.serve))
		for pattern, handle := range section.Routes {
			mux.Handle(pattern, s.SignedIn(handle))
		}
	}
	mux.Handle("GET /settings", http.RedirectHandler(s.Sections[0].Path, http.StatusSeeOther))
	mux.Handle("/login", s.Open(login))
	mux.Handle("POST /logout", s.SignedIn(logout))
	mux.Handle("/invite/{secret}", s.Open(redeemInvite))
	for _, path := range []string{"/{$}", "/n/{network}", "/b/{buffer}", "/m/{message}"} {
		mux.Handle("GET "+path, s.SignedIn(func(r *Request) error { return r.Render(chatPage(r)) }))
	}
	mux.Handle("GET /socket", s.Open(openSocket))
	mux.HandleFunc("GET /static/{version}/{file}", serveAsset)
	mux.HandleFunc("GET /worker.js", serveAsset) // A service worker controls only what is below its own path.
	mux.HandleFunc("GET /manifest.json", serveAsset)
	mux.Handle("/", s.Open(func(*Request) error { return fault.New(fault.NotFound, "there is no such page") }))
	s.resumeNotifying()
}

// Open returns the handler of a page that anybody may see. It refuses other sites' forms, and shows an
// error that handle returns as a page.
func (s *Server) Open(handle func(*Request) error) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, plain *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", ContentPolicy+"; form-action 'self'")
		header.Set("X-Frame-Options", "DENY")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")
		plain.Body = http.MaxBytesReader(w, plain.Body, maxForm)
		r := &Request{Request: plain, Writer: w, server: s}
		err := r.admit()
		if err == nil {
			err = handle(r)
		}
		if err != nil {
			r.Refuse(err)
			_ = r.Render(Dialog(r, http.StatusText(r.Problem.HTTPStatus()), wayBack())) // The browser has gone.
		}
	})
}

// SignedIn is [Server.Open] for a page of the user's own. Anybody else is sent to sign in, and then back.
func (s *Server) SignedIn(handle func(*Request) error) http.Handler {
	return s.Open(func(r *Request) error {
		switch {
		case r.Caller != nil:
			return handle(r)
		case r.Method != http.MethodGet || r.URL.Path == "/":
			return r.Redirect("/login")
		}
		return r.Redirect("/login?" + url.Values{"next": {r.URL.RequestURI()}}.Encode())
	})
}

// Render answers with a page, and with the status of the request's problem if it has one.
func (r *Request) Render(page templ.Component) error {
	status := http.StatusOK
	if r.Problem != nil {
		status = r.Problem.HTTPStatus()
	}
	templ.Handler(page, templ.WithStatus(status)).ServeHTTP(r.Writer, r.Request)
	return nil
}
