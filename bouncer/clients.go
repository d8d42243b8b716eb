package bouncer

import (
	"cmp"
	"context"
	"net/netip"
	"strings"

	"lurker/bouncer/link"
	"lurker/internal/accounts"
	"lurker/internal/fault"
	"lurker/internal/irctext"
)

// SecretCaller returns the caller of an IRC client, which has one field for a password or an API token.
func (b *Bouncer) SecretCaller(name, secret string, from netip.Addr) (*Caller, error) {
	if c, err := b.TokenCaller(secret); err == nil && strings.EqualFold(c.Account().Name, name) {
		return c, nil
	}
	return b.PasswordCaller(name, secret, from)
}

// GrantCaller returns the caller of an OAuth access token with full chat access. A name, if one is given,
// must be its user's. Failures from one address are throttled.
func (b *Bouncer) GrantCaller(name, secret string, from netip.Addr) (*Caller, error) {
	refund, err := b.logins.charge(name, from)
	if err != nil {
		return nil, err
	}
	c, fullChat, err := b.BearerCaller(secret)
	switch {
	case err != nil:
		return nil, err
	case name != "" && !strings.EqualFold(c.Account().Name, name):
		return nil, fault.New(fault.Unauthorized, "the token is another user's")
	case !fullChat:
		return nil, fault.New(fault.Forbidden, "this needs an OAuth grant with full chat access")
	}
	refund()
	return c, nil
}

// MayAttach returns why the caller cannot, or can no longer, be an IRC client.
func (c *Caller) MayAttach() error {
	if err := c.Require(accounts.ReadWrite); err != nil {
		return err
	} else if c.HasLimits() {
		return fault.New(fault.Forbidden, "a token with limits works only through MCP")
	}
	return nil
}

// Delivered returns the message id up to which the IRC client of this name has had a network's lines, or 0.
func (c *Caller) Delivered(network int64, client string) (int64, error) {
	if _, err := c.network(accounts.Read, network); err != nil {
		return 0, err
	}
	return c.bouncer.accounts.Delivered(network, client)
}

// SetDelivered moves that id forward. It is a record of reading, and so works for a paused user too.
func (c *Caller) SetDelivered(network int64, client string, id int64) error {
	if _, err := c.network(accounts.Read, network); err != nil {
		return err
	}
	return c.bouncer.accounts.SetDelivered(network, client, id)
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
