// Package config reads the settings: from flags, then LURKER_* variables, then a YAML file.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"github.com/spf13/viper"
)

// Config is the settings of one instance.
type Config struct {
	File              string // the YAML file that was read, if any
	DataDir           string
	Listen            string
	PublicURL         *url.URL // nil if there is none
	IRCListen         *url.URL // nil if IRC clients cannot attach
	TLSCert, TLSKey   string
	TrustedProxies    []net.IPNet
	LogLevel          slog.Level
	DialInterval      time.Duration
	PingInterval      time.Duration
	AllowPrivateHosts bool
	SecretKey         string // from the environment only, to keep it out of files
}

// listSetting is the one key that takes a list.
const listSetting = "trusted_proxies"

// settings declares each key with its default, and parses a value into c.
func (c *Config) settings() *pflag.FlagSet {
	s := pflag.NewFlagSet("", pflag.ContinueOnError)
	s.StringVar(&c.DataDir, "data_dir", filepath.Join(xdg("XDG_DATA_HOME", ".local/share"), "lurker"), "a folder")
	s.StringVar(&c.Listen, "listen", "127.0.0.1:8015", "HOST:PORT")
	s.Func("public_base_url", "http(s)://HOST[:PORT] with no path", c.setPublicURL)
	s.Func("irc_listen", "irc://HOST:PORT or ircs://HOST:PORT", c.setIRCListen)
	s.StringVar(&c.TLSCert, "tls_cert", "", "a PEM file")
	s.StringVar(&c.TLSKey, "tls_key", "", "a PEM file")
	s.Func(listSetting, "a list of addresses or ranges, such as 127.0.0.1 or 10.0.0.0/8", c.addProxies)
	s.TextVar(&c.LogLevel, "log_level", slog.LevelInfo, "debug, info, warn or error")
	s.DurationVar(&c.DialInterval, "dial_interval", time.Second, "a duration such as 1s")
	s.DurationVar(&c.PingInterval, "ping_interval", time.Minute, "a duration such as 60s")
	s.BoolVar(&c.AllowPrivateHosts, "allow_private_hosts", false, "true or false")
	return s
}

func (c *Config) setPublicURL(text string) (err error) {
	if text == "" {
		return nil
	}
	if c.PublicURL, err = url.Parse(strings.TrimSuffix(text, "/")); err != nil {
		return err
	}
	if u := c.PublicURL; u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || *u != (url.URL{Scheme: u.Scheme, Host: u.Host}) {
		return errors.New("not an origin")
	}
	return nil
}

func (c *Config) setIRCListen(text string) (err error) {
	if text == "" {
		return nil
	}
	if c.IRCListen, err = url.Parse(text); err != nil {
		return err
	}
	if u := c.IRCListen; u.Scheme != "irc" && u.Scheme != "ircs" || u.Port() == "" || *u != (url.URL{Scheme: u.Scheme, Host: u.Host}) {
		return errors.New("not an address")
	}
	return nil
}

func (c *Config) addProxies(list string) error {
	for _, text := range strings.Fields(strings.ReplaceAll(list, ",", " ")) {
		if address, err := netip.ParseAddr(text); err == nil {
			text = netip.PrefixFrom(address, address.BitLen()).String()
		}
		_, proxies, err := net.ParseCIDR(text)
		if err != nil {
			return err
		}
		c.TrustedProxies = append(c.TrustedProxies, *proxies)
	}
	return nil
}

// ServesTLS reports whether the HTTP server does TLS itself. Behind a proxy, the certificate is for IRC alone.
func (c *Config) ServesTLS() bool { return c.TLSCert != "" && len(c.TrustedProxies) == 0 }

func (c *Config) check() error {
	if _, _, err := net.SplitHostPort(c.Listen); err != nil {
		return fmt.Errorf("listen must be HOST:PORT, not %q", c.Listen)
	}
	switch {
	case c.DataDir == "":
		return errors.New("data_dir must be a folder, and is empty")
	case (c.TLSCert == "") != (c.TLSKey == ""):
		return errors.New("tls_cert and tls_key go together; give both or neither")
	case c.DialInterval < 0:
		return errors.New("dial_interval cannot be negative")
	case c.PingInterval <= 0:
		return errors.New("ping_interval must be more than zero")
	}
	return nil
}

func xdg(variable, underHome string) string {
	home, _ := os.UserHomeDir() // Without one, the folder is relative.
	return cmp.Or(os.Getenv(variable), filepath.Join(home, underHome))
}

// Load reads the settings. A flag sets the key that has its name with underscores for dashes.
// The file is the one that the flag "config" or LURKER_CONFIG names, or else the usual one if it exists.
func Load(flags *pflag.FlagSet) (*Config, error) {
	c := &Config{SecretKey: os.Getenv("LURKER_SECRET_KEY")}
	settings, v := c.settings(), viper.New()
	named, _ := flags.GetString("config")
	if err := c.readFile(v, settings, cmp.Or(named, os.Getenv("LURKER_CONFIG"))); err != nil {
		return nil, err
	}
	v.MustBindEnv("public_base_url", "LURKER_PUBLIC_BASE_URL", "PUBLIC_BASE_URL")
	v.SetEnvPrefix("LURKER")
	v.AutomaticEnv()

	var errs []error
	settings.VisitAll(func(setting *pflag.Flag) {
		if flag := flags.Lookup(strings.ReplaceAll(setting.Name, "_", "-")); flag != nil {
			errs = append(errs, v.BindPFlag(setting.Name, flag))
		}
		if v.IsSet(setting.Name) {
			errs = append(errs, set(setting, v.Get(setting.Name)))
		}
	})
	if err := cmp.Or(errors.Join(errs...), c.check()); err != nil {
		return nil, err
	}
	for _, path := range []*string{&c.DataDir, &c.TLSCert, &c.TLSKey} {
		if *path != "" {
			errs = append(errs, makeAbsolute(path))
		}
	}
	return c, errors.Join(errs...)
}

func set(setting *pflag.Flag, value any) error {
	items, isList := value.([]any)
	if !isList {
		items = []any{value}
	}
	for _, item := range items {
		if isList && setting.Name != listSetting || setting.Value.Set(strings.TrimSpace(fmt.Sprint(item))) != nil {
			return fmt.Errorf("%s must be %s, not %q", setting.Name, setting.Usage, fmt.Sprint(value))
		}
	}
	return nil
}

// makeAbsolute also expands ~, since no shell does that for a YAML file.
func makeAbsolute(path *string) (err error) {
	if rest, ok := strings.CutPrefix(*path, "~/"); ok {
		home, err := os.UserHomeDir()
		*path = filepath.Join(home, rest)
		return err
	}
	*path, err = filepath.Abs(*path)
	return err
}

func (c *Config) readFile(v *viper.Viper, settings *pflag.FlagSet, named string) error {
	path := cmp.Or(named, filepath.Join(xdg("XDG_CONFIG_HOME", ".config"), "lurker", "config.yaml"))
	v.SetConfigFile(path)
	v.SetConfigType("yaml")
	if err := v.ReadInConfig(); err == nil {
		c.File = path
	} else if named != "" || !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s: %w", path, err)
	}
	var known []string
	settings.VisitAll(func(setting *pflag.Flag) { known = append(known, setting.Name) })
	for _, key := range v.AllKeys() {
		if settings.Lookup(key) == nil {
			return fmt.Errorf("%s: unknown key %q; the keys are %s", path, key, strings.Join(known, ", "))
		}
	}
	return nil
}
