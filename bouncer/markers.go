package bouncer

import (
	"context"
	"slices"

	"lurker/history"
	"lurker/internal/accounts"
)

// markingScope lets a user who is paused keep track of what they read. Their agents may only read.
func (c *Caller) markingScope() accounts.Scope {
	if c.isAgent() {
		return accounts.ReadWrite
	}
	return accounts.Read
}

// MarkRead moves a buffer's read marker forward to a message id.
func (c *Caller) MarkRead(ctx context.Context, id, upTo int64) (*history.Buffer, error) {
	store, buffer, err := c.buffer(c.markingScope(), id)
	if err != nil || min(upTo, buffer.LastID) <= buffer.ReadID {
		return buffer, err
	}
	d := deed{action: "mark_read", scope: c.markingScope(), network: networkByID(c.user.allNetworks(), buffer.NetworkID), target: buffer.Name}
	return write(ctx, c, d, func(ctx context.Context) (*history.Buffer, error) {
		return c.announceBuffer(store.MarkRead(ctx, id, min(upTo, buffer.LastID)))
	})
}

// MarkAllRead is [Caller.MarkRead] for a network's buffers, or with the id 0 for all. It returns how many
// lines have ceased to be unread.
func (c *Caller) MarkAllRead(ctx context.Context, network, upTo int64) (int, error) {
	store, err := c.visibleHistory(c.markingScope(), network)
	if err != nil {
		return 0, err
	}
	buffers, err := c.Buffers(network)
	if err != nil {
		return 0, err
	}
	buffers = slices.DeleteFunc(buffers, func(b *history.Buffer) bool { return min(upTo, b.LastID) <= b.ReadID })
	d := deed{action: "mark_read", scope: c.markingScope(), text: "every conversation"}
	if n := networkByID(c.user.allNetworks(), network); n != nil {
		d.text += " on " + n.stored.Load().Name
	}
	return write(ctx, c, d, func(ctx context.Context) (lines int, err error) {
		for _, before := range buffers {
			after, err := c.announceBuffer(store.MarkRead(ctx, before.ID, min(upTo, before.LastID)))
			if err != nil {
				return lines, err
			}
			lines += max(0, before.Unread-after.Unread)
		}
		return lines, nil
	})
}
