package bouncer

import (
	"slices"
	"strconv"
	"strings"

	"lurker/internal/accounts"
	"lurker/internal/fault"
)

const maxTokens = 200

// CreateToken returns the secret of a new API token. It cannot be had again.
func (c *Caller) CreateToken(label string, rights accounts.Rights) (string, error) {
	tokens, err := c.Tokens()
	if err == nil {
		err = c.Require(accounts.Manage)
	}
	if err != nil {
		return "", err
	}
	if live := slices.DeleteFunc(tokens, func(t *accounts.Token) bool { return !t.Revoked.IsZero() }); len(live) >= maxTokens {
		return "", fault.Invalid("an account can have %d tokens; revoke one first", maxTokens)
	}
	return c.bouncer.accounts.CreateToken(c.user.id, label, rights)
}

// Tokens lists the user's API tokens, revoked ones included.
func (c *Caller) Tokens() ([]*accounts.Token, error) {
	if err := c.requireInPerson(); err != nil {
		return nil, err
	}
	return c.bouncer.accounts.Tokens(c.user.id)
}

// Token returns one of the user's API tokens, unless it has been revoked.
func (c *Caller) Token(id int64) (*accounts.Token, error) {
	tokens, err := c.Tokens()
	if err != nil {
		return nil, err
	} else if at := slices.IndexFunc(tokens, func(t *accounts.Token) bool { return t.ID == id && t.Revoked.IsZero() }); at >= 0 {
		return tokens[at], nil
	}
	return nil, fault.New(fault.NotFound, "there is no such token, or it has been revoked")
}

// EditToken replaces the rights of an API token. What it has open under the old ones ends.
func (c *Caller) EditToken(id int64, rights accounts.Rights) error {
	if err := c.Require(accounts.Manage); err != nil {
		return err
	} else if _, err := c.Token(id); err != nil {
		return err
	}
	if err := c.bouncer.accounts.SetTokenRights(c.user.id, id, rights); err != nil {
		return err
	}
	c.user.signOut(ByToken, id)
	return nil
}

// RevokeToken ends an API token at once, with the connections that it opened.
func (c *Caller) RevokeToken(id int64) error {
	if err := c.requireInPerson(); err != nil {
		return err
	}
	if err := c.bouncer.accounts.RevokeToken(c.user.id, id); err != nil {
		return err
	}
	c.user.signOut(ByToken, id)
	return nil
}

// DescribeRights names the toolsets and the guard rails in a few words each.
func (c *Caller) DescribeRights(rights accounts.Rights) (words []string) {
	for _, toolset := range rights.Toolsets {
		if rights.Has(toolset) {
			words = append(words, string(toolset))
		}
	}
	if len(rights.Only) > 0 {
		words = append(words, "only "+strings.Join(c.PlaceNames(rights.Only), " "))
	} else if rights.NoRaw {
		words = append(words, "no raw")
	}
	if rights.Ask {
		words = append(words, "asks first")
	}
	if rights.WriteLimit() != accounts.DefaultWritesPerMinute {
		words = append(words, strconv.Itoa(rights.WriteLimit())+" writes a minute")
	}
	return words
}
