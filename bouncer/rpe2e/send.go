package rpe2e

import (
	"time"

	"lurker/internal/fault"
)

const (
	maxKeyAge = 7 * 24 * time.Hour
	// Readers who come and go rotate the key no more often than this, since Lurker blocks whoever sends it
	// four handshakes in a minute.
	minKeyAge = 10 * time.Minute
	// A reader may be in a channel twice, as when their old connection has yet to time out.
	maxNicksPerReader = 3
)

// Seal encrypts a line of text into chunks of at most room bytes, for a PRIVMSG to the target that it returns.
// Readers who lack the key are sent it first.
func (k *Keyring) Seal(link Link, channel, text string, room int) (target string, chunks []Chunk, err error) {
	pieces, err := split(text, room)
	if err != nil {
		return "", nil, err
	}
	err = k.act(link, func(t *turn) error {
		ch, err := t.channel(channel)
		if err != nil {
			return err
		}
		spelling, members := link.Channel(channel)
		if len(members) == 0 {
			return fault.Decline("not-in-channel", "you are not in %s", channel)
		}
		t.supplyReaders(ch, spelling, members)
		target, chunks = spelling, seal(t.ownKey(ch), spelling, pieces, t.now)
		return nil
	})
	return target, chunks, err
}

func (t *turn) ownKey(ch *channel) []byte {
	if ch.Key == nil {
		ch.Key, ch.KeyMade, t.unsaved = random(keySize), t.now, true
	}
	return ch.Key
}

func (t *turn) retireKeyOlderThan(ch *channel, age time.Duration) {
	if ch.Key != nil && t.now.Sub(ch.KeyMade) > age {
		ch.retireKey()
		t.unsaved = true
	}
}

// supplyReaders rotates the key if that is due, and gives it to the readers in the channel who lack it.
// The others get it with the first message after their return.
func (t *turn) supplyReaders(ch *channel, spelling string, members []Person) {
	t.retireKeyOlderThan(ch, maxKeyAge)
	present := map[*Peer][]string{}
	for _, peer := range t.state.Peers {
		if s := ch.peek(peer); s.Access == Reader {
			if present[peer] = nicksOf(peer, members); s.HasOurKey && present[peer] == nil {
				t.retireKeyOlderThan(ch, minKeyAge)
			}
		}
	}
	for peer, nicks := range present {
		if s := ch.peek(peer); !s.HasOurKey && !t.now.Before(s.retryAt) {
			t.sendRekey(ch, spelling, peer, nicks)
		}
	}
}

func nicksOf(peer *Peer, members []Person) (nicks []string) {
	for _, member := range members {
		if member.is(peer.Person) && len(nicks) < maxNicksPerReader {
			nicks = append(nicks, member.Nick)
		}
	}
	return nicks
}

func (t *turn) sendRekey(ch *channel, spelling string, peer *Peer, nicks []string) {
	for _, nick := range nicks {
		if recipient, err := peer.Key.montgomery(); err == nil {
			t.sendKey(rekey, ch, spelling, peer, nick, recipient)
		}
	}
}

// sendKey is the one place where our key leaves, and it goes to readers only.
func (t *turn) sendKey(kind string, ch *channel, spelling string, peer *Peer, nick string, recipient []byte) {
	s := ch.shareWith(peer)
	h, secret := newHandshake(kind, spelling, t.identity)
	if s.Access != Reader || h.wrap(t.ownKey(ch), secret, recipient) != nil {
		return
	}
	s.HasOurKey, t.unsaved = true, true
	t.send(h, ch, Person{nick, peer.Handle}, func(t *turn, refused bool) {
		if s.HasOurKey, t.unsaved = false, true; refused {
			s.retryAt = t.now.Add(time.Minute)
		}
	})
}

// send signs and sends a handshake. If it does not arrive, undo runs in a turn of its own.
func (t *turn) send(h *handshake, ch *channel, to Person, undo func(t *turn, refused bool)) {
	h.sign(t.identity)
	t.later(func() {
		t.link.Notice(to.Nick, h.String(), func(err error) {
			t.react(t.link, func(t *turn) {
				refused := !fault.Is(err, "not-connected")
				if undo(t, refused); refused {
					t.complain(ch, to, "Could not exchange keys with %s: %v", to.Nick, err)
				}
			})
		})
	})
}
