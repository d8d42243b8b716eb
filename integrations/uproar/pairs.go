package uproar

import (
	"slices"
	"strings"
	"time"

	"lurker/bouncer"
	"lurker/internal/fault"
	"lurker/internal/irctext"
)

const maxPairs = 20

// Pair is an IRC channel and an Uproar channel between which a bot relays.
type Pair struct {
	Network  int64
	Channel  string
	UproarID string
	Since    int64 // the message id after which it holds
}

// Relay describes a pair to its user.
type Relay struct {
	Pair
	NetworkName, UproarName string
	ToUproar, ToIRC         Progress
	Problem                 string // that keeps it from working
}

// Relays lists the pairs of a linked bot.
func Relays(c *bouncer.Caller, bot int64) (relays []Relay, err error) {
	var pairs []Pair
	var directory known
	for key, value := range map[string]any{pairsKey: &pairs, directoryKey: &directory} {
		if err := c.DriverValue(bot, key, value); err != nil {
			return nil, err
		}
	}
	for _, pair := range pairs {
		network, err := c.Network(pair.Network)
		relay := Relay{Pair: pair, NetworkName: network.Name, UproarName: directory.Places[pair.UproarID].Name}
		switch {
		case err != nil:
			relay.Problem = "its IRC network has been removed"
		case c.IsEncrypted(pair.Network, pair.Channel):
			relay.Problem = "the IRC channel is encrypted"
		case directory.Places[pair.UproarID].Gone:
			relay.Problem = "the Uproar channel is gone"
		}
		for side, progress := range map[string]*Progress{uproarSide: &relay.ToUproar, ircSide: &relay.ToIRC} {
			if err := c.DriverValue(bot, pair.progressKey(side), progress); err != nil {
				return nil, err
			} else if progress.After < pair.Since { // It is from an earlier pair.
				*progress = Progress{}
			}
		}
		relays = append(relays, relay)
	}
	return relays, nil
}

// AddRelay starts relaying between a channel of a linked bot and one on an IRC network.
func AddRelay(c *bouncer.Caller, bot int64, uproarChannel string, network int64, channel string) error {
	irc, err := c.Network(network)
	if err != nil {
		return err
	}
	buffer, err := c.FindBuffer(bot, uproarChannel)
	switch channel = strings.TrimSpace(channel); {
	case err != nil:
		return err
	case buffer == nil || buffer.OutsideKey == "" || !support.IsChannel(buffer.Name):
		return fault.Invalid("the bot sees no channel %s", irctext.Truncate(uproarChannel, 100))
	case irc.Scheme == Scheme:
		return fault.Invalid("the other side must be an IRC network")
	case !irc.Support.IsChannel(channel) || !irctext.IsToken(channel) || strings.Contains(channel, ",") || len(channel) > 200:
		return fault.Invalid("%q is not an IRC channel", irctext.Truncate(channel, 100))
	case c.IsEncrypted(network, channel):
		return fault.Invalid("%s is encrypted, and a relay would publish what is said there", channel)
	}
	// Ids follow the clock, or run ahead of it under load.
	pair := Pair{Network: network, Channel: channel, UproarID: buffer.OutsideKey, Since: max(time.Now().UnixMilli(), buffer.LastID)}
	if ours, _ := c.FindBuffer(network, channel); ours != nil {
		pair.Since = max(pair.Since, ours.LastID)
	}
	var pairs []Pair
	return c.ChangeDriverValue(bot, pairsKey, &pairs, func() error {
		if len(pairs) >= maxPairs {
			return fault.Invalid("a bot can have %d relays", maxPairs)
		} else if slices.ContainsFunc(pairs, func(other Pair) bool {
			return other.UproarID == pair.UproarID || other.Network == network && irc.Support.Casemap.Equal(other.Channel, channel)
		}) {
			return fault.New(fault.Conflict, "one of these channels is relayed already")
		}
		pairs = append(pairs, pair)
		return nil
	})
}

// RemoveRelay ends the relay of an Uproar channel.
func RemoveRelay(c *bouncer.Caller, bot int64, uproarID string) error {
	var pairs []Pair
	return c.ChangeDriverValue(bot, pairsKey, &pairs, func() error {
		pairs = slices.DeleteFunc(pairs, func(pair Pair) bool { return pair.UproarID == uproarID })
		return nil
	})
}
