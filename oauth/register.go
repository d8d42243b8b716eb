package oauth

import (
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"lurker/internal/accounts"
	"lurker/internal/fault"
	"lurker/internal/inbound"
)

const (
	maxName = 60
	maxURIs = 2000 // characters, of a single URL and of all redirect URIs together
)

// metadata is what an app says of itself (RFC 7591), when it registers or in its document.
type metadata struct {
	ID           string   `json:"client_id"`
	Name         string   `json:"client_name"`
	Site         string   `json:"client_uri,omitempty"`
	RedirectURIs []string `json:"redirect_uris"`
	AuthMethod   string   `json:"token_endpoint_auth_method"`
}

func badMetadata(format string, args ...any) error {
	return badRequest("invalid_client_metadata", format, args...)
}

func readMetadata(body io.Reader) (m metadata, err error) {
	text, err := io.ReadAll(body)
	if err != nil || json.Unmarshal(text, &m) != nil {
		return m, badMetadata("The app's metadata must be a JSON object of up to %d KB, with the types of RFC 7591.", maxBody>>10)
	}
	m.Name, m.AuthMethod = cmp.Or(strings.TrimSpace(m.Name), "Unnamed app"), cmp.Or(m.AuthMethod, "none")
	site, err := url.Parse(m.Site)
	switch {
	case utf8.RuneCountInString(m.Name) > maxName || strings.ContainsFunc(m.Name, misleads):
		return m, badMetadata("client_name has up to %d characters, and no control or direction marks.", maxName)
	case m.Site != "" && (err != nil || len(m.Site) > maxURIs || strings.ContainsFunc(site.Host, misleads) ||
		site.Hostname() == "" || site.Scheme != "https" && site.Scheme != "http"):
		return m, badMetadata("client_uri must be the address of a web page.")
	case len(m.RedirectURIs) == 0 || len(strings.Join(m.RedirectURIs, "")) > maxURIs:
		return m, badRequest("invalid_redirect_uri", "redirect_uris must have at least one address, and up to %d characters in all.", maxURIs)
	case slices.ContainsFunc(m.RedirectURIs, func(uri string) bool { return parseRedirect(uri) == nil }):
		return m, badRequest("invalid_redirect_uri", "A redirect URI is https, http on 127.0.0.1, [::1] or localhost, a scheme with a dot, or %s. "+
			"It is printable ASCII, with no fragment and no user name.", outOfBand)
	}
	return m, nil
}

// misleads reports whether a character could rearrange the consent page's text.
func misleads(r rune) bool {
	return unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

func (m metadata) app() *accounts.App {
	return &accounts.App{ID: m.ID, Name: m.Name, Site: m.Site, RedirectURIs: m.RedirectURIs}
}

func (s *Server) register(w http.ResponseWriter, r *http.Request, _ issuer) error {
	m, err := readMetadata(r.Body)
	if err != nil {
		return err
	} else if !slices.Contains(authMethods, m.AuthMethod) {
		return badMetadata("token_endpoint_auth_method is one of %s.", strings.Join(authMethods, ", "))
	}
	app := m.app()
	answer := struct {
		metadata
		Issued        int64    `json:"client_id_issued_at"`
		Secret        string   `json:"client_secret,omitempty"`
		SecretExpires *int     `json:"client_secret_expires_at,omitempty"`
		GrantTypes    []string `json:"grant_types"`
		ResponseTypes []string `json:"response_types"`
	}{metadata: m, Issued: time.Now().Unix(), GrantTypes: grantTypes, ResponseTypes: []string{"code"}}
	if m.AuthMethod != "none" {
		answer.Secret, answer.SecretExpires = accounts.NewSecret(), new(0)
		app.SecretHash = accounts.HashAppSecret(answer.Secret)
	}
	if err := s.bouncer.OAuth().Register(app, inbound.Client(r)); fault.Is(err, fault.Throttled) {
		w.Header().Set("Retry-After", strconv.Itoa(int(accounts.RegistrationPause.Seconds())))
		return problem(http.StatusTooManyRequests, "temporarily_unavailable", "%v", err)
	} else if err != nil {
		return err
	}
	answer.ID = app.ID
	respond(w, http.StatusCreated, answer)
	return nil
}
