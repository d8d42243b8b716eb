package inbound

import (
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// BehindProxies makes a request that one of the proxies has passed on look as its client sent it.
func BehindProxies(proxies []net.IPNet, next http.Handler) http.Handler {
	trusts := func(address netip.Addr) bool {
		return slices.ContainsFunc(proxies, func(proxy net.IPNet) bool { return proxy.Contains(address.AsSlice()) })
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !trusts(Client(r)) {
			r.Header.Del("X-Forwarded-Proto")
		}
		// Each proxy appends its peer, so only the end of the list can be believed.
		for _, hop := range slices.Backward(strings.Split(strings.Join(r.Header.Values("X-Forwarded-For"), ","), ",")) {
			address, err := netip.ParseAddr(strings.TrimSpace(hop))
			if err != nil || !trusts(Client(r)) {
				break
			}
			r.RemoteAddr = netip.AddrPortFrom(address, 0).String()
		}
		next.ServeHTTP(w, r)
	})
}

// Client returns the address of whoever made a request.
func Client(r *http.Request) netip.Addr {
	peer, _ := netip.ParseAddrPort(r.RemoteAddr)
	return peer.Addr().Unmap()
}

// Origin returns the address that the client asked for. The client chooses its host.
func Origin(r *http.Request) *url.URL {
	if r.TLS != nil || r.Header.Get("X-Forwarded-Proto") == "https" {
		return &url.URL{Scheme: "https", Host: r.Host}
	}
	return &url.URL{Scheme: "http", Host: r.Host}
}
