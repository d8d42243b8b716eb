package uproar

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"time"

	"gopkg.in/irc.v4"

	"lurker/bouncer/link"
	"lurker/history"
	"lurker/integrations/uproar/api"
	"lurker/integrations/uproar/markdown"
	"lurker/internal/irctext"
)

// spareReads are left to the pull by whatever else reads.
const spareReads = 15

// doChores keeps the directory, recent history and the catalogue up to date, with the reads that are left over.
func (c *conn) doChores(ctx context.Context) error {
	surveyed, catalogued := time.Now(), time.Time{}
	failed := map[string]time.Time{}
	for ctx.Err() == nil {
		if time.Since(catalogued) > 60*api.Minute || len(c.Tools()) == 0 && time.Since(catalogued) > api.Minute {
			catalogued = time.Now()
			c.fetchCatalogue(ctx)
			c.findDMs(ctx)
		}
		const mostAwaited = 20 // Polling never leaves the whole budget free.
		if c.api.Read.Delay(min(c.directory.surveyCost(), mostAwaited)+spareReads) == 0 && (c.stale.take() || time.Since(surveyed) > 10*api.Minute) {
			surveyed = time.Now()
			if err := c.survey(ctx); err != nil {
				c.host.Log().Debug("could not list Uproar's servers", "error", err)
			}
		}
		for _, p := range c.directory.places(func(p place) bool { return p.lacksHistory() && time.Since(failed[p.ID]) > api.Minute }) {
			if c.api.Read.Delay(1+spareReads) > 0 {
				break
			}
			c.inTurn(func() {
				if c.fetchHistory(ctx, p.ID, "") != nil {
					failed[p.ID] = time.Now()
				}
			})
		}
		c.retryTimer(ctx)
		c.expireUntimed(ctx)
		c.saveDirectory(ctx)
		_ = api.Sleep(ctx, api.Minute/12)
	}
	return ctx.Err()
}

// survey reads all servers with their channels and members. A list that fails stays as last known.
func (c *conn) survey(ctx context.Context) error {
	began := time.Now()
	servers, err := c.api.Servers(ctx)
	if err != nil {
		return err
	}
	c.directory.setServers(servers)
	listed := map[string]bool{}
	for _, server := range servers {
		if members, err := c.api.Members(ctx, server.ID); err == nil {
			c.setMembers(server.ID, members)
		}
		channels, err := c.api.Channels(ctx, server.ID)
		for _, p := range c.directory.places(func(p place) bool { return p.Server == server.ID }) {
			listed[p.ID] = err != nil
		}
		for _, channel := range channels {
			channel.ServerID, listed[channel.ID] = server.ID, true
			c.inTurn(func() { c.identify(channel) })
		}
	}

	c.turn.Lock()
	defer c.turn.Unlock()
	for _, p := range c.directory.places(func(p place) bool { return p.Server != "" && !listed[p.ID] && p.Found.Before(began) }) {
		c.changePlace(p.ID, func(p *place) { p.Gone = true })
	}
	for _, p := range c.directory.places(func(p place) bool { return p.Name != p.Wanted }) {
		c.changePlace(p.ID, func(*place) {}) // Its name may have come free.
	}
	return ctx.Err()
}

func (c *conn) setMembers(server string, members []api.User) {
	came, went := c.directory.setMembers(server, members)
	self := c.directory.self()
	if at := slices.IndexFunc(members, func(user api.User) bool { return user.UserID == self }); at >= 0 {
		nick := shownName(members[at])
		c.directory.setNick(nick)
		c.changeStatus(func(s *link.Status) { s.Nick = nick })
	}
	for _, p := range c.directory.places(func(p place) bool { return p.Server == server }) {
		for i, user := range slices.Concat(went, came) {
			line := &irc.Message{Prefix: irc.ParsePrefix(nickOf(user) + "!" + userhostOf(user)), Command: "JOIN", Params: []string{p.Name}}
			if i < len(went) {
				line.Command = "PART"
			}
			if user.UserID != self {
				c.host.Emit(&link.Event{Line: line})
			}
		}
		if len(came)+len(went) > 0 || !c.isConnected() {
			c.host.Emit(&link.Event{Changed: []string{p.Name}})
		}
	}
}

// identify enters what Uproar says about a channel.
func (c *conn) identify(channel api.Channel) place {
	server, isKnown := c.directory.serverName(channel.ServerID)
	if !isKnown && channel.ServerID != "" {
		c.stale.raise()
	}
	return c.changePlace(channel.ID, func(p *place) {
		p.Server, p.Masked, p.Gone, p.Unidentified = channel.ServerID, channel.IsAnonymous, false, false
		p.Topic = irctext.OneLine(markdown.ToIRC(channel.Topic))
		switch {
		case channel.ServerID != "":
			p.Kind, p.Wanted = history.Channel, channelName(cmp.Or(server, shortID(channel.ServerID)), channel.Name)
		case channel.IsGroup:
			p.Kind, p.Wanted = history.Channel, channelName("dm", cmp.Or(channel.Name, shortID(channel.ID)))
		case p.Peer == "":
			p.Kind, p.Wanted = history.DM, "dm-"+shortID(channel.ID)
		}
	})
}

// locate returns the place of a message. If Uproar does not say what that is, the message's own word must do.
func (c *conn) locate(ctx context.Context, channelID, serverID string) place {
	p, isKnown := c.directory.place(channelID)
	if isKnown && !p.Gone && !p.Unidentified {
		return p
	}
	channel, err := c.api.Channel(ctx, channelID)
	if channel.ID = channelID; err == nil {
		if _, ok := c.directory.serverName(channel.ServerID); !ok && channel.ServerID != "" {
			if servers, err := c.api.Servers(ctx); err == nil {
				c.directory.setServers(servers)
			}
			c.stale.raise()
		}
		return c.identify(channel)
	} else if isKnown {
		return p
	}
	c.identify(api.Channel{ID: channelID, ServerID: serverID, Name: shortID(channelID)})
	return c.changePlace(channelID, func(p *place) { p.Unidentified = api.Failure(err).Status != http.StatusNotFound })
}

// changePlace edits a place, and tells history and clients what that has changed.
func (c *conn) changePlace(id string, edit func(*place)) (changed place) {
	for _, move := range c.directory.change(id, edit) {
		from, to := move.from, move.to
		if changed = to; from.ID != "" && from.Name != to.Name { // A row is what makes the buffer follow.
			c.remark(to, history.IfExists, from.Name+" is now "+to.Name)
		}
		if to.Kind != history.Channel {
			continue
		}
		if from.Name != to.Name || from.Gone != to.Gone || from.Topic != to.Topic {
			c.host.Emit(&link.Event{Changed: slices.Compact([]string{cmp.Or(from.Name, to.Name), to.Name})})
		}
		switch {
		case (from.ID == "" || from.Gone) && !to.Gone:
			c.mark(to, history.Join, "")
		case !from.Gone && to.Gone:
			c.mark(to, history.Part, "the channel is gone, or closed to the bot")
		case from.Topic != to.Topic:
			row := c.row(to, history.Topic, to.Topic)
			row.Nick = remarker
			c.host.Emit(&link.Event{Messages: []*history.Message{row},
				Line: &irc.Message{Prefix: &irc.Prefix{Name: remarker}, Command: "TOPIC", Params: []string{to.Name, to.Topic}}})
		}
	}
	return changed
}

// mark records the bot's own coming or going. IRC clients learn of that from the list of channels.
func (c *conn) mark(p place, kind history.Type, text string) {
	row := c.row(p, kind, text)
	if row.Nick = c.Status().Nick; kind == history.Join && !p.Fetched {
		row.MsgID = firstJoin(p)
	}
	c.host.Emit(&link.Event{Messages: []*history.Message{row}})
}

// firstJoin is the msgid of the row that makes a channel's buffer, and that gives way to older history.
func firstJoin(p place) string { return p.ID + "/join" }
