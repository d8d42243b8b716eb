package bouncer

import (
	"context"
	"slices"
	"time"

	"lurker/bouncer/link"
	"lurker/history"
)

// ExpireMessages deletes disappearing messages when their time has come, connected or not, until ctx ends.
func (b *Bouncer) ExpireMessages(ctx context.Context) {
	b.repeat(ctx, time.Second, "could not look for expired messages", (*user).expireMessages)
}

func (u *user) expireMessages() error {
	const step = 1000
	networks := u.allNetworks()
	if !slices.ContainsFunc(networks, func(n *network) bool { return n.stored.Load().Memory.Expiring }) || u.storageErr() != nil {
		return nil
	}
	store, err := u.history()
	if err != nil {
		return err
	}
	expired, err := store.Expired(step)
	for _, m := range expired {
		if n := networkByID(networks, m.NetworkID); n != nil {
			newHost(n, store).Emit(&link.Event{Revisions: []*history.Revision{{Of: m, Delete: true}}})
		}
	}
	return err
}
