package bouncer

import (
	"errors"

	"lurker/internal/accounts"
	"lurker/internal/dialer"
	"lurker/internal/fault"
)

var (
	errSignedOut = fault.New(fault.Unauthorized, "this login has ended")
	errPaused    = fault.New(fault.Forbidden, "the account is paused, and can only read")
)

// CredentialKind says how a caller got in.
type CredentialKind string

// The kinds of credentials.
const (
	ByOperator    CredentialKind = "operator" // the command line, which has the data folder itself
	ByPassword    CredentialKind = "password"
	ByToken       CredentialKind = "token"
	BySession     CredentialKind = "session"     // a browser that has signed in
	ByGrant       CredentialKind = "grant"       // an app that has signed in with OAuth
	ByIntegration CredentialKind = "integration" // a link that acts for its user by itself, as a relay does
)

// Credential is what a caller got in with.
type Credential struct {
	Kind  CredentialKind
	ID    int64
	Label string
}

// Caller is somebody acting for a user, with the rights of one credential. Each connection has its own.
type Caller struct {
	bouncer    *Bouncer
	user       *user // nil for an operator who has not named one
	credential Credential
	rights     accounts.Rights
}

// Operator returns the caller of the command line. It may do anything, but has no user until [Caller.As].
func (b *Bouncer) Operator() *Caller {
	return &Caller{bouncer: b, credential: Credential{Kind: ByOperator}, rights: accounts.Rights{Scope: accounts.Manage}}
}

// As returns the operator acting for a user.
func (c *Caller) As(name string) (*Caller, error) {
	if c.credential.Kind != ByOperator {
		return nil, fault.New(fault.Forbidden, "only the operator can act for another user")
	}
	u, err := c.bouncer.userByName(name)
	return &Caller{c.bouncer, u, c.credential, c.rights}, err
}

// Account returns the user for whom the caller acts.
func (c *Caller) Account() accounts.User { return *c.user.account.Load() }

// Credential returns what the caller got in with.
func (c *Caller) Credential() Credential { return c.credential }

// Rights returns what the caller's credential allows.
func (c *Caller) Rights() accounts.Rights { return c.rights }

// HasLimits reports whether the credential has a guard rail, which only MCP can honour.
func (c *Caller) HasLimits() bool { return c.rights.HasLimits() }

// Can reports whether the caller may, at present, use the verbs of a scope.
func (c *Caller) Can(scope accounts.Scope) bool { return c.Require(scope) == nil }

// Require is the check that every verb starts with, by itself or in asking for a network or the history.
func (c *Caller) Require(scope accounts.Scope) error {
	switch {
	case c.user == nil || c.user.closed.Load() || c.rights.Expired():
		return errSignedOut
	case !c.rights.Scope.Covers(scope):
		return fault.New(fault.Forbidden, "this needs the scope %s, and the credential has %s", scope, c.rights.Scope)
	case scope != accounts.Read && c.user.account.Load().Paused && c.credential.Kind != ByOperator:
		return errPaused
	}
	return nil
}

// IsAdmin reports whether the caller may run the instance.
func (c *Caller) IsAdmin() bool {
	return c.credential.Kind == ByOperator || c.Can(accounts.Manage) && c.Account().Admin
}

func (c *Caller) requireAdmin() error {
	if !c.IsAdmin() {
		return fault.New(fault.Forbidden, "only an admin can do this")
	}
	return nil
}

// requireInPerson lets even a paused user see their credentials and take them back.
func (c *Caller) requireInPerson() error {
	if err := c.Require(accounts.Manage); !errors.Is(err, errPaused) {
		return err
	}
	return nil
}

func (u *user) signOut(kind CredentialKind, id int64) {
	u.hub.end(func(c *Caller) bool { return c.credential.Kind == kind && c.credential.ID == id }, errSignedOut)
}

// Dialer returns the dialer for a host that this caller has named, other than a saved network's.
func (c *Caller) Dialer() dialer.Dialer {
	return dialer.Dialer{AllowPrivate: c.IsAdmin() || c.bouncer.options.AllowPrivateHosts}
}
