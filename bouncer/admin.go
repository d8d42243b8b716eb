package bouncer

import (
	"errors"
	"os"
	"slices"
	"strings"

	"lurker/bouncer/link"
	"lurker/internal/accounts"
	"lurker/internal/fault"
)

// Users lists the accounts.
func (c *Caller) Users() ([]*accounts.User, error) {
	if err := c.requireAdmin(); err != nil {
		return nil, err
	}
	return c.bouncer.accounts.Users()
}

// AddUser makes an account. The first is an admin.
func (c *Caller) AddUser(name, password string, admin bool) (*accounts.User, error) {
	if err := c.requireAdmin(); err != nil {
		return nil, err
	}
	return c.bouncer.adopt(c.bouncer.accounts.AddUser(name, password, admin))
}

func (b *Bouncer) adopt(account *accounts.User, err error) (*accounts.User, error) {
	if err != nil {
		return nil, err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.users[account.ID] = newUser(b, account)
	return account, nil
}

// otherUser returns a user for an admin to act on. Admins cannot shut themselves out.
func (c *Caller) otherUser(name string) (*user, error) {
	if err := c.requireAdmin(); err != nil {
		return nil, err
	}
	u, err := c.bouncer.userByName(name)
	if err == nil && u == c.user && c.credential.Kind != ByOperator {
		return nil, fault.Invalid("you cannot do this to your own account")
	}
	return u, err
}

// SetPaused disconnects a user and leaves them only reading, or undoes that.
func (c *Caller) SetPaused(name string, paused bool) error {
	u, err := c.otherUser(name)
	if err != nil {
		return err
	}
	if err := u.changeAccount(func(account *accounts.User) error {
		account.Paused = paused
		return nil
	}); err != nil {
		return err
	}
	if u.reconcile("Account paused"); paused {
		u.hub.end(func(*Caller) bool { return true }, errPaused)
	}
	return nil
}

// DeleteUser removes an account with all its history.
func (c *Caller) DeleteUser(name string) error {
	u, err := c.otherUser(name)
	if err != nil {
		return err
	}
	b := c.bouncer
	if err := b.accounts.DeleteUser(u.id); err != nil {
		return err
	}
	b.mu.Lock()
	delete(b.users, u.id)
	b.mu.Unlock()
	return errors.Join(u.close("Account deleted"), os.RemoveAll(u.dir()))
}

const lockdownKey = "lockdown"

// Lockdown limits the hosts that users may connect to.
type Lockdown struct {
	On    bool     `json:"on"`
	Hosts []string `json:"hosts"` // in lower case; any port is allowed
}

func (l *Lockdown) check(settings link.Settings) error {
	// A proxy could lead anywhere, so it must be on the list too.
	for _, address := range []link.Settings{settings, {URL: settings.Proxy}} {
		if host := address.Address().Hostname(); l.On && address.URL != "" && !slices.Contains(l.Hosts, strings.ToLower(host)) {
			return fault.Decline("locked-down", "this server is locked down, and its admin does not allow the host %s", host)
		}
	}
	return nil
}

// Lockdown returns the instance's list of allowed hosts.
func (c *Caller) Lockdown() Lockdown { return *c.bouncer.lockdown.Load() }

// SetLockdown changes that list. It holds for every connection that a user asks for from now on, and
// after a restart; the connections that are up stay up.
func (c *Caller) SetLockdown(lockdown Lockdown) error {
	if err := c.requireAdmin(); err != nil {
		return err
	}
	next := Lockdown{On: lockdown.On}
	for _, host := range lockdown.Hosts {
		if strings.ContainsAny(host, "/ ") || strings.Count(host, ":") == 1 || host == "" {
			return fault.Invalid("%q is not a host name; leave out the scheme and the port", host)
		}
		next.Hosts = append(next.Hosts, strings.ToLower(strings.Trim(host, "[]")))
	}
	if err := c.bouncer.accounts.SetValue(lockdownKey, next); err != nil {
		return err
	}
	c.bouncer.lockdown.Store(&next)
	c.bouncer.eachUser(func(u *user) { u.reconcile("") })
	return nil
}
