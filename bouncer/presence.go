package bouncer

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"lurker/bouncer/link"
	"lurker/internal/accounts"
	"lurker/internal/fault"
)

const maxAway = 400

// SetNick changes the user's nick, for later connections too.
func (c *Caller) SetNick(ctx context.Context, network int64, nick string) (link.Outcome, error) {
	n, err := c.visibleNetwork(accounts.ReadWrite, network)
	if err = cmp.Or(err, checkToken("nick", &nick)); err == nil {
		err = checkLength("nick", nick, n.lastSupport(), "NICKLEN")
	}
	if err != nil {
		return link.Outcome{}, err
	}
	return c.writeLines(ctx, deed{action: "set_nick", network: n, text: nick}, "NICK "+nick)
}

// SetAway marks the user as away, or with a blank message as back, on one network or with the id 0 on all.
// A network that is not connected is told when it is. It reports whether every server has confirmed.
func (c *Caller) SetAway(ctx context.Context, network int64, message string) (confirmed bool, err error) {
	message = strings.TrimSpace(message)
	networks, err := c.networks(accounts.ReadWrite, network)
	if err = cmp.Or(err, checkLine("message", message)); err != nil {
		return false, err
	}
	if len(networks) == 0 && c.isConfined() {
		return false, errOutOfReach("")
	}
	for _, n := range networks {
		if err := checkLength("message", message, n.lastSupport(), "AWAYLEN"); err != nil {
			return false, err
		} else if len(message) > maxAway {
			return false, fault.Decline("message-too-long", "the message can have %d bytes", maxAway)
		}
	}
	d := deed{action: "set_away", network: networkByID(networks, network), text: message}
	return write(ctx, c, d, func(ctx context.Context) (bool, error) { return c.sendAway(ctx, networks, message, network == 0) })
}

func (c *Caller) sendAway(ctx context.Context, networks []*network, message string, everywhere bool) (confirmed bool, err error) {
	outcomes := make([]link.Outcome, len(networks))
	var all errgroup.Group
	for i, n := range networks {
		n.remember(func(m *link.Memory) { m.Away = message })
		all.Go(func() error {
			err := fault.Contain(func() (err error) {
				outcomes[i], err = c.sendLine(ctx, n, awayLine(message))
				return err
			})
			if fault.Is(err, "not-connected") || everywhere && fault.Is(err, "unsupported") {
				return nil
			}
			return err
		})
	}
	err = all.Wait()
	return !slices.ContainsFunc(outcomes, func(o link.Outcome) bool { return !o.Confirmed }), err
}

func awayLine(message string) string {
	if message == "" {
		return "AWAY"
	}
	return "AWAY :" + message
}
