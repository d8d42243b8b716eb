package mcp

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"lurker/bouncer"
	"lurker/history"
	"lurker/internal/accounts"
	"lurker/internal/fault"
	"lurker/internal/irctext"
)

var historyTools = []Tool{
	Define(Tool{Name: "list_buffers", Title: "List channels and DMs", Scope: accounts.Read, Local: true,
		Description: "List the channels and private conversations that have history, by network and then most recent first. " +
			`Returns [{networkId, target, kind:"channel"|"dm", lastMessageAt, unread?, mentions?, e2e?}].` + untrusted}, listBuffers),
	Define(Tool{Name: "recent_messages", Title: "Read a conversation", Scope: accounts.Read, Local: true,
		Description: "Read one channel or private conversation, oldest line first: the newest lines by default. Page back with before, " +
			"follow along with after, or open a search hit with around. Returns {messages:[{id, time, type, nick, text, …}], hasOlder, hasNewer}. " +
			"self marks the user's own lines, and matched those that mention them." + untrusted}, recentMessages),
	Define(Tool{Name: "search_messages", Title: "Search history", Scope: accounts.Read, Local: true,
		Description: "Search everything that was said, on all networks, newest first. Filters work without a query too. " +
			"Returns {messages:[{id, networkId, networkName, target, time, nick, text, …}], hasMore}; pass the last id as before to go on. " +
			"A search that runs long returns incomplete:true, and nextBefore to go on from." + untrusted}, searchMessages),
}

func listBuffers(_ context.Context, c *bouncer.Caller, a struct {
	NetworkID int64 `json:"networkId,omitempty" jsonschema:"One network's id. Leave out for all networks."`
}) (any, error) {
	type row struct {
		NetworkID     int64        `json:"networkId"`
		Target        string       `json:"target"`
		Kind          history.Kind `json:"kind"`
		LastMessageAt string       `json:"lastMessageAt"`
		Unread        int          `json:"unread,omitempty"`
		Mentions      int          `json:"mentions,omitempty"`
		E2E           bool         `json:"e2e,omitempty"`
	}
	buffers, err := c.Buffers(a.NetworkID)
	rows := make([]row, 0, len(buffers))
	for _, b := range buffers {
		if b.Kind != history.Server && b.LastID != 0 {
			rows = append(rows, row{b.NetworkID, b.Name, b.Kind, irctext.FormatTime(b.LastTime), b.Unread, b.Mentions,
				b.Kind == history.Channel && c.IsEncrypted(b.NetworkID, b.Name)})
		}
	}
	return rows, err
}

type period struct {
	Since string `json:"since,omitempty" jsonschema:"Only lines from this time on: a date (2026-03-01), a time (2026-03-01T14:00:00Z) or a span back from now (30m, 12h, 7d). UTC unless it has a zone."`
	Until string `json:"until,omitempty" jsonschema:"Only lines before this time, written as since is. A date includes that whole day."`
}

func (p period) times(zone *time.Location) (since, until time.Time, err error) {
	now := time.Now().In(zone)
	if since, _, err = bouncer.ParseTime(p.Since, now); err != nil {
		return since, until, fault.Invalid("since: %v", err)
	}
	if _, until, err = bouncer.ParseTime(p.Until, now); err != nil {
		return since, until, fault.Invalid("until: %v", err)
	}
	return since, until, nil
}

type formatted struct {
	Format string `json:"format,omitempty" enum:"json text" jsonschema:"text gives a transcript, one line a message, in a fraction of the tokens of json (the default)."`
}

var countedTypes = map[string]history.Types{
	"renderable": history.AnyType &^ history.Presence,
	"chat":       history.AnyType &^ history.Presence &^ (1 << history.Mode),
}

func recentMessages(_ context.Context, c *bouncer.Caller, a struct {
	onNetwork
	Target  string `json:"target" jsonschema:"A channel (#tea), a nick for a private conversation, or :server:ID for what the network itself said."`
	Limit   int    `json:"limit,omitempty" default:"100" max:"500" jsonschema:"How many lines to return."`
	Before  int64  `json:"before,omitempty" jsonschema:"A message id: return the lines just before it."`
	After   int64  `json:"after,omitempty" jsonschema:"A message id: return the lines just after it."`
	Around  int64  `json:"around,omitempty" jsonschema:"A message id: return it with the lines on both sides."`
	CountBy string `json:"countBy,omitempty" enum:"event renderable chat" jsonschema:"What uses up the limit: every row (event, the default), all but joins, parts, quits, nick and host changes (renderable), or not modes either (chat). The rest is returned too."`
	period
	formatted
}) (any, error) {
	buffer, err := c.FindBuffer(a.NetworkID, a.Target)
	since, until, timeErr := a.times(time.UTC)
	if err = cmp.Or(err, timeErr); err != nil {
		return nil, err
	}
	var page history.Page
	var hint string
	if buffer == nil {
		hint, err = c.TargetHint(a.NetworkID, a.Target)
	} else {
		page, err = c.Page(buffer, history.Window{Before: a.Before, After: a.After, Around: a.Around, Since: since, Until: until,
			Forward: a.After > 0 || a.Before <= 0 && !since.IsZero(), Limit: a.Limit, Counted: countedTypes[a.CountBy]})
	}
	if a.Format == "text" {
		return pageText(page, hint), err
	}
	return struct {
		Messages []Message `json:"messages"`
		HasOlder bool      `json:"hasOlder"`
		HasNewer bool      `json:"hasNewer"`
		Hint     string    `json:"hint,omitempty"`
	}{messagesOf(page.Messages), page.HasOlder, page.HasNewer, hint}, err
}

func pageText(page history.Page, hint string) Text {
	var t transcript
	if len(page.Messages) == 0 {
		t.line("== %s", cmp.Or(hint, "No messages."))
		return t.text()
	}
	first, last := page.Messages[0], page.Messages[len(page.Messages)-1]
	t.messages(page.Messages)
	t.line("== %s: ids %d to %d; hasOlder: %t, hasNewer: %t", first.Target, first.ID, last.ID, page.HasOlder, page.HasNewer)
	return t.text()
}

// hit is a search result with the lines round it.
type hit struct {
	*history.Message
	network       string
	before, after []*history.Message
}

func searchMessages(ctx context.Context, c *bouncer.Caller, a struct {
	Query     string   `json:"query,omitempty" jsonschema:"Words that must all occur, whatever their case and accents. Also: \"a phrase\", prefix*, -without, this OR that, from:nick, in:#channel, on:network and has:link (a minus before any of the four reverses it), before:DATE, after:DATE. Other punctuation is looked for as it stands."`
	NetworkID int64    `json:"networkId,omitempty" jsonschema:"Only this network."`
	Target    string   `json:"target,omitempty" jsonschema:"Only this channel or private conversation."`
	Nick      string   `json:"nick,omitempty" jsonschema:"Only lines by this nick."`
	Nicks     []string `json:"nicks,omitempty" jsonschema:"Only lines by any of these nicks. Overrides nick."`
	Limit     int      `json:"limit,omitempty" default:"50" max:"100" jsonschema:"How many hits to return."`
	Before    int64    `json:"before,omitempty" jsonschema:"A message id: return only older hits."`
	After     int64    `json:"after,omitempty" jsonschema:"A message id: return only newer hits."`
	Context   int      `json:"context,omitempty" max:"10" jsonschema:"How many lines to add from before and after each hit, as contextBefore and contextAfter."`
	period
	formatted
}) (any, error) {
	since, until, err := a.times(time.UTC)
	if err != nil {
		return nil, err
	}
	if len(a.Nicks) == 0 {
		a.Nicks = []string{a.Nick}
	}
	found, err := c.Search(ctx, bouncer.Search{Query: a.Query, NetworkID: a.NetworkID, Target: a.Target, Nicks: a.Nicks,
		Since: since, Until: until, Before: a.Before, After: a.After, Limit: a.Limit})
	if err != nil {
		return nil, err
	}
	hits, err := hitsOf(c, found.Messages, a.Context)
	if a.Format == "text" {
		return hitsText(hits, found), err
	}
	messages := messagesOf(found.Messages)
	for i, h := range hits {
		messages[i].NetworkName, messages[i].ContextBefore, messages[i].ContextAfter = h.network, messagesOf(h.before), messagesOf(h.after)
	}
	return struct {
		Messages   []Message `json:"messages"`
		HasMore    bool      `json:"hasMore"`
		Incomplete bool      `json:"incomplete,omitempty"`
		NextBefore int64     `json:"nextBefore,omitempty"`
		Hint       string    `json:"hint,omitempty"`
	}{messages, found.HasMore, found.CutOffAt != 0, found.CutOffAt, found.Hint}, err
}

func networkNames(c *bouncer.Caller) (map[int64]string, error) {
	networks, err := c.Networks()
	names := map[int64]string{}
	for _, n := range networks {
		names[n.ID] = n.Name
	}
	return names, err
}

func hitsOf(c *bouncer.Caller, messages []*history.Message, contextLines int) ([]hit, error) {
	names, err := networkNames(c)
	hits := make([]hit, len(messages))
	for i, m := range messages {
		if hits[i] = (hit{Message: m, network: names[m.NetworkID]}); contextLines > 0 && err == nil {
			hits[i].before, hits[i].after, err = c.Context(m, contextLines)
		}
	}
	return hits, err
}

func (t *transcript) hits(hits []hit) {
	nearby := func(rows []*history.Message) {
		for _, m := range rows {
			t.line("  | %s %s", m.Time.Format("15:04"), said(m))
		}
	}
	for _, h := range hits {
		nearby(h.before)
		t.line("%d %s %s/%s %s", h.ID, h.Time.Format("2006-01-02 15:04"), h.network, h.Target, said(h.Message))
		nearby(h.after)
	}
}

func hitsText(hits []hit, found bouncer.Found) Text {
	var t transcript
	t.hits(hits)
	end := fmt.Sprintf("%d hits, each with its id and UTC time; hasMore: %t", len(hits), found.HasMore)
	if found.CutOffAt != 0 {
		end += fmt.Sprintf("; cut off by the time limit, go on with before: %d", found.CutOffAt)
	}
	t.line("== %s", cmp.Or(found.Hint, end))
	return t.text()
}
