package bouncer

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"lurker/bouncer/link"
)

// Kick removes somebody from a channel.
func (c *Caller) Kick(ctx context.Context, network int64, channel, nick, reason string) (link.Outcome, error) {
	if err := cmp.Or(checkToken("channel", &channel), checkToken("nick", &nick)); err != nil {
		return link.Outcome{}, err
	}
	return c.SendRaw(ctx, network, strings.TrimSuffix("KICK "+channel+" "+nick+" :"+reason, " :"))
}

// InviteTo invites somebody to a channel.
func (c *Caller) InviteTo(ctx context.Context, network int64, channel, nick string) (link.Outcome, error) {
	if err := cmp.Or(checkToken("channel", &channel), checkToken("nick", &nick)); err != nil {
		return link.Outcome{}, err
	}
	return c.SendRaw(ctx, network, "INVITE "+nick+" "+channel)
}

// Member returns somebody who is in a channel, or nil if they are not, or the user is not.
func (c *Caller) Member(ctx context.Context, network int64, channel, nick string) *link.Member {
	n, networkErr := c.Network(network)
	state, err := c.UnsortedChannel(ctx, network, channel)
	if cmp.Or(networkErr, err) != nil {
		return nil
	}
	if at := slices.IndexFunc(state.Members, func(m link.Member) bool { return n.Support.Casemap.Equal(m.Nick, nick) }); at >= 0 {
		return &state.Members[at]
	}
	return nil
}

// BanMask returns the mask that keeps somebody out: by their host if that is known. A mask stays as it is.
func (c *Caller) BanMask(ctx context.Context, network int64, channel, nickOrMask string) string {
	if strings.ContainsAny(nickOrMask, "!@:$~*") {
		return nickOrMask
	}
	if member := c.Member(ctx, network, channel, nickOrMask); member != nil && strings.Contains(member.Userhost, "@") {
		return "*!*" + member.Userhost[strings.Index(member.Userhost, "@"):]
	}
	return nickOrMask + "!*@*"
}
