package rpe2e

import (
	"crypto/ecdh"
	"fmt"
	"slices"
	"time"

	"lurker/internal/irctext"
)

const (
	// Lurker holds a request for 30 minutes, and forgets the secret of its own after 10.
	ownRequestTime  = 30 * time.Minute
	peerRequestTime = 9 * time.Minute
	// rekeyMemory is how long a REKEY cannot be replayed to bring an old key back.
	rekeyMemory = 90 * 24 * time.Hour
)

// ownRequest is a KEYREQ of ours that has had no answer.
type ownRequest struct {
	channel string
	to      Person
	secret  *ecdh.PrivateKey
	sent    time.Time
}

// heldRequest is a peer's KEYREQ that waits for the user.
type heldRequest struct {
	*handshake
	arrived time.Time
}

// Concerns reports whether the text of a private message is a handshake about a channel that is encrypted.
// Any other is left for an attached client that speaks the protocol itself.
func (k *Keyring) Concerns(text string) bool {
	h, err := parseHandshake(text)
	return err == nil && k.IsOn(h.channel)
}

// Receive takes in a handshake.
func (k *Keyring) Receive(link Link, from Person, text string) {
	h, err := parseHandshake(text)
	contact := Contact{Person: from}
	if err != nil || from.Handle == "" {
		return
	} else if contact.Key = h.sender; contact.hasKey(k.identity.public) {
		return
	}
	k.react(link, func(t *turn) {
		limit, handle := t.limits.keysIn, t.onKey
		if h.kind == keyRequest {
			limit, handle = t.limits.requestsIn, t.onRequest
		}
		if ch, err := t.channel(h.channel); err != nil || !limit.allow(from.Handle, t.now) {
			return
		} else if h.isAuthentic(t.identity) {
			handle(ch, contact, h)
		} else {
			t.complain(ch, from, "Ignored a forged key exchange from %s.", from.Nick)
		}
	})
}

func (t *turn) onRequest(ch *channel, from Contact, h *handshake) {
	if _, members := t.link.Channel(ch.Name); !slices.ContainsFunc(members, from.is) {
		return
	}
	peer := t.pin(ch, from)
	if peer == nil {
		return
	}
	switch s := ch.shareWith(peer); {
	case s.Access == Declined:
	case s.Access == Reader || t.acceptsUnasked(ch, peer):
		s.request = &heldRequest{h, t.now}
		t.grant(ch, peer)
	case ch.Mode == Normal:
		if s.request = (&heldRequest{h, t.now}); s.Access != Asking {
			s.Access, t.unsaved = Asking, true
			t.prompt(ch, "%s asks to read you here. Their words are %q. Answer with: /e2e accept %s, or: /e2e decline %[3]s",
				peer, peer.Key.Words(), ch.Name+" "+peer.Nick)
		}
	}
}

func (t *turn) acceptsUnasked(ch *channel, peer *Peer) bool {
	return ch.Mode == AutoAccept || slices.ContainsFunc(t.state.Rules, func(rule Rule) bool {
		return (rule.Channel == "" || fold(rule.Channel) == fold(ch.Name)) && irctext.MatchMask(rule.Mask, peer.Handle)
	})
}

// grant makes a peer a reader. If they are in the channel it sends them our key, and asks for theirs.
func (t *turn) grant(ch *channel, peer *Peer) {
	s := ch.shareWith(peer)
	if s.Access != Reader {
		t.retireKeyOlderThan(ch, minKeyAge) // The key would open whatever they have recorded.
		s.Access, t.unsaved = Reader, true
		t.tell(ch, false, "%s can now read you here. Their words are %q.", peer, peer.Key.Words())
	}
	request := s.request
	s.request = nil
	spelling, members := t.link.Channel(ch.Name)
	nicks := nicksOf(peer, members)
	if len(nicks) == 0 {
		return
	}
	to := Person{nicks[max(0, slices.Index(nicks, peer.Nick))], peer.Handle}
	answerable := request != nil && t.now.Sub(request.arrived) < peerRequestTime
	if answerable {
		t.sendKey(keyResponse, ch, request.channel, peer, to.Nick, request.ephemeral)
	}
	if s.TheirKey == nil {
		t.askPolitely(ch, to)
	}
	if !answerable { // Behind our own request, since a REKEY is taken only from somebody who is pinned.
		t.sendRekey(ch, spelling, peer, nicks)
	}
}

func (t *turn) onKey(ch *channel, from Contact, h *handshake) {
	var key []byte
	if h.kind == keyResponse {
		key = t.unwrapAnswer(from.Person, h)
	} else if t.state.peerWithKey(from.Key) != nil || t.state.peerAt(from.Handle) != nil {
		key, _ = h.unwrap(t.identity.agreement)
	}
	if key == nil {
		return
	}
	peer := t.pin(ch, from)
	if peer == nil || h.kind == rekey && !t.store.IsNew(fmt.Sprintf("rekey %x %x", h.sender, h.nonce), t.now.Add(rekeyMemory)) {
		return
	}
	if ch.peek(peer).TheirKey == nil {
		t.tell(ch, false, "You can now read %s. Their words are %q.", peer, peer.Key.Words())
	}
	t.takeKey(ch, peer, key)
}

// unwrapAnswer uses up the request that a KEYRSP answers. Nobody but who was asked can answer.
func (t *turn) unwrapAnswer(from Person, h *handshake) []byte {
	t.asked = slices.DeleteFunc(t.asked, func(r *ownRequest) bool { return t.now.Sub(r.sent) > ownRequestTime })
	for at, r := range slices.Backward(t.asked) {
		if r.channel != h.channel || !r.to.is(from) {
			continue
		}
		if key, err := h.unwrap(r.secret); err == nil {
			t.asked = slices.Delete(t.asked, at, at+1)
			return key
		}
	}
	return nil
}

// askPolitely asks a member for their key, unless that has just been done.
func (t *turn) askPolitely(ch *channel, to Person) {
	if _, spelling, present := t.member(ch, to.Nick); present && to.Handle != "" && t.limits.requestsOut.allow(to.Handle, t.now) {
		t.ask(ch, spelling, to)
	}
}

func (t *turn) ask(ch *channel, spelling string, to Person) {
	h, secret := newHandshake(keyRequest, spelling, t.identity)
	t.asked = newest(append(t.asked, &ownRequest{spelling, to, secret, t.now}), maxOwnRequests)
	t.send(h, ch, to, func(*turn, bool) {})
}

// pin returns the peer that a contact is, trusting it on first use. For one that is revoked or has
// changed it returns nil, whatever the mode.
func (t *turn) pin(ch *channel, c Contact) *Peer {
	peer, holder := t.state.peerWithKey(c.Key), t.state.peerAt(c.Handle)
	switch {
	case peer != nil && peer.Revoked:
		t.complain(ch, c.Person, "Ignored a key exchange from %s, whom you have revoked.", c.Nick)
	case peer != holder:
		t.noteChange(ch, c)
	case peer != nil:
		// The user has been told to answer a request by its nick, which so must not come to mean another key.
		if peer.Nick != c.Nick && !t.state.isAsking(peer) {
			peer.Nick, t.unsaved = c.Nick, true
		}
		return peer
	case len(t.state.Peers) >= maxPeers:
		t.complain(ch, Person{}, "Ignored a key exchange from %s: %d people are known already. Make room with: /e2e forget NICK all", c.Nick, maxPeers)
	default:
		peer = &Peer{Contact: c}
		t.state.Peers, t.unsaved = append(t.state.Peers, peer), true
		return peer
	}
	return nil
}

func (t *turn) noteChange(ch *channel, c Contact) {
	if !slices.ContainsFunc(t.state.Changes, func(known Contact) bool { return known.ID() == c.ID() }) {
		t.state.Changes, t.unsaved = newest(append(t.state.Changes, c), maxChanges), true
		t.prompt(ch, "Warning: %s. No keys are exchanged until you have checked with them, and answered: /e2e reverify %s", t.state.describe(c), c.Nick)
	}
}

// Kicked shuts out somebody who has been kicked from a channel. To read again they have to ask again.
func (k *Keyring) Kicked(link Link, channel string, who Person) {
	k.react(link, func(t *turn) {
		ch := t.state.Channels[fold(channel)]
		if ch == nil {
			return
		}
		_, members := link.Channel(channel)
		for _, peer := range t.state.Peers {
			// A peer who is not to be seen may be the one, at a new host and even under a new nick.
			switch s, unseen := ch.peek(peer), !slices.ContainsFunc(members, peer.is); {
			case s.Access != Reader && s.Access != Asking:
			case who.is(peer.Person) || unseen && irctext.Loose.Equal(who.Nick, peer.Nick):
				ch.shutOut(peer, Undecided)
				t.unsaved = true
			case unseen && s.HasOurKey:
				ch.retireKey()
				t.unsaved = true
			}
		}
	})
}
