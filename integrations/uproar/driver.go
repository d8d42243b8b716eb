// Package uproar makes an Uproar bot one of a user's networks, offers Uproar's tools on /mcp, and relays
// between its channels and IRC's.
package uproar

import (
	"net/url"
	"strings"
	"sync"

	"lurker/bouncer"
	"lurker/bouncer/link"
	"lurker/integrations/uproar/api"
	"lurker/internal/dialer"
	"lurker/internal/fault"
)

// Scheme is that of a linked bot's URL, uproar://HOST/BOT-ID. Its token is the network's password.
const Scheme = "uproar"

// Driver opens Uproar links.
type Driver struct {
	budgets sync.Map // by host, and by host and bot: they outlast a link, and users who link one bot share them
}

func botOf(s link.Settings) api.Bot {
	address := s.Address()
	return api.Bot{Host: address.Host, Plain: address.Query().Get("tls") == "off", ID: strings.TrimPrefix(address.Path, "/"),
		Token: s.Password, ReadToken: s.ReadToken}
}

func setBot(s *link.Settings, bot api.Bot) {
	address := url.URL{Scheme: Scheme, Host: bot.Host, Path: "/" + bot.ID}
	if bot.Plain {
		address.RawQuery = "tls=off"
	}
	s.URL, s.Password, s.ReadToken = address.String(), bot.Token, bot.ReadToken
}

// Check implements [link.Driver].
func (d *Driver) Check(s link.Settings) error {
	if s.Password == "" {
		return fault.Invalid("an Uproar bot is added with `lurker uproar link`, or in Settings under Uproar")
	} else if s.Proxy != "" {
		return fault.Invalid("Uproar cannot be reached through a proxy")
	}
	return botOf(s).Check()
}

// Open implements [link.Driver].
func (d *Driver) Open(settings link.Settings, host link.Host) link.Link {
	return open(d, settings, host.(bouncer.IntegrationHost))
}

func (d *Driver) client(bot api.Bot, policy dialer.Dialer) *api.Client {
	address, _ := d.budgets.LoadOrStore(bot.Host, api.NewAddressBudget())
	budgets, _ := d.budgets.LoadOrStore(bot.Host+"/"+bot.ID, api.NewBudgets(address.(*api.Budget)))
	return &api.Client{Bot: bot, Budgets: budgets.(*api.Budgets), HTTP: policy.HTTPClient()}
}
