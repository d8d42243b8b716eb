package bouncer

import (
	"cmp"
	"log/slog"
	"reflect"
	"sync"
	"sync/atomic"
	"time"

	"lurker/bouncer/link"
	"lurker/bouncer/rpe2e"
	"lurker/internal/accounts"
	"lurker/internal/fault"
	"lurker/internal/irctext"
)

// network is one of a user's networks, connected or not. Links are opened and closed under user.changing.
type network struct {
	user *user
	id   int64

	saving  sync.Mutex
	unsaved bool // guarded by saving
	stored  atomic.Pointer[accounts.Network]
	link    atomic.Pointer[link.Link] // nil while disconnected
	support atomic.Pointer[irctext.Support]
	keys    atomic.Pointer[rpe2e.Keyring] // nil until needed
}

// Network describes a network to its user.
type Network struct {
	ID     int64
	Name   string
	Scheme string // of its URL
	Host   string
	link.Status
}

func (n *network) describe() Network {
	stored := n.stored.Load()
	address := stored.Settings.Address()
	info := Network{ID: n.id, Name: stored.Name, Scheme: address.Scheme, Host: address.Host}
	if l := n.link.Load(); l != nil {
		info.Status = *(*l).Status()
	} else {
		info.Status = link.Status{State: link.Disconnected, Nick: stored.Settings.Nick, Support: n.lastSupport()}
		if err := n.obstacle(); err != nil {
			info.Error = err.Error()
		}
	}
	if err := n.user.storageErr(); err != nil {
		info.Error = err.Error()
	}
	return info
}

// lastSupport returns the server's rules as they were when it was last connected.
func (n *network) lastSupport() *irctext.Support {
	return cmp.Or(n.support.Load(), irctext.DefaultSupport)
}

// currentLink returns the link, which may be reconnecting.
func (n *network) currentLink() (link.Link, error) {
	if l := n.link.Load(); l != nil {
		return *l, nil
	}
	return nil, link.NotConnected()
}

// connectedLink returns the link and its status if it can send now.
func (n *network) connectedLink() (link.Link, *link.Status, error) {
	l, err := n.currentLink()
	if err != nil {
		return nil, nil, err
	}
	if status := l.Status(); status.State == link.Connected {
		return l, status, nil
	}
	return nil, nil, link.NotConnected()
}

// obstacle returns why the network may not connect, whatever its user wishes.
func (n *network) obstacle() error {
	b, settings := n.user.bouncer, n.stored.Load().Settings
	if n.user.account.Load().Paused {
		return errPaused
	}
	if b.options.Drivers[settings.Address().Scheme] == nil {
		return fault.Decline("failed", "this program has no driver for the network's URL")
	}
	return cmp.Or(b.lockdown.Load().check(settings), n.checkKeys())
}

// reconcile opens or closes the link, to match what the user and the admins want.
func (n *network) reconcile(reason string) {
	b, stored := n.user.bouncer, n.stored.Load()
	if !b.online.Load() || n.user.closed.Load() || n.user.account.Load().Paused || stored.Memory.Offline {
		n.disconnect(reason)
	} else if store, err := n.user.history(); err == nil && n.link.Load() == nil && n.obstacle() == nil {
		n.link.Store(new(b.options.Drivers[stored.Settings.Address().Scheme].Open(stored.Settings, newHost(n, store))))
		n.user.hub.publish(&Event{NetworkID: n.id, NetworkChanged: true})
	}
}

func (n *network) disconnect(reason string) {
	if l := n.link.Swap(nil); l != nil {
		(*l).Close(reason)
		// Through the writer's queue, so that it comes after the link's last events.
		newHost(n, n.user.store.Load()).Emit(&link.Event{Status: new(n.describe().Status)})
	}
}

// save stores a change of the network, and then makes it visible.
func (n *network) save(change func(*accounts.Network)) error {
	n.saving.Lock()
	defer n.saving.Unlock()
	next := n.changed(change)
	if next == nil {
		return nil
	}
	if err := n.user.bouncer.accounts.SaveNetwork(next); err != nil {
		return err
	}
	n.stored.Store(next)
	return nil
}

// remember is save for what a link learns, which holds even while it cannot be stored.
func (n *network) remember(change func(*link.Memory)) {
	n.saving.Lock()
	defer n.saving.Unlock()
	if next := n.changed(func(stored *accounts.Network) { change(&stored.Memory) }); next != nil {
		n.stored.Store(next)
		if err := n.user.bouncer.accounts.SaveNetwork(next); err != nil && !n.unsaved {
			slog.Error("could not store a network's state", "network", n.id, "error", err)
			n.unsaved = true
			time.AfterFunc(storageRetry, n.saveAgain)
		}
	}
}

func (n *network) saveAgain() {
	defer fault.Survive()
	n.saving.Lock()
	defer n.saving.Unlock()
	if n.unsaved = !n.user.closed.Load() && n.user.bouncer.accounts.SaveNetwork(n.stored.Load()) != nil; n.unsaved {
		time.AfterFunc(storageRetry, n.saveAgain)
	}
}

// changed returns a changed copy of the stored network, or nil if the change makes no difference.
func (n *network) changed(change func(*accounts.Network)) *accounts.Network {
	old := n.stored.Load()
	next := *old
	next.Memory = old.Memory.Clone()
	if change(&next); reflect.DeepEqual(&next, old) {
		return nil
	}
	return &next
}
