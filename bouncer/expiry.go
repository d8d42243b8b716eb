package bouncer

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"lurker/bouncer/link"
	"lurker/history"
)

// ExpireMessages deletes disappearing messages when their time has come, connected or not, until ctx ends.
func (b *Bouncer) ExpireMessages(ctx context.Context) {
	for {
		for _, u := range b.allUsers() {
			u.expireMessages(ctx)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(time.Second):
		}
	}
}

func (u *user) expireMessages(ctx context.Context) {
	const step = 1000
	networks := u.allNetworks()
	if !slices.ContainsFunc(networks, func(n *network) bool { return n.stored.Load().Memory.Expiring }) || u.storageErr() != nil {
		return
	}
	store, err := u.history()
	if err != nil {
		return
	}
	expired, err := store.Expired(step)
	for _, m := range expired {
		if n := networkByID(networks, m.NetworkID); n != nil {
			newHost(n, store).Emit(&link.Event{Revisions: []*history.Revision{{Of: m, Delete: true}}})
		}
	}
	if err != nil && ctx.Err() == nil && !u.closed.Load() {
		slog.Error("could not look for expired messages", "error", err)
	}
}
