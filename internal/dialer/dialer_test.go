package dialer

import (
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"sync/atomic"
	"testing"

	"pgregory.net/rapid"

	"lurker/internal/rig"
	"lurker/internal/rig/property"
)

// The addresses here are only classified. Nothing is dialed but this test's own listeners.
func TestIsPublic(t *testing.T) {
	for want, addresses := range map[bool]string{
		true: "1.2.3.4 100.63.255.255 100.128.0.0 172.32.0.1 2600::1 ::ffff:1.2.3.4 64:ff9b::1.2.3.4",
		false: `0.0.0.0 0.1.2.3 127.0.0.1 127.9.9.9 10.0.0.1 172.16.0.1 192.168.0.1 169.254.0.1 100.64.0.1 192.0.0.8 198.18.0.1
			224.0.0.1 240.0.0.1 255.255.255.255 :: ::1 ::10.0.0.1 fc00::1 fd00::1 fe80::1 fe80::1%eth0 fec0::1 fec0::1%eth0 ff02::1
			2002:a00:1:: 2001::1 64:ff9b:1::1 ::ffff:0:10.0.0.1`,
	} {
		for address := range strings.FieldsSeq(addresses) {
			rig.Equal(t, IsPublic(netip.MustParseAddr(address)), want, address)
		}
	}
	rig.Equal(t, IsPublic(netip.Addr{}), false, "no address")
}

func TestWrappingInIPv6ChangesNoVerdict(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		first := rapid.SampledFrom([]byte{0, 1, 10, 100, 127, 169, 172, 192, 198, 224, 240}).Draw(t, "first")
		rest := rapid.SliceOfN(rapid.Byte(), 3, 3).Draw(t, "rest")
		address := netip.AddrFrom4([4]byte{first, rest[0], rest[1], rest[2]})
		for _, prefix := range []string{"::ffff:", "64:ff9b::"} {
			if wrapped := netip.MustParseAddr(prefix + address.String()); IsPublic(wrapped) != IsPublic(address) {
				t.Fatalf("%v and %v differ", address, wrapped)
			}
		}
	})
}

func TestLoopbackIsClosedByEveryRoute(t *testing.T) {
	var reached atomic.Int32
	address := rig.Serve(t, func(conn net.Conn) {
		reached.Add(1)
		conn.Close()
	})
	_, port, _ := net.SplitHostPort(address)
	locked := errors.New("locked down")
	for dialer, want := range map[Dialer]error{{}: ErrPrivate, {AllowPrivate: true, Refusal: locked}: locked} {
		for _, target := range []string{address, "localhost:" + port, "[::ffff:127.0.0.1]:" + port} {
			_, direct := dialer.Dial("tcp", target)
			socks, err := dialer.Through("socks5://" + target)
			rig.Check(t, err)
			_, proxied := socks.DialContext(t.Context(), "tcp", address)
			_, fetched := get(dialer, "http://"+target)
			for _, err := range []error{direct, proxied, fetched} {
				rig.Equal(t, errors.Is(err, want), true, target, err)
			}
		}
	}
	conn, err := Dialer{AllowPrivate: true}.Dial("tcp", address)
	rig.Check(t, err)
	defer conn.Close()
	rig.Becomes(t, reached.Load, 1)
}

func get(d Dialer, url string) (status int, err error) {
	response, err := d.HTTPClient().Get(url)
	if err != nil {
		return 0, err
	}
	return response.StatusCode, response.Body.Close()
}

func TestRedirectsAreNotFollowed(t *testing.T) {
	server := httptest.NewServer(http.RedirectHandler("/again", http.StatusFound))
	defer server.Close()
	status, err := get(Dialer{AllowPrivate: true}, server.URL)
	rig.Check(t, err)
	rig.Equal(t, status, http.StatusFound)
}

func TestBadProxyURLIsRefusedWithoutItsPassword(t *testing.T) {
	for _, url := range []string{"http://ada:made-up@proxy.test:1", "socks5://ada:made-up@", "socks5://ada:made-up@proxy.test:x", "proxy.test:1"} {
		if _, err := (Dialer{}).Through(url); err == nil || strings.Contains(err.Error(), "made-up") {
			t.Errorf("%s: %v", url, err)
		}
	}
}
