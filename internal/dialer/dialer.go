// Package dialer makes every connection to a host that a user named, so that one policy decides
// which addresses users can reach through this server.
package dialer

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"syscall"
	"time"

	"golang.org/x/net/proxy"
)

const timeout = 30 * time.Second

// ErrPrivate is the refusal of an address that is not on the public internet.
var ErrPrivate = errors.New("private and loopback addresses are closed to this account (see allow_private_hosts)")

// Dialer reaches public addresses, and private ones if told so.
type Dialer struct {
	AllowPrivate bool
	// Refusal, if set, is the answer to every dial.
	Refusal error
}

// DialContext connects to address. The policy sees the resolved address, so DNS cannot mislead it.
func (d Dialer) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	if d.Refusal != nil {
		return nil, d.Refusal
	}
	dialer := net.Dialer{Timeout: timeout, Control: func(_, resolved string, _ syscall.RawConn) error {
		if target, err := netip.ParseAddrPort(resolved); !d.AllowPrivate && (err != nil || !IsPublic(target.Addr())) {
			return ErrPrivate
		}
		return nil
	}}
	return dialer.DialContext(ctx, network, address)
}

// Dial makes the Dialer a [proxy.Dialer].
func (d Dialer) Dial(network, address string) (net.Conn, error) {
	return d.DialContext(context.Background(), network, address)
}

// Through returns a dialer that goes through the SOCKS5 proxy at proxyURL, or d for an empty URL.
func (d Dialer) Through(proxyURL string) (proxy.ContextDialer, error) {
	if proxyURL == "" {
		return d, nil
	}
	// The URL may hold a password, so no error repeats it.
	if address, err := url.Parse(proxyURL); err == nil && address.Hostname() != "" {
		if socks, err := proxy.FromURL(address, d); err == nil {
			return socks.(proxy.ContextDialer), nil
		}
	}
	return nil, errors.New("the proxy must be written socks5://[USER:PASSWORD@]HOST:PORT")
}

// HTTPClient returns a client that obeys the policy and follows no redirects.
func (d Dialer) HTTPClient() *http.Client {
	return &http.Client{
		Transport:     &http.Transport{DialContext: d.DialContext, ForceAttemptHTTP2: true, IdleConnTimeout: time.Minute},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Timeout:       timeout,
	}
}

// Ranges that count as global unicast and yet lead into somebody's own network.
var reserved = []netip.Prefix{
	netip.MustParsePrefix("0.0.0.0/8"), netip.MustParsePrefix("100.64.0.0/10"),
	netip.MustParsePrefix("192.0.0.0/24"), netip.MustParsePrefix("198.18.0.0/15"),
	netip.MustParsePrefix("240.0.0.0/4"), netip.MustParsePrefix("::/96"),
	netip.MustParsePrefix("64:ff9b:1::/48"), netip.MustParsePrefix("2002::/16"),
	netip.MustParsePrefix("fec0::/10"), netip.MustParsePrefix("2001::/32"),
	netip.MustParsePrefix("::ffff:0:0:0/96"),
}

var nat64 = netip.MustParsePrefix("64:ff9b::/96")

// IsPublic reports whether addr is on the public internet.
func IsPublic(addr netip.Addr) bool {
	addr = addr.Unmap().WithZone("")
	if nat64.Contains(addr) {
		addr = netip.AddrFrom4([4]byte(addr.AsSlice()[12:]))
	}
	return addr.IsGlobalUnicast() && !addr.IsPrivate() &&
		!slices.ContainsFunc(reserved, func(p netip.Prefix) bool { return p.Contains(addr) })
}
