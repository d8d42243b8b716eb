package bouncer

import (
	"context"
	"strings"

	"lurker/history"
	"lurker/internal/accounts"
	"lurker/internal/fault"
	"lurker/internal/irctext"
)

// Longer texts are cut to this many characters.
const (
	MaxNote         = 4096
	MaxRelayPattern = 512
)

const maxNick = 200

func (c *Caller) onNick(scope accounts.Scope, network int64, nick *string) (*history.Store, error) {
	store, err := c.networkHistory(scope, network)
	if *nick = strings.TrimSpace(*nick); err == nil && (*nick == "" || len(*nick) > maxNick) {
		return nil, fault.Invalid("nick must be a nick of 1 to %d bytes", maxNick)
	}
	return store, err
}

// NickInfo returns the user's note on a nick, and whether it is marked as a relay bot.
func (c *Caller) NickInfo(network int64, nick string) (*history.NickInfo, error) {
	store, err := c.onNick(accounts.Read, network, &nick)
	if err != nil {
		return nil, err
	}
	return store.NickInfo(network, nick)
}

// SetNote writes the note on a nick. A blank one deletes it.
func (c *Caller) SetNote(ctx context.Context, network int64, nick, note string) (*history.NickInfo, error) {
	store, err := c.onNick(accounts.ReadWrite, network, &nick)
	if err != nil {
		return nil, err
	}
	return c.announceNick(store.SetNote(ctx, network, nick, irctext.Truncate(strings.TrimSpace(note), MaxNote)))
}

// SetRelay marks a nick as a relay bot, or unmarks it. Without a pattern the usual envelopes apply.
func (c *Caller) SetRelay(ctx context.Context, network int64, nick string, marked bool, pattern string) (*history.NickInfo, error) {
	store, err := c.onNick(accounts.ReadWrite, network, &nick)
	if err != nil {
		return nil, err
	}
	return c.announceNick(store.SetRelay(ctx, network, nick, marked, irctext.Truncate(strings.TrimSpace(pattern), MaxRelayPattern)))
}

func (c *Caller) announceNick(info *history.NickInfo, err error) (*history.NickInfo, error) {
	if err == nil {
		c.user.hub.publish(&Event{NetworkID: info.NetworkID, NickInfo: info})
	}
	return info, err
}
