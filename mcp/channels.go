package mcp

import (
	"context"
	"encoding/json"
	"strings"

	"lurker/bouncer"
	"lurker/internal/accounts"
	"lurker/internal/fault"
	"lurker/internal/irctext"
)

var channelTools = []Tool{
	Define(Tool{Name: "list_members", Title: "List a channel's members", Scope: accounts.Read, Local: true,
		Description: "List who is in a channel that the user is in, sorted by nick. Returns {ok:true, channel, count, truncated, " +
			`members:[{nick, modes, away}]}, where modes are ranks such as "o" and "v", or the error not-in-channel.` + untrusted}, listMembers),
	Define(Tool{Name: "get_topic", Title: "Read a topic", Scope: accounts.Read, Local: true,
		Description: "Read the topic of a channel that the user is in. Returns {ok:true, channel, topic}, with null for no topic, " +
			"or the error not-in-channel." + untrusted}, getTopic),
	Define(Tool{Name: "set_topic", Title: "Set a topic", Scope: accounts.ReadWrite, Effect: Changes,
		Description: "Replace a channel's topic. Most channels let only operators do so. " + verdict}, setTopic),
	Define(Tool{Name: "join_channel", Title: "Join a channel", Scope: accounts.ReadWrite, Effect: Adds,
		Description: "Join a channel, now and after every reconnect. The result's channel names the one that was joined, " +
			"which differs if the server forwards. " + verdict}, joinChannel),
	Define(Tool{Name: "part_channel", Title: "Leave a channel", Scope: accounts.ReadWrite, Effect: Changes,
		Description: "Leave a channel. Its history stays. " + verdict}, partChannel),
	Define(Tool{Name: "get_mode_list", Title: "Read a ban list", Scope: accounts.ReadWrite,
		Description: "Fetch a channel's bans or a like list from the server. Returns {ok:true, channel, letter, entries:[{mask, setBy, setAt}]}, " +
			"or an error such as refused (some lists are for operators only), not-a-list-mode or no-reply." + untrusted}, getModeList),
	Define(Tool{Name: "set_channel_modes", Title: "Change channel modes", Scope: accounts.ReadWrite, Effect: Changes, Useful: accounts.Rights.AllowsRaw,
		Description: "Change a channel's modes: ban (+b mask), op (+o nick), moderate (+m) and so on. Every change is checked against " +
			"the network's modes before any is sent. The result's lines counts the MODE lines. " + verdict}, setChannelModes),
}

type onChannel struct {
	onNetwork
	Channel string `json:"channel" jsonschema:"The channel's name, such as #tea."`
}

func listMembers(ctx context.Context, c *bouncer.Caller, a struct {
	onChannel
	Limit int `json:"limit,omitempty" default:"200" max:"1000" jsonschema:"How many members to return. count is always the whole number."`
}) (any, error) {
	type row struct {
		Nick  string   `json:"nick"`
		Modes []string `json:"modes"`
		Away  bool     `json:"away"`
	}
	channel, err := c.Channel(ctx, a.NetworkID, a.Channel)
	if err != nil {
		return nil, err
	}
	rows := make([]row, min(len(channel.Members), a.Limit))
	for i := range rows {
		member := channel.Members[i]
		rows[i] = row{member.Nick, strings.Split(member.Modes, ""), member.Away}
	}
	return object{"ok": true, "channel": channel.Name, "count": len(channel.Members), "truncated": len(rows) < len(channel.Members), "members": rows}, nil
}

func getTopic(ctx context.Context, c *bouncer.Caller, a onChannel) (any, error) {
	channel, err := c.UnsortedChannel(ctx, a.NetworkID, a.Channel)
	if err != nil {
		return nil, err
	}
	return object{"ok": true, "channel": channel.Name, "topic": orNull(irctext.Strip(channel.Topic))}, nil
}

func setTopic(ctx context.Context, c *bouncer.Caller, a struct {
	onChannel
	Topic string `json:"topic" jsonschema:"The new topic. An empty one clears it."`
}) (any, error) {
	return written(c.SetTopic(ctx, a.NetworkID, a.Channel, a.Topic))
}

func joinChannel(ctx context.Context, c *bouncer.Caller, a struct {
	onChannel
	Key string `json:"key,omitempty" jsonschema:"The channel's key. Without one, the key that last worked is used."`
}) (any, error) {
	joined, outcome, err := c.Join(ctx, a.NetworkID, a.Channel, a.Key)
	return writtenWith(outcome, err, object{"channel": joined})
}

func partChannel(ctx context.Context, c *bouncer.Caller, a struct {
	onChannel
	Reason string `json:"reason,omitempty" jsonschema:"The parting message that others see."`
}) (any, error) {
	return written(c.Part(ctx, a.NetworkID, a.Channel, a.Reason))
}

func getModeList(ctx context.Context, c *bouncer.Caller, a struct {
	onChannel
	Letter string `json:"letter" jsonschema:"b for bans, e for ban exceptions, I for invite exceptions, q for quiets."`
}) (any, error) {
	entries, err := c.ModeList(ctx, a.NetworkID, a.Channel, a.Letter)
	rows := make([]object, len(entries))
	for i, entry := range entries {
		rows[i] = object{"mask": entry.Mask, "setBy": orNull(entry.SetBy), "setAt": timeOrNull(entry.SetAt, irctext.TimeLayout)}
	}
	return object{"ok": true, "channel": strings.TrimSpace(a.Channel), "letter": a.Letter, "entries": rows}, err
}

type modeChanges []struct {
	Sign   string `json:"sign" jsonschema:"+ to set the mode, - to unset it."`
	Letter string `json:"letter" jsonschema:"One mode letter."`
	Param  string `json:"param,omitempty" jsonschema:"The mask, nick, limit or key, exactly when the mode takes one. -k may leave it out."`
}

// decode gives a wrong shape the codes that the other faults of a change have.
func (changes *modeChanges) decode(raw json.RawMessage) error {
	var list []json.RawMessage
	if json.Unmarshal(raw, &list) != nil {
		return fault.Decline("changes-must-be-an-array", "changes must be an array of {sign, letter, param?}")
	}
	*changes = make(modeChanges, len(list))
	for i, item := range list {
		var fields map[string]json.RawMessage
		if json.Unmarshal(item, &fields) != nil || fields == nil {
			return fault.Decline("change-must-be-an-object", "each change must be an object {sign, letter, param?}")
		}
		change := &(*changes)[i]
		change.Sign, _ = scalar(fields["sign"])
		change.Letter, _ = scalar(fields["letter"])
		change.Param, _ = scalar(fields["param"])
	}
	return nil
}

func setChannelModes(ctx context.Context, c *bouncer.Caller, a struct {
	onChannel
	Changes modeChanges `json:"changes" jsonschema:"The changes, in order: [{sign, letter, param?}]."`
}) (any, error) {
	changes := make([]bouncer.ModeChange, len(a.Changes))
	for i, change := range a.Changes {
		changes[i] = bouncer.ModeChange(change)
	}
	outcome, err := c.SetModes(ctx, a.NetworkID, a.Channel, changes)
	return writtenWith(outcome, err, object{"lines": outcome.LinesSent})
}
