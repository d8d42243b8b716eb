package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
)

// What -wide does to lurker once the script is over.

const (
	manyBuffers = 2_000
	manyMembers = 10_000
	splitNicks  = 5_000
	floodLines  = 200_000
	hugeChannel = "#huge"
)

func (t *trial) goWide(ctx context.Context) error {
	if err := t.timeStart(ctx, "Start-up until the first read, all lines"); err != nil {
		return err
	}
	client, err := dialMCP(ctx, t.httpPort, t.mcpToken)
	if err != nil {
		return err
	}
	defer func() { _ = client.Close() }()
	for _, scenario := range []func(context.Context, *mcpClient) error{
		t.timeWrites, t.timeApproval, t.timeClientWrites, t.timeLongSearch, t.timeFlood, t.timeHugeChannel, t.timeManyBuffers,
	} {
		if err := scenario(ctx, client); err != nil {
			return err
		}
	}
	t.timeChanges(ctx)
	return t.timeChores(ctx)
}

func (t *trial) timeStart(ctx context.Context, name string) error {
	t.timeMedian(ctx, name, func() (time.Duration, error) {
		t.process.stop()
		return timed(func() error { return t.startAndRead(ctx) })()
	})
	t.process.stop()
	if err := t.startAndRead(ctx); err != nil {
		return err
	}
	return await(ctx, "it to join the channels again", t.network.allJoined)
}

func (t *trial) startAndRead(ctx context.Context) error {
	if err := t.serve(ctx); err != nil {
		return err
	}
	client, err := dialMCP(ctx, t.httpPort, t.mcpToken)
	if err != nil {
		return err
	}
	defer func() { _ = client.Close() }()
	_, _, err = client.call("list_buffers", object{})
	return err
}

// call is a call on the network that must give an answer with shows in it.
func (t *trial) call(tool, variant, shows string, args object) toolRead {
	return toolRead{tool, variant, with(args, object{"networkId": t.ids.network}), mentions(shows, 1)}
}

// timeLongSearch sees what a search that reads every line does to PONG.
func (t *trial) timeLongSearch(ctx context.Context, client *mcpClient) error {
	return t.timeDuring(ctx, "PONG during a search that reads every line", func() error {
		_, _, err := client.call("search_messages", object{"query": unindexedQuery})
		return err
	}, timed(func() error { return t.network.ping(ctx) }))
}

func (t *trial) timeFlood(ctx context.Context, client *mcpClient) error {
	var flood []chunk
	for lines := range slices.Chunk(t.chat.lines[:min(floodLines, len(t.chat.lines))], 500) {
		flood = append(flood, t.network.later(each(len(lines), func(i int) string { return privmsg(lines[i]) })...))
	}
	read := t.call("recent_messages", "", `"nick":`, object{"target": busyChannel})
	return t.timeDuring(ctx, "`recent_messages` during a flood", func() error { return t.store(ctx, flood...) }, client.sampler(read))
}

// timeDuring takes a sample every few milliseconds for as long as a load lasts.
func (t *trial) timeDuring(ctx context.Context, name string, load func() error, sample sampler) error {
	if !t.wants(name) {
		return nil
	}
	done := make(chan error, 1)
	go func() { done <- load() }()
	times, err := sampleWhile(ctx, sample, func(count int) bool {
		time.Sleep(2 * time.Millisecond)
		return count == 0 || len(done) == 0
	})
	t.record(name+", median", latencyUnit, percentile(times, 50), err)
	t.record(name+", 99th percentile", latencyUnit, percentile(times, 99), err)
	return <-done
}

// store sends chunks, and waits until they are stored.
func (t *trial) store(ctx context.Context, chunks ...chunk) error {
	mark := endMark(int(time.Now().UnixNano()))
	if err := t.network.pour(append(chunks, t.network.afterword(mark))...); err != nil {
		return err
	}
	return t.awaitWord(ctx, mark)
}

func (t *trial) timeStoring(ctx context.Context, name string, lines []string) error {
	all := t.network.later(lines...)
	return t.timeOnce(ctx, name, timed(func() error { return t.store(ctx, all) }))
}

func (t *trial) timeHugeChannel(ctx context.Context, client *mcpClient) error {
	nicks := each(manyMembers, func(i int) string { return fmt.Sprint("Member", i) })
	joining := []string{mask(ownNick) + " JOIN " + hugeChannel}
	for names := range slices.Chunk(nicks, 30) {
		joining = append(joining, serverSource+" 353 "+ownNick+" = "+hugeChannel+" :"+strings.Join(names, " "))
	}
	joining = append(joining, serverSource+" 366 "+ownNick+" "+hugeChannel+" :End of NAMES")
	size := number(manyMembers) + " members"
	if err := t.timeStoring(ctx, "Joining a channel of "+size, joining); err != nil {
		return err
	}
	t.timeCalls(ctx, client,
		t.call("list_members", size, fmt.Sprint(manyMembers+1), object{"channel": hugeChannel}),
		t.call("get_topic", size, hugeChannel, object{"channel": hugeChannel}),
		t.call("send_message", size, `"ok":true`, object{"target": hugeChannel, "text": "hello"}))
	t.timeAttach(ctx, "Attaching a client, "+size)

	watcher, err := attach(ctx, t.ircPort, t.access)
	if err != nil {
		return err
	}
	defer func() { _ = watcher.Close() }()
	quits := t.network.later(each(splitNicks, func(i int) string { return mask(nicks[i]) + " QUIT :hub.example leaf.example" })...)
	err = t.timeOnce(ctx, "A netsplit of "+number(splitNicks)+" nicks, stored and relayed", timed(func() error {
		if err := t.network.pour(quits); err != nil {
			return err
		}
		_, err := watcher.readUntil(func(m ircMessage) bool { return m.command == "QUIT" && m.nick == nicks[splitNicks-1] })
		return err
	}))
	t.timeCalls(ctx, client, t.call("recent_messages", "chat behind that netsplit", "quit", object{"target": hugeChannel, "countBy": "chat", "format": "json"}))
	return err
}

func (t *trial) timeManyBuffers(ctx context.Context, client *mcpClient) error {
	size := number(manyBuffers) + " buffers"
	greetings := each(manyBuffers, func(i int) string { return privmsg(line{remark{fmt.Sprint("friend", i), "hello"}, ownNick}) })
	if err := t.timeStoring(ctx, "Opening "+size, greetings); err != nil {
		return err
	}
	t.timeCalls(ctx, client,
		toolRead{"list_buffers", size, object{}, mentions(`"target":"friend`, manyBuffers)},
		t.call("recent_messages", "a mistyped target among "+size, quietChannel, object{"target": "#quite"}),
		toolRead{"catch_up", size, object{}, mentions("friend", 1)})
	t.timeAttach(ctx, "Attaching a client, "+size)
	browser, err := t.signIn()
	if err != nil {
		return err
	}
	t.timeMedian(ctx, "Page `/settings/history`, "+size, browser.get("/settings/history"))
	return t.timeOnce(ctx, "`mark_read`, "+size, client.sampler(t.call("mark_read", "", `"ok":true`, nil)))
}

func each(count int, text func(int) string) []string {
	texts := make([]string, count)
	for i := range texts {
		texts[i] = text(i)
	}
	return texts
}
