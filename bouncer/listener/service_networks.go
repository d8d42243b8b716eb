package listener

import (
	"maps"
	"slices"
	"strings"

	"lurker/bouncer"
	"lurker/bouncer/link"
	"lurker/internal/fault"
)

var settings = map[string]func(*bouncer.NetworkSpec) *string{
	"name":          func(s *bouncer.NetworkSpec) *string { return &s.Name },
	"url":           func(s *bouncer.NetworkSpec) *string { return &s.URL },
	"nick":          func(s *bouncer.NetworkSpec) *string { return &s.Nick },
	"username":      func(s *bouncer.NetworkSpec) *string { return &s.Username },
	"realname":      func(s *bouncer.NetworkSpec) *string { return &s.Realname },
	"password":      func(s *bouncer.NetworkSpec) *string { return &s.Password },
	"sasl-user":     func(s *bouncer.NetworkSpec) *string { return &s.SASLUser },
	"sasl-password": func(s *bouncer.NetworkSpec) *string { return &s.SASLPassword },
	"fingerprint":   func(s *bouncer.NetworkSpec) *string { return &s.Fingerprint },
}

func settingNames() []string { return slices.Sorted(maps.Keys(settings)) }

func (k *call) describe(network bouncer.Network) {
	k.say("%s (%s, as %s) is %s", network.Name, network.Host, network.Nick, describeState(&network.Status))
}

func (k *call) networks() error {
	networks, err := k.Networks()
	for _, network := range networks {
		k.describe(network)
	}
	if len(networks) == 0 && err == nil {
		k.say("You have no networks. To make one, say: add NETWORK ircs://HOST")
	}
	return err
}

// onNetwork changes the network that the first word names, or else the client's own, and then says done.
func (k *call) onNetwork(done string, change func(id int64) error) (err error) {
	id := k.client.network
	if len(k.words) > 0 {
		id, err = k.FindNetwork(k.words[0])
	} else if id == 0 {
		err = fault.Invalid("name a network")
	}
	if err == nil {
		err = change(id)
	}
	if err == nil {
		k.say("%s", done)
	}
	return err
}

func (k *call) connect(force bool) error {
	return k.onNetwork("Connecting.", func(id int64) error { return k.Connect(id, force) })
}

func (k *call) disconnect() error {
	return k.onNetwork("Disconnected until you say connect.", func(id int64) error { return k.Disconnect(id, "") })
}

func (k *call) add() error {
	spec := bouncer.NetworkSpec{Name: k.words[0], Settings: link.Settings{URL: k.words[1], Nick: k.nick}}
	if !strings.Contains(spec.URL, "://") {
		spec.URL = "ircs://" + spec.URL
	}
	if len(k.words) > 2 {
		spec.Nick = k.words[2]
	}
	_, err := k.AddNetwork(spec)
	if err == nil {
		k.say("Added. To attach to it, log in as %s/%s", k.Account().Name, spec.Name)
	}
	return err
}

func (k *call) set() error {
	field := settings[strings.ToLower(k.words[1])]
	if field == nil {
		return fault.Invalid("the settings are %s", strings.Join(settingNames(), ", "))
	}
	return k.onNetwork("Changed.", func(id int64) error {
		return k.EditNetwork(k.client.ctx, id, func(spec *bouncer.NetworkSpec) error {
			*field(spec) = strings.Join(k.words[2:], " ")
			return nil
		})
	})
}

func (k *call) remove() error {
	const consent = "with-history"
	if !slices.Equal(k.words[1:], []string{consent}) {
		k.say("That deletes the network's history too. To go ahead, say: remove %s %s", k.words[0], consent)
		return nil
	}
	return k.onNetwork("Removed.", func(id int64) error { return k.RemoveNetwork(k.client.ctx, id) })
}
