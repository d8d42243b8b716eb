package bouncer

import (
	"crypto/subtle"
	"strings"

	"lurker/internal/accounts"
	"lurker/internal/fault"
	"lurker/internal/irctext"
)

const maxInviteLabel = 64

// FirstInvite returns the secret that makes the admin of an instance with no users, or else "".
// It changes with each start.
func (b *Bouncer) FirstInvite() string {
	b.mu.RLock()
	defer b.mu.RUnlock()
	if len(b.users) > 0 {
		return ""
	}
	return b.firstInvite
}

// Invite returns the open invite with this secret.
func (b *Bouncer) Invite(secret string) (*accounts.Invite, error) {
	if first := b.FirstInvite(); first != "" && subtle.ConstantTimeCompare([]byte(first), []byte(secret)) == 1 {
		return &accounts.Invite{Admin: true}, nil
	}
	invite, err := b.accounts.Invite(secret)
	if invite == nil && err == nil {
		return nil, fault.New(fault.NotFound, "this link has been used, or has expired")
	}
	return invite, err
}

// Redeem makes the account of an invite, and returns its user in person.
func (b *Bouncer) Redeem(secret, name, password string) (*Caller, error) {
	b.redeeming.Lock()
	defer b.redeeming.Unlock()
	invite, err := b.Invite(secret)
	if err != nil {
		return nil, err
	} else if password == "" {
		return nil, fault.Invalid("choose a password")
	}
	account, err := b.adopt(b.accounts.AddUser(name, password, invite.Admin))
	if err == nil {
		err = b.accounts.DeleteInvite(invite.ID)
	}
	if err != nil {
		return nil, err
	}
	return b.callerFor(account.ID, Credential{Kind: ByPassword}, accounts.Rights{Scope: accounts.Manage})
}

// CreateInvite returns the secret of a new invite. It cannot be had again.
func (c *Caller) CreateInvite(label string, admin bool) (string, error) {
	if err := c.requireAdmin(); err != nil {
		return "", err
	}
	return c.bouncer.accounts.CreateInvite(c.user.id, irctext.Truncate(strings.TrimSpace(label), maxInviteLabel), admin)
}

// Invites lists the open invites.
func (c *Caller) Invites() ([]*accounts.Invite, error) {
	if err := c.requireAdmin(); err != nil {
		return nil, err
	}
	return c.bouncer.accounts.Invites()
}

// RevokeInvite ends an invite.
func (c *Caller) RevokeInvite(id int64) error {
	if err := c.requireAdmin(); err != nil {
		return err
	}
	return c.bouncer.accounts.DeleteInvite(id)
}
