package bouncer

import (
	"errors"
	"log/slog"
	"time"

	"lurker/bouncer/link"
	"lurker/bouncer/rpe2e"
	"lurker/internal/fault"
)

var errNoEncryption = link.Unsupported("encrypted channels")

// keyring loads the network's keys when they are first needed.
func (n *network) keyring() (*rpe2e.Keyring, error) {
	if keys := n.keys.Load(); keys != nil {
		return keys, nil
	}
	store := n.user.bouncer.accounts
	seed, seedErr := store.IdentitySeed(n.user.id)
	state, stateErr := store.Keyring(n.id)
	if err := errors.Join(seedErr, stateErr); err != nil {
		slog.Error("could not load a network's keys", "network", n.id, "error", err)
		return nil, fault.New(fault.Unavailable, "the keys of encrypted channels do not load; the server's log has the cause")
	}
	n.keys.CompareAndSwap(nil, rpe2e.NewKeyring(seed, state, keyStore{n}))
	return n.keys.Load(), nil
}

func (n *network) canEncrypt() bool {
	scheme := n.stored.Load().Settings.Address().Scheme
	return scheme == "irc" || scheme == "ircs"
}

// checkKeys returns an error if a link might send in the clear what should be encrypted.
func (n *network) checkKeys() error {
	keys, err := n.keyring()
	if keys.InUse() && !n.canEncrypt() {
		return fault.Decline("unsupported", "this kind of network cannot encrypt, so its encrypted channels must be switched off first")
	}
	return err
}

// keyStore is the [rpe2e.Store] of a network.
type keyStore struct{ network *network }

func (s keyStore) Save(state *rpe2e.State) error {
	n := s.network
	err := n.user.bouncer.accounts.SaveKeyring(n.id, state)
	if err != nil {
		slog.Error("could not store a network's keys", "network", n.id, "error", err)
	}
	n.user.hub.publish(&Event{NetworkID: n.id, Event: link.Event{EncryptionChanged: true}})
	return err
}

// IsNew lets all through while storage fails: a line shown twice does less harm than a silent channel.
func (s keyStore) IsNew(token string, until time.Time) bool {
	seen, err := s.network.user.bouncer.accounts.MarkSeen(s.network.id, token, until)
	if err != nil {
		slog.Error("could not check for a replay", "network", s.network.id, "error", err)
	}
	return !seen
}
