package listener

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"lurker/bouncer/link"
	"lurker/internal/fault"
	"lurker/internal/irctext"
)

// channel is one that the client takes itself to be in.
type channel struct {
	name  string
	stale bool // the bouncer is not in it at present, and means to return
	// On attaching, clients join their channels and ask for the modes. With eighty channels that would use
	// up a minute of the network's flood limit, so the first of each is answered here.
	expectsJoin, expectsMode bool
}

func (c *client) fold(name string) string { return c.status.Support.Casemap.Fold(name) }

func (c *client) channel(name string) *channel { return c.channels[c.fold(name)] }

func (c *client) refoldChannels() {
	old := c.channels
	c.channels = map[string]*channel{}
	for _, ch := range old {
		c.channels[c.fold(ch.name)] = ch
	}
}

// introduce tells the client of a channel that the bouncer joined without it.
func (c *client) introduce(state *link.Channel) *channel {
	ch := &channel{name: state.Name, expectsJoin: true, expectsMode: true}
	c.channels[c.fold(ch.name)] = ch
	c.send(line{source: c.mask(), command: "JOIN", params: c.joinParams(ch.name, c.status.Account, c.nick)})
	c.sendJoinMarker(ch.name)
	if state.Topic != "" {
		c.sendTopic(state)
	}
	c.sendNames(state)
	return ch
}

func (c *client) joinParams(channel, account, realname string) []string {
	if c.caps.has(capExtendedJoin) {
		return []string{channel, cmp.Or(account, "*"), realname}
	}
	return []string{channel}
}

// dismiss tells the client that it is out of a channel, when the network has no line for that.
func (c *client) dismiss(ch *channel) {
	c.send(line{source: c.mask(), command: "PART", params: []string{ch.name}})
	delete(c.channels, c.fold(ch.name))
}

// followChannel catches up with a channel that has changed without a line, as on networks that are not IRC.
func (c *client) followChannel(name string) {
	if c.status.State != link.Connected {
		return
	}
	state, err := c.caller.UnsortedChannel(c.ctx, c.network, name)
	switch ch := c.channel(name); {
	case err == nil && ch == nil:
		c.introduce(state)
	case err == nil:
		ch.stale = false
	case ch != nil && fault.Is(err, "not-in-channel"):
		c.dismiss(ch)
	}
}

func (c *client) sendTopic(state *link.Channel) {
	if state.Topic == "" {
		c.numeric("331", state.Name, "No topic is set")
		return
	}
	c.numeric("332", state.Name, state.Topic)
	if !state.TopicSetAt.IsZero() {
		c.numeric("333", state.Name, state.TopicSetBy, strconv.FormatInt(state.TopicSetAt.Unix(), 10))
	}
}

func (c *client) sendNames(state *link.Channel) {
	visibility := "="
	for _, mode := range state.Modes {
		visibility = cmp.Or(map[string]string{"+s": "@", "+p": "*"}[mode.Mode], visibility)
	}
	entries := make([]string, len(state.Members))
	for i, member := range state.Members {
		entries[i] = c.namesEntry(member.Modes, maskOf(member.Nick, member.Userhost))
	}
	if slices.Sort(entries); len(entries) == 0 {
		entries = []string{c.namesEntry("", c.mask())}
	}
	for _, some := range wrap(entries, 480-len(c.nick)-len(state.Name), irctext.Unlimited) {
		c.numeric("353", visibility, state.Name, some)
	}
	c.numeric("366", state.Name, "End of /NAMES list")
}

func (c *client) namesEntry(ranks, mask string) string {
	if !c.caps.has(capUserhostInNames) {
		mask, _, _ = strings.Cut(mask, "!")
	}
	return c.symbols(ranks) + mask
}

// symbols returns the symbols of as many ranks as the client can take.
func (c *client) symbols(ranks string) string {
	symbols := c.status.Support.Symbols(ranks)
	if c.caps.has(capMultiPrefix) {
		return symbols
	}
	return symbols[:min(1, len(symbols))]
}

func (c *client) sendModes(state *link.Channel) {
	params := []string{state.Name, "+"}
	for _, mode := range state.Modes {
		if params[1] += mode.Letter(); mode.Param != "" {
			params = append(params, mode.Param)
		}
	}
	c.numeric("324", params...)
}

func (c *client) sendWho(state *link.Channel) {
	for _, member := range state.Members {
		user, host, _ := strings.Cut(member.Userhost, "@")
		presence := "H"
		if member.Away {
			presence = "G"
		}
		c.numeric("352", state.Name, user, host, serverName, member.Nick, presence+c.symbols(member.Modes), "0 "+member.Nick)
	}
}

// answerFromState answers a query that the network cannot be asked, and reports whether it was one.
// Clients wait for the ends of these replies before they use a channel.
func (c *client) answerFromState(r *request) bool {
	state, err := c.caller.Channel(c.ctx, c.network, r.Param(0))
	if err != nil {
		state = &link.Channel{Name: r.Param(0)}
	}
	switch query := len(r.Params) == 1 && err == nil; {
	case r.Command == "WHO":
		c.sendWho(state)
		c.numeric("315", state.Name, "End of /WHO list")
	case r.Command == "NAMES" && query:
		c.sendNames(state)
	case r.Command == "TOPIC" && query:
		c.sendTopic(state)
	case r.Command == "MODE" && query:
		c.sendModes(state)
	case r.Command == "MODE" && len(r.Params) == 2 && strings.TrimPrefix(r.Params[1], "+") == "b":
		c.numeric("368", state.Name, "End of channel ban list")
	case r.Command == "MODE" && c.isMe(r.Params[0]):
		c.numeric("221", "+"+c.status.UserModes)
	case r.Command == "ISON":
		c.numeric("303", "")
	default:
		return false
	}
	return true
}

func (c *client) onMode(r *request) error {
	if ch := c.channel(r.Params[0]); ch != nil && ch.expectsMode {
		ch.expectsMode = false
		if state, err := c.caller.UnsortedChannel(c.ctx, c.network, ch.name); err == nil && len(state.Modes) > 0 && len(r.Params) == 1 {
			c.sendModes(state)
			return nil
		}
	}
	return c.forward(r)
}

func (c *client) onJoin(r *request) error {
	if c.network == 0 {
		return errNoNetwork
	}
	saved, err := c.caller.SavedChannels(c.network)
	if err != nil {
		return err
	}
	var wanted []link.SavedChannel
	keys := strings.Split(r.Param(1), ",")
	for i, name := range strings.Split(r.Params[0], ",") {
		if ch := c.channel(name); ch != nil && ch.expectsJoin && !ch.stale {
			ch.expectsJoin = false
			continue
		}
		one := saved.Channel(c.status.Support.Casemap, name)
		if one.Name, one.Join = name, true; i < len(keys) {
			one.Key = cmp.Or(keys[i], one.Key)
		}
		wanted = append(wanted, one)
	}
	if len(wanted) == 0 {
		return nil
	}
	link.KeysFirst(wanted)
	names, keys := make([]string, len(wanted)), make([]string, len(wanted))
	for i, one := range wanted {
		names[i], keys[i] = one.Name, one.Key
	}
	if r.Params = []string{strings.Join(names, ",")}; keys[0] != "" {
		r.Params = append(r.Params, strings.TrimRight(strings.Join(keys, ","), ","))
	}
	if err := c.forward(r); !fault.Is(err, "not-connected") {
		return err
	}
	if err := c.caller.SaveChannels(c.ctx, c.network, wanted...); err != nil {
		return err
	}
	c.notice("The network is not connected; lurker will join " + r.Params[0] + " when it is")
	return nil
}

func (c *client) onPart(r *request) error {
	var names []string
	for name := range strings.SplitSeq(r.Params[0], ",") {
		ch := c.channel(name)
		if ch != nil {
			ch.expectsJoin = false
		}
		// The server will never confirm that we have left a channel which we are not in.
		if c.network != 0 && c.status.Support.IsChannel(name) && (ch == nil || ch.stale) {
			if err := c.caller.SaveChannels(c.ctx, c.network, link.SavedChannel{Name: name}); err != nil {
				return err
			}
		}
		if ch != nil && ch.stale {
			c.dismiss(ch)
		} else {
			names = append(names, name)
		}
	}
	if r.Params[0] = strings.Join(names, ","); len(names) == 0 {
		return nil
	}
	return c.forward(r)
}
