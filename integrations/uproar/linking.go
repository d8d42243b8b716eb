package uproar

import (
	"context"
	"crypto/rand"
	"strings"
	"time"

	"lurker/bouncer"
	"lurker/bouncer/link"
	"lurker/integrations/uproar/api"
	"lurker/internal/fault"
)

// Linking says how to link a bot, or what to change about a linked one. What it leaves empty stays as it is.
type Linking struct {
	Network   string
	BotURL    string
	ReadToken *string
	AllWrites *bool
}

func (l Linking) apply(settings *link.Settings) (err error) {
	bot := botOf(*settings)
	if old := bot; l.BotURL != "" || settings.URL == "" {
		if bot, err = api.ParseBotURL(l.BotURL); err != nil {
			return err
		} else if bot.Host == old.Host && bot.ID == old.ID {
			bot.ReadToken = old.ReadToken
		}
	}
	if l.ReadToken != nil {
		bot.ReadToken = strings.TrimSpace(*l.ReadToken)
	}
	if l.AllWrites != nil {
		settings.AllWrites = *l.AllWrites
	}
	setBot(settings, bot)
	return bot.Check()
}

// Link tries a bot's tokens and makes it a network, or changes the network of that name. It returns the id.
func (d *Driver) Link(ctx context.Context, c *bouncer.Caller, linking Linking) (int64, error) {
	spec := bouncer.NetworkSpec{Name: linking.Network, Settings: link.Settings{Nick: "bot"}}
	id, err := c.FindNetwork(linking.Network)
	if err == nil {
		spec, err = c.NetworkSpec(id)
	}
	if err != nil && !fault.Is(err, fault.UnknownNetwork) {
		return 0, err
	} else if id != 0 && spec.Address().Scheme != Scheme {
		return 0, fault.New(fault.Conflict, "%s is an IRC network; choose another name", spec.Name)
	}
	old := botOf(spec.Settings)
	if err := linking.apply(&spec.Settings); err != nil {
		return 0, err
	}
	if bot := botOf(spec.Settings); bot != old || linking.BotURL != "" {
		policy, err := c.TrialDialer(spec.Settings)
		if err == nil {
			err = try(ctx, d.client(bot, policy))
		}
		if err != nil {
			return 0, err
		}
	}
	if id == 0 {
		return c.AddNetwork(spec)
	}
	return id, c.EditNetwork(ctx, id, func(current *bouncer.NetworkSpec) error {
		current.Settings = spec.Settings
		return nil
	})
}

func try(ctx context.Context, client *api.Client) error {
	defer client.HTTP.CloseIdleConnections()
	if err := client.Probe(ctx, time.Now().Add(patience)); api.Failure(err).IsLimit() {
		return declined(err)
	} else if err != nil {
		return fault.Invalid("the bot URL does not work: %s", explain(err))
	}
	if client.ReadToken == "" {
		return nil
	}
	// Read-only callers are trusted to this token, so it must be seen to fail at a write. This one harms nothing.
	result, err := client.CallTool(ctx, api.Call{Name: "mem_delete", Arguments: map[string]string{"key": rand.Text()},
		Token: client.ReadToken, Deadline: time.Now().Add(patience)})
	if err != nil {
		return fault.Invalid("the read token does not work: %v", err)
	} else if !result.IsError || !strings.Contains(result.Text(), "read-only") {
		return fault.Invalid("Uproar does not confirm that the read token is read-only; make one with the scope read")
	}
	return nil
}

// Networks returns those of the caller's networks that are linked bots.
func Networks(c *bouncer.Caller) (linked []bouncer.Network, err error) {
	networks, err := c.Networks()
	for _, network := range networks {
		if network.Scheme == Scheme {
			linked = append(linked, network)
		}
	}
	return linked, err
}
