package bouncer

import (
	"crypto/ecdh"
	"crypto/rand"
	"net/url"
	"slices"

	"lurker/internal/accounts"
	"lurker/internal/fault"
)

const (
	pushKeyName     = "push key"
	maxPushEndpoint = 2048
)

// PushKey returns the key by which push services know this instance.
func (b *Bouncer) PushKey() (*ecdh.PrivateKey, error) {
	b.keying.Lock()
	defer b.keying.Unlock()
	var stored []byte
	if err := b.accounts.Value(pushKeyName, &stored); err != nil {
		return nil, err
	} else if stored != nil {
		return ecdh.P256().NewPrivateKey(stored)
	}
	key, err := ecdh.P256().GenerateKey(rand.Reader)
	if err != nil {
		return nil, err
	}
	return key, b.accounts.SetValue(pushKeyName, key.Bytes())
}

// PushCallers returns the callers of the browsers that take notifications.
func (b *Bouncer) PushCallers() (callers []*Caller, err error) {
	sessions, err := b.accounts.PushSessions()
	for _, session := range sessions {
		if c, err := b.sessionCaller(session); err == nil {
			callers = append(callers, c)
		}
	}
	return callers, err
}

// PushTarget returns where this browser's notifications go, or nil. It fails once the browser is signed out.
func (c *Caller) PushTarget() (*accounts.PushTarget, error) {
	sessions, err := c.Sessions()
	if err != nil {
		return nil, err
	}
	at := slices.IndexFunc(sessions, func(s *accounts.Session) bool { return s.ID == c.session() })
	if at < 0 {
		return nil, errSignedOut
	}
	return sessions[at].Push, nil
}

// SetPushTarget says where this browser's notifications go, or with nil that it wants none.
func (c *Caller) SetPushTarget(target *accounts.PushTarget) error {
	if err := c.requireInPerson(); err != nil {
		return err
	}
	if target != nil {
		endpoint, err := url.Parse(target.Endpoint)
		if err != nil || len(target.Endpoint+target.Auth+target.P256dh) > maxPushEndpoint || target.Auth == "" || target.P256dh == "" ||
			endpoint.Scheme != "https" && (endpoint.Scheme != "http" || !c.Dialer().AllowPrivate) {
			return fault.Invalid("the browser gave no usable push subscription")
		}
	}
	return c.bouncer.accounts.SetPush(c.session(), target)
}
