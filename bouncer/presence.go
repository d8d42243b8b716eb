package bouncer

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	"gopkg.in/irc.v4"

	"lurker/bouncer/link"
	"lurker/internal/accounts"
	"lurker/internal/fault"
	"lurker/internal/irctext"
)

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
		all.Go(func() (err error) {
			outcomes[i], err = c.sendLine(ctx, n, strings.TrimSuffix("AWAY :"+message, " :"))
			if fault.Is(err, "not-connected") || everywhere && fault.Is(err, "unsupported") {
				return nil
			}
			return err
		})
	}
	err = all.Wait()
	return !slices.ContainsFunc(outcomes, func(o link.Outcome) bool { return !o.Confirmed }), err
}

const maxAway = 400

// Whois is what a server says about a nick.
type Whois struct {
	Nick        string    `json:"nick"`
	User        string    `json:"user,omitempty"`
	Host        string    `json:"host,omitempty"`
	Realname    string    `json:"realname,omitempty"`
	Account     string    `json:"account,omitempty"`
	Server      string    `json:"server,omitempty"`
	ServerInfo  string    `json:"serverInfo,omitempty"`
	Channels    []string  `json:"channels,omitempty"`
	Away        string    `json:"away,omitempty"`
	IdleSeconds *int      `json:"idleSeconds,omitempty"`
	SignedOnAt  time.Time `json:"signedOnAt,omitzero"`
	Operator    bool      `json:"operator,omitempty"`
	Secure      bool      `json:"secure,omitempty"`
	Bot         bool      `json:"bot,omitempty"`
	Other       []string  `json:"other,omitempty"` // replies that have no field
}

// Whois asks the server about a nick. The answer is nil if none came in time.
func (c *Caller) Whois(ctx context.Context, network int64, nick string) (*Whois, error) {
	n, err := c.networkFor(accounts.ReadWrite, network, strings.TrimSpace(nick))
	if err = cmp.Or(err, checkToken("nick", &nick)); err != nil {
		return nil, err
	}
	outcome, err := c.sendLine(ctx, n, "WHOIS "+nick)
	if err != nil || len(outcome.Replies) == 0 {
		return nil, err
	}
	whois := &Whois{Nick: nick}
	for _, reply := range outcome.Replies {
		whois.take(reply)
	}
	if !c.reaches(n, "") { // Both can name channels that only the user may know of.
		whois.Other, whois.Channels = nil, slices.DeleteFunc(whois.Channels, func(entry string) bool {
			_, channel := n.lastSupport().SplitRanks(entry)
			return !c.reaches(n, channel)
		})
	}
	return whois, nil
}

func (w *Whois) take(reply *irc.Message) {
	switch text := irctext.Strip(reply.Trailing()); reply.Command {
	case "311":
		w.Nick, w.User, w.Host, w.Realname = reply.Param(1), reply.Param(2), reply.Param(3), text
	case "312":
		w.Server, w.ServerInfo = reply.Param(2), text
	case "313":
		w.Operator = true
	case "301":
		w.Away = text
	case "317":
		if seconds, err := strconv.Atoi(reply.Param(2)); err == nil {
			w.IdleSeconds, w.SignedOnAt = &seconds, unixTime(reply.Param(3))
		}
	case "319":
		w.Channels = append(w.Channels, strings.Fields(text)...)
	case "330":
		w.Account = reply.Param(2)
	case "335":
		w.Bot = true
	case "275", "671":
		w.Secure = true
	case "318":
	default:
		if len(reply.Params) > 2 {
			w.Other = append(w.Other, irctext.Strip(strings.Join(reply.Params[2:], " ")))
		}
	}
}
