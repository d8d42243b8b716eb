package mcp

import (
	"context"
	"strings"
	"time"

	"lurker/bouncer"
	"lurker/history"
	"lurker/internal/accounts"
)

var noteTools = []Tool{
	Define(Tool{Name: "get_nick_note", Title: "Read the note on a nick", Scope: accounts.Read, Local: true,
		Description: "Read the user's private note on a nick. Returns {networkId, nick, note, updatedAt}; note is empty if there is none."}, getNickNote),
	Define(Tool{Name: "set_nick_note", Title: "Write the note on a nick", Scope: accounts.ReadWrite, Effect: Changes, Local: true,
		Description: "Replace the user's private note on a nick. Read it first to keep what it says. Returns as get_nick_note does."}, setNickNote),
	Define(Tool{Name: "set_relay_bot", Title: "Mark a relay bot", Scope: accounts.ReadWrite, Effect: Changes, Local: true,
		Description: "Mark a nick as a bot that bridges other people's words, or unmark it. Its lines, old ones too, then read and search " +
			"as said by the speaker inside, with relayedBy naming the bot. Returns {networkId, nick, marked, pattern, warning?}."}, setRelayBot),
}

func noteResult(nick string, info *history.NickInfo, err error) (any, error) {
	if err != nil {
		return nil, err
	}
	return object{"networkId": info.NetworkID, "nick": strings.TrimSpace(nick), "note": info.Note,
		"updatedAt": timeOrNull(info.NoteTime, time.DateTime)}, nil
}

func getNickNote(_ context.Context, c *bouncer.Caller, a onNick) (any, error) {
	info, err := c.NickInfo(a.NetworkID, a.Nick)
	return noteResult(a.Nick, info, err)
}

func setNickNote(ctx context.Context, c *bouncer.Caller, a struct {
	onNick
	Note string `json:"note" jsonschema:"The whole note, cut at 4096 characters. An empty one deletes it."`
}) (any, error) {
	info, err := c.SetNote(ctx, a.NetworkID, a.Nick, a.Note)
	return noteResult(a.Nick, info, err)
}

func setRelayBot(ctx context.Context, c *bouncer.Caller, a struct {
	onNick
	Marked  bool   `json:"marked" jsonschema:"true to mark the nick, false to unmark it."`
	Pattern string `json:"pattern,omitempty" jsonschema:"The form of the bot's lines, with {nick}, {message} and optionally {source}. Without one, both [{source}] <{nick}> {message} and <{nick}> {message} are understood."`
}) (any, error) {
	info, err := c.SetRelay(ctx, a.NetworkID, a.Nick, a.Marked, a.Pattern)
	if err != nil {
		return nil, err
	}
	result := object{"networkId": info.NetworkID, "nick": info.Nick, "marked": info.Relay, "pattern": info.RelayPattern}
	if info.RelayPattern != "" && !history.UsablePattern(info.RelayPattern) {
		result["warning"] = "The pattern is stored but matches nothing: it needs both {nick} and {message}."
	}
	return result, nil
}
