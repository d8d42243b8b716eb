package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"time"
)

// What -wide asks of lurker at both sizes. None of it adds lines to history.

func otherReads(s *script, ids landmarks) []toolRead {
	inNetwork := func(args object) object { return with(args, object{"networkId": ids.network}) }
	return []toolRead{
		{"recent_messages", "a mistyped target", inNetwork(object{"target": "#quite"}), mentions(quietChannel, 1)},
		{"recent_messages", "the quiet channel", inNetwork(object{"target": quietChannel}), mentions(`"nick":`, plantedLines)},
		{"get_nick_note", "", inNetwork(object{"nick": rareNick}), mentions(rareNick, 1)},
		{"catch_up", "all unread", object{}, mentions("#chat", 1)},
		{"channel_activity", "the first tenth", inNetwork(object{"target": busyChannel, "since": s.stamp(-1), "until": s.stamp(s.tenth())}), mentions("lastAt", 1)},
		{"wait_for_messages", "an old cursor and the rare nick", object{"cursor": 1, "nick": rareNick}, mentions(rareNick, plantedLines)},
	}
}

// timeOtherMethods times what MCP offers besides calling tools.
func (t *trial) timeOtherMethods(ctx context.Context, client *mcpClient) {
	for _, asked := range []struct {
		method, variant, shows string
		params                 object
	}{
		{"tools/list", "", "recent_messages", object{}},
		{"resources/list", "", "chat00", object{}},
		{"resources/read", "", "mimeType", object{"uri": "lurker://buffers/bench/%23chat00"}},
		{"prompts/get", ", `summarize_channel`", "mimeType", object{"name": "summarize_channel", "arguments": object{"target": busyChannel, "since": t.chat.stamp(-1)}}},
		{"prompts/get", ", `catch_up`", "#chat", object{"name": "catch_up"}},
	} {
		t.timeMedian(ctx, "`"+asked.method+"`"+asked.variant, func() (time.Duration, error) {
			var result json.RawMessage
			took, err := client.request(asked.method, asked.params, &result)
			return took, cmp.Or(err, mentions(asked.shows, 1)(result))
		})
	}
}

// An ircExchange is a command of an attached client, and a command that must be in the answer.
type ircExchange struct{ name, command, answer string }

func otherCommands(s *script, sent int) []ircExchange {
	old, first := " timestamp="+s.stamp(s.tenth()/2), " timestamp="+s.stamp(-1)
	history := func(subcommand, rest string) ircExchange {
		return ircExchange{"`CHATHISTORY " + subcommand + "`", "CHATHISTORY " + subcommand + " " + busyChannel + rest + " 100", "PRIVMSG"}
	}
	return []ircExchange{
		history("BEFORE", old), history("AFTER", old), history("AROUND", old), history("BETWEEN", first+old),
		{"`CHATHISTORY BEFORE` a recent time", "CHATHISTORY BEFORE " + busyChannel + " timestamp=" + s.stamp(sent-1) + " 100", "PRIVMSG"},
		{"`SEARCH`, common word after a recent time", "SEARCH text=" + s.terms.common.text + ";after=" + s.stamp(sent-s.tenth()/2), "PRIVMSG"},
		{"`CHATHISTORY TARGETS`", "CHATHISTORY TARGETS" + first + " timestamp=" + time.Now().UTC().Format(timeLayout) + " 100", "CHATHISTORY"},
		{"`MARKREAD`", "MARKREAD " + busyChannel, "MARKREAD"},
		{"`BOUNCER LISTNETWORKS`", "BOUNCER LISTNETWORKS", "BOUNCER"},
		{"`LURKER help`", "LURKER help", ""},
	}
}

// timeExchanges knows that an answer is whole by the PONG behind it.
func (t *trial) timeExchanges(ctx context.Context, client *ircClient, exchanges ...ircExchange) {
	for _, x := range exchanges {
		t.timeMedian(ctx, x.name, timed(func() error {
			answered := false
			_, err := client.exchange(x.command+"\r\nPING done", func(m ircMessage) bool {
				answered = answered || m.command != "PONG" && (x.answer == "" || m.command == x.answer)
				return m.command == "PONG"
			})
			if err == nil && !answered {
				err = fmt.Errorf("no %s in the answer", x.answer)
			}
			return err
		}))
	}
}

func (t *trial) timeAttach(ctx context.Context, name string) {
	t.timeMedian(ctx, name, timed(func() error {
		client, err := attach(ctx, t.ircPort, t.access)
		if err != nil {
			return err
		}
		return client.Close()
	}))
}
