package oauth

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"lurker/internal/accounts"
	"lurker/internal/inbound"
)

const (
	mcpPath              = "/mcp"
	resourceMetadataPath = "/.well-known/oauth-protected-resource"
)

var (
	scopes      = []string{string(accounts.Read), string(accounts.ReadWrite)}
	grantTypes  = []string{"authorization_code", "refresh_token"}
	authMethods = []string{"none", "client_secret_post", "client_secret_basic"}
)

// issuer is the origin under which apps know this server.
type issuer struct{ *url.URL }

// issuer believes a request's Host only where it cannot lead an app to another machine.
func (s *Server) issuer(r *http.Request) (issuer, error) {
	if s.publicURL != nil {
		return issuer{s.publicURL}, nil
	}
	if origin := inbound.Origin(r); inbound.IsLoopback(origin.Hostname()) {
		return issuer{origin}, nil
	}
	return issuer{}, badRequest("invalid_request", "To sign in at any address but localhost, the server's admin must set public_base_url.")
}

func (i issuer) at(path string) string { return i.String() + path }

// audience checks a request's resource parameters, and returns the resource that they name, if any.
func (i issuer) audience(resources []string) (audience string, err error) {
	for _, resource := range resources {
		if resource == "" {
			continue
		}
		u, err := url.Parse(resource)
		if err != nil || !strings.EqualFold(withoutDefaultPort(u), withoutDefaultPort(i.URL)) || u.User != nil ||
			strings.ContainsAny(resource, "?#") || !slices.Contains([]string{"", mcpPath}, strings.TrimSuffix(u.Path, "/")) {
			return "", badRequest("invalid_target", "The only resource here is %s.", i.at(mcpPath))
		}
		audience = i.at(mcpPath)
	}
	return audience, nil
}

func withoutDefaultPort(u *url.URL) (origin string) {
	return u.Scheme + "://" + strings.TrimSuffix(u.Host, map[string]string{"http": ":80", "https": ":443"}[u.Scheme])
}

// Challenge returns the parameters with which a 401 from /mcp leads a client here.
func (s *Server) Challenge(r *http.Request) []string {
	iss, err := s.issuer(r)
	if err != nil {
		return nil
	}
	return []string{
		fmt.Sprintf("resource_metadata=%q", iss.at(resourceMetadataPath+mcpPath)),
		fmt.Sprintf("scope=%q", strings.Join(scopes, " ")),
	}
}

// describeResource answers by RFC 9728.
func describeResource(w http.ResponseWriter, _ *http.Request, iss issuer) error {
	respond(w, http.StatusOK, map[string]any{
		"resource":                 iss.at(mcpPath),
		"resource_name":            "lurker",
		"authorization_servers":    []string{iss.String()},
		"scopes_supported":         scopes,
		"bearer_methods_supported": []string{"header"},
	})
	return nil
}

// describeIssuer answers by RFC 8414.
func describeIssuer(w http.ResponseWriter, _ *http.Request, iss issuer) error {
	respond(w, http.StatusOK, map[string]any{
		"issuer":                   iss.String(),
		"authorization_endpoint":   iss.at("/oauth/authorize"),
		"token_endpoint":           iss.at("/oauth/token"),
		"registration_endpoint":    iss.at("/oauth/register"),
		"revocation_endpoint":      iss.at("/oauth/revoke"),
		"scopes_supported":         scopes,
		"response_types_supported": []string{"code"},
		"response_modes_supported": []string{"query"},
		"grant_types_supported":    grantTypes,

		"code_challenge_methods_supported":               []string{"S256"},
		"token_endpoint_auth_methods_supported":          authMethods,
		"revocation_endpoint_auth_methods_supported":     authMethods,
		"authorization_response_iss_parameter_supported": true,
		// A client that sees this does not fall back on registering, and a local server may be offline.
		"client_id_metadata_document_supported": iss.Scheme == "https" && !inbound.IsLoopback(iss.Hostname()),
	})
	return nil
}
