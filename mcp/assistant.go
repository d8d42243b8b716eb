package mcp

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // Containers often have no zones of their own.

	"lurker/bouncer"
	"lurker/history"
	"lurker/internal/accounts"
	"lurker/internal/fault"
	"lurker/internal/irctext"
)

var assistantTools = []Tool{
	Define(Tool{Name: "catch_up", Title: "What did I miss?", Scope: accounts.Read, Local: true, Toolset: accounts.Assistant,
		Description: "What the user has missed on all networks, in one call: unread private messages, then mentions with the lines round them, " +
			"then the busy channels with counts. Starts from their read markers unless you give cursor or since, and changes nothing. " +
			"Returns {dms, mentions, channels, offline, leftOut?, cursor}. Times are UTC. offline lists when the bouncer was not connected, and " +
			"so may have missed lines. leftOut counts what did not fit: read on with recent_messages and an entry's after. " +
			"Pass cursor to wait_for_messages, to mark_read as upTo, or to the next catch_up." + untrusted}, catchUp),
	Define(Tool{Name: "wait_for_messages", Title: "Wait for messages", Scope: accounts.Read, Local: true, Toolset: accounts.Assistant,
		Description: "Wait until somebody other than the user says something that fits the filters, and return it at once. " +
			"Returns {messages, cursor, hasMore}, oldest first; messages is empty if the time ran out. Call again with the cursor and nothing " +
			"is missed, even across a restart. To wait for an answer, pass the cursor that send_message returned." + untrusted}, waitForMessages),
	Define(Tool{Name: "channel_activity", Title: "Count a channel's activity", Scope: accounts.Read, Local: true, Toolset: accounts.Assistant,
		Description: "Count who spoke in a channel or private conversation, and how much by day and hour, without reading it. " +
			"Returns {messages, speakerCount, speakers:[{nick, messages, lastAt}], byDay:{date:count}, byHour:[24 counts]}." + untrusted}, channelActivity),
	Define(Tool{Name: "mark_read", Title: "Mark as read", Scope: accounts.ReadWrite, Effect: Changes, Local: true, Toolset: accounts.Assistant,
		Description: "Move the user's read markers forward, on all their devices: in one conversation, on one network, or everywhere. " +
			"It cannot be undone. Returns {ok:true, marked}, the number of lines that have ceased to be unread."}, markRead),
	Define(Tool{Name: "find_channels", Title: "Find channels", Scope: accounts.ReadWrite, Toolset: accounts.Assistant,
		Description: "Search a network's list of public channels, largest first. It can take a while, and large networks allow it only now and then. " +
			"Returns {ok:true, count, truncated, channels:[{channel, users, topic?}]}, with incomplete:true if the server's list broke off." +
			untrusted}, findChannels),
}

func waitForMessages(ctx context.Context, c *bouncer.Caller, a struct {
	Cursor    int64  `json:"cursor,omitempty" jsonschema:"From an earlier result, or a message id: return only later lines. Leave out to start from now."`
	NetworkID int64  `json:"networkId,omitempty" jsonschema:"Only this network."`
	Target    string `json:"target,omitempty" jsonschema:"Only this channel or private conversation."`
	Nick      string `json:"nick,omitempty" jsonschema:"Only lines by this nick."`
	Mention   bool   `json:"mention,omitempty" jsonschema:"Only lines that mention the user. Together with dm, lines of either kind."`
	DM        bool   `json:"dm,omitempty" jsonschema:"Only private messages."`
	Timeout   int    `json:"timeout,omitempty" default:"50" max:"50" zero:"true" jsonschema:"How many seconds to wait at most; 0 only looks."`
	Limit     int    `json:"limit,omitempty" default:"50" max:"500" jsonschema:"How many lines to return."`
	formatted
}) (any, error) {
	found, err := c.Wait(ctx, bouncer.Watch{Cursor: a.Cursor, NetworkID: a.NetworkID, Target: a.Target, Nick: a.Nick,
		Mentions: a.Mention, DMs: a.DM, Limit: a.Limit, Patience: time.Duration(a.Timeout) * time.Second})
	if err != nil {
		return nil, err
	}
	var hint string
	if target := strings.TrimSpace(a.Target); len(found.Messages) == 0 && target != "" {
		buffers, err := c.Buffers(a.NetworkID)
		if err == nil && !slices.ContainsFunc(buffers, func(b *history.Buffer) bool { return irctext.Loose.Equal(b.Name, target) }) {
			hint, _ = c.TargetHint(a.NetworkID, target)
		}
	}
	if a.Format == "text" {
		var t transcript
		hits, err := hitsOf(c, found.Messages, 0)
		t.hits(hits)
		t.line("== %d messages, each with its id and UTC time; cursor: %d, hasMore: %t", len(hits), found.Cursor, found.HasMore)
		if hint != "" {
			t.line("== %s", hint)
		}
		return t.text(), err
	}
	result := object{"messages": messagesOf(found.Messages), "cursor": found.Cursor, "hasMore": found.HasMore}
	if hint != "" {
		result["hint"] = hint
	}
	return result, nil
}

func channelActivity(ctx context.Context, c *bouncer.Caller, a struct {
	onNetwork
	Target   string `json:"target" jsonschema:"A channel (#tea), or a nick for a private conversation."`
	Since    string `json:"since,omitempty" jsonschema:"Where the span starts: a date (2026-03-01), a time or a span back from now (12h, 30d). By default 7 days before its end."`
	Until    string `json:"until,omitempty" jsonschema:"Where it ends, written as since is. A date includes that whole day. By default now."`
	Timezone string `json:"timezone,omitempty" jsonschema:"The zone of the dates, days and hours, such as Europe/Oslo. By default UTC."`
	Limit    int    `json:"limit,omitempty" default:"20" max:"200" jsonschema:"How many speakers to name."`
}) (any, error) {
	type row struct {
		Nick     string `json:"nick"`
		Messages int    `json:"messages"`
		LastAt   string `json:"lastAt"`
	}
	buffer, err := c.FindBuffer(a.NetworkID, a.Target)
	if err != nil {
		return nil, err
	}
	zone, err := time.LoadLocation(strings.TrimSpace(a.Timezone))
	if err != nil {
		return nil, fault.Invalid("timezone must be the name of a zone, such as Europe/Oslo or UTC")
	}
	since, until, err := period{a.Since, a.Until}.times(zone)
	if err != nil {
		return nil, err
	} else if since.IsZero() {
		since = cmp.Or(until, time.Now()).AddDate(0, 0, -7)
	}
	result, tally := object{}, bouncer.Tally{ByDay: map[string]int{}}
	if buffer == nil {
		result["hint"], err = c.TargetHint(a.NetworkID, a.Target)
	} else {
		tally, err = c.Tally(ctx, buffer, since, until, zone)
	}
	speakers := make([]row, min(len(tally.Speakers), a.Limit))
	for i, speaker := range tally.Speakers[:len(speakers)] {
		speakers[i] = row{speaker.Nick, speaker.Lines, speaker.Last.In(zone).Format(time.RFC3339)}
	}
	result["since"], result["until"] = since.In(zone).Format(time.RFC3339), cmp.Or(until, time.Now()).In(zone).Format(time.RFC3339)
	result["messages"], result["byDay"], result["byHour"] = tally.Lines, tally.ByDay, tally.ByHour
	result["speakerCount"], result["speakers"] = len(tally.Speakers), speakers
	return result, err
}

func markRead(ctx context.Context, c *bouncer.Caller, a struct {
	NetworkID int64  `json:"networkId,omitempty" jsonschema:"Only this network. Needed with target."`
	Target    string `json:"target,omitempty" jsonschema:"Only this channel or private conversation."`
	UpTo      int64  `json:"upTo,omitempty" jsonschema:"A message id, or the cursor from catch_up: later lines stay unread. By default the newest line."`
}) (any, error) {
	upTo := cmp.Or(a.UpTo, math.MaxInt64)
	if a.Target == "" {
		marked, err := c.MarkAllRead(ctx, a.NetworkID, upTo)
		return object{"ok": true, "marked": marked}, err
	} else if a.NetworkID == 0 {
		return nil, fault.Invalid("networkId is required with target")
	}
	before, err := c.FindBuffer(a.NetworkID, a.Target)
	if err != nil {
		return nil, err
	} else if before == nil {
		hint, err := c.TargetHint(a.NetworkID, a.Target)
		return object{"ok": true, "marked": 0, "hint": hint}, err
	}
	after, err := c.MarkRead(ctx, before.ID, upTo)
	if err != nil {
		return nil, err
	}
	return object{"ok": true, "marked": max(0, before.Unread-after.Unread)}, nil
}

func findChannels(ctx context.Context, c *bouncer.Caller, a struct {
	onNetwork
	Query    string `json:"query,omitempty" jsonschema:"Words that must all occur in the channel's name or topic, in any case. Leave out for the largest channels."`
	MinUsers int    `json:"minUsers,omitempty" jsonschema:"Only channels with at least this many members. It also makes a large network answer sooner."`
	Limit    int    `json:"limit,omitempty" default:"25" max:"200" jsonschema:"How many channels to return. count is always the whole number."`
}) (any, error) {
	const longestTopic = 200
	directory, err := c.Directory(ctx, a.NetworkID, a.MinUsers)
	found := directory.Find(a.Query)
	rows := make([]bouncer.Listing, min(len(found), a.Limit))
	for i := range copy(rows, found) {
		rows[i].Topic = irctext.Shorten(rows[i].Topic, longestTopic)
	}
	result := object{"ok": true, "count": len(found), "truncated": len(rows) < len(found), "channels": rows}
	if !directory.Complete {
		result["incomplete"] = true
	}
	return result, err
}
