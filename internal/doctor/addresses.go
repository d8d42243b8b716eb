package doctor

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"lurker/internal/config"
	"lurker/internal/inbound"
)

const patience = 10 * time.Second

func checkAddressesAreFree(s subject, settings *config.Config) {
	check := func(key, address string) {
		listener, err := net.Listen("tcp", address)
		if err != nil {
			s.fail("Stop the program that has the port, or change "+key+". If that program is your lurker, give doctor its --data-dir.", "not running, and could not start: %v", err)
			return
		}
		listener.Close()
		s.ok("not running; %s is free", address)
	}
	check("listen", settings.Listen)
	if settings.IRCListen != nil {
		check("irc_listen", settings.IRCListen.Host)
	}
}

func checkServer(ctx context.Context, s subject, settings *config.Config) {
	const mend = "Give doctor the server's own --config, --listen and --irc-listen. If the settings have changed, restart the server."
	address := "http://" + settings.Listen
	if settings.ServesTLS() {
		address = "https://" + settings.Listen
	}
	// The certificate names the public host and not this address. It has a check of its own.
	response, err := get(ctx, &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}, address+"/healthz")
	switch {
	case err != nil:
		s.fail(mend, "running, but does not answer: %v", err)
	case response.StatusCode == http.StatusServiceUnavailable:
		s.fail("See the checks of the disk and the databases, and the server's log.", "running, but %s", response.body)
	case response.StatusCode != http.StatusOK:
		s.fail(mend, "running, but %s answers %s", address, response.Status)
	default:
		s.ok("running and healthy at %s", address)
	}
	if settings.IRCListen == nil {
		return
	}
	conn, err := (&net.Dialer{Timeout: patience}).DialContext(ctx, "tcp", settings.IRCListen.Host)
	if err != nil {
		s.fail(mend, "IRC clients cannot attach: %v", err)
		return
	}
	conn.Close()
	s.ok("IRC clients can attach at %s", settings.IRCListen)
}

func checkExposure(s subject, settings *config.Config) {
	if host, _, _ := net.SplitHostPort(settings.Listen); !inbound.IsLoopback(host) && settings.TLSCert == "" && settings.TrustedProxies == nil {
		s.warn("Set tls_cert and tls_key, or trusted_proxies behind a reverse proxy, or listen on 127.0.0.1.", "%s takes passwords and tokens from other machines in the clear", settings.Listen)
	}
	if irc := settings.IRCListen; irc != nil && irc.Scheme == "irc" && !inbound.IsLoopback(irc.Hostname()) {
		s.warn("Use ircs:// in irc_listen.", "%s takes passwords from other machines in the clear", irc)
	}
}

func checkPublicURL(ctx context.Context, s subject, settings *config.Config, running bool) {
	public := settings.PublicURL
	switch {
	case public == nil && (settings.ServesTLS() || settings.TrustedProxies != nil):
		s.warn("Set public_base_url to the address that users type.", "none, so MCP clients on other machines cannot sign in")
		return
	case public == nil:
		s.ok("none, which is enough for localhost")
		return
	case public.Scheme == "http" && !inbound.IsLoopback(public.Hostname()):
		s.warn("Serve it over HTTPS, and say so in public_base_url.", "%s is not encrypted, and MCP clients may refuse to sign in", public)
	case public.Scheme == "https" && !settings.ServesTLS() && settings.TrustedProxies == nil:
		s.warn("List the reverse proxy in trusted_proxies, or else set tls_cert and tls_key.", "%s is HTTPS, but lurker has no certificate and trusts no proxy, so all visitors would share one rate limit", public)
	}
	if running {
		visit(ctx, s, public.String())
	} else {
		s.ok("%s is set; it is tried only while the server runs", public)
	}
}

// visit takes the first step of a client that signs in.
func visit(ctx context.Context, s subject, origin string) {
	response, err := get(ctx, http.DefaultTransport, origin+"/.well-known/oauth-authorization-server")
	var metadata struct{ Issuer string }
	_, badCertificate := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case badCertificate:
		s.fail("Serve the whole chain of a current certificate for this host, from an authority that clients trust.", "%v", err)
	case err != nil:
		s.fail("Check its DNS name, the firewall and the reverse proxy. Some routers hide a machine's public address from itself.", "%v", err)
	case json.Unmarshal([]byte(response.body), &metadata) != nil || metadata.Issuer == "" && response.StatusCode != http.StatusBadRequest:
		s.fail("Have the reverse proxy pass every path to lurker, /.well-known/ included.", "%s answers %s, and not as lurker does", origin, response.Status)
	case metadata.Issuer != origin:
		s.fail("Restart the server, so that it reads public_base_url.", "the server at %s calls itself %q", origin, metadata.Issuer)
	default:
		s.ok("%s leads to lurker", origin)
		if response.TLS != nil {
			checkDates(s, "its certificate", response.TLS.PeerCertificates[0])
		}
	}
}

// get follows no redirect: a client that is sent elsewhere cannot sign in.
func get(ctx context.Context, via http.RoundTripper, url string) (answer, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return answer{}, err
	}
	response, err := via.RoundTrip(request)
	if err != nil {
		return answer{}, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, 16<<10))
	return answer{response, strings.TrimSpace(string(body))}, err
}

type answer struct {
	*http.Response
	body string
}
