package uproar

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"time"

	"lurker/integrations/uproar/api"
)

// cursor is how far events have been pulled and stored.
type cursor struct {
	Value string    // as Uproar gave it
	At    time.Time // when it did
}

func (c *conn) startCursor(ctx context.Context) error {
	present, err := c.api.Events(ctx, "")
	if err != nil {
		return err
	}
	return c.advance(ctx, present.Cursor)
}

// advance moves the cursor, once all before it is stored.
func (c *conn) advance(ctx context.Context, to string) error {
	if err := c.host.Sync(ctx); err != nil {
		return err
	}
	c.saveDirectory(ctx)
	c.cursor = cursor{to, time.Now()}
	c.save(cursorKey, c.cursor)
	return nil
}

// fullPull is the size of a page from which a routine pull expects that there is more.
const fullPull = 20

// pull takes in the events after the cursor, while pages have at least this many. Uproar pages new messages and
// other events apart, so those wait for the last page: the message that they are about may be on it.
func (c *conn) pull(ctx context.Context, full int) error {
	var changes []api.Event
	at := c.cursor.Value
	for more := true; more; {
		page, err := c.api.Events(ctx, at)
		if api.Failure(err).Status == http.StatusBadRequest && at != "" {
			c.directory.markGap(c.cursor.At)
			return c.startCursor(ctx)
		} else if err != nil {
			return err
		}
		created, others := c.oldestFirst(page.Events)
		if err := c.receiveAll(ctx, created); err != nil {
			return err
		}
		next := cmp.Or(page.Cursor, at)
		changes, at, more = append(changes, others...), next, next != at && len(page.Events) >= full
	}
	if err := c.receiveAll(ctx, lastWords(changes)); err != nil || at == c.cursor.Value {
		return err
	}
	return c.advance(ctx, at)
}

func (c *conn) receiveAll(ctx context.Context, events []api.Event) error {
	for _, event := range events {
		if err := c.receive(ctx, event); err != nil {
			return err
		}
	}
	return nil
}

// oldestFirst parts a page into new messages and the rest. Uproar's documents say that a page has the oldest last, and
// its clients read it the other way round. The rest may have no times, so it is taken to run as messages were seen to.
func (c *conn) oldestFirst(page []api.Event) (created, others []api.Event) {
	type timed struct {
		api.Event
		at time.Time
	}
	var messages []timed
	for _, event := range page {
		if event.Type == "message_create" {
			messages = append(messages, timed{event, dataOf[api.Message](event).CreatedAt.Time})
		} else {
			others = append(others, event)
		}
	}
	if last := len(messages) - 1; last > 0 && !messages[0].at.Equal(messages[last].at) {
		c.newestFirst = messages[0].at.After(messages[last].at)
	}
	if c.newestFirst {
		slices.Reverse(messages)
		slices.Reverse(others)
	}
	slices.SortStableFunc(messages, func(a, b timed) int { return a.at.Compare(b.at) })
	for _, m := range messages {
		created = append(created, m.Event)
	}
	return created, others
}

// lastWords leaves out the edits and reactions that later ones supersede.
func lastWords(changes []api.Event) (kept []api.Event) {
	places := map[api.Subject]int{}
	for _, event := range changes {
		about := dataOf[api.Subject](event)
		switch event.Type {
		case "message_edit":
			about = api.Subject{ID: about.ID}
		case "reaction_add", "reaction_remove":
			about = api.Subject{MessageID: about.MessageID, Emoji: about.Emoji, User: api.User{UserID: about.UserID}}
		default:
			kept = append(kept, event)
			continue
		}
		if at, ok := places[about]; !ok {
			places[about], kept = len(kept), append(kept, event)
		} else if !dataOf[api.Message](event).EditedAt.Before(dataOf[api.Message](kept[at]).EditedAt.Time) {
			kept[at] = event
		}
	}
	return kept
}
