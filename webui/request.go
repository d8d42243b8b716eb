package webui

import (
	"cmp"
	"io"
	"mime"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"lurker/bouncer"
	"lurker/internal/fault"
	"lurker/internal/inbound"
)

const (
	sessionCookie = "lurker_session"
	noticeCookie  = "lurker_notice"
)

// Request is a request for a page, and what has become of it so far.
type Request struct {
	*http.Request
	Writer http.ResponseWriter
	Caller *bouncer.Caller // nil unless a browser is signed in

	Problem *fault.Error // why the form was refused
	Notice  string       // what the form has done
	// Secret is set by an action whose result can be shown only once. The page is then the answer.
	Secret string

	server *Server
	next   string
}

func (r *Request) admit() (err error) {
	if r.server.origins.Check(r.Request) != nil {
		return fault.New(fault.Forbidden, "this form was sent from another site")
	}
	if r.ParseForm() != nil {
		return fault.Invalid("the form is malformed, or over the limit of 1 MB")
	}
	if secret := r.cookie(sessionCookie); secret != "" {
		if r.Caller, err = r.server.Bouncer.SessionCaller(secret); fault.Is(err, fault.Unauthorized) {
			return nil
		}
	}
	return err
}

// Origin returns the address at which users reach this server.
func (r *Request) Origin() *url.URL { return cmp.Or(r.server.PublicURL, inbound.Origin(r.Request)) }

// Refuse records why a form was not carried out, for the page to show.
func (r *Request) Refuse(err error) { r.Problem = fault.Public(err) }

// Redirect answers by sending the browser elsewhere.
func (r *Request) Redirect(to string) error {
	http.Redirect(r.Writer, r.Request, to, http.StatusSeeOther)
	return nil
}

// Then names the page to go to after an action, in place of the action's own.
func (r *Request) Then(path string) { r.next = path }

// Text returns a field of the form or the query, without the space around it.
func (r *Request) Text(name string) string { return strings.TrimSpace(r.FormValue(name)) }

// ID returns a wildcard of the path or a field as a number, or 0.
func (r *Request) ID(name string) int64 {
	id, _ := strconv.ParseInt(cmp.Or(r.PathValue(name), r.Text(name)), 10, 64)
	return id
}

// Checked reports whether a checkbox was ticked.
func (r *Request) Checked(name string) bool { return r.FormValue(name) != "" }

// Lines returns the lines of a text area that are not blank.
func (r *Request) Lines(name string) (lines []string) {
	for line := range strings.Lines(r.FormValue(name)) {
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}

// cookieName gives a cookie the prefix that keeps sibling hosts from setting it, where TLS allows that.
func (r *Request) cookieName(name string) (full string, secure bool) {
	if public := r.server.PublicURL; inbound.Origin(r.Request).Scheme == "https" || public != nil && public.Scheme == "https" {
		return "__Host-" + name, true
	}
	return name, false
}

func (r *Request) cookie(name string) string {
	name, _ = r.cookieName(name)
	cookie, err := r.Cookie(name)
	if err != nil {
		return ""
	}
	value, _ := url.QueryUnescape(cookie.Value)
	return value
}

// setCookie deletes the cookie if its lifetime is negative. Lax lets an app's sign-in link find the session.
func (r *Request) setCookie(name, value string, lifetime time.Duration) {
	name, secure := r.cookieName(name)
	http.SetCookie(r.Writer, &http.Cookie{Name: name, Value: url.QueryEscape(value), Path: "/", MaxAge: int(lifetime.Seconds()),
		HttpOnly: true, Secure: secure, SameSite: http.SameSiteLaxMode})
}

// download answers with a file. An error halfway breaks the connection, so that the browser does not
// take a part for the whole.
func (r *Request) download(name, contentType string, write func(io.Writer) error) error {
	header := r.Writer.Header()
	header.Set("Content-Type", contentType)
	header.Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
	if err := write(r.Writer); err != nil {
		if r.Context().Err() == nil {
			r.Refuse(err) // Logs it.
		}
		panic(http.ErrAbortHandler)
	}
	return nil
}
