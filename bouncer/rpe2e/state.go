package rpe2e

import (
	"bytes"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"

	"lurker/internal/irctext"
)

// State is what a keyring keeps across restarts. It holds keys, and must be stored encrypted.
type State struct {
	Channels map[string]*channel // by folded name
	Peers    []*Peer
	// Changes are contacts that contradict a peer: its key from another handle, or another key from its handle.
	Changes []Contact
	Rules   []Rule
}

// Person is somebody on IRC. The protocol knows people by their handle, ident@host.
type Person struct{ Nick, Handle string }

// is reports whether two are the same person. The nick counts only while a handle is unknown.
func (p Person) is(other Person) bool {
	if p.Handle == "" || other.Handle == "" {
		return irctext.Loose.Equal(p.Nick, other.Nick)
	}
	return strings.EqualFold(p.Handle, other.Handle)
}

// Contact is a person who has signed with a key.
type Contact struct {
	Person
	Key PublicKey
}

// ID names a contact beyond doubt, wherever a nick would do.
func (c Contact) ID() string { return c.Key.Fingerprint() + "/" + c.Handle }

func (c Contact) String() string { return c.Nick + " (" + c.Handle + ")" }

func (c Contact) hasKey(key PublicKey) bool { return bytes.Equal(c.Key, key) }

// Peer is a contact whose key and handle are pinned to each other.
type Peer struct {
	Contact
	Revoked bool
}

// Rule accepts the requests of the handles that fit a mask.
type Rule struct {
	Channel string // or empty for all of the network's
	Mask    string
}

// Mode says whether a channel is encrypted, and what becomes of a newcomer's request for our key.
type Mode string

// The modes.
const (
	Off        Mode = ""
	Normal     Mode = "normal"      // it waits for the user
	Quiet      Mode = "quiet"       // it is dropped
	AutoAccept Mode = "auto-accept" // it is granted
)

// Access says whether a peer may read us. Only the user's consent makes a reader: holding the peer's own
// key counts for nothing, since anybody can make us ask for theirs.
type Access string

// The kinds of access.
const (
	Undecided Access = ""
	Asking    Access = "asking"
	Reader    Access = "reader"
	Declined  Access = "declined"
)

// channel outlasts being switched off, so that switching it on again needs no new consent.
type channel struct {
	Name    string
	Mode    Mode
	Key     []byte // ours; made when it is next needed
	KeyMade time.Time
	Shares  map[string]*share // by fingerprint
}

// share is what we and one peer have of each other on a channel.
type share struct {
	TheirKey  []byte
	Access    Access
	HasOurKey bool // the current one

	request *heldRequest
	retryAt time.Time // after the server has refused to pass our key on
}

// fold also normalizes, as servers with Unicode names do: to them a wide or decomposed letter is the usual one.
func fold(channel string) string { return irctext.Loose.Fold(norm.NFKC.String(channel)) }

func (ch *channel) shareWith(peer *Peer) *share {
	fingerprint := peer.Key.Fingerprint()
	if ch.Shares[fingerprint] == nil {
		ch.Shares[fingerprint] = new(share)
	}
	return ch.Shares[fingerprint]
}

// peek is shareWith for reading, and takes a nil peer.
func (ch *channel) peek(peer *Peer) share {
	if peer != nil {
		if s := ch.Shares[peer.Key.Fingerprint()]; s != nil {
			return *s
		}
	}
	return share{}
}

// retireKey starts a rotation, which the next message completes.
func (ch *channel) retireKey() {
	ch.Key = nil
	for _, s := range ch.Shares {
		s.HasOurKey = false
	}
}

// shutOut leaves a peer without access, and without a key that works.
func (ch *channel) shutOut(peer *Peer, access Access) {
	s := ch.shareWith(peer)
	if s.Access == Reader {
		ch.retireKey()
	}
	s.Access, s.request = access, nil
}

// dropShares ends all that we and a peer have of each other.
func (s *State) dropShares(peer *Peer) {
	for _, ch := range s.Channels {
		ch.shutOut(peer, Undecided)
		delete(ch.Shares, peer.Key.Fingerprint())
	}
}

func (s *State) isAsking(peer *Peer) bool {
	for _, ch := range s.Channels {
		if ch.peek(peer).Access == Asking {
			return true
		}
	}
	return false
}

func (s *State) peerWithKey(key PublicKey) *Peer {
	return first(s.Peers, func(p *Peer) bool { return p.hasKey(key) })
}

func (s *State) peerAt(handle string) *Peer {
	return first(s.Peers, func(p *Peer) bool { return handle != "" && strings.EqualFold(p.Handle, handle) })
}

func first[T any](list []*T, fits func(*T) bool) *T {
	if at := slices.IndexFunc(list, fits); at >= 0 {
		return list[at]
	}
	return nil
}

// newest returns the end of a list that has grown too long.
func newest[T any](list []T, most int) []T { return slices.Delete(list, 0, max(0, len(list)-most)) }
