package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

const (
	pageLines   = 100
	searchLines = 50
)

// A search is asked over MCP, and over IRC too if it has attributes.
// Those always name a channel, as soju refuses a search without one.
type search struct {
	name       string
	args       object
	attributes string
	want       expectation
}

// searches ask for no more lines than the first tenth holds, so that answers don't grow with history.
func searches(s *script) []search {
	common, rare, phrase, prefix := s.terms.common, s.terms.rare, s.terms.phrase, s.terms.prefix
	some := func(t term, filters ...func(int) bool) expectation {
		return s.matching(t.text, min(t.lines, searchLines), filters...)
	}
	planted := term{common.text, plantedLines}
	busy := func(i int) bool { return s.lines[i].channel == busyChannel }
	quiet := func(i int) bool { return s.lines[i].channel == quietChannel }
	seldom := func(i int) bool { return s.lines[i].nick == rareNick }
	old := func(i int) bool { return i <= s.tenth() }
	return []search{
		{"common word", object{"query": common.text}, "", some(common)},
		{"rare word", object{"query": rare.text}, "", some(rare)},
		{"common word in a busy channel", object{"query": common.text, "target": busyChannel},
			"text=" + common.text + ";in=" + busyChannel, some(s.inFirstTenth(common.text, busyChannel), busy)},
		{"common word in the quiet channel", object{"query": common.text, "target": quietChannel},
			"text=" + common.text + ";in=" + quietChannel, some(planted, quiet)},
		{"common word by the rare nick", object{"query": common.text, "nick": rareNick},
			"text=" + common.text + ";in=" + s.channels[rareNickSeat] + ";from=" + rareNick, some(planted, seldom)},
		{"phrase", object{"query": `"` + phrase.text + `"`}, "", some(phrase)},
		{"prefix", object{"query": prefix.text + "*"}, "", some(prefix)},
		{"C++", object{"query": "C++"}, "", some(term{"C++", plantedLines})},
		{"common word in an old date range", object{"query": common.text, "since": s.stamp(-1), "until": s.stamp(s.tenth())},
			"", some(common, old)},
	}
}

// A toolRead is a call of an MCP tool, and the check of its answer.
type toolRead struct {
	tool, variant string
	args          object
	check         func(text []byte) error
}

// landmarks are the ids that a contestant chose.
type landmarks struct {
	network int64
	oldPage []message // the busy channel's last page of the first tenth
}

// pageSize is less than pageLines only in runs too short to have a page before a page's last line.
func (s *script) pageSize() int { return min(pageLines, s.tenth()/busyChannels-2) }

// latestPage expects the busy channel's last page, once so many lines are sent.
func (s *script) latestPage(sent int) expectation {
	return s.inBusyChannel(s.pageSize(), s.newest(busyChannel, sent, s.pageSize())[0], sent-1)
}

func toolReads(s *script, sent int, ids landmarks) []toolRead {
	size := s.pageSize()
	inNetwork := func(args object) object { return with(args, object{"networkId": ids.network}) }
	recent := func(variant string, args object, check func([]byte) error) toolRead {
		return toolRead{"recent_messages", variant, inNetwork(with(args, object{"target": busyChannel, "limit": size})), check}
	}
	old := s.newest(busyChannel, s.tenth(), size+1)
	first, last := old[0], old[size]
	reads := []toolRead{
		{"list_networks", "", object{}, mentions(`"connected":true`, 1)},
		{"list_buffers", "", object{}, mentions(`"target":"#`, len(s.channels))},
		recent(fmt.Sprintf("newest %d", size), nil, s.latestPage(sent).checkPage),
		recent("before an old id", object{"before": ids.oldPage[size-1].ID}, s.inBusyChannel(size, first, last-1).checkPage),
		recent("around an old id", object{"around": ids.oldPage[size/2].ID}, s.inBusyChannel(size, first, last+2*busyChannels).checkPage),
		recent("since an old time", object{"since": s.stamp(first + 1)}, s.inBusyChannel(size, first+1, sent).checkPage),
		recent("until an old time", object{"until": s.stamp(last - 1)}, s.inBusyChannel(size, first, last-1).checkPage),
		recent("as text", object{"format": "text"}, s.checkTranscript(s.newest(busyChannel, sent, size))),
	}
	for _, search := range searches(s) {
		args := with(search.args, object{"limit": search.want.count})
		reads = append(reads, toolRead{"search_messages", search.name, args, search.want.checkPage})
	}
	const hits, contextLines = 10, 2
	return append(reads,
		toolRead{"search_messages", "common word with context",
			object{"query": s.terms.common.text, "limit": hits, "context": contextLines}, mentions(`"nick":`, hits*(1+contextLines))},
		toolRead{"list_members", "", inNetwork(object{"channel": busyChannel}), mentions(`"nick":`, len(s.members))},
		toolRead{"get_topic", "", inNetwork(object{"channel": busyChannel}), mentions(channelTopic, 1)},
	)
}

// checkTranscript wants the nicks of these lines in order, whatever the layout.
func (s *script) checkTranscript(indexes []int) func([]byte) error {
	return func(text []byte) error {
		rest := string(text)
		for _, i := range indexes {
			var found bool
			if _, rest, found = strings.Cut(rest, s.lines[i].nick); !found {
				return fmt.Errorf("the line of %s is missing", s.stamp(i))
			}
		}
		return nil
	}
}

// An ircRead is a command of an attached client.
type ircRead struct {
	name, needsCap, command string
	want                    expectation
}

func ircReads(s *script, sent int) []ircRead {
	reads := []ircRead{{
		fmt.Sprintf("`CHATHISTORY LATEST`, %d lines", s.pageSize()), historyCap,
		fmt.Sprintf("CHATHISTORY LATEST %s * %d", busyChannel, s.pageSize()), s.latestPage(sent),
	}}
	for _, search := range slices.DeleteFunc(searches(s), func(q search) bool { return q.attributes == "" }) {
		command := fmt.Sprintf("SEARCH %s;limit=%d", search.attributes, search.want.count)
		reads = append(reads, ircRead{"`SEARCH`, " + search.name, searchCap, command, search.want})
	}
	return reads
}

func with(args, more object) object {
	all := maps.Clone(more)
	maps.Copy(all, args)
	return all
}
