package uproar

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/a-h/templ"

	"lurker/bouncer"
	"lurker/internal/fault"
	"lurker/webui"
)

//go:generate go tool templ generate -log-level warn

// Section returns the Settings page for linked bots, their tools and their relays.
func (d *Driver) Section() webui.Section {
	return webui.Section{
		Path: "/settings/uproar", Title: "Uproar", Group: webui.Chat, Page: page,
		Actions: map[string]webui.Action{
			"link": d.linkAction, "change": d.changeAction, "relay": relayAction, "unrelay": unrelayAction,
			"unlink": func(r *webui.Request) (string, error) {
				bot, err := linkedBot(r, r.ID("id"))
				if err != nil {
					return "", err
				}
				return bot.Name + " is unlinked.", r.Caller.RemoveNetwork(r.Context(), bot.ID)
			},
		},
	}
}

// botView is what the page shows of a linked bot.
type botView struct {
	bouncer.Network
	HasReadToken, AllWrites bool
	Relays                  []Relay
	Channels                []webui.Choice
}

func page(r *webui.Request) (templ.Component, error) {
	networks, err := r.Caller.Networks()
	if err != nil {
		return nil, err
	}
	var bots []botView
	var ircChannels []webui.Choice
	for _, network := range networks {
		if network.Scheme != Scheme {
			ircChannels = append(ircChannels, channelChoices(r, network, network.Name+" ")...)
			continue
		}
		spec, err := r.Caller.NetworkSpec(network.ID)
		if err != nil {
			return nil, err
		}
		relays, err := Relays(r.Caller, network.ID)
		if err != nil {
			return nil, err
		}
		bots = append(bots, botView{network, spec.ReadToken != "", spec.AllWrites, relays, channelChoices(r, network, "")})
	}
	return uproarPage(r, bots, ircChannels), nil
}

// channelChoices offers a network's channels, each as "NETWORK-ID NAME".
func channelChoices(r *webui.Request, network bouncer.Network, labelPrefix string) (choices []webui.Choice) {
	channels, _ := r.Caller.Channels(r.Context(), network.ID) // A disconnected network offers none.
	for _, channel := range channels {
		choices = append(choices, webui.Choice{Value: fmt.Sprint(network.ID, " ", channel.Name), Label: labelPrefix + channel.Name})
	}
	slices.SortFunc(choices, func(a, b webui.Choice) int { return strings.Compare(a.Label, b.Label) })
	return choices
}

func splitChoice(value string) (network int64, name string) {
	id, name, _ := strings.Cut(value, " ")
	network, _ = strconv.ParseInt(id, 10, 64) // No network has the id 0.
	return network, name
}

func linkedBot(r *webui.Request, id int64) (bouncer.Network, error) {
	network, err := r.Caller.Network(id)
	if err == nil && network.Scheme != Scheme {
		err = fault.Invalid("%s is not an Uproar bot", network.Name)
	}
	return network, err
}

func (d *Driver) linkAction(r *webui.Request) (string, error) {
	if _, err := r.Caller.FindNetwork(r.Text("name")); err == nil {
		return "", fault.New(fault.Conflict, "there is a network called %s already", r.Text("name"))
	}
	_, err := d.Link(r.Context(), r.Caller, Linking{Network: r.Text("name"), BotURL: r.Text("url")})
	return "The bot is linked. Its channels appear in the chat.", err
}

func (d *Driver) changeAction(r *webui.Request) (string, error) {
	bot, err := linkedBot(r, r.ID("id"))
	if err != nil {
		return "", err
	}
	linking := Linking{Network: bot.Name, BotURL: r.Text("url"), AllWrites: new(r.Checked("all-writes"))}
	if token := r.Text("read-token"); token != "" || r.Checked("no-read-token") {
		linking.ReadToken = &token
	}
	_, err = d.Link(r.Context(), r.Caller, linking)
	return "The changes to " + bot.Name + " are saved.", err
}

func relayAction(r *webui.Request) (string, error) {
	bot, theirs := splitChoice(r.Text("uproar"))
	network, ours := splitChoice(r.Text("irc"))
	return "What is said in " + ours + " and " + theirs + " is now relayed.", AddRelay(r.Caller, bot, theirs, network, ours)
}

func unrelayAction(r *webui.Request) (string, error) {
	bot, uproarID := splitChoice(r.Text("id"))
	return "The relay has ended.", RemoveRelay(r.Caller, bot, uproarID)
}
