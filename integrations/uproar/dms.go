package uproar

import (
	"context"
	"encoding/json"
	"regexp"
	"slices"
	"time"

	"lurker/bouncer/link"
	"lurker/history"
	"lurker/integrations/uproar/api"
	"lurker/internal/fault"
)

// Only MCP lists DMs and tells their timers. The documents describe those tools without naming them.
var (
	dmListTool = regexp.MustCompile(`^list_(my_)?(dms|dm_channels|direct_messages)$`)
	timerTool  = regexp.MustCompile(`^get_\w*(dm\w*timer|disappear)`)
	timerField = regexp.MustCompile(`"\w*(?:timer|seconds)\w*"\s*:\s*(\d{1,9})\b`)
)

// consult calls the tool of the catalogue whose name fits, and returns its answer, or "" if there is no such tool.
func (c *conn) consult(ctx context.Context, name *regexp.Regexp, arguments map[string]string) (string, error) {
	tools := c.Tools()
	at := slices.IndexFunc(tools, func(tool link.Tool) bool { return name.MatchString(tool.Name) })
	if at < 0 {
		return "", nil
	}
	result, err := c.api.CallTool(ctx, api.Call{Name: tools[at].Name, Arguments: arguments, Deadline: time.Now()})
	if err == nil && result.IsError {
		return "", fault.Decline("refused", "%s", result.Text())
	}
	return result.Text(), err
}

// findDMs enters the newest DMs, so that their history is fetched without waiting for a word in them.
func (c *conn) findDMs(ctx context.Context) {
	const most = 20
	var dms []api.Channel
	answer, _ := c.consult(ctx, dmListTool, map[string]string{})
	_ = json.Unmarshal([]byte(answer), &dms) // Without a list, DMs appear when somebody speaks there.
	for _, dm := range dms[:min(most, len(dms))] {
		if _, isKnown := c.directory.place(dm.ID); !isKnown && dm.ID != "" && c.api.Read.Delay(1+spareReads) == 0 {
			c.turn.Lock()
			c.locate(ctx, dm.ID, "")
			c.turn.Unlock()
		}
	}
}

// refreshDM looks at a DM again, since its name or timer may have changed.
func (c *conn) refreshDM(ctx context.Context, id string) {
	delete(c.timers, id)
	if _, isKnown := c.directory.place(id); isKnown && c.api.Read.Delay(1+spareReads) == 0 {
		if channel, err := c.api.Channel(ctx, id); err == nil && channel.ID == id {
			c.identify(channel)
		}
	}
}

// meet notes who speaks in a DM, and names one of two after the other person.
func (c *conn) meet(p place, user api.User) place {
	if p.Server != "" || user.UserID == "" || user.UserID == c.directory.self() {
		return p
	}
	if isNew := c.directory.meet(p.ID, user); p.Kind == history.Channel {
		if isNew {
			c.host.Emit(&link.Event{Changed: []string{p.Name}})
		}
		return p
	}
	return c.changePlace(p.ID, func(p *place) {
		// A bot may speak under any name, which must not keep moving the conversation.
		if p.Peer == "" || p.Peer == user.UserID && !user.IsBot {
			p.Peer, p.Wanted = user.UserID, nickOf(user)
		}
	})
}

// expiry returns when a message disappears, or the zero time.
func (c *conn) expiry(ctx context.Context, p place, m api.Message, isHistory bool) time.Time {
	if at, err := time.Parse(time.RFC3339, m.ExpiresAt); err == nil || p.Server != "" {
		return at
	}
	timer := c.timer(ctx, p.ID)
	// What Uproar still shows after its time is older than the timer.
	if at := m.CreatedAt.Add(timer); timer > 0 && (!isHistory || at.After(time.Now())) {
		return at
	}
	return time.Time{}
}

// timer returns a DM's timer as of the last few seconds, or else as last known.
func (c *conn) timer(ctx context.Context, id string) time.Duration {
	if time.Now().After(c.timers[id]) {
		answer, err := c.consult(ctx, timerTool, map[string]string{"channel_id": id})
		if c.timers[id] = time.Now().Add(c.minute() / 60); err != nil {
			c.timers[id] = time.Now().Add(c.minute()) // Messages must not keep waiting for a server that hangs.
		} else if field := timerField.FindStringSubmatch(answer); field != nil {
			c.changePlace(id, func(p *place) { p.Timer, _ = time.ParseDuration(field[1] + "s") })
		}
	}
	p, _ := c.directory.place(id)
	return p.Timer
}
