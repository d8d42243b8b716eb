package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// What -wide asks of lurker at both sizes. None of it adds lines to history.

// unindexedQuery has no term in the index, and is in no line.
const unindexedQuery = ".,:.,:?"

// oddSearches are those that an index is worst at.
func oddSearches(s *script, ids landmarks) []toolRead {
	common, letter := s.terms.common.text, s.terms.common.text[:1]
	one, other := strangers(s.lines[:min(len(s.lines), 250_000)])
	search := func(name string, args object, check func([]byte) error) toolRead {
		return toolRead{"search_messages", name, args, check}
	}
	anything := func(filters ...func(int) bool) func([]byte) error {
		return s.matching("", searchLines, filters...).checkPage
	}
	old := func(i int) bool { return i <= s.tenth() }
	oldRange := object{"since": s.stamp(-1), "until": s.stamp(s.tenth())}
	lacksCommon := func(i int) bool { return !slices.Contains(strings.Fields(strings.ToLower(s.lines[i].text)), common) }
	return []toolRead{
		search("two common words that never meet", object{"query": one + " " + other}, s.anyHits),
		search("two such words on one network", object{"query": one + " " + other, "networkId": ids.network}, s.anyHits),
		search("a one-letter prefix", object{"query": letter + "*"}, s.matching(letter, searchLines).checkPage),
		search("a one-letter prefix in an old date range", with(oldRange, object{"query": letter + "*"}), s.matching(letter, searchLines, old).checkPage),
		search("five one-letter prefixes", object{"query": "b* d* f* k* v*"}, s.anyHits),
		search("two prefixes that seldom meet", object{"query": one[:prefixLength] + "* " + other[:prefixLength] + "*"}, s.anyHits),
		search("a prefix that no word has", object{"query": "zqzq*"}, s.anyHits),
		search("only -word", object{"query": "-" + common}, anything(lacksCommon)),
		search("a phrase of common words that is never said", object{"query": `"` + strings.Repeat(s.terms.phrase.text+" "+common+" ", 2) + `"`}, s.anyHits),
		search("the phrase to be or not to be", object{"query": `"to be or not to be"`}, s.anyHits),
		search("a phrase of longer words that is never said", object{"query": `"have that have that"`}, s.anyHits),
		search("symbols that are never said", object{"query": "%^%^%"}, s.anyHits),
		search("plain punctuation that is never said", object{"query": unindexedQuery}, s.anyHits),
		search("CJK", object{"query": "東京"}, s.matching("東京", plantedLines).checkPage),
		search("word OR word", object{"query": s.terms.rare.text + " OR " + common}, anything()),
		search("has:link", object{"query": "has:link"}, s.anyHits),
		search("only an old date range", oldRange, anything(old)),
		search("only the rare nick", object{"nick": rareNick, "before": ids.oldPage[len(ids.oldPage)-1].ID}, s.anyHits),
	}
}

// anyHits accepts any number of the script's lines.
func (s *script) anyHits(text []byte) error {
	var answer page
	if err := json.Unmarshal(text, &answer); err != nil || len(answer.Messages) == 0 {
		return err
	}
	return s.matching("", len(answer.Messages)).check(answer.Messages)
}

// strangers returns the two commonest words that no line holds together.
func strangers(lines []line) (one, other string) {
	const candidates = 1000
	wordsOf := func(l line) []string {
		return strings.FieldsFunc(strings.ToLower(l.text), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') })
	}
	counts := map[string]int{}
	for _, l := range lines {
		countOnce(counts, wordsOf(l))
	}
	maps.DeleteFunc(counts, func(word string, _ int) bool { return !plainWord(word) })
	ranked, ranks := rank(counts), map[string]int{}
	ranked = ranked[:min(len(ranked), candidates)]
	for i, word := range ranked {
		ranks[word.text] = i
	}
	met := new([candidates][candidates]bool)
	for _, l := range lines {
		var seen []int
		for _, word := range wordsOf(l) {
			if at, ok := ranks[word]; ok {
				for _, before := range seen {
					met[at][before], met[before][at] = true, true
				}
				seen = append(seen, at)
			}
		}
	}
	for i := range ranked {
		if j := slices.Index(met[i][:i], false); j >= 0 {
			return ranked[j].text, ranked[i].text
		}
	}
	return "nobody", "saysthis"
}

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
