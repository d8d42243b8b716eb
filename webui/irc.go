package webui

import (
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/a-h/templ"

	"lurker/bouncer"
	"lurker/internal/accounts"
	"lurker/internal/fault"
)

// IRCPort is where IRC clients attach.
type IRCPort struct {
	Address     netip.AddrPort
	TLS         bool
	Fingerprint string // SHA-256 in hex, if the certificate is self-signed
}

// IRCClients returns the page that says how to attach an IRC client. The port is nil if none can.
func IRCClients(port *IRCPort) Section {
	return Section{
		Path: "/settings/irc-clients", Title: "IRC clients", Group: Chat,
		Page: func(r *Request) (templ.Component, error) {
			if port == nil {
				return ircPage(r, nil), nil
			}
			networks, err := r.Caller.Networks()
			setup := &ircSetup{IRCPort: *port, host: port.Address.Addr().String(), user: r.Caller.Account().Name, networks: networks}
			// A certificate from an authority is for the public name.
			if port.Address.Addr().IsUnspecified() || port.TLS && port.Fingerprint == "" {
				setup.host = r.Origin().Hostname()
			}
			return ircPage(r, setup), err
		},
		Actions: map[string]Action{"auto-away": saveAutoAway},
	}
}

func saveAutoAway(r *Request) (string, error) {
	minutes, err := strconv.ParseUint(r.PostFormValue("minutes"), 10, 16)
	if err != nil {
		return "", fault.Invalid("the delay must be a whole number of minutes")
	}
	away := accounts.AutoAway{Message: r.Text("message"), After: time.Duration(minutes) * time.Minute}
	if away.Message == "" {
		return "Auto-away is off.", r.Caller.SetAutoAway(away)
	}
	return "Auto-away is on.", r.Caller.SetAutoAway(away)
}

func awayMinutes(away accounts.AutoAway) string {
	if away.Message == "" {
		away.After = bouncer.DefaultAwayDelay
	}
	return fmt.Sprintf("%.0f", away.After.Minutes())
}

// ircSetup writes the lines that set a client up for all of a user's networks. Their names in the client
// start with "lurker-", to keep clear of the direct connections that it has or comes with.
type ircSetup struct {
	IRCPort
	host, user string
	networks   []bouncer.Network
}

func (s *ircSetup) eachNetwork(lines func(bouncer.Network) string) string {
	var text strings.Builder
	for _, network := range s.networks {
		text.WriteString(lines(network))
	}
	return strings.TrimSpace(text.String())
}

// weechat gives each TLS option under its name from before version 4 too. Unknown ones are ignored.
func (s *ircSetup) weechat() string {
	security := "-notls"
	if s.Fingerprint != "" {
		security = fmt.Sprintf("-tls -ssl -tls_fingerprint=%s -ssl_fingerprint=%[1]s", s.Fingerprint)
	} else if s.TLS {
		security = "-tls -ssl"
	}
	return "/secure set lurker PASSWORD\n" + s.eachNetwork(func(n bouncer.Network) string {
		return fmt.Sprintf("/server add lurker-%s %s/%d %s -username=%s/%[1]s@weechat -password=${sec.data.lurker} "+
			"-capabilities=*,znc.in/self-message -autoconnect\n/connect lurker-%[1]s\n", n.Name, s.host, s.Address.Port(), security, s.user)
	})
}

func (s *ircSetup) irssi() string {
	security := "-notls"
	if s.Fingerprint != "" {
		security = "-tls -notls_verify -tls_pinned_cert " + s.spacedFingerprint()
	} else if s.TLS {
		security = "-tls -tls_verify"
	}
	return s.eachNetwork(func(n bouncer.Network) string {
		return fmt.Sprintf("/network add -user %s/%s@irssi lurker-%[2]s\n/server add -auto -network lurker-%[2]s %s %s %d PASSWORD\n/connect lurker-%[2]s\n",
			s.user, n.Name, security, s.host, s.Address.Port())
	}) + "\n/save"
}

func (s *ircSetup) halloy() string {
	return s.eachNetwork(func(n bouncer.Network) string {
		return fmt.Sprintf("[servers.%q]\nnickname = %q\nserver = %q\nport = %d\nuse_tls = %t\nsasl.plain.username = %q\nsasl.plain.password = \"PASSWORD\"\n\n",
			"lurker-"+n.Name, n.Nick, s.host, s.Address.Port(), s.TLS, s.user+"/"+n.Name+"@halloy")
	})
}

func (s *ircSetup) serverPasswords() string {
	return s.eachNetwork(func(n bouncer.Network) string { return s.user + "/" + n.Name + "@laptop:PASSWORD\n" })
}

func (s *ircSetup) spacedFingerprint() string {
	var pairs []string
	for pair := range slices.Chunk([]byte(strings.ToUpper(s.Fingerprint)), 2) {
		pairs = append(pairs, string(pair))
	}
	return strings.Join(pairs, ":")
}
