package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"
)

// intake sends the script up to line end, and times it until the last line can be found.
func (t *trial) intake(ctx context.Context, end int) (time.Duration, error) {
	chunks := t.network.render(end)
	runtime.GC()
	start := time.Now()
	if err := t.network.pour(chunks...); err != nil {
		return 0, err
	}
	err := t.awaitWord(ctx, endMark(end))
	return time.Since(start), err
}

// awaitWord looks in the cheapest way that the contestant offers.
func (t *trial) awaitWord(ctx context.Context, word string) error {
	const what = "the last line to be found"
	switch {
	case t.quietLogs != "":
		return await(ctx, what, func() (bool, error) { return logsHold(t.quietLogs, word) })
	case t.mcpToken != "":
		client, err := dialMCP(ctx, t.httpPort, t.mcpToken)
		if err != nil {
			return err
		}
		defer func() { _ = client.Close() }()
		return await(ctx, what, func() (bool, error) {
			var found page
			err := client.callInto("search_messages", object{"query": word}, &found)
			return len(found.Messages) > 0, err
		})
	default:
		// Attaching only now spares the bouncer relaying the whole flood.
		client, err := attach(ctx, t.ircPort, t.access)
		if err != nil {
			return err
		}
		defer func() { _ = client.Close() }()
		return await(ctx, what, func() (bool, error) {
			found, _, err := client.batch("SEARCH text=" + word + ";in=" + quietChannel + ";limit=1")
			return len(found) > 0, err
		})
	}
}

func logsHold(glob, word string) (bool, error) {
	files, err := filepath.Glob(glob)
	for _, file := range files {
		if text, err := os.ReadFile(file); err != nil || bytes.Contains(text, []byte(word)) {
			return err == nil, err
		}
	}
	return false, err
}

func (t *trial) timeTools(ctx context.Context, sent int) error {
	if t.mcpToken == "" {
		return nil
	}
	client, err := dialMCP(ctx, t.httpPort, t.mcpToken)
	if err != nil {
		return err
	}
	defer func() { _ = client.Close() }()
	var tools toolList
	if _, err := client.request("tools/list", object{}, &tools); err != nil {
		return err
	}
	if sent == t.chat.tenth() {
		if err := t.findLandmarks(client); err != nil {
			return fmt.Errorf("reading a first page: %w", err)
		}
	}
	reads := toolReads(t.chat, sent, t.ids)
	if t.wide {
		reads = slices.Concat(reads, oddSearches(t.chat, sent, t.ids), otherReads(t.chat, t.ids))
	}
	t.timeCalls(ctx, client, slices.DeleteFunc(reads, func(read toolRead) bool { return !tools.offers(read.tool, read.args) })...)
	if t.wide {
		t.timeOtherMethods(ctx, client)
	}
	return nil
}

func (t *trial) timeCalls(ctx context.Context, client *mcpClient, reads ...toolRead) {
	for _, read := range reads {
		t.timeMedian(ctx, strings.TrimSuffix("`"+read.tool+"`, "+read.variant, ", "), client.sampler(read))
	}
}

func (t *trial) findLandmarks(client *mcpClient) error {
	var networks []struct{ ID int64 }
	if err := client.callInto("list_networks", object{}, &networks); err != nil {
		return err
	}
	if len(networks) == 0 {
		return errors.New("it lists no network")
	}
	var newest page
	args := object{"networkId": networks[0].ID, "target": busyChannel, "limit": t.chat.pageSize()}
	if err := client.callInto("recent_messages", args, &newest); err != nil {
		return err
	}
	t.ids = landmarks{networks[0].ID, newest.Messages}
	return t.chat.latestPage(t.chat.tenth()).check(newest.Messages)
}

func (t *trial) timeClient(ctx context.Context, sent int) error {
	if t.ircUser == "" {
		return nil
	}
	client, err := attach(ctx, t.ircPort, t.access)
	if err != nil {
		return err
	}
	defer func() { _ = client.Close() }()
	for _, read := range ircReads(t.chat, sent) {
		if !slices.Contains(client.caps, read.needsCap) {
			continue
		}
		t.timeMedian(ctx, read.name, func() (time.Duration, error) {
			messages, took, err := client.batch(read.command)
			if err != nil {
				return 0, err
			}
			return took, read.want.check(messages)
		})
	}
	if t.wide {
		t.timeExchanges(ctx, client, otherCommands(t.chat, sent)...)
		t.timeAttach(ctx, "Attaching a client")
	}
	// This adds lines to history, so it comes after every read.
	if sent == len(t.chat.lines) {
		t.timeRelay(ctx, client)
	}
	return nil
}

func (t *trial) timeRelay(ctx context.Context, client *ircClient) {
	count := 0
	t.timeMedian(ctx, "One line from the network to an attached client", func() (time.Duration, error) {
		count++
		text := fmt.Sprintf("live line %d", count)
		live := t.network.afterword(text)
		start := time.Now()
		if err := t.network.pour(live); err != nil {
			return 0, err
		}
		_, err := client.readUntil(func(m ircMessage) bool { return m.param(1) == text })
		return time.Since(start), err
	})
}

// A sampler does something once, and says how long the part that counts took.
type sampler func() (time.Duration, error)

func timed(work func() error) sampler {
	return func() (time.Duration, error) {
		start := time.Now()
		err := work()
		return time.Since(start), err
	}
}

// A sampling says which reads are timed, and for how long each. Its zero value times each once.
type sampling struct {
	only     *regexp.Regexp
	duration time.Duration
}

func (s sampling) wants(name string) bool { return s.only == nil || s.only.MatchString(name) }

// timeMedian repeats a sample for the time of the sampling. The first wrong answer spoils the figure.
func (t *trial) timeMedian(ctx context.Context, name string, sample sampler) {
	const most = 301
	if !t.wants(name) {
		return
	}
	start := time.Now()
	times, err := sampleWhile(ctx, sample, func(count int) bool {
		return count == 0 || count < most && time.Since(start) < t.duration
	})
	t.record(name, latencyUnit, percentile(times, 50), err)
}

// timeOnce is for what changes the history, and so cannot be repeated.
func (t *trial) timeOnce(ctx context.Context, name string, sample sampler) error {
	times, err := sampleWhile(ctx, sample, func(count int) bool { return count == 0 })
	t.record(name, latencyUnit, percentile(times, 50), err)
	return err
}

func sampleWhile(ctx context.Context, sample sampler, goesOn func(count int) bool) (times []time.Duration, err error) {
	for goesOn(len(times)) {
		took, err := sample()
		if err != nil || ctx.Err() != nil {
			return nil, errors.Join(err, context.Cause(ctx))
		}
		times = append(times, took)
	}
	return times, nil
}

// percentile is in milliseconds.
func percentile(times []time.Duration, percent int) float64 {
	if len(times) == 0 {
		return 0
	}
	slices.Sort(times)
	return times[len(times)*percent/100].Seconds() * 1000
}
