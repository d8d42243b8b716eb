// Package bouncer holds the users' live state, and every verb. A verb is a method of [Caller], and
// starts by checking that caller's access; MCP, the browser, IRC clients and the command line only translate.
package bouncer

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"lurker/bouncer/link"
	"lurker/internal/accounts"
	"lurker/internal/fault"
)

// Options configure a [Bouncer].
type Options struct {
	DataDir   string
	SecretKey string                 // if empty, the data folder's own
	Drivers   map[string]link.Driver // by URL scheme
	// AllowPrivateHosts lets every user, and not only admins, reach private and loopback addresses.
	AllowPrivateHosts bool
}

// Bouncer is all users of one data folder. The caller must hold that folder's lock.
type Bouncer struct {
	options  Options
	accounts *accounts.Store
	lockdown atomic.Pointer[Lockdown]
	online   atomic.Bool
	logins   throttle

	keying      sync.Mutex
	redeeming   sync.Mutex
	firstInvite string // makes the admin of an instance that has no users

	mu    sync.RWMutex
	users map[int64]*user
}

// Open loads the users of a data folder. Nothing connects until [Bouncer.Start].
func Open(ctx context.Context, options Options) (*Bouncer, error) {
	if err := refuseNewerHistories(options.DataDir); err != nil {
		return nil, err
	}
	store, err := accounts.Open(ctx, options.DataDir, options.SecretKey)
	if err != nil {
		return nil, err
	}
	b := &Bouncer{options: options, accounts: store, users: map[int64]*user{}, firstInvite: accounts.NewSecret()}
	if err := b.load(); err != nil {
		store.Close()
		return nil, err
	}
	return b, nil
}

func (b *Bouncer) load() error {
	users, usersErr := b.accounts.Users()
	networks, networksErr := b.accounts.Networks()
	b.lockdown.Store(new(Lockdown))
	if err := errors.Join(usersErr, networksErr, b.accounts.Value(lockdownKey, b.lockdown.Load())); err != nil {
		return err
	}
	for _, account := range users {
		b.users[account.ID] = newUser(b, account)
	}
	for _, stored := range networks {
		b.users[stored.UserID].addNetwork(stored)
	}
	return nil
}

// Start connects every network that should be connected.
func (b *Bouncer) Start() {
	b.online.Store(true)
	b.eachUser(func(u *user) { u.reconcile("") })
}

// Close says goodbye to the networks, and stores what is queued.
func (b *Bouncer) Close() error {
	b.online.Store(false)
	var mu sync.Mutex
	var errs []error
	b.eachUser(func(u *user) {
		err := fault.Contain(func() error { return u.close("Shutting down") }) // The exit code must tell of lost lines.
		mu.Lock()
		defer mu.Unlock()
		errs = append(errs, err)
	})
	return errors.Join(append(errs, b.accounts.Close())...)
}

// Health returns an error while some user's history cannot be stored.
func (b *Bouncer) Health() error {
	if slices.ContainsFunc(b.allUsers(), func(u *user) bool { return u.storageErr() != nil }) {
		return fault.New(fault.Unavailable, "history cannot be stored; the server's log has the cause")
	}
	return nil
}

func (b *Bouncer) allUsers() []*user {
	b.mu.RLock()
	defer b.mu.RUnlock()
	return slices.Collect(maps.Values(b.users))
}

// eachUser runs work for all users at once, since closing a link waits for its server.
func (b *Bouncer) eachUser(work func(*user)) {
	var all sync.WaitGroup
	for _, u := range b.allUsers() {
		all.Go(func() {
			defer fault.Survive()
			work(u)
		})
	}
	all.Wait()
}

// repeat does a chore for one user after the other, now and then at an interval until ctx ends.
func (b *Bouncer) repeat(ctx context.Context, interval time.Duration, failure string, chore func(*user) error) {
	for {
		for _, u := range b.allUsers() {
			if err := fault.Contain(func() error { return chore(u) }); err != nil && ctx.Err() == nil && !u.closed.Load() {
				slog.Error(failure, "user", u.account.Load().Name, "error", err)
			}
		}
		select {
		case <-time.After(interval):
		case <-ctx.Done():
			return
		}
	}
}

func (b *Bouncer) user(id int64) *user {
	b.mu.RLock()
	defer b.mu.RUnlock()
	return b.users[id]
}

func (b *Bouncer) userByName(name string) (*user, error) {
	id, err := b.accounts.UserID(name)
	if u := b.user(id); u != nil || err != nil {
		return u, err
	}
	return nil, fault.New(fault.NotFound, "there is no user called %s", name)
}
