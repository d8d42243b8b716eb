package uproar

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"gopkg.in/irc.v4"

	"lurker/bouncer/link"
	"lurker/history"
	"lurker/integrations/uproar/api"
	"lurker/internal/fault"
)

// Each event may come twice, from the socket and from a pull, and again after a restart. So every handler
// compares it with what history holds, and does nothing if that agrees.
var handlers = map[string]func(*conn, context.Context, api.Event) error{
	"message_create":  (*conn).onCreate,
	"message_edit":    (*conn).onEdit,
	"message_delete":  (*conn).onDelete,
	"reaction_add":    (*conn).onReaction,
	"reaction_remove": (*conn).onReaction,
}

var (
	streamedTypes = append(slices.Sorted(maps.Keys(handlers)), "member_join", "member_leave")
	// The payloads of these are not documented, so they only prompt a survey.
	directoryEvent = regexp.MustCompile(`^(member|channel|server|role)_`)
)

func (c *conn) receive(ctx context.Context, event api.Event) error {
	c.turn.Lock()
	defer c.turn.Unlock()
	err := fault.Contain(func() error { return c.dispatch(ctx, event) })
	if errors.Is(err, fault.ErrPanicked) {
		c.markSkipped(dataOf[api.Subject](event).ChannelID)
		return nil
	}
	return err
}

// markSkipped stands in for what has set off a panic. Uproar would bring that again, and keep a new session from getting past it.
func (c *conn) markSkipped(channel string) {
	if p, ok := c.directory.place(channel); ok {
		c.remark(p, history.Create, "A message or a change is missing here, after an internal error")
	}
}

func (c *conn) dispatch(ctx context.Context, event api.Event) error {
	if handle := handlers[event.Type]; handle != nil {
		return handle(c, ctx, event)
	} else if directoryEvent.MatchString(event.Type) {
		c.stale.raise()
	} else if strings.Contains(event.Type, "dm") {
		c.refreshDM(ctx, dataOf[api.Subject](event).ChannelID)
	}
	return nil
}

// dataOf reads the fields of an event that have the expected types.
func dataOf[T any](event api.Event) (data T) {
	_ = json.Unmarshal(event.Data, &data)
	return data
}

// arrival is how a message has come to us.
type arrival struct {
	isHistory bool  // it was said before the place was known
	post      *post // that made it
}

func (c *conn) onCreate(ctx context.Context, event api.Event) error {
	m := dataOf[api.Message](event)
	if m.ID == "" || m.ChannelID == "" || c.seen.has(m.ID) {
		return nil
	}
	return c.accept(ctx, m, nil)
}

// accept stores a new message behind any history that its place lacks.
func (c *conn) accept(ctx context.Context, m api.Message, from *post) error {
	p := c.locate(ctx, m.ChannelID, m.ServerID)
	if from == nil {
		p = c.meet(p, m.User)
	}
	if err := c.fetchHistory(ctx, p.ID, m.ID); err != nil && ctx.Err() != nil && from == nil {
		return err
	} else if err != nil { // It could only be stored out of order now, and must not hold up the present.
		c.closeHistory(p.ID)
		c.remark(p, history.Create, "Earlier messages could not be fetched: "+explain(err))
	}
	p, _ = c.directory.place(p.ID)
	return c.store(ctx, p, m, arrival{post: from})
}

func (c *conn) store(ctx context.Context, p place, m api.Message, how arrival) error {
	if stored, err := c.host.Stored(p.ID, m.ID); stored != nil || err != nil || c.seen.has(m.ID) {
		return err
	}
	if m.CreatedAt.IsZero() {
		m.CreatedAt.Time = time.Now()
	}
	if how.post == nil && !how.isHistory {
		how.post = c.settle(p, m)
	}
	expiry := c.expiry(ctx, p, m, how.isHistory)
	if c.seen.add(m.ID); !expiry.IsZero() && expiry.Before(time.Now()) {
		return nil
	}
	if !m.EditedAt.IsZero() {
		c.edited.put(m.ID, m.EditedAt.Time)
	}
	row := c.rowOf(p, m, how.post)
	if !expiry.IsZero() {
		row.Expires = expiry.UnixMilli()
		c.host.Remember(func(memory *link.Memory) { memory.Expiring = true })
	}
	event := &link.Event{Messages: []*history.Message{row}, Line: c.lineOf(p, row)}
	if how.isHistory {
		row.Flags |= history.Imported
	} else if how.post != nil {
		event.Origin = how.post.origin
	}
	c.host.Emit(event)
	return nil
}

// stored returns a row as it stands after all that has been emitted, or nil.
func (c *conn) stored(ctx context.Context, channel, msgid string) (place, *history.Message, error) {
	p, isKnown := c.directory.place(channel)
	if !isKnown || msgid == "" {
		return p, nil, nil
	}
	if err := c.host.Sync(ctx); err != nil {
		return p, nil, err
	}
	row, err := c.host.Stored(channel, msgid)
	return p, row, err
}

func (c *conn) onEdit(ctx context.Context, event api.Event) error {
	m := dataOf[api.Message](event)
	if last, _ := c.edited.get(m.ID); m.EditedAt.Before(last) && !m.EditedAt.IsZero() { // The socket and a pull overtake each other.
		return nil
	}
	c.edited.put(m.ID, m.EditedAt.Time)
	p, row, err := c.stored(ctx, m.ChannelID, m.ID)
	if text := c.textOf(m); row != nil && row.Text != text {
		c.host.Emit(&link.Event{Revisions: []*history.Revision{{Of: row, Text: text}}, Line: c.noticeAbout(p, row, "[edited] "+text)})
	}
	return err
}

func (c *conn) onDelete(ctx context.Context, event api.Event) error {
	about := dataOf[api.Subject](event)
	return c.remove(ctx, about.ChannelID, cmp.Or(about.MessageID, about.ID))
}

func (c *conn) remove(ctx context.Context, channel, id string) error {
	c.seen.add(id) // Its creation may still be on its way.
	p, row, err := c.stored(ctx, channel, id)
	if row == nil {
		return err
	}
	reactions, err := c.host.Reactions(row)
	removal := &link.Event{Line: c.noticeAbout(p, row, "[deleted: the message of "+row.Time.Format("2 Jan 15:04 MST")+"]")}
	for _, doomed := range append(reactions, row) {
		removal.Revisions = append(removal.Revisions, &history.Revision{Of: doomed, Delete: true})
	}
	c.host.Emit(removal)
	return err
}

// noticeAbout tells IRC clients of a change that they cannot make to their own copy.
func (c *conn) noticeAbout(p place, row *history.Message, text string) *irc.Message {
	if row.Is(history.Ignored) {
		return nil
	}
	return c.lineOf(p, &history.Message{Type: history.Notice, Time: time.Now(), Flags: row.Flags, Nick: row.Nick, Userhost: row.Userhost, Text: text})
}

func (c *conn) onReaction(ctx context.Context, event api.Event) error {
	return c.setReaction(ctx, dataOf[api.Subject](event), event.Type == "reaction_add", nil)
}

// setReaction keeps one row for each emoji that somebody has put on a stored message.
func (c *conn) setReaction(ctx context.Context, reaction api.Subject, wanted bool, origin *link.Origin) error {
	p, parent, err := c.stored(ctx, reaction.ChannelID, reaction.MessageID)
	if parent == nil || emojiOf(reaction.Emoji) == "" {
		return err
	}
	row := c.row(p, history.Reaction, emojiOf(reaction.Emoji))
	row.MsgID, row.ReplyTo, row.Expires = reaction.MessageID+"/"+reaction.UserID+"/"+row.Text, reaction.MessageID, parent.Expires
	user, _ := c.directory.user(reaction.UserID)
	if row.Nick, row.Userhost = nickOf(user), userhostOf(user); reaction.UserID == c.directory.self() {
		row.Nick, row.Flags = c.Status().Nick, history.Self
	}
	stored, err := c.host.Stored(p.ID, row.MsgID)
	if err != nil || wanted == (stored != nil) {
		return err
	}
	event := &link.Event{Origin: origin, Line: c.lineOf(p, row)}
	if wanted {
		event.Messages, event.Line.Tags["+draft/react"] = []*history.Message{row}, row.Text
	} else {
		event.Revisions, event.Line.Tags["+draft/unreact"] = []*history.Revision{{Of: stored, Delete: true}}, row.Text
	}
	c.host.Emit(event)
	return nil
}
