package bouncer

import (
	"errors"
	"os"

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
