package webui

import (
	"cmp"
	"fmt"
	"net/netip"
	"net/url"
	"strconv"
	"strings"

	"github.com/a-h/templ"

	"lurker/bouncer"
	"lurker/internal/fault"
)

const networksPath = "/settings/networks"

// presets are the well-known networks, by their URLs.
var presets = []Choice{
	{"ircs://irc.libera.chat", "Libera.Chat"}, {"ircs://irc.oftc.net", "OFTC"}, {"ircs://irc.hackint.org", "hackint"},
	{"ircs://irc.rizon.net", "Rizon"}, {"ircs://irc.dal.net", "DALnet"}, {"ircs://ssl.ircnet.io", "IRCnet"},
	{"ircs://irc.snoonet.org", "Snoonet"}, {"ircs://irc.tilde.chat", "tilde.chat"},
}

var networksSection = Section{
	Path: networksPath, Title: "Networks",
	Page: func(r *Request) (templ.Component, error) {
		networks, err := r.Caller.Networks()
		return networksPage(networks), err
	},
	Actions: map[string]Action{
		"connect":    func(r *Request) (string, error) { return "Connecting.", r.Caller.Connect(r.ID("id"), false) },
		"disconnect": func(r *Request) (string, error) { return "Disconnected.", r.Caller.Disconnect(r.ID("id"), "") },
		"remove": func(r *Request) (string, error) {
			return "The network and its history are deleted.", r.Caller.RemoveNetwork(r.Context(), r.ID("id"))
		},
	},
}

var newNetworkSection = Section{
	Path: networksPath + "/new", Title: "Add a network",
	Page: func(r *Request) (templ.Component, error) {
		var spec bouncer.NetworkSpec
		spec.Nick = r.Caller.Account().Name
		return networkForm(r, spec), nil
	},
	Actions: map[string]Action{"save": func(r *Request) (string, error) {
		var spec bouncer.NetworkSpec
		if err := readNetwork(r, &spec); err != nil {
			return "", err
		}
		id, err := r.Caller.AddNetwork(spec)
		r.Then(fmt.Sprint("/n/", id))
		return "", err
	}},
}

var editNetworkSection = Section{
	Path: networksPath + "/{network}", Title: "Edit a network",
	Page: func(r *Request) (templ.Component, error) {
		spec, err := r.Caller.NetworkSpec(r.ID("network"))
		return networkForm(r, spec), err
	},
	Actions: map[string]Action{"save": func(r *Request) (string, error) {
		r.Then(networksPath)
		return "Saved.", r.Caller.EditNetwork(r.Context(), r.ID("network"), func(spec *bouncer.NetworkSpec) error { return readNetwork(r, spec) })
	}},
}

// networkPath returns the page on which a network is edited. An integration's is named after its scheme.
func networkPath(n bouncer.Network) string {
	if !strings.HasPrefix(n.Scheme, "irc") {
		return "/settings/" + n.Scheme
	}
	return fmt.Sprint(networksPath, "/", n.ID)
}

func readNetwork(r *Request, spec *bouncer.NetworkSpec) error {
	address, channel := readAddress(r.Text("url"))
	spec.URL, spec.Join = address, strings.Trim(r.Text("join")+", "+channel, ", ")
	spec.Name = cmp.Or(r.Text("name"), nameFor(spec.Address()))
	for name, value := range map[string]*string{"nick": &spec.Nick, "username": &spec.Username, "realname": &spec.Realname,
		"sasl-user": &spec.SASLUser, "sasl-mechanism": &spec.SASLMechanism, "fingerprint": &spec.Fingerprint, "proxy": &spec.Proxy, "charset": &spec.Charset} {
		*value = r.Text(name)
	}
	// A secret is never sent back to the browser, so a blank field keeps it.
	for name, value := range map[string]*string{"password": &spec.Password, "sasl-password": &spec.SASLPassword, "client-cert": &spec.ClientCert} {
		if r.Checked("forget-" + name) {
			*value = ""
		}
		*value = cmp.Or(r.PostFormValue(name), *value)
	}
	spec.OnConnect = r.Lines("on-connect")
	var burstErr, rateErr error
	spec.SendBurst, burstErr = strconv.Atoi(cmp.Or(r.Text("send-burst"), "0"))
	spec.SendRate, rateErr = strconv.ParseFloat(cmp.Or(r.Text("send-rate"), "0"), 64)
	if cmp.Or(burstErr, rateErr) != nil {
		return fault.Invalid("the send burst and rate must be numbers")
	}
	return nil
}

// readAddress takes a server as networks publish it: a bare host, a port with a + for TLS, a channel in the URL.
func readAddress(text string) (address, channel string) {
	scheme, rest, hasScheme := strings.Cut(text, "://")
	if !hasScheme {
		if scheme, rest = "ircs", text; strings.HasSuffix(text, ":6667") {
			scheme = "irc"
		}
	}
	host, channel, _ := strings.Cut(rest, "/")
	if strings.Contains(host, ":+") {
		scheme, host = "ircs", strings.Replace(host, ":+", ":", 1)
	}
	if unescaped, err := url.PathUnescape(channel); err == nil { // Otherwise the % is part of the name.
		channel = unescaped
	}
	if channel != "" && !strings.ContainsAny(channel[:1], "#&") {
		channel = "#" + channel
	}
	return strings.ToLower(scheme) + "://" + host, channel
}

// nameFor names a network after its host, as "example" for irc.example.org.
func nameFor(address *url.URL) string {
	if _, err := netip.ParseAddr(address.Hostname()); err == nil {
		return "irc"
	}
	labels := strings.Split(address.Hostname(), ".")
	return labels[max(len(labels)-2, 0)]
}
