package oauth_test

import (
	"encoding/json"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"lurker/internal/rig"
)

func document(changes ...any) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		_ = json.NewEncoder(w).Encode(rig.Object(append([]any{"client_id", "https://" + r.Host + r.URL.Path, "client_name", "Published",
			"client_uri", "https://claimed.test", "redirect_uris", []string{"http://localhost/callback"}}, changes...)...))
	}
}

func (e embedded) publish(t *testing.T, documents map[string]http.HandlerFunc) (origin string) {
	site := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { documents[r.URL.Path](w, r) }))
	t.Cleanup(site.Close)
	e.Documents.Transport = site.Client().Transport
	return site.URL
}

func TestAppSignsInWithAMetadataDocument(t *testing.T) {
	t.Parallel()
	e := embed(t)
	documents := map[string]http.HandlerFunc{
		"/plain.json": document(),
		"/keyed.json": document("token_endpoint_auth_method", "private_key_jwt", "token_endpoint_auth_methods_supported", []string{"none"}),
	}
	origin := e.publish(t, documents)
	for path := range documents {
		e.app.ID = origin + path
		page := e.ada.Get(e.app.ConsentURL()).Body
		rig.Contains(t, page, "Published", strings.TrimPrefix(origin, "https://"), "Any program on your computer")
		rig.Omits(t, page, "claimed.test")
		rig.Equal(t, e.ada.Get(e.app.ConsentURL("redirect_uri", "https://other.test/")).Status, http.StatusBadRequest)
		held := granted(e.app.Exchange(e.ada.Allow(e.app.ConsentURL(), "read").Query().Get("code"),
			"client_assertion_type", "urn:ietf:params:oauth:client-assertion-type:jwt-bearer", "client_assertion", "a.b.c"))
		caller, err := e.Authenticate(granted(e.app.Refresh(held.refresh)).access)
		rig.Check(t, err)
		rig.Equal(t, caller.Credential().Label, "Published")
	}
}

func TestBadMetadataDocumentsAreRefused(t *testing.T) {
	t.Parallel()
	e := embed(t)
	origin := e.publish(t, map[string]http.HandlerFunc{
		"/good": document(), "/missing": http.NotFound,
		"/other-id": document("client_id", "https://other.test/id"),
		"/secret":   document("token_endpoint_auth_method", "client_secret_post"),
		"/redirect": document("redirect_uris", []string{"http://app.test/"}),
		"/large":    document("padding", strings.Repeat("x", 17<<10)),
		"/moved":    http.RedirectHandler("/good", http.StatusFound).ServeHTTP,
		"/slow":     func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() },
	})
	for path, why := range map[string]string{
		"/missing": "404", "/other-id": "another client_id", "/secret": "client secret", "/redirect": "invalid_redirect_uri", "/large": "16 KB",
		"/moved": "302", "/slow": "could not be fetched", "": "with a path", "/a/../good": "dot segment", "/good#a": "fragment",
	} {
		e.app.ID = origin + path
		page := e.ada.Post(e.app.ConsentURL(), allow)
		rig.Equal(t, page.Status, http.StatusBadRequest, path)
		rig.Contains(t, page.Body, why)
		e.app.Exchange("code").JSON(http.StatusUnauthorized)
	}
}

func TestDocumentIsNeverFetchedFromAPrivateAddress(t *testing.T) {
	t.Parallel()
	s := boot(t, "LURKER_ALLOW_PRIVATE_HOSTS=true")
	var reached atomic.Bool
	site := httptest.NewUnstartedServer(document())
	site.Config.ConnState = func(net.Conn, http.ConnState) { reached.Store(true) }
	site.StartTLS()
	defer site.Close()
	rig.Contains(t, s.ada.Get(s.app.ConsentURL("client_id", site.URL+"/app.json")).Body, "private address")
	rig.Equal(t, reached.Load(), false)
}
