package oauth

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"lurker/internal/accounts"
	"lurker/internal/dialer"
)

const documentTimeout = 5 * time.Second

// isDocument reports whether a client id is the URL of a metadata document.
func isDocument(id string) bool { return strings.HasPrefix(id, "https://") }

// findApp returns the app that asks for consent. A document is fetched anew, and stored only with a grant.
func (s *Server) findApp(ctx context.Context, id string) (*accounts.App, error) {
	if isDocument(id) {
		return s.fetchDocument(ctx, id)
	}
	app, err := s.bouncer.OAuth().App(id)
	if app == nil && err == nil {
		err = badRequest("invalid_client", "This app is not registered here, or waited over an hour for approval. "+
			"Clear its saved sign-in, or remove this server from it and add it again.")
	}
	return app, err
}

func (s *Server) fetchDocument(ctx context.Context, id string) (*accounts.App, error) {
	refuse := func(why string) (*accounts.App, error) {
		return nil, badRequest("invalid_client", "The app's metadata document %s", why)
	}
	ctx, cancel := context.WithTimeout(ctx, documentTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, id, nil)
	if err != nil || len(id) > maxURIs || parseRedirect(id) == nil || !hasPlainPath(request.URL) {
		return refuse("needs an ASCII https address with a path, and no dot segment, fragment or user name.")
	}
	request.Header.Set("Accept", "application/json")
	response, err := s.Documents.Do(request)
	if errors.Is(err, dialer.ErrPrivate) {
		return refuse("is at a private address.")
	} else if err != nil {
		return refuse("could not be fetched from " + request.URL.Host + ".")
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return refuse("came with the HTTP status " + strconv.Itoa(response.StatusCode) + ".")
	}
	m, err := readMetadata(http.MaxBytesReader(nil, response.Body, maxBody))
	switch {
	case err != nil:
		return nil, err
	case m.ID != id:
		return refuse("names another client_id than its own address.")
	case strings.HasPrefix(m.AuthMethod, "client_secret"): // One that prefers a key goes by our metadata, and uses none.
		return refuse("is public, and so cannot have a client secret.")
	}
	m.Site = id // Unlike client_uri, this is more than the app's word.
	return m.app(), nil
}

func hasPlainPath(u *url.URL) bool {
	return len(u.Path) > 1 && !slices.ContainsFunc(strings.Split(u.Path, "/"), func(part string) bool { return part == "." || part == ".." })
}
