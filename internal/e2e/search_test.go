package e2e

import (
	"strings"
	"testing"

	"lurker/internal/rig"
)

// requireHits checks what each query finds, oldest first.
func (s *stage) requireHits(cases map[string][]string) {
	s.t.Helper()
	for query, want := range cases {
		rig.Equal(s.t, reversed(s.Search(query)), want, "found by", query)
	}
}

func TestSearchSyntax(t *testing.T) {
	t.Parallel()
	s := boot(t, rig.ServerConfig{})
	const green, reverse, black, paint, cafe = "green tea", "TEA is not GREEN", "black tea", "green paint", "teapot at the café"
	s.play(":pia PRIVMSG #tea :\x01ACTION "+green+"\x01", ":pia NOTICE #tea :"+reverse, ":otto TOPIC #tea :green tea", ":pia PART #tea :green tea")
	s.hear(black, paint, cafe)
	s.requireHits(map[string][]string{
		`green tea`:                       {green, reverse},
		`"green tea"`:                     {green},
		`“green tea”`:                     {green},
		`tea*`:                            {green, reverse, black, cafe},
		`tea -green`:                      {black},
		`tea -"green tea"`:                {reverse, black},
		`black OR paint`:                  {black, paint},
		`black or paint`:                  nil,
		`green AND tea`:                   {green, reverse},
		`(black OR green) AND tea`:        {green, reverse, black},
		`from:pia OR from:kit`:            {green, reverse},
		`(from:kit OR from:otto) tea`:     {black},
		`green from:pia OR from:otto tea`: {green, reverse},
		`from:kit,@pia`:                   {green, reverse},
		`-from:otto,lurker`:               {green, reverse},
		`-tea from:otto`:                  {paint, cafe},
		`CAFE`:                            {cafe},
		`gree`:                            nil,
		`otto`:                            nil,
		`tea from:otto`:                   {black},
		`tea -from:otto`:                  {green, reverse},
		`from:PIA`:                        {green, reverse},
		`from:pia from:otto`:              {green, reverse, black, paint, cafe},
	})
	s.Caller.Call("search_messages").Want(`{"messages":[],"hasMore":false}`)
}

func TestSearchFilters(t *testing.T) {
	t.Parallel()
	s := boot(t, rig.ServerConfig{Caps: modernCaps})
	two := s.addNetwork("two")
	const old, link, private, far = "plum old", "plum https://example.test/x", "plum private", "plum far"
	s.play("@time=2024-03-01T09:00:00.000Z :pia PRIVMSG #tea :"+old, ":kit PRIVMSG #tea :"+link, ":pia PRIVMSG wren :"+private)
	two.play(":otto PRIVMSG #tea :" + far)

	for _, c := range []struct {
		args []any
		want []string
	}{
		{[]any{"query", "plum"}, []string{old, link, private, far}},
		{[]any{"query", "plum", "networkId", two.ID}, []string{far}},
		{[]any{"query", "plum", "target", "#TEA"}, []string{old, link, far}},
		{[]any{"nick", "PIA"}, []string{old, private}},
		{[]any{"nick", "pia", "nicks", []string{"kit", "otto"}}, []string{link, far}},
		{[]any{"query", "plum in:pia"}, []string{private}},
		{[]any{"query", "in:#tea on:net"}, []string{old, link}},
		{[]any{"query", "plum on:TWO"}, []string{far}},
		{[]any{"query", "plum before:2024-06-01"}, []string{old}},
		{[]any{"query", "plum after:2024-06-01"}, []string{link, private, far}},
		{[]any{"query", "has:link"}, []string{link}},
		{[]any{"query", "plum -has:link"}, []string{old, private, far}},
		{[]any{"query", "plum -in:#TEA"}, []string{private}},
		{[]any{"query", "plum -on:net"}, []string{far}},
		{[]any{"query", "plum", "until", "2024-03-01 09:01 UTC"}, []string{old}},
		{[]any{"query", "plum", "until", "2024-03-01 10:00:00 +0100"}, nil},
		{[]any{"query", "plum in:#nowhere"}, nil},
		{[]any{"query", "plum on:nowhere"}, nil},
	} {
		rig.Equal(t, reversed(s.Caller.Call("search_messages", c.args...).Texts()), c.want, c.args...)
	}
	s.Caller.Call("search_messages", "query", "far").Want(`{"messages":[{"networkId":%d,"networkName":"two","target":"#tea"}]}`, two.ID)
	s.Caller.Call("list_buffers").Want(`[{"networkId":%[1]d},{"networkId":%[1]d},{"networkId":%d}]`, s.ID, two.ID)
	two.Call("list_buffers").Want(`[{"networkId":%d}]`, two.ID)
}

func TestSearchFindsTextAsItWasTyped(t *testing.T) {
	t.Parallel()
	s := boot(t, rig.ServerConfig{})
	cases := map[string][]string{
		"BUG-42":                    {"fixed BUG-42 today"},
		"don't":                     {"I don't mind"},
		"why?":                      {"but why? tell me"},
		"C++":                       {"I like C++"},
		"C#":                        {"and C# too"},
		"https://example.org/a?b=1": {"see https://example.org/a?b=1 too"},
		"NOT":                       {"it is NOT so"},
		"NEAR(a":                    {"write NEAR(a b)"},
		"50%":                       {"50%"},
		"a_b":                       {"a_b"},
		"std::vector":               {"use std::vector here"},
		"#ubuntu":                   {"ask in #ubuntu"},
		"東京":                        {"明日は東京へ行きます"},
		"茶":                         {"お茶です"},
		":-)":                       {"nice :-)"},
		"🍵":                         {"tea time 🍵"},
	}
	for _, texts := range cases {
		s.hear(texts...)
	}
	s.hear("plain C here", "500", "50 cups", "axb", "a b", "京都と東北", "see https://example.org/a?b=2", "\x0304wren\x03: \x0303deploy\x03 d\x02on\x02e")
	cases["deploy done"] = []string{"wren: deploy done"}
	s.requireHits(cases)
}

func TestNoQueryIsASyntaxError(t *testing.T) {
	t.Parallel()
	s := boot(t, rig.ServerConfig{})
	s.hear("plain words")
	queries := strings.Fields(`" "" """ * ** - -- -* OR AND ( ) (a ^a a: :a {a}:b a+b \ ' % _ from: in: has: has:wings -from: "a"* a"b`)
	for _, query := range append(queries, "OR OR", "a OR", "OR -a", "a\x00b", "\x03", strings.Repeat("a OR ", 90), "'; DROP TABLE messages; --") {
		s.Call("search_messages", "query", query)
		s.Call("search_messages", "query", "plain "+query, "nick", query, "target", "#"+query)
	}
	rig.Equal(t, s.Search(`"plain words`), []string{"plain words"})
}

func TestSearchContext(t *testing.T) {
	t.Parallel()
	s := boot(t, rig.ServerConfig{})
	s.play(":otto PRIVMSG #tea :too early", ":otto PRIVMSG #tea :just before", ":pia PRIVMSG wren :elsewhere",
		":otto PRIVMSG #tea :the needle", ":otto PRIVMSG #tea :just after", ":otto PRIVMSG #tea :too late")
	page := s.Call("search_messages", "query", "needle", "context", 1)
	rig.Equal(t, page.Texts(), []string{"the needle"})
	for _, result := range []string{page.Raw, s.transcript("search_messages", "query", "needle", "context", 1)} {
		rig.Contains(t, result, "just before", "just after")
		rig.Omits(t, result, "too early", "too late", "elsewhere")
	}
}
