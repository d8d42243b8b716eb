package uproar

import (
	"context"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"time"

	"lurker/bouncer/link"
	"lurker/history"
	"lurker/integrations/uproar/api"
)

// Only MCP lists DMs. The documents describe that tool without naming it.
var dmListTool = regexp.MustCompile(`^list_(my_)?(dms|dm_channels|direct_messages)$`)

// consult calls the tool of the catalogue whose name fits. It returns "" if there is no such tool, or that refuses,
// and an error if asking later may do better.
func (c *conn) consult(ctx context.Context, name *regexp.Regexp, arguments map[string]string) (string, error) {
	tools := c.Tools()
	at := slices.IndexFunc(tools, func(tool link.Tool) bool { return name.MatchString(tool.Name) })
	if len(tools) == 0 {
		return "", link.NotConnected()
	} else if at < 0 {
		return "", nil
	}
	result, err := c.api.CallTool(ctx, api.Call{Name: tools[at].Name, Arguments: arguments, Deadline: time.Now()})
	if !result.IsError {
		return result.Text(), err
	} else if strings.Contains(result.Text(), "rate limit") {
		return "", api.Limited(api.Minute)
	}
	return "", nil
}

// findDMs enters the newest DMs, so that their history is fetched without waiting for a word in them.
func (c *conn) findDMs(ctx context.Context) {
	const most = 20
	var dms []api.Channel
	answer, _ := c.consult(ctx, dmListTool, map[string]string{})
	_ = json.Unmarshal([]byte(answer), &dms) // Without a list, DMs appear when somebody speaks there.
	for _, dm := range dms[:min(most, len(dms))] {
		if _, isKnown := c.directory.place(dm.ID); !isKnown && dm.ID != "" && c.api.Read.Delay(1+spareReads) == 0 {
			c.inTurn(func() { c.locate(ctx, dm.ID, "") })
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
