package bouncer

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"gopkg.in/irc.v4"

	"lurker/internal/accounts"
	"lurker/internal/irctext"
)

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
