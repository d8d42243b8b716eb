package bouncer

import (
	"slices"
	"strings"

	"lurker/bouncer/link"
	"lurker/internal/fault"
)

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
