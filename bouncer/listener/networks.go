package listener

import (
	"cmp"
	"maps"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/irc.v4"

	"lurker/bouncer"
	"lurker/bouncer/link"
	"lurker/internal/fault"
	"lurker/internal/irctext"
)

// The subcommands of soju.im/bouncer-networks, but for BIND.
var bouncerCommands = map[string]command{
	"LISTNETWORKS":  {handle: (*client).onListNetworks, minParams: 1},
	"ADDNETWORK":    {handle: (*client).onAddNetwork, minParams: 2},
	"CHANGENETWORK": {handle: (*client).onChangeNetwork, minParams: 3},
	"DELNETWORK":    {handle: (*client).onDelNetwork, minParams: 2},
}

func (c *client) onBouncer(r *request) error {
	subcommand := strings.ToUpper(r.Params[0])
	switch command, known := bouncerCommands[subcommand]; {
	case subcommand == "BIND" && c.isAttached():
		return failure{"REGISTRATION_IS_COMPLETED", subcommand, "Cannot bind to a network after registration"}
	case subcommand == "BIND" && len(r.Params) > 1:
		c.bound = r.Params[1] // It is checked when it is known whose it should be.
		return nil
	case subcommand == "BIND" || len(r.Params) < command.minParams:
		return failure{"NEED_MORE_PARAMS", subcommand, "Missing parameters"}
	case !known:
		return failure{"UNKNOWN_COMMAND", r.Params[0], "Unknown subcommand"}
	case !c.isAttached():
		return failure{"ACCOUNT_REQUIRED", subcommand, "Complete the registration first"}
	default:
		err := command.handle(c, r)
		if fault.Is(err, fault.Forbidden) {
			err = errNeedsPassword
		}
		return failWith(err, "REFUSED", subcommand)
	}
}

var errNeedsPassword = fault.New(fault.Forbidden, "a token cannot change settings; log in with your password for this")

func (c *client) networkID(subcommand, text string) (int64, error) {
	id, _ := strconv.ParseInt(text, 10, 64)
	if _, err := c.caller.Network(id); err != nil {
		return 0, failure{"INVALID_NETID", subcommand, text, "Network not found"}
	}
	return id, nil
}

var (
	states       = map[link.State]string{link.Connected: "connected", link.Disconnected: "disconnected"}
	defaultPorts = map[string]string{"ircs": "6697", "irc": "6667"}
)

// attributes describes a network. Its password is never told.
func (c *client) attributes(network bouncer.Network) irc.Tags {
	address := url.URL{Host: network.Host}
	spec, _ := c.caller.NetworkSpec(network.ID) // A token does not get to see it.
	attributes := irc.Tags{
		"name": network.Name, "state": cmp.Or(states[network.State], "connecting"), "error": irctext.Truncate(network.Error, 150),
		"host": address.Hostname(), "port": cmp.Or(address.Port(), defaultPorts[network.Scheme]), "tls": "1",
		"nickname": cmp.Or(spec.Nick, network.Nick), "username": spec.Username, "realname": spec.Realname,
	}
	if network.Scheme == "irc" {
		attributes["tls"] = "0"
	}
	maps.DeleteFunc(attributes, func(_, value string) bool { return value == "" })
	return attributes
}

func (c *client) sendNetwork(id int64, attributes irc.Tags) {
	var text []byte
	for _, key := range slices.Sorted(maps.Keys(attributes)) {
		text = append(text, ";"+key+"="+escapeTag(attributes[key])...)
	}
	c.reply("BOUNCER", "NETWORK", strconv.FormatInt(id, 10), cmp.Or(strings.TrimPrefix(string(text), ";"), "*"))
}

// listNetworks sends all networks, and returns what it has said of each.
func (c *client) listNetworks() (map[int64]irc.Tags, error) {
	networks, err := c.caller.Networks()
	told := map[int64]irc.Tags{}
	c.inBatch(func() {
		for _, network := range networks {
			told[network.ID] = c.attributes(network)
			c.sendNetwork(network.ID, told[network.ID])
		}
	}, "soju.im/bouncer-networks")
	return told, err
}

func (c *client) onListNetworks(*request) error {
	_, err := c.listNetworks()
	return err
}

func (c *client) startNetworkNotices() {
	c.networks, _ = c.listNetworks() // It fails only for a login that has ended, which ends the connection too.
}

func (c *client) onNetworkChanged(id int64) {
	network, err := c.caller.Network(id)
	removed := fault.Is(err, fault.UnknownNetwork)
	switch old := c.networks[id]; {
	case !c.caps.has(capNetworksNotify):
	case removed && old != nil:
		delete(c.networks, id)
		c.sendNetwork(id, nil)
	case err == nil:
		c.networks[id] = c.attributes(network)
		changed := maps.Clone(c.networks[id])
		for key, value := range old {
			if now := changed[key]; now == value {
				delete(changed, key)
			} else {
				changed[key] = now
			}
		}
		if len(changed) > 0 {
			c.sendNetwork(id, changed)
		}
	}
	if removed && id == c.network {
		c.farewell = "The network has been removed"
	}
}

var notInNames = regexp.MustCompile(`[^\pL\pN_.-]+`)

// networkName makes of a name such as "Libera Chat" one that a login can hold.
func networkName(text string) string {
	return strings.Trim(irctext.Truncate(notInNames.ReplaceAllString(text, "-"), 32), ".-")
}

// applyAttributes changes a network's settings. The context is that of a failure.
func applyAttributes(spec *bouncer.NetworkSpec, attributes irc.Tags, context ...string) error {
	address := spec.Address()
	scheme, host, port := cmp.Or(address.Scheme, "ircs"), address.Hostname(), address.Port()
	_, isIRC := defaultPorts[scheme]
	for _, key := range slices.Sorted(maps.Keys(attributes)) {
		value := attributes[key]
		valid := irctext.IsOneLine(value)
		switch key {
		case "name":
			spec.Name = networkName(value)
		case "host":
			host, valid = strings.Trim(value, "[]"), valid && isIRC && value != "" && !strings.ContainsAny(value, " /@?#")
		case "port":
			number, err := strconv.ParseUint(value, 10, 16)
			port, valid = value, isIRC && (value == "" || err == nil && number > 0)
		case "tls":
			scheme = map[string]string{"0": "irc", "1": "ircs", "": "ircs"}[value]
			valid = isIRC && scheme != ""
		case "nickname":
			spec.Nick, valid = cmp.Or(value, spec.Nick), value == "" || irctext.IsToken(value)
		case "username":
			spec.Username, valid = value, value == "" || irctext.IsToken(value)
		case "realname":
			spec.Realname = value
		case "pass":
			spec.Password = value
		case "state", "error":
			return failure(slices.Concat([]string{"READ_ONLY_ATTRIBUTE"}, context, []string{key, "Read-only attribute"}))
		default:
			return failure(slices.Concat([]string{"UNKNOWN_ATTRIBUTE"}, context, []string{key, "Unknown attribute"}))
		}
		if !valid {
			return failure(slices.Concat([]string{"INVALID_ATTRIBUTE"}, context, []string{key, "Invalid attribute value"}))
		}
	}
	if scheme != address.Scheme || host != address.Hostname() || port != address.Port() {
		spec.URL = scheme + "://" + strings.TrimSuffix(net.JoinHostPort(host, port), ":")
	}
	spec.Name = cmp.Or(spec.Name, networkName(host))
	return nil
}

// blameAttribute turns what the bouncer finds wrong with settings into the failure of an attribute.
func blameAttribute(err error, context ...string) error {
	switch {
	case fault.Is(err, fault.Conflict):
		context = append(context, "name")
	case fault.Is(err, "locked-down"):
		context = append(context, "host")
	case fault.Is(err, fault.InvalidInput):
		context = append(context, "*")
	default:
		return err
	}
	return failWith(err, append([]string{"INVALID_ATTRIBUTE"}, context...)...)
}

func (c *client) onAddNetwork(r *request) error {
	attributes := irc.ParseTags(r.Params[1])
	if attributes["host"] == "" {
		return failure{"NEED_ATTRIBUTE", "ADDNETWORK", "host", "Missing required attribute"}
	}
	spec := bouncer.NetworkSpec{Settings: link.Settings{Nick: c.nick}}
	if err := applyAttributes(&spec, attributes, "ADDNETWORK", "*"); err != nil {
		return err
	}
	var id int64
	err := c.during(r, func() (err error) {
		id, err = c.caller.AddNetwork(spec)
		return err
	})
	if err == nil {
		c.reply("BOUNCER", "ADDNETWORK", strconv.FormatInt(id, 10))
	}
	return blameAttribute(err, "ADDNETWORK", "*")
}

func (c *client) onChangeNetwork(r *request) error {
	id, err := c.networkID("CHANGENETWORK", r.Params[1])
	if err != nil {
		return err
	}
	if err = c.during(r, func() error {
		return c.caller.EditNetwork(c.ctx, id, func(spec *bouncer.NetworkSpec) error {
			return applyAttributes(spec, irc.ParseTags(r.Params[2]), "CHANGENETWORK", r.Params[1])
		})
	}); err == nil {
		c.reply("BOUNCER", "CHANGENETWORK", r.Params[1])
	}
	return blameAttribute(err, "CHANGENETWORK", r.Params[1])
}

func (c *client) onDelNetwork(r *request) error {
	id, err := c.networkID("DELNETWORK", r.Params[1])
	if err != nil {
		return err
	}
	if err = c.during(r, func() error { return c.caller.RemoveNetwork(c.ctx, id) }); err == nil {
		c.reply("BOUNCER", "DELNETWORK", r.Params[1])
	}
	return err
}
