package e2e

import (
	"net"
	"strings"
	"testing"

	"lurker/internal/rig"
)

func TestTLSIsVerified(t *testing.T) {
	t.Parallel()
	cert := rig.NewCertificate(t)
	s := prepare(t, rig.ServerConfig{Cert: cert}, "--password-stdin")
	s.Start()
	s.AwaitError("certificate")
	s.State().Want(`{"connected":false}`)
	rig.Equal(t, s.irc.Seen(""), nil, "sent to an untrusted server")

	s.Trust(cert)
	s.restart()
	s.State().Want(`{"connected":true,"state":"connected"}`)
}

func TestPinnedFingerprintReplacesTheRoots(t *testing.T) {
	t.Parallel()
	cert := rig.NewCertificate(t)
	s := boot(t, rig.ServerConfig{Cert: cert}, "--fingerprint", strings.ToUpper(cert.Fingerprint))

	s.Stop()
	s.irc.Await("QUIT")
	s.irc.Drop()
	s.Run("network", "edit", "ada", "net", "--fingerprint", rig.NewCertificate(t).Fingerprint)
	s.Trust(cert)
	s.Start()
	s.AwaitError("fingerprint")
	rig.Equal(t, s.irc.Seen(""), nil, "sent to a server with another certificate")
}

func TestPlainTextToATLSPortNamesTheCure(t *testing.T) {
	t.Parallel()
	irc := rig.NewServer(t, rig.ServerConfig{Cert: rig.NewCertificate(t)})
	b := rig.Prepare(t, "irc://"+irc.Addr)
	b.Start()
	b.AwaitError("ircs://")
}

// stsPair returns a plain server whose STS policy points to the secure one.
func stsPair(t *testing.T, cert *rig.Certificate, policy string) (plain, secure *rig.Server) {
	t.Helper()
	secure = rig.NewServer(t, rig.ServerConfig{Cert: cert, Caps: "sasl sts=" + policy})
	_, port, err := net.SplitHostPort(secure.Addr)
	rig.Check(t, err)
	return rig.NewServer(t, rig.ServerConfig{Caps: "sasl sts=port=" + port}), secure
}

func TestSTSUpgradesAndIsRememberedForItsDuration(t *testing.T) {
	t.Parallel()
	for policy, plainDials := range map[string]int{"duration=300": 1, "duration=0": 2} {
		t.Run(policy, func(t *testing.T) {
			t.Parallel()
			cert := rig.NewCertificate(t)
			plain, secure := stsPair(t, cert, policy)
			s := &stage{rig.Prepare(t, byName(plain.URL), withSASL...), secure, t}
			s.Trust(cert)
			s.Start()
			s.awaitJoin()
			rig.Omits(t, strings.Join(secure.Seen("CAP REQ"), " "), "sts")
			s.restart()
			rig.Equal(t, len(plain.Conns()), plainDials, "plain connections")
			rig.Equal(t, append(plain.Seen("AUTHENTICATE"), plain.Seen("JOIN")...), nil, "sent in the clear")
		})
	}
}

func TestSTSNeverFallsBackToPlainText(t *testing.T) {
	t.Parallel()
	plain, secure := stsPair(t, rig.NewCertificate(t), "duration=300")
	b := rig.Prepare(t, byName(plain.URL), withSASL...)
	b.Start()
	b.AwaitError("certificate")
	rig.Eventually(t, "another try", func() bool { return len(secure.Conns()) > 1 })
	rig.Equal(t, append(plain.Seen("AUTHENTICATE"), plain.Seen("JOIN")...), nil, "sent in the clear")
}

func TestSOCKS5ProxyResolvesTheHostAndCarriesTLS(t *testing.T) {
	t.Parallel()
	cert := rig.NewCertificate(t)
	irc := rig.NewServer(t, rig.ServerConfig{Cert: cert})
	proxy := rig.NewProxy(t, irc.Addr, "")
	rig.Boot(t, byName(irc.URL), "--proxy", "socks5://"+proxy.Addr, "--fingerprint", cert.Fingerprint)
	rig.Equal(t, proxy.Requests(), []string{byName(irc.Addr)})
}

func TestFailingProxyIsNotBypassed(t *testing.T) {
	t.Parallel()
	s := prepare(t, rig.ServerConfig{})
	proxy := rig.NewProxy(t, s.irc.Addr, "ada:right-secret")
	s.Run("network", "edit", "ada", "net", "--proxy", "socks5://ada:wrong-secret@"+proxy.Addr)
	s.Start()
	s.AwaitError("authentication")
	rig.Omits(t, readable(s.Network)+s.Log(), "wrong-secret")
	rig.Equal(t, len(s.irc.Conns()), 0, "connections")

	s.Run("network", "edit", "ada", "net", "--proxy", "socks5://ada:right-secret@"+proxy.Addr)
	s.awaitJoin()
	rig.Equal(t, proxy.Requests(), []string{s.irc.Addr})
}
