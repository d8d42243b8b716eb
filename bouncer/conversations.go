package bouncer

import (
	"context"
	"slices"

	"lurker/history"
	"lurker/internal/accounts"
	"lurker/internal/fault"
	"lurker/internal/irctext"
)

// OpenBuffer returns the buffer of a channel or a nick, or for "" the server's, made or reopened if need be.
func (c *Caller) OpenBuffer(ctx context.Context, network int64, target string) (*history.Buffer, error) {
	n, err := c.networkFor(accounts.ReadWrite, network, target)
	if err != nil {
		return nil, err
	}
	kind := history.DM
	if target == "" {
		kind, target = history.Server, history.ServerBuffer(network)
	} else if err := checkToken("name", &target); err != nil {
		return nil, err
	} else if _, name := n.lastSupport().SplitStatus(target); n.lastSupport().IsChannel(name) {
		kind, target = history.Channel, name
	}
	store, err := c.user.history()
	if err != nil {
		return nil, err
	}
	return c.announceBuffer(write(ctx, c, deed{action: "open_buffer", network: n, target: target}, func(ctx context.Context) (*history.Buffer, error) {
		return store.OpenBuffer(ctx, network, target, kind)
	}))
}

func (c *Caller) changeBuffer(ctx context.Context, action string, id int64, change func(context.Context, *history.Store) (*history.Buffer, error)) error {
	store, buffer, err := c.buffer(accounts.ReadWrite, id)
	if err != nil {
		return err
	}
	d := deed{action: action, network: networkByID(c.user.allNetworks(), buffer.NetworkID), target: buffer.Name}
	return writeOnly(ctx, c, d, func(ctx context.Context) error {
		_, err := c.announceBuffer(change(ctx, store))
		return err
	})
}

// CloseBuffer leaves a buffer's channel, if it has one, and hides it until somebody speaks there. Its history stays.
func (c *Caller) CloseBuffer(ctx context.Context, id int64) error {
	buffer, err := c.Buffer(id)
	if err != nil {
		return err
	}
	switch buffer.Kind {
	case history.Server:
		return fault.Invalid("the server's buffer stays for as long as the network does")
	case history.Channel:
		_, _ = c.Part(ctx, buffer.NetworkID, buffer.Name, "") // We may not be in it, or not connected.
	}
	return c.changeBuffer(ctx, "close_buffer", id, func(ctx context.Context, store *history.Store) (*history.Buffer, error) {
		if n := networkByID(c.user.allNetworks(), buffer.NetworkID); n != nil {
			n.stopJoining(n.lastSupport().Casemap, buffer.Name)
		}
		return store.CloseBuffer(ctx, id)
	})
}

// SetMuted switches a buffer's notifications off or on.
func (c *Caller) SetMuted(ctx context.Context, id int64, muted bool) error {
	return c.changeBuffer(ctx, "set_muted", id, func(ctx context.Context, store *history.Store) (*history.Buffer, error) {
		return store.SetMuted(ctx, id, muted)
	})
}

// SetBookmark saves a message, or forgets that it was saved.
func (c *Caller) SetBookmark(ctx context.Context, id int64, saved bool) error {
	store, err := c.history(accounts.ReadWrite, 0)
	if err != nil {
		return err
	}
	return writeOnly(ctx, c, deed{action: "set_bookmark"}, func(ctx context.Context) error {
		m, err := store.SetBookmark(ctx, id, saved)
		if err == nil {
			c.user.hub.publish(&Event{NetworkID: m.NetworkID, Bookmark: m})
		}
		return err
	})
}

// Flagged returns the mentions or the bookmarks below an id (0 for the newest), newest first.
func (c *Caller) Flagged(flag history.Flags, before int64, limit int) ([]*history.Message, error) {
	store, err := c.history(accounts.Read, 0)
	if err != nil {
		return nil, err
	}
	return store.Flagged(flag, before, limit)
}

// Ignores reports whether the user has a rule for just this nick or mask.
func (c *Caller) Ignores(rule string) bool {
	return slices.ContainsFunc(c.Account().Preferences.Ignores, sameRule(IgnoreMask(rule)))
}

// IgnoresSender reports whether any of the user's rules covers a nick!user@host.
func (c *Caller) IgnoresSender(sender string) bool {
	return isIgnored(&c.user.account.Load().Preferences, sender)
}

func isIgnored(preferences *accounts.Preferences, sender string) bool {
	return slices.ContainsFunc(preferences.Ignores, func(mask string) bool { return irctext.MatchMask(mask, sender) })
}

// SetIgnored adds a rule for a nick or a mask, or removes it.
func (c *Caller) SetIgnored(rule string, ignored bool) error {
	return c.ChangePreferences(func(p *accounts.Preferences) {
		if p.Ignores = slices.DeleteFunc(p.Ignores, sameRule(IgnoreMask(rule))); ignored {
			p.Ignores = append(p.Ignores, rule)
		}
	})
}
