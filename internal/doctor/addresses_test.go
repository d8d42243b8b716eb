package doctor

import (
	"net"
	"net/url"
	"testing"

	"lurker/internal/config"
	"lurker/internal/rig"
)

// These settings are only read: a test must not open a port to other machines.
func TestUnencryptedAddressesAreWarnedOf(t *testing.T) {
	const local = "127.0.0.1:8015"
	for name, c := range map[string]struct {
		settings config.Config
		warnings int
	}{
		"loopback":           {config.Config{Listen: "[::1]:8015", IRCListen: &url.URL{Scheme: "irc", Host: "localhost:6667"}}, 0},
		"every interface":    {config.Config{Listen: ":8015", IRCListen: &url.URL{Scheme: "irc", Host: ":6667"}}, 2},
		"TLS":                {config.Config{Listen: ":443", TLSCert: "cert.pem", IRCListen: &url.URL{Scheme: "ircs", Host: ":6697"}, PublicURL: &url.URL{Scheme: "https", Host: "irc.invalid"}}, 0},
		"a proxy":            {config.Config{Listen: ":8015", TrustedProxies: []net.IPNet{{}}, PublicURL: &url.URL{Scheme: "https", Host: "irc.invalid"}}, 0},
		"an unlisted proxy":  {config.Config{Listen: local, PublicURL: &url.URL{Scheme: "https", Host: "irc.invalid"}}, 1},
		"a plain public URL": {config.Config{Listen: local, PublicURL: &url.URL{Scheme: "http", Host: "irc.invalid"}}, 1},
	} {
		var warnings int
		s := subject{report: func(f Finding) {
			if f.Level == Warning {
				warnings++
			}
		}}
		checkExposure(s, &c.settings)
		checkPublicURL(t.Context(), s, &c.settings, false)
		rig.Equal(t, warnings, c.warnings, name)
	}
}
