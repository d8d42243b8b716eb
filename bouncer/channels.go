package bouncer

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"lurker/bouncer/link"
	"lurker/internal/accounts"
	"lurker/internal/fault"
	"lurker/internal/irctext"
)

// Channels returns the channels that the user is in, as last known.
func (c *Caller) Channels(ctx context.Context, network int64) ([]*link.Channel, error) {
	n, err := c.network(accounts.Read, network)
	if err != nil {
		return nil, err
	}
	l, err := n.currentLink()
	if err != nil {
		return nil, err
	}
	return l.Channels(ctx)
}

// Channel returns one of them, with its members sorted by nick.
func (c *Caller) Channel(ctx context.Context, network int64, name string) (*link.Channel, error) {
	channel, err := c.UnsortedChannel(ctx, network, name)
	if err == nil {
		sortByNick(channel.Members)
	}
	return channel, err
}

// UnsortedChannel is [Caller.Channel] without the sorting, which in a large channel is most of the cost.
func (c *Caller) UnsortedChannel(ctx context.Context, network int64, name string) (*link.Channel, error) {
	n, err := c.networkFor(accounts.Read, network, strings.TrimSpace(name))
	if err == nil {
		err = checkToken("channel", &name)
	}
	if err != nil {
		return nil, err
	}
	l, err := n.currentLink()
	if err != nil {
		return nil, err
	}
	channels, err := l.Channels(ctx, name)
	if err != nil {
		return nil, err
	} else if len(channels) == 0 {
		return nil, fault.Decline("not-in-channel", "you are not in %s", name)
	}
	return channels[0], nil
}

func sortByNick(members []link.Member) {
	type keyed struct {
		key    string
		member *link.Member
	}
	order, unsorted := make([]keyed, len(members)), slices.Clone(members)
	for i := range unsorted {
		order[i] = keyed{strings.ToLower(unsorted[i].Nick), &unsorted[i]}
	}
	slices.SortFunc(order, func(a, b keyed) int { return strings.Compare(a.key, b.key) })
	for i := range order {
		members[i] = *order[i].member
	}
}

// onChannel starts a verb that writes to a channel: it checks the scope, then the arguments, then the link.
// Whether the caller reaches the channel is left to [write].
func (c *Caller) onChannel(network int64, channel *string, argumentErr error) (*network, *link.Status, error) {
	n, err := c.visibleNetwork(accounts.ReadWrite, network)
	if err = cmp.Or(err, checkToken("channel", channel), argumentErr); err != nil {
		return nil, nil, err
	}
	_, status, err := n.connectedLink()
	if err == nil && !status.Support.IsChannel(*channel) {
		err = fault.Decline("not-a-channel", "%s is not a channel; on this network their names start with one of %s",
			*channel, status.Support.ChannelTypes)
	}
	return n, status, err
}

// Join joins a channel, with its stored key if none is given. It returns the channel that was joined,
// which is another if the server forwarded us.
func (c *Caller) Join(ctx context.Context, network int64, channel, key string) (joined string, outcome link.Outcome, err error) {
	var keyErr error
	if key = strings.TrimSpace(key); key != "" {
		keyErr = checkToken("key", &key)
	}
	n, status, err := c.onChannel(network, &channel, keyErr)
	if err == nil {
		err = checkLength("channel", channel, status.Support, "CHANNELLEN")
	}
	if err != nil {
		return "", outcome, err
	}
	d := deed{action: "join_channel", network: n, target: channel}
	if key != "" {
		d.text, d.masked = key, irctext.Masked
	}
	key = cmp.Or(key, n.stored.Load().Memory.Channel(status.Support.Casemap, channel).Key)
	outcome, err = c.writeLines(ctx, d, strings.TrimSpace("JOIN "+channel+" "+key))
	for _, reply := range outcome.Replies {
		switch reply.Command {
		case "JOIN":
			return reply.Param(0), outcome, nil // Some servers refuse first and forward after.
		case "470":
			channel = reply.Param(2)
		}
	}
	return channel, outcome, err
}

// Part leaves a channel. Its history stays.
func (c *Caller) Part(ctx context.Context, network int64, channel, reason string) (link.Outcome, error) {
	n, status, err := c.onChannel(network, &channel, checkLine("reason", reason))
	if err != nil {
		return link.Outcome{}, err
	}
	line := "PART " + channel
	if reason != "" {
		line += " :" + reason
	}
	return write(ctx, c, deed{action: "part_channel", network: n, target: channel, text: reason}, func(ctx context.Context) (link.Outcome, error) {
		// Now, and not on the server's word: one that keeps refusing us would never give it.
		n.stopJoining(status.Support.Casemap, channel)
		return c.sendLine(ctx, n, line)
	})
}

func (n *network) stopJoining(casemap irctext.Casemap, channel string) {
	n.remember(func(m *link.Memory) {
		m.ChangeChannel(casemap, channel, func(saved *link.SavedChannel) { saved.Join = false })
	})
}

// SetTopic changes a channel's topic. An empty one clears it.
func (c *Caller) SetTopic(ctx context.Context, network int64, channel, topic string) (link.Outcome, error) {
	n, status, err := c.onChannel(network, &channel, checkLine("topic", topic))
	if err == nil {
		err = checkLength("topic", topic, status.Support, "TOPICLEN")
	}
	if err != nil {
		return link.Outcome{}, err
	}
	return c.writeLines(ctx, deed{action: "set_topic", network: n, target: channel, text: topic}, "TOPIC "+channel+" :"+topic)
}

// SavedChannels returns a memory of just the channels that a network joins on connecting, and their keys.
func (c *Caller) SavedChannels(network int64) (link.Memory, error) {
	n, err := c.network(accounts.ReadWrite, network)
	if err != nil {
		return link.Memory{}, err
	}
	return link.Memory{Channels: n.stored.Load().Memory.Clone().Channels}, nil
}

// SaveChannels joins or leaves channels from the next connection on. One without a key keeps the one it has.
func (c *Caller) SaveChannels(ctx context.Context, network int64, channels ...link.SavedChannel) error {
	n, err := c.network(accounts.ReadWrite, network)
	if err != nil {
		return err
	}
	support := n.lastSupport()
	for _, wanted := range channels {
		if !support.IsChannel(wanted.Name) || !irctext.IsToken(wanted.Name+wanted.Key) || len(wanted.Name+wanted.Key) > 400 {
			return fault.Decline("not-a-channel", "%s is not a channel, or its key is not one word", irctext.Truncate(wanted.Name, 100))
		}
		d := deed{action: "part_channel", network: n, target: wanted.Name}
		if wanted.Join {
			d.action = "join_channel"
		}
		if err := writeOnly(ctx, c, d, func(context.Context) error {
			n.remember(func(m *link.Memory) {
				m.ChangeChannel(support.Casemap, wanted.Name, func(saved *link.SavedChannel) {
					saved.Join, saved.Key = wanted.Join, cmp.Or(wanted.Key, saved.Key)
				})
			})
			return nil
		}); err != nil {
			return err
		}
	}
	return nil
}
