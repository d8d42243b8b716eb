package bouncer

import (
	"slices"
	"strings"

	"lurker/internal/accounts"
	"lurker/internal/fault"
)

// BearerCaller returns the caller that an API token or an OAuth access token stands for. Only a
// bearer with fullChat may open the doors that are made for the user's own chat clients.
func (b *Bouncer) BearerCaller(secret string) (c *Caller, fullChat bool, err error) {
	if !strings.HasPrefix(secret, accounts.AccessPrefix) {
		c, err = b.TokenCaller(secret)
		return c, false, err
	}
	ticket, err := b.accounts.UseAccessToken(secret)
	if err != nil {
		return nil, false, err
	} else if ticket == nil || ticket.Grant.Expired() {
		return nil, false, fault.New(fault.Unauthorized, "the token is unknown, expired or revoked")
	}
	grant := ticket.Grant
	c, err = b.callerFor(grant.UserID, Credential{Kind: ByGrant, ID: grant.ID, Label: grant.AppName}, grant.Rights)
	return c, err == nil && ticket.Resource == "" && grant.FullChat(), err
}

// OAuth returns the store of apps and of their codes and tokens.
func (b *Bouncer) OAuth() accounts.OAuth { return b.accounts.OAuth() }

// EndGrant ends a grant's tokens at once, with the connections that they opened.
func (b *Bouncer) EndGrant(userID, id int64) error {
	if err := b.accounts.DeleteGrant(userID, id); err != nil {
		return err
	}
	if u := b.user(userID); u != nil {
		u.signOut(ByGrant, id)
	}
	return nil
}

// Authorize records the user's consent, and completes grant.
func (c *Caller) Authorize(app *accounts.App, grant *accounts.Grant) error {
	if err := c.mayGrant(grant.Rights); err != nil {
		return err
	}
	grant.UserID = c.user.id
	return c.bouncer.accounts.AddGrant(grant, app)
}

func (c *Caller) mayGrant(rights accounts.Rights) error {
	if err := c.Require(accounts.Manage); err != nil {
		return err
	}
	return rights.Check()
}

// Grants lists the apps that the user has authorized.
func (c *Caller) Grants() ([]*accounts.Grant, error) {
	if err := c.requireInPerson(); err != nil {
		return nil, err
	}
	return c.bouncer.accounts.Grants(c.user.id)
}

// Grant returns one of them.
func (c *Caller) Grant(id int64) (*accounts.Grant, error) {
	grants, err := c.Grants()
	if err != nil {
		return nil, err
	}
	if at := slices.IndexFunc(grants, func(g *accounts.Grant) bool { return g.ID == id }); at >= 0 {
		return grants[at], nil
	}
	return nil, fault.New(fault.NotFound, "there is no authorized app with the id %d", id)
}

// SetGrantRights changes what an app may do. Its tokens stay good; its open connections end.
func (c *Caller) SetGrantRights(id int64, rights accounts.Rights) error {
	if _, err := c.Grant(id); err != nil {
		return err
	}
	if err := c.mayGrant(rights); err != nil {
		return err
	}
	if err := c.bouncer.accounts.SetGrantRights(c.user.id, id, rights); err != nil {
		return err
	}
	c.user.signOut(ByGrant, id)
	return nil
}

// RevokeGrant takes an app's access away.
func (c *Caller) RevokeGrant(id int64) error {
	if _, err := c.Grant(id); err != nil {
		return err
	}
	return c.bouncer.EndGrant(c.user.id, id)
}
