// Package upstream keeps one IRC connection: it dials, registers, tracks channels, paces what goes out,
// and matches replies to the requests that drew them.
package upstream

import (
	"context"
	"crypto/tls"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"lurker/bouncer/link"
	"lurker/internal/dialer"
	"lurker/internal/fault"
	"lurker/internal/irctext"
)

// Driver opens IRC links.
type Driver struct {
	Version      string        // for CTCP VERSION
	DialInterval time.Duration // between dials to one host, over all users
	PingInterval time.Duration // of silence before a PING; twice as much ends the connection

	dialers sync.Map // host name to *rate.Limiter
}

// awaitTurn spaces dials out, since networks ban an address that opens many connections at once.
func (d *Driver) awaitTurn(ctx context.Context, host string) error {
	limiter, _ := d.dialers.LoadOrStore(strings.ToLower(host), rate.NewLimiter(rate.Every(d.DialInterval), 1))
	return limiter.(*rate.Limiter).Wait(ctx)
}

// Check implements [link.Driver].
func (d *Driver) Check(s link.Settings) error {
	address := s.Address()
	if port, err := strconv.ParseUint(address.Port(), 10, 16); address.Hostname() == "" || address.Port() != "" && (err != nil || port == 0) {
		return fault.Invalid("the URL must be written ircs://HOST[:PORT], or irc://HOST[:PORT] without TLS")
	}
	if address.User != nil {
		return fault.Invalid("the URL cannot hold a login: give the server password or SASL account by itself")
	}
	if strings.Trim(address.Path, "/") != "" || address.Fragment != "" {
		return fault.Invalid("the URL ends with the host or port; name channels in the list of those to join")
	}
	if !irctext.IsToken(s.Nick) || strings.ContainsAny(s.Nick, ",*?!@") || strings.ContainsAny(s.Nick[:1], "#&$") {
		return fault.Invalid("the nick must be one word without , * ? ! or @")
	}
	if s.Username != "" && !irctext.IsToken(s.Username) {
		return fault.Invalid("the username must be one word")
	}
	for _, text := range slices.Concat([]string{s.Nick, s.Username, s.Realname, s.Password, s.SASLUser}, s.OnConnect) {
		if !irctext.IsOneLine(text) || len(text) > 480 {
			return fault.Invalid("names, the password and each command on connect must be one line of at most 480 bytes")
		}
	}
	if _, err := irctext.Charset(s.Charset); err != nil || strings.Contains(strings.ToLower(s.Charset), "utf-16") {
		return fault.Invalid("%q is not a charset for IRC; try windows-1252, iso-8859-2, koi8-r or shift_jis", s.Charset)
	}
	if _, err := (dialer.Dialer{}).Through(s.Proxy); err != nil {
		return fault.Invalid("%v", err)
	}
	if s.SendBurst < 0 || !(s.SendRate >= 0 && s.SendRate <= 1e6) {
		return fault.Invalid("the send burst and rate must be positive numbers")
	}
	if err := checkTLS(s); err != nil {
		return err
	}
	_, err := newMechanism(s)
	return err
}

func checkTLS(s link.Settings) error {
	if (s.Fingerprint != "" || s.ClientCert != "") && s.Address().Scheme != "ircs" {
		return fault.Invalid("a fingerprint or client certificate needs an ircs:// URL")
	}
	if s.Fingerprint != "" && parseFingerprint(s.Fingerprint) == nil {
		return fault.Invalid("the fingerprint must be the certificate's SHA-256, as 64 hex digits")
	}
	if _, err := tls.X509KeyPair([]byte(s.ClientCert), []byte(s.ClientCert)); s.ClientCert != "" && err != nil {
		return fault.Invalid("the client certificate must be PEM text with its private key: %v", err)
	}
	return nil
}
