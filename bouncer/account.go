package bouncer

import (
	"maps"
	"slices"
	"strings"

	"lurker/internal/accounts"
	"lurker/internal/fault"
	"lurker/internal/irctext"
)

const (
	maxRules      = 200
	maxRuleLength = 200
)

// SetPassword changes the user's password, and ends the other logins that were made with the old one.
func (c *Caller) SetPassword(password string) error {
	if err := c.Require(accounts.Manage); err != nil {
		return err
	}
	if err := c.bouncer.accounts.SetPassword(c.user.id, password, c.session()); err != nil {
		return err
	}
	c.user.hub.end(func(other *Caller) bool {
		return other.credential.Kind == ByPassword || other.credential.Kind == BySession && other.session() != c.session()
	}, errSignedOut)
	return nil
}

// ChangePreferences edits the user's preferences. Rules apply to the lines that arrive from now on.
func (c *Caller) ChangePreferences(change func(*accounts.Preferences)) error {
	if err := c.Require(accounts.Manage); err != nil {
		return err
	}
	return c.user.changeAccount(func(account *accounts.User) error {
		p := &account.Preferences
		p.Highlights, p.Ignores = slices.Clone(p.Highlights), slices.Clone(p.Ignores)
		p.Browser = maps.Clone(p.Browser)
		change(p)
		p.Highlights, p.Ignores = tidyRules(p.Highlights, strings.TrimSpace), tidyRules(p.Ignores, IgnoreMask)
		for _, rules := range [][]string{p.Highlights, p.Ignores} {
			if len(rules) > maxRules || slices.ContainsFunc(rules, func(rule string) bool { return len(rule) > maxRuleLength }) {
				return fault.Invalid("there can be %d rules of each kind, of %d bytes each", maxRules, maxRuleLength)
			}
		}
		return nil
	})
}

func tidyRules(rules []string, normalize func(string) string) (tidy []string) {
	for _, rule := range rules {
		rule = normalize(rule)
		if rule != "" && !slices.ContainsFunc(tidy, sameRule(rule)) {
			tidy = append(tidy, rule)
		}
	}
	return tidy
}

func sameRule(rule string) func(string) bool {
	return func(other string) bool { return irctext.Loose.Equal(rule, other) }
}

// IgnoreMask completes a nick or a user@host to a mask of nick!user@host.
func IgnoreMask(rule string) string {
	switch rule = strings.TrimSpace(rule); {
	case rule == "" || strings.Contains(rule, "!"):
		return rule
	case strings.Contains(rule, "@"):
		return "*!" + rule
	}
	return rule + "!*"
}
