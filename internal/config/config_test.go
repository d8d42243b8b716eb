package config

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/spf13/pflag"

	"lurker/internal/rig"
)

func load(t *testing.T, yaml string) *Config {
	t.Helper()
	path := filepath.Join(t.TempDir(), "config.yaml")
	rig.Check(t, os.WriteFile(path, []byte(yaml), 0o600))
	t.Setenv("LURKER_CONFIG", path)
	config, err := Load(pflag.NewFlagSet("", pflag.ContinueOnError))
	rig.Check(t, err)
	return config
}

func TestEverySettingCanBeGivenInTheFile(t *testing.T) {
	c := load(t, `
data_dir: /srv/lurker
listen: 127.0.0.1:9000
public_base_url: https://irc.example.org/
irc_listen: ircs://:6697
tls_cert: /srv/cert.pem
tls_key: /srv/key.pem
trusted_proxies: [127.0.0.1/32]
log_level: warn
dial_interval: 2s
ping_interval: 3m
allow_private_hosts: true
`)
	rig.Equal(t, fmt.Sprintln(c.DataDir, c.Listen, c.PublicURL, c.IRCListen, c.TLSCert, c.TLSKey, len(c.TrustedProxies),
		c.LogLevel, c.DialInterval, c.PingInterval, c.AllowPrivateHosts),
		"/srv/lurker 127.0.0.1:9000 https://irc.example.org ircs://:6697 /srv/cert.pem /srv/key.pem 1 WARN 2s 3m0s true\n")
}

func TestProxiesAreAddressesOrRangesInAnyFormOfList(t *testing.T) {
	for _, list := range []string{`[127.0.0.1, 10.0.0.0/8, "::1"]`, "\n  - 127.0.0.1/32\n  - 10.1.2.3/8\n  - ::1", "127.0.0.1, 10.0.0.0/8,::1"} {
		var ranges []string
		for _, proxies := range load(t, "trusted_proxies: "+list).TrustedProxies {
			ranges = append(ranges, proxies.String())
		}
		rig.Equal(t, ranges, []string{"127.0.0.1/32", "10.0.0.0/8", "::1/128"}, list)
	}
}
