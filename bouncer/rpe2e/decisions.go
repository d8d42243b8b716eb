package rpe2e

import (
	"slices"
	"strings"

	"lurker/internal/fault"
	"lurker/internal/irctext"
)

const (
	maxChannels = 1000
	maxRules    = 100
)

// decide is act for the user's own changes.
func (k *Keyring) decide(link Link, change func(*turn) error) error {
	return k.act(link, func(t *turn) error {
		err := change(t)
		t.unsaved = t.unsaved || err == nil
		return err
	})
}

// SetMode switches a channel on or off. That sends nothing.
func (k *Keyring) SetMode(name string, mode Mode) error {
	return k.decide(Offline, func(t *turn) error {
		if ch := t.state.Channels[fold(name)]; ch != nil {
			if ch.Mode = mode; mode == Off && len(ch.Shares) == 0 {
				delete(t.state.Channels, fold(name))
			}
		} else if mode != Off && len(t.state.Channels) >= maxChannels {
			return fault.Invalid("a network can have %d encrypted channels", maxChannels)
		} else if mode != Off {
			t.state.Channels[fold(name)] = &channel{Name: name, Mode: mode, Shares: map[string]*share{}}
		}
		return nil
	})
}

// Rotate gives a channel a new key of ours, from the next message on.
func (k *Keyring) Rotate(channel string) error {
	return k.decide(Offline, func(t *turn) error {
		ch, err := t.channel(channel)
		if err == nil {
			ch.retireKey()
		}
		return err
	})
}

// Ask asks a member of a channel for their key.
func (k *Keyring) Ask(link Link, channel, nick string) error {
	return k.act(link, func(t *turn) error {
		ch, err := t.channel(channel)
		if err != nil {
			return err
		}
		member, spelling, present := t.member(ch, nick)
		if !present {
			return fault.Decline("not-in-channel", "you and %s must both be in %s", nick, channel)
		}
		t.ask(ch, spelling, member)
		return nil
	})
}

// find returns the place of the one contact that who names: by ID, fingerprint, handle, the nick of its
// latest handshake, or its nick at present. Nicks change hands, so one that fits several is refused.
func (t *turn) find(contacts []Contact, who, missing string) (int, error) {
	handles := map[string]bool{strings.ToLower(who): true}
	for _, ch := range t.state.Channels {
		if member, _, _ := t.member(ch, who); member.Handle != "" {
			handles[strings.ToLower(member.Handle)] = true
		}
	}
	var found int
	var fitting []string
	for at, c := range contacts {
		if who == c.ID() || strings.EqualFold(who, c.Key.Fingerprint()) || handles[strings.ToLower(c.Handle)] || irctext.Loose.Equal(who, c.Nick) {
			found, fitting = at, append(fitting, c.ID())
		}
	}
	if len(fitting) == 0 {
		return 0, fault.New(fault.NotFound, missing, who)
	} else if len(fitting) > 1 {
		return 0, fault.New(fault.Conflict, "%s fits more than one key; write one of these in its place: %s", who, strings.Join(fitting, " "))
	}
	return found, nil
}

func (t *turn) findPeer(who string) (*Peer, error) {
	contacts := make([]Contact, len(t.state.Peers))
	for i, peer := range t.state.Peers {
		contacts[i] = peer.Contact
	}
	at, err := t.find(contacts, who, "no key of %[1]s is known; ask for it with: e2e handshake %[1]s")
	if err != nil {
		return nil, err
	}
	return t.state.Peers[at], nil
}

// Peer returns the peer that who names.
func (k *Keyring) Peer(link Link, who string) (found Peer, err error) {
	err = k.act(link, func(t *turn) error {
		peer, err := t.findPeer(who)
		if err == nil {
			found = *peer
		}
		return err
	})
	return found, err
}

func (k *Keyring) decideOn(link Link, who string, change func(*turn, *Peer) error) (found Peer, err error) {
	err = k.decide(link, func(t *turn) error {
		peer, err := t.findPeer(who)
		if err != nil {
			return err
		}
		found = *peer
		return change(t, peer)
	})
	return found, err
}

func (k *Keyring) decideIn(link Link, name, who string, change func(*turn, *channel, *Peer) error) (Peer, error) {
	return k.decideOn(link, who, func(t *turn, peer *Peer) error {
		ch, err := t.channel(name)
		if err != nil {
			return err
		}
		return change(t, ch, peer)
	})
}

// Accept lets a peer read us on a channel.
func (k *Keyring) Accept(link Link, name, who string) (Peer, error) {
	return k.decideIn(link, name, who, func(t *turn, ch *channel, peer *Peer) error {
		if peer.Revoked {
			return fault.Invalid("you have revoked %s; undo that first with: e2e unrevoke %s", peer, who)
		}
		if member, _, present := t.member(ch, who); present && !member.is(peer.Person) {
			return fault.New(fault.Conflict, "%s is now %s, and the key known by that nick is from %s; to accept it all the same, write %s in place of the nick",
				who, member.Handle, peer.Handle, peer.ID())
		}
		t.grant(ch, peer)
		return nil
	})
}

// Decline keeps a peer from reading us on a channel, and from asking again.
func (k *Keyring) Decline(link Link, name, who string) (Peer, error) {
	return k.decideIn(link, name, who, func(_ *turn, ch *channel, peer *Peer) error {
		ch.shutOut(peer, Declined)
		return nil
	})
}

// ForgetKey drops a peer's key for a channel, which their next line makes us ask for again.
func (k *Keyring) ForgetKey(link Link, name, who string) (Peer, error) {
	return k.decideIn(link, name, who, func(_ *turn, ch *channel, peer *Peer) error {
		ch.shareWith(peer).TheirKey = nil
		return nil
	})
}

// Revoke ends all exchange with a peer, on every channel of the network.
func (k *Keyring) Revoke(link Link, who string) (Peer, error) {
	return k.decideOn(link, who, func(t *turn, peer *Peer) error {
		peer.Revoked = true
		t.state.dropShares(peer)
		t.dropChanges(func(c Contact) bool { return c.hasKey(peer.Key) })
		return nil
	})
}

// Unrevoke lets a peer ask again.
func (k *Keyring) Unrevoke(link Link, who string) (Peer, error) {
	return k.decideOn(link, who, func(_ *turn, peer *Peer) error {
		peer.Revoked = false
		return nil
	})
}

// Forget makes a peer a stranger.
func (k *Keyring) Forget(link Link, who string) (Peer, error) {
	return k.decideOn(link, who, func(t *turn, peer *Peer) error {
		t.unpin(peer)
		t.dropChanges(func(c Contact) bool { return t.state.peerWithKey(c.Key) == nil && t.state.peerAt(c.Handle) == nil })
		return nil
	})
}

func (t *turn) unpin(peer *Peer) {
	t.state.dropShares(peer)
	t.state.Peers = slices.DeleteFunc(t.state.Peers, func(other *Peer) bool { return other == peer })
}

func (t *turn) dropChanges(fits func(Contact) bool) {
	t.state.Changes = slices.DeleteFunc(t.state.Changes, fits)
}

// Reverify adopts a change. A known key keeps its access at its new handle. A new key starts with none.
func (k *Keyring) Reverify(link Link, who string) (Contact, error) {
	return k.settleChange(link, who, func(t *turn, c Contact) {
		peer, holder := t.state.peerWithKey(c.Key), t.state.peerAt(c.Handle)
		if holder != nil && holder != peer && holder.Revoked {
			holder.Handle = "" // The key stays revoked.
		} else if holder != nil && holder != peer {
			t.unpin(holder)
		}
		if peer == nil {
			peer = new(Peer)
			t.state.Peers = append(t.state.Peers, peer)
		}
		peer.Contact = c
	})
}

// Dismiss drops a change, and keeps what is pinned.
func (k *Keyring) Dismiss(link Link, who string) (Contact, error) {
	return k.settleChange(link, who, func(*turn, Contact) {})
}

func (k *Keyring) settleChange(link Link, who string, settle func(*turn, Contact)) (c Contact, err error) {
	err = k.decide(link, func(t *turn) error {
		at, err := t.find(t.state.Changes, who, "no change of key or host has been seen for %s")
		if err == nil {
			c, t.state.Changes = t.state.Changes[at], slices.Delete(slices.Clone(t.state.Changes), at, at+1)
			settle(t, c)
		}
		return err
	})
	return c, err
}

// AddRule accepts, from now on, the requests that fit a rule.
func (k *Keyring) AddRule(rule Rule) error {
	return k.decide(Offline, func(t *turn) error {
		if len(t.state.Rules) >= maxRules {
			return fault.Invalid("a network can have %d rules", maxRules)
		} else if !slices.Contains(t.state.Rules, rule) {
			t.state.Rules = append(t.state.Rules, rule)
		}
		return nil
	})
}

// RemoveRules removes the rules with a mask. Those whom they have accepted stay readers.
func (k *Keyring) RemoveRules(mask string) error {
	return k.decide(Offline, func(t *turn) error {
		fits := func(rule Rule) bool { return strings.EqualFold(rule.Mask, mask) }
		if !slices.ContainsFunc(t.state.Rules, fits) {
			return fault.New(fault.NotFound, "there is no rule for %s", mask)
		}
		t.state.Rules = slices.DeleteFunc(t.state.Rules, fits)
		return nil
	})
}
