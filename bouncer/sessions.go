package bouncer

import (
	"net/netip"

	"lurker/internal/accounts"
	"lurker/internal/fault"
)

// StartSession returns the secret of a session for a user who has just given their password.
func (c *Caller) StartSession(device string, from netip.Addr) (string, error) {
	if c.credential.Kind != ByPassword {
		return "", fault.New(fault.Forbidden, "only the password signs a browser in")
	}
	return c.bouncer.accounts.CreateSession(c.user.id, device, from.String())
}

// SessionCaller returns the user in person, whose browser has this secret.
func (b *Bouncer) SessionCaller(secret string) (*Caller, error) {
	session, err := b.accounts.UseSession(secret)
	if err != nil {
		return nil, err
	} else if session == nil {
		return nil, errSignedOut
	}
	return b.sessionCaller(session)
}

func (b *Bouncer) sessionCaller(session *accounts.Session) (*Caller, error) {
	return b.callerFor(session.UserID, Credential{Kind: BySession, ID: session.ID, Label: session.Device}, accounts.Rights{Scope: accounts.Manage})
}

// session returns the id of the caller's session, or 0 for any other credential.
func (c *Caller) session() int64 {
	if c.credential.Kind != BySession {
		return 0
	}
	return c.credential.ID
}

// Sessions lists the browsers in which the user is signed in.
func (c *Caller) Sessions() ([]*accounts.Session, error) {
	if err := c.requireInPerson(); err != nil {
		return nil, err
	}
	return c.bouncer.accounts.Sessions(c.user.id)
}

// EndSession signs a browser out at once.
func (c *Caller) EndSession(id int64) error {
	if err := c.requireInPerson(); err != nil {
		return err
	}
	if err := c.bouncer.accounts.DeleteSession(c.user.id, id); err != nil {
		return err
	}
	c.user.signOut(BySession, id)
	return nil
}
