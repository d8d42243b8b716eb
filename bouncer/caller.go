package bouncer

import (
	"slices"
	"strconv"
	"strings"

	"lurker/history"
	"lurker/internal/accounts"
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
	ByOperator CredentialKind = "operator" // the command line, which has the data folder itself
	ByPassword CredentialKind = "password"
	ByToken    CredentialKind = "token"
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

// Can reports whether the caller may, at present, use the verbs of a scope.
func (c *Caller) Can(scope accounts.Scope) bool { return c.Require(scope) == nil }

// Require is the check that every verb starts with, by itself or through the methods below.
func (c *Caller) Require(scope accounts.Scope) error {
	switch {
	case c.user == nil || c.user.closed.Load():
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

// network returns one of the caller's networks. Another user's is as unknown as one that does not exist.
func (c *Caller) network(scope accounts.Scope, id int64) (*network, error) {
	networks, err := c.networks(scope, 0)
	if err != nil {
		return nil, err
	}
	if at := slices.IndexFunc(networks, func(n *network) bool { return n.id == id }); at >= 0 {
		return networks[at], nil
	}
	return nil, unknownNetwork(strconv.FormatInt(id, 10), networks)
}

// networks returns one of the caller's networks, or all of them for the id 0.
func (c *Caller) networks(scope accounts.Scope, id int64) ([]*network, error) {
	if id != 0 {
		n, err := c.network(scope, id)
		return []*network{n}, err
	}
	if err := c.Require(scope); err != nil {
		return nil, err
	}
	return c.user.allNetworks(), nil
}

func unknownNetwork(wanted string, networks []*network) error {
	known := []string{}
	for _, n := range networks {
		known = append(known, strconv.FormatInt(n.id, 10)+" ("+n.stored.Load().Name+")")
	}
	if len(known) == 0 {
		return fault.New(fault.UnknownNetwork, "there is no network %s; the account has none", wanted)
	}
	return fault.New(fault.UnknownNetwork, "there is no network %s; the account has %s", wanted, strings.Join(known, ", "))
}

// history returns the caller's history, after checking the network too unless its id is 0.
func (c *Caller) history(scope accounts.Scope, network int64) (*history.Store, error) {
	if _, err := c.networks(scope, network); err != nil {
		return nil, err
	}
	return c.user.history()
}

// networkHistory is history for verbs that cannot do without a network.
func (c *Caller) networkHistory(scope accounts.Scope, network int64) (*history.Store, error) {
	if _, err := c.network(scope, network); err != nil {
		return nil, err
	}
	return c.user.history()
}
