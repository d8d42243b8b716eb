package main

import (
	"context"
	"errors"
)

// timeWrites times the tools that change something, or wait for the network.
func (t *trial) timeWrites(ctx context.Context, client *mcpClient) error {
	const ok = `"ok":true`
	said, channel := object{"target": busyChannel, "text": "hello"}, object{"channel": busyChannel}
	t.timeCalls(ctx, client,
		t.call("send_message", "", ok, said),
		t.call("send_action", "", ok, said),
		t.call("send_notice", "", ok, said),
		t.call("send_raw", "", "Somebody", object{"line": "WHOIS " + rareNick}),
		t.call("whois", "", "Somebody", object{"nick": rareNick}),
		t.call("set_topic", "", ok, with(channel, object{"topic": channelTopic})),
		t.call("get_mode_list", "", "spam.example", with(channel, object{"letter": "b"})),
		t.call("set_channel_modes", "", ok, with(channel, object{"changes": []object{{"sign": "+", "letter": "b", "param": "*!*@spam.example"}}})),
		t.call("set_nick", "", ok, object{"nick": ownNick}),
		t.call("set_away", "", ok, object{"message": "out"}),
		t.call("set_nick_note", "", "quiet", object{"nick": rareNick, "note": "quiet"}),
		t.call("set_relay_bot", "", "relay", object{"nick": "relay", "marked": false}),
		t.call("find_channels", "among "+number(listedChannels), "#listed", object{"query": "benchmark"}),
	)
	inTurn := func(name string, first, second toolRead) {
		t.timeMedian(ctx, name, timed(func() error {
			_, err := client.sampler(first)()
			_, secondErr := client.sampler(second)()
			return errors.Join(err, secondErr)
		}))
	}
	visited := object{"channel": "#visited"}
	inTurn("`join_channel` and `part_channel`", t.call("join_channel", "", ok, visited), t.call("part_channel", "", ok, visited))
	inTurn("`disconnect_network` and `connect_network`", t.call("disconnect_network", "", ok, nil), t.call("connect_network", "", ok, nil))
	if err := await(ctx, "it to join the channels again", t.network.allJoined); err != nil {
		return err
	}
	halfway := t.ids.oldPage[0].ID
	return errors.Join(
		t.timeOnce(ctx, "`mark_read`, all buffers up to an old line", client.sampler(t.call("mark_read", "", ok, object{"upTo": halfway}))),
		t.timeOnce(ctx, "`mark_read`, all buffers", client.sampler(t.call("mark_read", "", ok, nil))))
}

// timeApproval looks after a write that waits for the user.
func (t *trial) timeApproval(ctx context.Context, _ *mcpClient) error {
	if !t.wants("`check_approval`") {
		return nil
	}
	token, err := t.access.run("token", "create", "bench", "asking", "--scope", "read-write", "--ask")
	if err != nil {
		return err
	}
	client, err := dialMCP(ctx, t.httpPort, token)
	if err != nil {
		return err
	}
	defer func() { _ = client.Close() }()
	var pending struct{ ID int64 }
	if err := client.callInto("send_message", object{"networkId": t.ids.network, "target": busyChannel, "text": "may I?"}, &pending); err != nil {
		return err
	}
	t.timeCalls(ctx, client, toolRead{"check_approval", "", object{"id": pending.ID, "timeout": 0}, mentions(`"state":"pending"`, 1)})
	return nil
}

// timeClientWrites times an attached client's commands that change something, or that the network answers.
func (t *trial) timeClientWrites(ctx context.Context, _ *mcpClient) error {
	client, err := attach(ctx, t.ircPort, t.access, "echo-message", "draft/read-marker")
	if err != nil {
		return err
	}
	defer func() { _ = client.Close() }()
	for _, x := range []ircExchange{
		{"`PRIVMSG`, until its echo", "PRIVMSG " + busyChannel + " :hello", "PRIVMSG"},
		{"`TOPIC`", "TOPIC " + busyChannel + " :" + channelTopic, "TOPIC"},
		{"`MODE`", "MODE " + busyChannel + " +b *!*@spam.example", "MODE"},
		{"`WHOIS`", "WHOIS " + rareNick, "318"},
		{"`AWAY`", "AWAY :out", "306"},
		{"`JOIN` and `PART`", "JOIN #visited\r\nPART #visited", "PART"},
		{"`MARKREAD`, setting", "MARKREAD " + busyChannel + " timestamp=" + t.chat.stamp(len(t.chat.lines)), "MARKREAD"},
	} {
		t.timeMedian(ctx, x.name, timed(func() error {
			_, err := client.exchange(x.command, func(m ircMessage) bool { return m.command == x.answer })
			return err
		}))
	}
	return nil
}
