package rig

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"testing"
)

// Visitor makes HTTP requests with cookies of its own, and follows no redirect.
type Visitor struct {
	Client *http.Client
	Header http.Header // sent with every request

	t    testing.TB
	base string
}

// NewVisitor returns a visitor to whom paths are relative to baseURL.
func NewVisitor(t testing.TB, baseURL string) *Visitor {
	jar, _ := cookiejar.New(nil) // It cannot fail without options.
	return &Visitor{t: t, base: baseURL, Header: http.Header{}, Client: &http.Client{
		Timeout: Patience, Transport: httpClient.Transport, Jar: jar,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

// Send makes a request to a path or a URL.
func (v *Visitor) Send(method, target, contentType, body string) Response {
	v.t.Helper()
	if strings.HasPrefix(target, "/") {
		target = v.base + target
	}
	request, err := http.NewRequest(method, target, strings.NewReader(body))
	Check(v.t, err)
	request.Header, request.Host = v.Header.Clone(), v.Header.Get("Host")
	request.Header.Set("Content-Type", contentType)
	response, err := v.Client.Do(request)
	Check(v.t, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	Check(v.t, err)
	return Response{response.StatusCode, response.Header, string(answer), v.t, target + " " + body}
}

// Get asks for a page.
func (v *Visitor) Get(target string) Response {
	v.t.Helper()
	return v.Send(http.MethodGet, target, "", "")
}

// Post sends a form.
func (v *Visitor) Post(target string, form url.Values) Response {
	v.t.Helper()
	return v.Send(http.MethodPost, target, "application/x-www-form-urlencoded", form.Encode())
}

// LogIn signs the visitor in with [Password].
func (v *Visitor) LogIn(user string) *Visitor {
	v.t.Helper()
	v.Post("/login", Form("name", user, "password", Password)).Location()
	return v
}

// Allow answers a consent page with a scope and any further fields, and returns where that leads.
func (v *Visitor) Allow(page, scope string, fields ...string) *url.URL {
	v.t.Helper()
	return v.Post(page, Form(append([]string{"action", "consent", "decision", "allow", "scope", scope}, fields...)...)).Location()
}

// Location returns where a response, which must be a 303, leads.
func (r Response) Location() *url.URL {
	r.t.Helper()
	if r.Status != http.StatusSeeOther {
		r.t.Fatalf("%s: HTTP status %d, want a redirect: %s", clip(r.request), r.Status, tail(r.Body))
	}
	to, err := url.Parse(r.Header.Get("Location"))
	Check(r.t, err)
	return to
}

// Form makes a form of name, value, name, value. The last value of a name wins, and an empty one removes it.
func Form(pairs ...string) url.Values {
	form := url.Values{}
	for i := 0; i < len(pairs); i += 2 {
		if form.Set(pairs[i], pairs[i+1]); pairs[i+1] == "" {
			form.Del(pairs[i])
		}
	}
	return form
}

// App is an OAuth client. The pairs that its methods take replace their usual parameters, as in [Form].
type App struct {
	*Visitor
	ID, RedirectURI, Verifier string
}

// NewApp returns an app that has not registered. Nothing listens at its redirect URI.
func NewApp(t testing.TB, baseURL string) *App {
	return &App{Visitor: NewVisitor(t, baseURL), RedirectURI: "http://localhost:1/callback", Verifier: rand.Text() + rand.Text()}
}

// Register registers the app, and keeps the id that it is given.
func (a *App) Register(metadata ...any) Response {
	a.t.Helper()
	body, err := json.Marshal(Object(append([]any{"client_name", "Teapot", "redirect_uris", []string{a.RedirectURI}}, metadata...)...))
	Check(a.t, err)
	response := a.Send(http.MethodPost, "/oauth/register", "application/json", string(body))
	if response.Status == http.StatusCreated {
		a.ID = response.JSON(http.StatusCreated).Get("client_id").Str
	}
	return response
}

// ConsentURL returns the address to which the app sends its user. It names no resource.
func (a *App) ConsentURL(pairs ...string) string {
	challenge := sha256.Sum256([]byte(a.Verifier))
	return a.base + "/oauth/authorize?" + Form(append([]string{
		"client_id", a.ID, "redirect_uri", a.RedirectURI, "response_type", "code", "state", "s",
		"code_challenge", base64.RawURLEncoding.EncodeToString(challenge[:]), "code_challenge_method", "S256",
	}, pairs...)...).Encode()
}

// Exchange asks for the tokens of a code.
func (a *App) Exchange(code string, pairs ...string) Response {
	a.t.Helper()
	return a.Post("/oauth/token", Form(append([]string{
		"grant_type", "authorization_code", "client_id", a.ID, "code", code, "code_verifier", a.Verifier, "redirect_uri", a.RedirectURI,
	}, pairs...)...))
}

// Refresh asks for new tokens.
func (a *App) Refresh(token string, pairs ...string) Response {
	a.t.Helper()
	return a.Post("/oauth/token", Form(append([]string{"grant_type", "refresh_token", "client_id", a.ID, "refresh_token", token}, pairs...)...))
}

// OAuthToken returns the access token of a new grant to the app Teapot. The resource may be empty.
// The fields are further ones of the consent form.
func (p *Product) OAuthToken(user, scope, resource string, fields ...string) string {
	p.t.Helper()
	app := NewApp(p.t, p.URL)
	app.Register().JSON(http.StatusCreated)
	answer := NewVisitor(p.t, p.URL).LogIn(user).Allow(app.ConsentURL("resource", resource), scope, fields...)
	return app.Exchange(answer.Query().Get("code")).JSON(http.StatusOK).Get("access_token").Str
}
