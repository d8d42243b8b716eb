package bouncer

import (
	"net/netip"
	"strings"

	"lurker/internal/accounts"
	"lurker/internal/fault"
)

// TokenCaller returns the caller that an API token stands for.
func (b *Bouncer) TokenCaller(secret string) (*Caller, error) {
	token, err := b.accounts.UseToken(secret)
	if err != nil {
		return nil, err
	}
	if token == nil {
		return nil, fault.New(fault.Unauthorized, "the token is unknown or revoked")
	}
	return b.callerFor(token.UserID, Credential{ByToken, token.ID, token.Label}, token.Rights)
}

func (b *Bouncer) callerFor(id int64, credential Credential, rights accounts.Rights) (*Caller, error) {
	u := b.user(id)
	if u == nil {
		return nil, errSignedOut
	}
	return &Caller{b, u, credential, rights}, nil
}

// PasswordCaller returns the user in person. Failures from one address are throttled.
func (b *Bouncer) PasswordCaller(name, password string, from netip.Addr) (*Caller, error) {
	refund, err := b.logins.charge(name, from)
	if err != nil {
		return nil, err
	}
	id, err := b.accounts.UserID(name)
	if err != nil {
		return nil, err
	}
	if fits, err := b.accounts.PasswordFits(id, password); err != nil {
		return nil, err
	} else if !fits {
		return nil, fault.New(fault.Unauthorized, "wrong name or password")
	}
	refund()
	return b.callerFor(id, Credential{Kind: ByPassword}, accounts.Rights{Scope: accounts.Manage})
}

// SecretCaller returns the caller of an IRC client, which has one field for a password or an API token.
func (b *Bouncer) SecretCaller(name, secret string, from netip.Addr) (*Caller, error) {
	if c, err := b.TokenCaller(secret); err == nil && strings.EqualFold(c.Account().Name, name) {
		return c, nil
	}
	return b.PasswordCaller(name, secret, from)
}

// GrantCaller returns the caller of an OAuth access token with full chat access. A name, if one is given,
// must be its user's. Failures from one address are throttled.
func (b *Bouncer) GrantCaller(name, secret string, from netip.Addr) (*Caller, error) {
	refund, err := b.logins.charge(name, from)
	if err != nil {
		return nil, err
	}
	c, fullChat, err := b.BearerCaller(secret)
	switch {
	case err != nil:
		return nil, err
	case name != "" && !strings.EqualFold(c.Account().Name, name):
		return nil, fault.New(fault.Unauthorized, "the token is another user's")
	case !fullChat:
		return nil, fault.New(fault.Forbidden, "this needs an OAuth grant with full chat access")
	}
	refund()
	return c, nil
}
