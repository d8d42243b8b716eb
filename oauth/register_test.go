package oauth_test

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"lurker/internal/rig"
)

func TestRegistrationAnswersWithWhatHolds(t *testing.T) {
	t.Parallel()
	s := boot(t)
	s.app.Register("client_name", " Téa 東京 ", "client_uri", "https://app.test/about", "scope", "openid", "application_type", "native").
		JSON(http.StatusCreated).Lacks("client_secret", "scope").
		Want(`{"client_name":"Téa 東京", "client_uri":"https://app.test/about", "redirect_uris":[%q], "token_endpoint_auth_method":"none",
			"grant_types":["authorization_code","refresh_token"], "response_types":["code"]}`, s.app.RedirectURI)
	s.app.Register("client_name", nil, "client_id", "chosen").JSON(http.StatusCreated).Want(`{"client_name":"Unnamed app"}`)
	rig.Omits(t, s.app.ID, "chosen")
}

func TestBadRegistrationsLeaveNothing(t *testing.T) {
	t.Parallel()
	s := boot(t)
	for _, uris := range [][]string{nil, {""}, {"http://app.test/back"}, {"https://app.test/back", "javascript:alert(1)"},
		{"https://app.test/" + strings.Repeat("x", 1000), "https://app.test/" + strings.Repeat("y", 1000)}} {
		s.wantError(s.app.Register("redirect_uris", uris), "invalid_redirect_uri")
	}
	for _, metadata := range [][]any{
		{"client_name", strings.Repeat("x", 61)}, {"client_name", "two\nlines"}, {"client_name", "a\u202eb"}, {"client_name", 7},
		{"client_uri", "javascript:alert(1)"}, {"client_uri", "https://%"}, {"redirect_uris", "https://app.test"},
		{"token_endpoint_auth_method", "private_key_jwt"}, {"logo_uri", strings.Repeat("x", 17<<10)},
	} {
		s.wantError(s.app.Register(metadata...), "invalid_client_metadata")
	}
	for _, body := range []string{"", "[]", "{", "a=b"} {
		s.wantError(s.app.Send(http.MethodPost, "/oauth/register", "application/json", body), "invalid_client_metadata")
	}
	rig.Equal(t, s.rows(), [3]int{1, 0, 0})
}

func TestRegistrationIsLimitedAndSwept(t *testing.T) {
	t.Parallel()
	s := boot(t, "LURKER_TRUSTED_PROXIES=127.0.0.1/32")
	held := s.signIn("read")
	register := func(from string, status int) *rig.App {
		t.Helper()
		app := rig.NewApp(t, s.URL)
		app.Header.Set("X-Forwarded-For", from)
		if response := app.Register(); status == http.StatusTooManyRequests {
			response.JSON(status).Want(`{"error":"temporarily_unavailable"}`)
			rig.Equal(t, response.Header.Get("Retry-After"), "600")
		} else {
			response.JSON(status)
		}
		return app
	}
	for i := range 10 {
		register(fmt.Sprint("2001:db8::", i+1), http.StatusCreated)
	}
	register("2001:db8::99", http.StatusTooManyRequests)
	forgotten := register("192.0.2.1", http.StatusCreated)
	s.pass(11 * time.Minute)
	register("2001:db8::99", http.StatusCreated)

	_, err := s.database().Exec(`WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 987)
		INSERT INTO apps SELECT i, '', '', '[]', NULL, i, ? FROM n`, time.Now().UnixMilli())
	rig.Check(t, err)
	register("192.0.2.2", http.StatusCreated)
	register("192.0.2.3", http.StatusTooManyRequests)

	s.pass(61 * time.Minute)
	rig.Contains(t, s.ada.Get(forgotten.ConsentURL()).Body, "invalid_client", "add it again")
	register("192.0.2.3", http.StatusCreated)
	rig.Equal(t, s.rows(), [3]int{2, 1, 2})
	s.wantLive(held)
}

func TestAppWithASecretMustGiveIt(t *testing.T) {
	t.Parallel()
	s := boot(t)
	for _, method := range []string{"client_secret_post", "client_secret_basic"} {
		s.app = rig.NewApp(t, s.URL)
		secret := s.app.Register("token_endpoint_auth_method", method).JSON(http.StatusCreated).
			Want(`{"token_endpoint_auth_method":%q, "client_secret_expires_at":0}`, method).Get("client_secret").Str
		code := s.code("read")
		s.wantError(s.app.Exchange(code), "invalid_client")
		s.wantError(s.app.Exchange(code, "client_secret", "wrong"), "invalid_client")
		held := granted(s.app.Exchange(code, "client_secret", secret))
		s.wantError(s.app.Refresh(held.refresh), "invalid_client")
		s.app.Header.Set("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(s.app.ID+":"+secret)))
		s.wantLive(granted(s.app.Refresh(held.refresh, "client_id", "")))
	}
}
