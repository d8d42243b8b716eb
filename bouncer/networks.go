package bouncer

import (
	"context"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"lurker/bouncer/link"
	"lurker/internal/accounts"
	"lurker/internal/fault"
	"lurker/internal/irctext"
)

const maxNetworks = 100

// Networks lists the caller's networks, oldest first.
func (c *Caller) Networks() ([]Network, error) {
	networks, err := c.visibleNetworks(accounts.Read)
	described := make([]Network, len(networks))
	for i, n := range networks {
		described[i] = n.describe()
	}
	return described, err
}

// Network describes one network.
func (c *Caller) Network(id int64) (Network, error) {
	n, err := c.visibleNetwork(accounts.Read, id)
	if err != nil {
		return Network{}, err
	}
	return n.describe(), nil
}

// FindNetwork returns the id of the network with this name or, failing that, this id.
func (c *Caller) FindNetwork(name string) (int64, error) {
	networks, err := c.visibleNetworks(accounts.Read)
	if err != nil {
		return 0, err
	}
	for _, label := range []func(*network) string{
		func(n *network) string { return n.stored.Load().Name },
		func(n *network) string { return strconv.FormatInt(n.id, 10) },
	} {
		if at := slices.IndexFunc(networks, func(n *network) bool { return strings.EqualFold(label(n), name) }); at >= 0 {
			return networks[at].id, nil
		}
	}
	return 0, unknownNetwork(name, networks)
}

// AddNetwork adds a network and connects to it.
func (c *Caller) AddNetwork(spec NetworkSpec) (int64, error) { return c.addNetwork(spec, false) }

func (c *Caller) addNetwork(spec NetworkSpec, offline bool) (int64, error) {
	if err := c.Require(accounts.Manage); err != nil {
		return 0, err
	}
	channels, err := c.checkSpec(&spec)
	if err == nil {
		err = c.bouncer.lockdown.Load().check(spec.Settings)
	}
	if err != nil {
		return 0, err
	}
	u := c.user
	u.changing.Lock()
	defer u.changing.Unlock()
	if len(u.allNetworks()) >= maxNetworks {
		return 0, fault.Invalid("an account can have %d networks", maxNetworks)
	}
	stored := &accounts.Network{UserID: u.id, Name: spec.Name, Trusted: c.IsAdmin(), Settings: spec.Settings}
	stored.Memory.Offline = offline
	setChannels(&stored.Memory, irctext.Casemap("ascii"), channels)
	if err := c.bouncer.accounts.SaveNetwork(stored); err != nil {
		return 0, err
	}
	u.addNetwork(stored).reconcile("")
	u.hub.publish(&Event{NetworkID: stored.ID, NetworkChanged: true})
	return stored.ID, nil
}

// changeNetwork runs a change of a network's links or settings, one at a time for each user.
func (c *Caller) changeNetwork(scope accounts.Scope, id int64, change func(*network) error) error {
	if err := c.Require(scope); err != nil {
		return err
	}
	c.user.changing.Lock()
	defer c.user.changing.Unlock()
	n, err := c.network(scope, id)
	if err != nil {
		return err
	}
	defer c.user.hub.publish(&Event{NetworkID: id, NetworkChanged: true})
	return change(n)
}

// EditNetwork changes a network. It reconnects unless only the name or the channels have changed.
func (c *Caller) EditNetwork(ctx context.Context, id int64, edit func(*NetworkSpec) error) error {
	return c.changeNetwork(accounts.Manage, id, func(n *network) error {
		old := n.stored.Load()
		spec := specOf(old)
		if err := edit(&spec); err != nil {
			return err
		}
		channels, err := c.checkSpec(&spec)
		reconnects, moves := !reflect.DeepEqual(spec.Settings, old.Settings), spec.URL != old.Settings.URL || spec.Proxy != old.Settings.Proxy
		if err == nil && reconnects {
			err = c.bouncer.lockdown.Load().check(spec.Settings)
		}
		if err != nil {
			return err
		}
		if err := n.save(func(stored *accounts.Network) {
			stored.Name, stored.Settings, stored.Trusted = spec.Name, spec.Settings, c.IsAdmin() || old.Trusted && !moves
			if spec.Join != specOf(old).Join {
				setChannels(&stored.Memory, n.lastSupport().Casemap, channels)
			}
			if spec.Nick != old.Settings.Nick {
				stored.Memory.Nick = ""
			}
		}); err != nil {
			return err
		}
		if reconnects {
			n.disconnect("Reconnecting")
			n.reconcile("")
		} else {
			c.followChannels(ctx, n, old.Memory)
		}
		return nil
	})
}

// followChannels joins and leaves channels as an edit of the list asks. Refusals show in the buffers.
func (c *Caller) followChannels(ctx context.Context, n *network, old link.Memory) {
	casemap, now := n.lastSupport().Casemap, n.stored.Load().Memory
	var lines []string
	for _, saved := range old.Channels {
		if saved.Join && !now.Channel(casemap, saved.Name).Join {
			lines = append(lines, "PART "+saved.Name)
		}
	}
	for _, saved := range now.Channels {
		if saved.Join && saved != old.Channel(casemap, saved.Name) {
			lines = append(lines, strings.TrimSpace("JOIN "+saved.Name+" "+saved.Key))
		}
	}
	if len(lines) > 0 {
		_, _ = c.submit(ctx, n, link.Request{Lines: lines}, nil) // If not now, the next connection joins them.
	}
}

// RemoveNetwork deletes a network with its history.
func (c *Caller) RemoveNetwork(ctx context.Context, id int64) error {
	return c.changeNetwork(accounts.Manage, id, func(n *network) error {
		store, err := c.user.history()
		if err != nil {
			return err
		}
		// History goes first: if that is cut short, the network is still there to be removed again.
		n.disconnect("")
		if err = store.DeleteNetwork(context.WithoutCancel(ctx), id); err == nil {
			err = c.bouncer.accounts.DeleteNetwork(id)
		}
		if err == nil {
			c.user.networks.Store(new(slices.DeleteFunc(slices.Clone(c.user.allNetworks()), func(other *network) bool { return other == n })))
		}
		return err
	})
}

// changeLink is changeNetwork for the changes that an agent may make.
func (c *Caller) changeLink(id int64, d deed, change func(*network) error) (err error) {
	if d.network, err = c.visibleNetwork(accounts.ReadWrite, id); err != nil {
		return err
	}
	return writeOnly(context.Background(), c, d, func(context.Context) error { return c.changeNetwork(accounts.ReadWrite, id, change) })
}

// Connect connects a network that is disconnected or waiting to try again, and with force any other too.
func (c *Caller) Connect(id int64, force bool) error {
	d := deed{action: "connect_network"}
	if force {
		d.text = "dropping the present connection"
	}
	return c.changeLink(id, d, func(n *network) error {
		if err := n.obstacle(); err != nil {
			return err
		}
		if err := n.save(func(stored *accounts.Network) { stored.Memory.Offline = false }); err != nil {
			return err
		}
		if force || n.describe().State == link.Reconnecting {
			n.disconnect("Reconnecting")
		}
		if n.reconcile(""); c.user.damaged.Load() {
			return fault.Decline("failed", "%v", errDamaged)
		}
		return nil
	})
}

// Disconnect leaves a network until the next [Caller.Connect], across restarts too.
func (c *Caller) Disconnect(id int64, reason string) error {
	return c.changeLink(id, deed{action: "disconnect_network", text: reason}, func(n *network) error {
		if err := checkLine("reason", reason); err != nil {
			return err
		}
		n.remember(func(m *link.Memory) { m.Offline = true })
		n.reconcile(irctext.Truncate(reason, 120))
		return nil
	})
}
