package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"slices"
	"strings"
	"time"
)

// What -wide asks of lurker at both sizes. None of it adds lines to history.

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
		search("a one-letter prefix", object{"query": letter + "*"}, s.matching(letter, searchLines).checkPage),
		search("a one-letter prefix in an old date range", with(oldRange, object{"query": letter + "*"}), s.matching(letter, searchLines, old).checkPage),
		search("five one-letter prefixes", object{"query": "b* d* f* k* v*"}, s.anyHits),
		search("a prefix that no word has", object{"query": "zqzq*"}, s.anyHits),
		search("only -word", object{"query": "-" + common}, anything(lacksCommon)),
		search("a phrase of common words that is never said", object{"query": `"` + strings.Repeat(s.terms.phrase.text+" "+common+" ", 2) + `"`}, s.anyHits),
		search("punctuation that is never said", object{"query": "%^%^%"}, s.anyHits),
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

// An ircExchange is a command of an attached client, and a command that must be in the answer.
type ircExchange struct{ name, command, answer string }

func otherCommands(s *script) []ircExchange {
	old, first := " timestamp="+s.stamp(s.tenth()/2), " timestamp="+s.stamp(-1)
	history := func(subcommand, rest string) ircExchange {
		return ircExchange{"`CHATHISTORY " + subcommand + "`", "CHATHISTORY " + subcommand + " " + busyChannel + rest + " 100", "PRIVMSG"}
	}
	return []ircExchange{
		history("BEFORE", old), history("AFTER", old), history("AROUND", old), history("BETWEEN", first+old),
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
	t.timeAttach(ctx, "Attaching a client")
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

func (t *trial) timeCommands(ctx context.Context) {
	for _, command := range []string{"user list", "network list bench", "token list bench", "token activity bench", "grant list bench",
		"lockdown show", "retention list bench", "version"} {
		t.timeMedian(ctx, "`lurker "+strings.TrimSuffix(command, " bench")+"`", timed(func() error {
			_, err := t.access.run(strings.Fields(command)...)
			return err
		}))
	}
}

var settingsPages = []string{"networks", "networks/1", "appearance", "notifications", "irc-clients", "encryption", "uproar",
	"api-tokens", "agents", "authorized-apps", "account", "history", "history/2", "users", "lockdown"}

func (t *trial) timePages(ctx context.Context) error {
	get, err := t.signIn()
	if err != nil {
		return err
	}
	t.timeMedian(ctx, "Page `/`", get("/"))
	for _, name := range settingsPages {
		t.timeMedian(ctx, "Page `/settings/"+name+"`", get("/settings/"+name))
	}
	return nil
}

// signIn returns a way to fetch pages as the user.
func (t *trial) signIn() (get func(path string) sampler, err error) {
	jar, _ := cookiejar.New(nil) // It has no way to fail.
	browser, site := &http.Client{Jar: jar, Timeout: patience}, "http://"+loopback+":"+t.httpPort
	arrives := func(path string, response *http.Response) error {
		if response.StatusCode != http.StatusOK || response.Request.URL.Path != path {
			return fmt.Errorf("%s at %s", response.Status, response.Request.URL)
		}
		_, err := io.Copy(io.Discard, response.Body)
		return err
	}
	response, err := browser.PostForm(site+"/login", url.Values{"name": {"bench"}, "password": {t.password}})
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	return func(path string) sampler {
		return timed(func() error {
			response, err := browser.Get(site + path)
			if err != nil {
				return err
			}
			defer func() { _ = response.Body.Close() }()
			return arrives(path, response)
		})
	}, arrives("/", response)
}
