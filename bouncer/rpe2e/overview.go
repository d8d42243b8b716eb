package rpe2e

import (
	"fmt"
	"maps"
	"slices"
)

// Overview is what the user may see of a keyring. It holds no secret.
type Overview struct {
	Identity PublicKey
	Channels []ChannelOverview // those that are on, by name
	Peers    []Peer
	Changes  []Change
	Rules    []Rule
}

// ChannelOverview is an encrypted channel.
type ChannelOverview struct {
	Name   string
	Mode   Mode
	People []Standing
}

// Standing is how we and a peer stand on a channel.
type Standing struct {
	Contact
	Access   Access
	Readable bool // we hold their key
}

// Change is a contact that contradicts a peer.
type Change struct {
	Contact
	Description string
}

// Overview describes the keyring.
func (k *Keyring) Overview() Overview {
	k.mu.Lock()
	defer k.mu.Unlock()
	state := k.state
	o := Overview{Identity: k.identity.public, Rules: slices.Clone(state.Rules)}
	for _, peer := range state.Peers {
		o.Peers = append(o.Peers, *peer)
	}
	for _, c := range state.Changes {
		o.Changes = append(o.Changes, Change{c, state.describe(c)})
	}
	for _, name := range slices.Sorted(maps.Keys(state.Channels)) {
		if ch := state.Channels[name]; ch.Mode != Off {
			o.Channels = append(o.Channels, ch.overview(state.Peers))
		}
	}
	return o
}

func (ch *channel) overview(peers []*Peer) ChannelOverview {
	o := ChannelOverview{Name: ch.Name, Mode: ch.Mode}
	for _, peer := range peers {
		if s := ch.peek(peer); s.Access != Undecided || s.TheirKey != nil {
			o.People = append(o.People, Standing{peer.Contact, s.Access, s.TheirKey != nil})
		}
	}
	return o
}

// Channel returns a channel's overview, whose mode is Off if it is not encrypted.
func (o Overview) Channel(name string) ChannelOverview {
	if at := slices.IndexFunc(o.Channels, func(ch ChannelOverview) bool { return fold(ch.Name) == fold(name) }); at >= 0 {
		return o.Channels[at]
	}
	return ChannelOverview{Name: name}
}

// With returns the people who have some access.
func (ch ChannelOverview) With(access Access) []Standing {
	return slices.DeleteFunc(slices.Clone(ch.People), func(s Standing) bool { return s.Access != access })
}

// Phrase says what somebody with this access does, after their name.
func (a Access) Phrase() string {
	return map[Access]string{Undecided: "cannot read you", Asking: "asks to read you", Reader: "can read you", Declined: "is declined"}[a]
}

func (s *State) describe(change Contact) string {
	peer, holder := s.peerWithKey(change.Key), s.peerAt(change.Handle)
	switch {
	case holder != nil:
		return fmt.Sprintf("%s has a different key, with the words %q where they were %q", change, change.Key.Words(), holder.Key.Words())
	case peer != nil:
		return fmt.Sprintf("%s uses the key of %s from another host, with the words %q", change, peer, change.Key.Words())
	}
	return fmt.Sprintf("%s has an unknown key, with the words %q", change, change.Key.Words())
}
