package bouncer

import (
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"

	"lurker/history"
	"lurker/internal/accounts"
	"lurker/internal/fault"
)

// user is one account's live state. Reading it takes no lock; changes take turns under changing.
type user struct {
	bouncer    *Bouncer
	id         int64
	hub        hub
	attendance attendance

	changing sync.Mutex
	account  atomic.Pointer[accounts.User]
	networks atomic.Pointer[[]*network]
	closed   atomic.Bool

	opening sync.Mutex
	store   atomic.Pointer[history.Store]
	damaged atomic.Bool // the history does not open
}

func newUser(b *Bouncer, account *accounts.User) *user {
	u := &user{bouncer: b, id: account.ID}
	u.account.Store(account)
	u.networks.Store(new([]*network))
	return u
}

func (u *user) dir() string {
	return filepath.Join(u.bouncer.options.DataDir, "users", strconv.FormatInt(u.id, 10))
}

func (u *user) allNetworks() []*network { return *u.networks.Load() }

func (u *user) addNetwork(stored *accounts.Network) *network {
	n := &network{user: u, id: stored.ID}
	n.stored.Store(stored)
	u.networks.Store(new(append(slices.Clone(u.allNetworks()), n)))
	return n
}

// reconcile connects the networks that should be connected, and closes the others with a reason.
func (u *user) reconcile(reason string) {
	u.changing.Lock()
	defer u.changing.Unlock()
	var all sync.WaitGroup
	for _, n := range u.allNetworks() {
		all.Go(func() {
			defer fault.Survive()
			n.reconcile(reason)
		})
	}
	all.Wait()
}

// changeAccount stores a change of the account, and then makes it take effect.
func (u *user) changeAccount(change func(*accounts.User) error) error {
	u.changing.Lock()
	defer u.changing.Unlock()
	account := *u.account.Load()
	if err := change(&account); err != nil {
		return err
	}
	if err := u.bouncer.accounts.SaveUser(&account); err != nil {
		return err
	}
	u.account.Store(&account)
	u.hub.publish(&Event{AccountChanged: true})
	return nil
}

func (u *user) close(reason string) error {
	if u.closed.Swap(true) {
		return nil
	}
	u.reconcile(reason)
	u.hub.end(func(*Caller) bool { return true }, fault.New(fault.Unavailable, "%s", reason))
	u.opening.Lock()
	defer u.opening.Unlock()
	if store := u.store.Load(); store != nil {
		return store.Close()
	}
	return nil
}
