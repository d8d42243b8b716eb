package main

import (
	"bytes"
	"crypto/rand"
	"crypto/subtle"
	"embed"
	"html/template"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

const maxForm = 1 << 20

//go:embed pages.html static
var files embed.FS

type server struct {
	// root is a secret that begins every path, and keeps out the machine's other users. A cookie would not do:
	// browsers send it to every port of a host.
	root  string
	pages *template.Template

	mu       sync.Mutex
	settings settings
	scans    []*scan // newest first
	lastID   int
}

func newServer(initial settings) *server {
	s := &server{root: "/" + rand.Text(), settings: initial}
	functions := template.FuncMap{"root": func() string { return s.root }, "plural": plural}
	s.pages = template.Must(template.New("").Funcs(functions).ParseFS(files, "pages.html"))
	return s
}

func (s *server) handler() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /static/{file}", http.FileServerFS(files))
	mux.HandleFunc("GET /{$}", s.showHome)
	mux.HandleFunc("GET /settings", s.showSettings)
	mux.HandleFunc("POST /settings", s.saveSettings)
	mux.HandleFunc("POST /scans", s.beginScan)
	mux.HandleFunc("GET /scans/{id}", s.onScan(s.showScan))
	mux.HandleFunc("GET /scans/{id}/progress", s.onScan(s.showProgress))
	mux.HandleFunc("POST /scans/{id}/stop", s.onScan(s.stopScan))
	mux.HandleFunc("POST /scans/{id}/review", s.onScan(s.review))
	return s.guard(http.NewCrossOriginProtection().Handler(http.StripPrefix(s.root, mux)))
}

func (s *server) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "+
			"connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'")
		w.Header().Set("Referrer-Policy", "same-origin")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		r.Body = http.MaxBytesReader(w, r.Body, maxForm)
		root := r.URL.Path[:min(len(s.root), len(r.URL.Path))]
		switch {
		case !isLoopback(r.Host): // Another site has pointed its own name at this machine.
			http.Error(w, "Auto-notes answers only as localhost.", http.StatusMisdirectedRequest)
		case subtle.ConstantTimeCompare([]byte(root), []byte(s.root)) != 1:
			http.Error(w, "Open the address that lurker-autonotes printed. It is a new one at every start.", http.StatusForbidden)
		case r.URL.Path == s.root:
			s.redirect(w, r, "/")
		case r.ParseForm() != nil:
			http.Error(w, "The form is malformed or larger than 1 MB. Go back and shorten it.", http.StatusBadRequest)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func isLoopback(address string) bool {
	host := (&url.URL{Host: address}).Hostname()
	return host == "localhost" || net.ParseIP(host).IsLoopback()
}

func (s *server) render(w http.ResponseWriter, status int, page string, data any) {
	var html bytes.Buffer
	if err := s.pages.ExecuteTemplate(&html, page, data); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = html.WriteTo(w) // The browser has gone.
}

func (s *server) redirect(w http.ResponseWriter, r *http.Request, path string) {
	http.Redirect(w, r, s.root+path, http.StatusSeeOther)
}

// sentence words an error for a page. No error gives no text.
func sentence(err error) string {
	if err == nil {
		return ""
	}
	text := strings.TrimSuffix(err.Error(), ".") + "."
	if strings.HasPrefix(text, "lurker") {
		return text
	}
	first, size := utf8.DecodeRuneInString(text)
	return string(unicode.ToUpper(first)) + text[size:]
}
