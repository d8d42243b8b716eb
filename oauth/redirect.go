package oauth

import (
	"net/url"
	"slices"
	"strings"
)

// outOfBand asks for the code to be shown on the page, for an app that no browser can reach.
const outOfBand = "urn:ietf:wg:oauth:2.0:oob"

// parseRedirect returns nil unless uri is a place to which a code may be sent.
func parseRedirect(uri string) *url.URL {
	u, err := url.Parse(uri)
	if err != nil || u.User != nil || strings.ContainsFunc(uri+u.Host, func(r rune) bool { return r <= ' ' || r > '~' || r == '#' || r == '\\' }) {
		return nil
	}
	// A dot keeps out the schemes that mean something to a browser. Cursor's has none.
	if u.Scheme == "https" && u.Hostname() != "" || isLocal(u) || strings.Contains(u.Scheme, ".") || u.Scheme == "cursor" || uri == outOfBand {
		return u
	}
	return nil
}

func isLocal(u *url.URL) bool {
	return u.Scheme == "http" && slices.Contains([]string{"127.0.0.1", "::1", "localhost"}, u.Hostname())
}

// matchRedirect returns where a request may be answered, or nil. An app with one address need not name it.
func matchRedirect(registered []string, uri string) *url.URL {
	if uri == "" && len(registered) == 1 {
		uri = registered[0]
	}
	wanted := parseRedirect(uri)
	if wanted == nil || slices.Contains(registered, uri) {
		return wanted
	}
	// A program on the user's machine listens on whichever port is free.
	if isLocal(wanted) && slices.ContainsFunc(registered, func(other string) bool {
		u := parseRedirect(other)
		return u != nil && isLocal(u) && u.Hostname() == wanted.Hostname() && u.RequestURI() == wanted.RequestURI()
	}) {
		return wanted
	}
	return nil
}

// destination says in words where a redirect URI leads.
func destination(uri string) string {
	switch u := parseRedirect(uri); {
	case u == nil || uri == outOfBand:
		return "a code that you copy into the app"
	case isLocal(u):
		return u.Host + ", a program on your own computer"
	case u.Scheme == "https":
		return u.Host
	default:
		return "the app that opens " + u.Scheme + ": links on your device"
	}
}
