package listener

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"lurker/bouncer"
	"lurker/bouncer/link"
	"lurker/internal/fault"
	"lurker/internal/irctext"
)

// welcome tells a client all that it would know had it been connected to the network itself.
func (c *client) welcome() error {
	greeting := "Welcome to lurker"
	if c.network != 0 {
		network, err := c.caller.Network(c.network)
		if err != nil {
			return err
		}
		c.status, c.nick = network.Status, cmp.Or(network.Nick, c.nick)
		greeting = "Welcome to " + network.Name + " through lurker,"
	}
	info := c.status.ServerInfo
	if len(info) < 4 {
		info = []string{serverName, "lurker", "i", "bklmnotv"}
	}
	c.numeric("001", greeting+" "+c.mask())
	c.numeric("002", "Your host is "+serverName+", running version "+c.server.Version)
	c.numeric("003", "Say help to "+serviceNick+" for the bouncer's commands")
	c.numeric("004", info...)
	c.followSupport()
	c.numeric("422", "Ask for the network's message of the day with /motd")
	c.followCaps()
	if c.caps.has(capNetworksNotify) {
		c.startNetworkNotices()
	}
	if c.network == 0 {
		if !c.caps.has(capNetworks) {
			c.notice("This connection is to no network. Log in as USER/NETWORK to attach to one.")
			c.runService(&request{}, serviceNick, "networks")
		}
		return nil
	}
	return c.welcomeToNetwork()
}

func (c *client) welcomeToNetwork() error {
	if c.status.UserModes != "" {
		c.send(line{source: c.mask(), command: "MODE", params: []string{c.nick, "+" + c.status.UserModes}})
	}
	if c.wasAway = c.status.Away; c.wasAway {
		c.numeric("306", "You have been marked as being away")
	}
	if c.status.State != link.Connected || c.status.Error != "" {
		c.notice("The network is " + describeState(&c.status))
	}
	channels, err := c.caller.Channels(c.ctx, c.network)
	if err != nil && !fault.Is(err, "not-connected") {
		return err
	}
	for _, state := range channels {
		c.introduce(state).stale = c.status.State != link.Connected
	}
	if c.caps.has(capChathistory) {
		return nil
	}
	return c.playBacklog()
}

func describeState(status *link.Status) string {
	if status.Error != "" {
		return string(status.State) + ": " + status.Error
	}
	return string(status.State)
}

var hiddenTokens = []string{
	// These set something on the server for the whole connection, which several clients would fight over.
	// Without them clients use ISON and capabilities.
	"MONITOR", "WATCH", "NAMESX", "UHNAMES",
	// The bouncer stands in for these.
	"CHATHISTORY", "MSGREFTYPES", "BOUNCER_NETID", "DRAFT/CHATHISTORY",
}

// followSupport sends the ISUPPORT tokens that have changed.
func (c *client) followSupport() {
	tokens := map[string]string{"CHATHISTORY": strconv.Itoa(maxHistory), "MSGREFTYPES": "msgid,timestamp"}
	for key, value := range c.status.Support.Tokens {
		if !slices.Contains(hiddenTokens, key) {
			tokens[key] = value
		}
	}
	if c.network != 0 {
		tokens["BOUNCER_NETID"] = strconv.FormatInt(c.network, 10)
	}
	if c.status.State == link.Connected && !c.status.Caps["message-tags"] {
		tokens["CLIENTTAGDENY"] = "*"
	}
	var changes []string
	for key, value := range tokens {
		if old, known := c.isupport[key]; !known || old != value {
			changes = append(changes, key+strings.Repeat("=", min(1, len(value)))+value)
		}
	}
	for key := range c.isupport {
		if _, kept := tokens[key]; !kept {
			changes = append(changes, "-"+key)
		}
	}
	if c.isupport = tokens; len(changes) > 0 {
		slices.Sort(changes)
		for _, some := range wrap(changes, 380, 12) {
			c.numeric("005", append(strings.Fields(some), "are supported by this server")...)
		}
	}
}

// onStatus passes on a change of the link. The client stays attached while the network comes and goes.
func (c *client) onStatus(event *bouncer.Event) {
	old, status := c.status, event.Status
	if c.status = *status; status.State != link.Connected {
		c.status.Support = old.Support // A link that starts afresh knows nothing yet.
		for _, ch := range c.channels {
			ch.stale = true
		}
	}
	if status.State != old.State || status.Error != old.Error {
		c.notice("The network is " + describeState(status))
	}
	if status.State != link.Connected {
		return
	}
	if old.State != link.Connected {
		if status.Nick != c.nick && irctext.IsToken(status.Nick) {
			c.send(line{source: c.mask(), command: "NICK", params: []string{status.Nick}})
			c.nick = status.Nick
		}
		if c.wasAway && !status.Away {
			c.numeric("305", "You are no longer marked as being away")
		}
	}
	if status.Support.Casemap != old.Support.Casemap {
		c.refoldChannels()
	}
	c.wasAway = status.Away
	c.followSupport()
	c.followCaps()
}

// followError tells of a fault that is not the link's, such as a full disk, which would show only as silence.
func (c *client) followError() {
	if network, err := c.caller.Network(c.network); err == nil && network.State == c.status.State && network.Error != c.status.Error {
		c.status.Error = network.Error
		c.notice("The network is " + describeState(&c.status))
	}
}
