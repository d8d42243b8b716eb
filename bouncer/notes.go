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

func (c *Caller) onNick(scope accounts.Scope, network int64, nick *string) (*network, *history.Store, error) {
	n, err := c.visibleNetwork(scope, network)
	if err != nil {
		return nil, nil, err
	} else if *nick = strings.TrimSpace(*nick); *nick == "" || len(*nick) > maxNick {
		return nil, nil, fault.Invalid("nick must be a nick of 1 to %d bytes", maxNick)
	} else if scope == accounts.Read && !c.reaches(n, *nick) {
		return nil, nil, errOutOfReach(*nick)
	}
	store, err := c.user.history()
	return n, store, err
}

// NickInfo returns the user's note on a nick, and whether it is marked as a relay bot.
func (c *Caller) NickInfo(network int64, nick string) (*history.NickInfo, error) {
	_, store, err := c.onNick(accounts.Read, network, &nick)
	if err != nil {
		return nil, err
	}
	return store.NickInfo(network, nick)
}

// SetNote writes the note on a nick. A blank one deletes it.
func (c *Caller) SetNote(ctx context.Context, network int64, nick, note string) (*history.NickInfo, error) {
	n, store, err := c.onNick(accounts.ReadWrite, network, &nick)
	if err != nil {
		return nil, err
	}
	note = irctext.Truncate(strings.TrimSpace(note), MaxNote)
	return write(ctx, c, deed{action: "set_nick_note", network: n, target: nick, text: note}, func(ctx context.Context) (*history.NickInfo, error) {
		if !c.reaches(n, nick) { // A nick is no list of targets.
			return nil, errOutOfReach(nick)
		}
		return c.announceNick(store.SetNote(ctx, network, nick, note))
	})
}

// SetRelay marks a nick as a relay bot, or unmarks it. Without a pattern the usual envelopes apply.
func (c *Caller) SetRelay(ctx context.Context, network int64, nick string, marked bool, pattern string) (*history.NickInfo, error) {
	n, store, err := c.onNick(accounts.ReadWrite, network, &nick)
	if err != nil {
		return nil, err
	}
	pattern = irctext.Truncate(strings.TrimSpace(pattern), MaxRelayPattern)
	d := deed{action: "set_relay_bot", network: n, text: "unmark " + nick} // No target: it changes how every channel reads.
	if marked {
		d.text = strings.TrimSpace("mark " + nick + " " + pattern)
	}
	return write(ctx, c, d, func(ctx context.Context) (*history.NickInfo, error) {
		return c.announceNick(store.SetRelay(ctx, network, nick, marked, pattern))
	})
}

func (c *Caller) announceNick(info *history.NickInfo, err error) (*history.NickInfo, error) {
	if err == nil {
		c.user.hub.publish(&Event{NetworkID: info.NetworkID, NickInfo: info})
	}
	return info, err
}
