package bouncer

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"lurker/history"
	"lurker/internal/accounts"
	"lurker/internal/fault"
	"lurker/internal/irctext"
)

// Cursor returns a message id that every line from now on is above.
func (c *Caller) Cursor() (int64, error) {
	if c.isConfined() { // The newest id of all would tell when somebody last spoke out of sight.
		buffers, err := c.Buffers(0)
		return headOf(buffers), err
	}
	store, err := c.history(accounts.Read, 0)
	if err != nil {
		return 0, err
	}
	last, err := store.LastID()
	return max(1, last), err
}

// headOf returns the newest id in some buffers. It is never 0, which stands for no cursor.
func headOf(buffers []*history.Buffer) (head int64) {
	for _, b := range buffers {
		head = max(head, b.LastID)
	}
	return max(1, head)
}

// checkCursor returns the cursor for now if there is none. One from the future would hide every line.
func (c *Caller) checkCursor(cursor int64) (int64, error) {
	now, err := c.Cursor()
	if cursor == 0 || err != nil {
		return now, err
	} else if cursor < 0 || cursor > max(now, time.Now().Add(24*time.Hour).UnixMilli()) {
		return 0, fault.Invalid("cursor must be one that a tool has returned, or a message id")
	}
	return cursor, nil
}

// Watch says which lines to wait for. Every filter that is set must hold, but for Mentions and DMs, of
// which one is enough.
type Watch struct {
	Cursor        int64 // 0 for now
	NetworkID     int64
	Target, Nick  string
	Mentions, DMs bool
	Limit         int
	Patience      time.Duration
}

func (w *Watch) covers(network int64, target string, kind history.Kind) bool {
	return (w.NetworkID == 0 || w.NetworkID == network) && (w.Target == "" || irctext.Loose.Equal(w.Target, target)) &&
		(kind != history.Server || w.Target != "") && (kind == history.DM || w.Mentions || !w.DMs)
}

// flags returns those of which a line must have one, if there are any.
func (w *Watch) flags() (flags history.Flags) {
	if w.Mentions {
		flags |= history.Mention
	}
	if w.DMs {
		flags |= history.Direct
	}
	return flags
}

func (w *Watch) fits(m *history.Message) bool {
	return m.IsUnread() && (w.flags() == 0 || m.Is(w.flags())) &&
		(w.Nick == "" || irctext.Loose.Equal(w.Nick, m.Nick) || irctext.Loose.Equal(w.Nick, m.RelayedBy))
}

// Arrivals are the lines that a wait has found, oldest first.
type Arrivals struct {
	Messages []*history.Message
	Cursor   int64 // to go on from
	HasMore  bool
}

// Wait returns what others have said after a cursor, as soon as there is any. It only ever reads history;
// the commits just wake it. So nothing is missed between two calls, or across a restart.
func (c *Caller) Wait(ctx context.Context, w Watch) (found Arrivals, err error) {
	w.Target, w.Nick = strings.TrimSpace(w.Target), strings.TrimSpace(w.Nick)
	store, err := c.visibleHistory(accounts.Read, w.NetworkID)
	if err != nil {
		return found, err
	}
	if w.Target != "" && c.isConfined() && !slices.ContainsFunc(c.user.allNetworks(), func(n *network) bool {
		return (w.NetworkID == 0 || w.NetworkID == n.id) && c.reaches(n, w.Target)
	}) {
		return found, errOutOfReach(w.Target)
	}
	if found.Cursor, err = c.checkCursor(w.Cursor); err != nil {
		return found, err
	}
	// Subscribing comes before reading, so that no commit falls between the two.
	subscription, err := c.subscribe(func(event *Event) bool {
		return slices.ContainsFunc(event.Messages, func(m *history.Message) bool {
			return w.fits(m) && w.covers(m.NetworkID, m.Target, m.Kind) && c.sees(m.NetworkID, m.Target)
		})
	})
	if err != nil {
		return found, err
	}
	defer subscription.Close()
	deadline := time.After(w.Patience)
	for {
		if err := c.collect(store, &w, &found); err != nil || len(found.Messages) > 0 {
			return found, err
		}
		select {
		case <-subscription.Ready():
			if _, err := subscription.Take(); err != nil && !errors.Is(err, ErrBehind) {
				return found, err
			}
		case <-deadline:
			return found, nil
		case <-ctx.Done():
			return found, nil
		}
	}
}

// collect reads on from the cursor, and moves it past what it has looked at.
func (c *Caller) collect(store *history.Store, w *Watch, found *Arrivals) error {
	buffers, err := c.Buffers(0)
	if err != nil {
		return err
	}
	news := history.News{After: found.Cursor, Last: headOf(buffers), Flags: w.flags(), Nick: w.Nick}
	for _, b := range buffers {
		if b.LastID > found.Cursor && w.covers(b.NetworkID, b.Name, b.Kind) {
			news.Buffers = append(news.Buffers, b.ID)
		}
	}
	err = store.EachNews(news, func(m *history.Message) bool {
		if !w.fits(m) {
			return true
		}
		if found.HasMore = len(found.Messages) == w.Limit; !found.HasMore {
			found.Messages, found.Cursor = append(found.Messages, m), m.ID
		}
		return !found.HasMore
	})
	if !found.HasMore {
		found.Cursor = max(found.Cursor, news.Last)
	}
	return err
}
