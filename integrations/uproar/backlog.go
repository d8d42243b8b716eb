package uproar

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"lurker/bouncer/link"
	"lurker/history"
	"lurker/integrations/uproar/api"
	"lurker/internal/fault"
)

func (p place) lacksHistory() bool { return !p.Fetched || !p.Gap.IsZero() }

// fetchHistory stores what a place lacks before a message, or before now: its recent history, or all since a gap.
func (c *conn) fetchHistory(ctx context.Context, id, before string) error {
	p, _ := c.directory.place(id)
	if !p.lacksHistory() {
		return nil
	}
	size, pages := 50, 1
	if p.Fetched {
		size, pages = 100, 10
	}
	since := p.Gap.Add(-api.Minute)         // Clocks differ.
	if p.Fetched && since.Before(p.Found) { // What is older is no news, even if it was left out then.
		since = p.Found
	}
	var messages []api.Message
	more := true
	for ; more && pages > 0; pages-- {
		page, err := c.api.Messages(ctx, id, before, size)
		if status := api.Failure(err).Status; err != nil && status != http.StatusForbidden && status != http.StatusNotFound {
			return err
		}
		page = slices.DeleteFunc(page, func(m api.Message) bool { return m.CreatedAt.Before(since) })
		if messages, more = append(messages, page...), len(page) == size; more {
			before = page[size-1].ID
		}
	}
	if more && p.Fetched {
		c.remark(p, history.Create, fmt.Sprintf("Messages may be missing here: only the last %d since %s were fetched", len(messages), p.Gap.UTC().Format(time.RFC822)))
	}
	if !p.Fetched && len(messages) > 0 {
		join := &history.Message{NetworkID: c.host.NetworkID(), OutsideKey: p.ID, Target: p.Name, MsgID: firstJoin(p)}
		c.host.Emit(&link.Event{Revisions: []*history.Revision{{Of: join, Delete: true}}})
	}
	for _, m := range messages { // The DM gets its name before its buffer is made.
		p = c.meet(p, m.User)
	}
	for _, m := range slices.Backward(messages) {
		how := arrival{isHistory: !p.Fetched && m.CreatedAt.Before(p.Found)}
		if err := fault.Contain(func() error { return c.store(ctx, p, m, how) }); errors.Is(err, fault.ErrPanicked) {
			c.markSkipped(p.ID)
		} else if err != nil {
			return err
		}
	}
	c.closeHistory(id)
	return nil
}

// closeHistory ends the fetching for a place.
func (c *conn) closeHistory(id string) {
	c.changePlace(id, func(p *place) { p.Fetched, p.Gap = true, time.Time{} })
}
