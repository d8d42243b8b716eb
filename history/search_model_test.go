package history_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"lurker/history"
)

// searchAll pages through every hit, and returns them oldest first.
func (m *model) searchAll(t *rapid.T, query string, nicks ...string) (all []*history.Message) {
	search := history.Search{Query: history.ParseQuery(query), Networks: []int64{m.network}, Nicks: nicks,
		Limit: rapid.IntRange(1, 20).Draw(t, "limit"), Oldest: rapid.Bool().Draw(t, "oldest")}
	for {
		hits, err := m.Search(t.Context(), search)
		if err != nil {
			t.Fatalf("%q: %v", query, err)
		}
		if all = append(all, hits.Messages...); !hits.HasMore {
			break
		} else if search.Oldest {
			search.After = all[len(all)-1].ID
		} else {
			search.Before = all[len(all)-1].ID
		}
	}
	if !search.Oldest {
		slices.Reverse(all)
	}
	return all
}

var (
	plainWord = rapid.SampledFrom([]string{"tea", "teapot", "team", "green", "cafe", "a", "or", "not", "42", "я", "чай", "茶"})
	// A disguise changes how a word looks, and not which word it is.
	wordDisguise = rapid.SampledFrom([]func(string) string{
		strings.Clone, strings.NewReplacer("t", "T", "a", "A", "ч", "Ч").Replace, strings.NewReplacer("e", "é").Replace,
		strings.NewReplacer("a", "a\u0300").Replace, strings.NewReplacer("e", "\x02e\x02").Replace,
		func(word string) string { return "\x0304,12" + word + "\x0f" },
	})
)

func disguised(t *rapid.T, words []string, separators ...string) string {
	text := wordDisguise.Draw(t, "disguise")(words[0])
	for _, word := range words[1:] {
		text += rapid.SampledFrom(separators).Draw(t, "separator") + wordDisguise.Draw(t, "disguise")(word)
	}
	return text
}

// naiveClause is a piece of a query, with its meaning for a line that is given as plain words.
type naiveClause struct {
	text  string
	holds func(nick string, words []string) bool
}

// drawPattern takes its words from one of the lines, since a phrase of random words would seldom be found.
func drawPattern(t *rapid.T, lines [][]string) naiveClause {
	line := rapid.SampledFrom(lines).Draw(t, "source")
	line = line[rapid.IntRange(0, len(line)-1).Draw(t, "start"):]
	words := slices.Clone(line[:rapid.IntRange(1, len(line)).Draw(t, "length")])
	star, end := "", " "
	if rapid.Bool().Draw(t, "prefix") {
		last := []rune(words[len(words)-1])
		words[len(words)-1], star, end = string(last[:rapid.IntRange(1, len(last)).Draw(t, "stem")]), "*", ""
	}
	text, sought := disguised(t, words, " ")+star, " "+strings.Join(words, " ")+end
	if len(words) > 1 {
		text = `"` + text + `"`
	}
	return naiveClause{text, func(_ string, line []string) bool { return strings.Contains(" "+strings.Join(line, " ")+" ", sought) }}
}

func drawClause(t *rapid.T, lines [][]string) naiveClause {
	a := drawPattern(t, lines)
	switch rapid.IntRange(0, 4).Draw(t, "form") {
	case 0:
		return naiveClause{"-" + a.text, func(nick string, line []string) bool { return !a.holds(nick, line) }}
	case 1:
		b := drawPattern(t, lines)
		return naiveClause{a.text + " OR " + b.text, func(nick string, line []string) bool { return a.holds(nick, line) || b.holds(nick, line) }}
	case 2:
		return naiveClause{"-from:PIA", func(nick string, _ []string) bool { return nick != "pia" }}
	}
	return a
}

// chat is what a store should hold, with the plain words of each row.
type chat struct {
	rows    []*history.Message
	wordsOf map[*history.Message][]string
	said    [][]string // also what has been edited or deleted since
}

// say gives a row a new text.
func (c *chat) say(t *rapid.T, row *history.Message) {
	words := rapid.SliceOfN(plainWord, 1, 7).Draw(t, "line")
	c.wordsOf[row], c.said = words, append(c.said, words)
	row.Text = disguised(t, words, " ", ", ", " - ", "/", "… ", " => ")
}

func (c *chat) add(t *rapid.T, least, most int) []*history.Message {
	rows := rapid.SliceOfN(modelRow, least, most).Draw(t, "rows")
	for _, row := range rows {
		c.say(t, row)
		row.Nick = rapid.SampledFrom([]string{"otto", "pia"}).Draw(t, "nick")
	}
	c.rows = append(c.rows, rows...)
	return rows
}

func (c *chat) checkSearch(t *rapid.T, m *model) {
	var query []string
	want := rowsWhere(c.rows, func(row *history.Message) bool { return history.Chat.Has(row.Type) && !row.Is(history.Ignored) })
	for range rapid.IntRange(1, 3).Draw(t, "clauses") {
		clause := drawClause(t, c.said)
		query = append(query, clause.text)
		want = rowsWhere(want, func(row *history.Message) bool { return clause.holds(row.Nick, c.wordsOf[row]) })
	}
	text := strings.Join(query, " ")
	requireSameRows(t, m.searchAll(t, text), want, text)
	requireSameRows(t, m.searchAll(t, text, "OTTO"), rowsWhere(want, func(row *history.Message) bool { return row.Nick == "otto" }), text)
}

func TestSearchAgreesWithANaiveMatcher(t *testing.T) {
	m := newModel(t)
	m.check(t, func(t *rapid.T) {
		c := chat{wordsOf: map[*history.Message][]string{}}
		m.store(t, history.Entry{Messages: c.add(t, 30, 30)})
		for range 5 {
			c.checkSearch(t, m)
		}
	})
}

func TestSearchFollowsEditsAndDeletions(t *testing.T) {
	m := newModel(t)
	m.check(t, func(t *rapid.T) {
		c := chat{wordsOf: map[*history.Message][]string{}}
		m.store(t, history.Entry{Messages: c.add(t, 5, 5)})
		for range 8 {
			m.store(t, history.Entry{Messages: c.add(t, 1, 3)})
			row := rapid.SampledFrom(c.rows).Draw(t, "row")
			revision := &history.Revision{Of: row, Delete: rapid.Bool().Draw(t, "delete")}
			if revision.Delete {
				c.rows = rowsWhere(c.rows, func(other *history.Message) bool { return other != row })
			} else {
				c.say(t, row)
				revision.Text = row.Text
			}
			m.store(t, history.Entry{Revisions: []*history.Revision{revision}})
			c.checkSearch(t, m)
		}
	})
}

// A relayed speaker is found through the words of the bot's line, which has only one spelling of the nick.
func TestRelayedSpeakerIsFoundUnderEverySpelling(t *testing.T) {
	m := newModel(t)
	nick := rapid.StringOfN(rapid.SampledFrom([]rune(`aAé茶7_-[]{}|\^`)), 1, 5, -1)
	otherCase := strings.NewReplacer("a", "A", "[", "{", "{", "[", "]", "}", "}", "]", "|", `\`, `\`, "|", "^", "~").Replace
	m.check(t, func(t *rapid.T) {
		if _, err := m.SetRelay(t.Context(), m.network, "bridge", true, ""); err != nil {
			t.Fatal(err)
		}
		speaker := nick.Draw(t, "speaker")
		var rows []*history.Message
		for _, text := range []string{"<" + speaker + "> to be", "<pia> to be " + speaker} {
			rows = append(rows, &history.Message{Target: "#tea", Time: modelEpoch, Nick: "bridge", Text: text})
		}
		m.store(t, history.Entry{Messages: rows})
		want := []*history.Message{{ID: rows[0].ID, Text: "to be"}}
		requireSameRows(t, m.searchAll(t, `"to be"`, speaker), want, speaker)
		requireSameRows(t, m.searchAll(t, `"to be"`, otherCase(speaker)), want, otherCase(speaker))
	})
}

func TestIndexLosesNoLineThatMatches(t *testing.T) {
	pieces := rapid.SampledFrom(strings.Split(`a|c|7|é|ß|İ|ﬁ|Ａ|½|™|Σ|ς|東|京|ー|한|ก|ิ|😀| | | |"|*|-|+|_|%|'|:|\|^|#|(|.|OR|NEAR|http://|`+"\x02|\x034|\u200b|\u0301|\x7f", "|"))
	text := func(most int) *rapid.Generator[string] {
		return rapid.Map(rapid.SliceOfN(pieces, 1, most), func(parts []string) string { return strings.Join(parts, "") })
	}
	m := newModel(t)
	m.check(t, func(t *rapid.T) {
		var rows []*history.Message
		for _, line := range rapid.SliceOfN(text(12), 20, 20).Draw(t, "lines") {
			rows = append(rows, &history.Message{Target: "#tea", Time: modelEpoch, Nick: "otto", Text: line})
		}
		m.store(t, history.Entry{Messages: rows})
		runes := []rune(rows[2].Text)
		runes = runes[rapid.IntRange(0, len(runes)-1).Draw(t, "start"):]
		part := string(runes[:rapid.IntRange(1, len(runes)).Draw(t, "length")])
		for _, asked := range append(rapid.SliceOfN(text(4), 6, 6).Draw(t, "queries"), rows[0].Text, rows[1].Text+"*", `"`+part+`"`, `"`+part+`*"`) {
			query := history.ParseQuery(asked)
			requireSameRows(t, m.searchAll(t, asked), rowsWhere(rows, func(row *history.Message) bool { return query.Matches(row.Text) }), asked)
		}
	})
}

func TestPrefixIsFoundBehindThousandsOfLines(t *testing.T) {
	m := newModel(t)
	var rows, want []*history.Message
	for i := range 4000 {
		rows = append(rows, &history.Message{Target: "#tea", Time: modelEpoch, Nick: "otto", Text: fmt.Sprint("green ", i)})
		if i%500 == 0 || i%500 == 499 {
			rows[i].Text = "green teapot"
			want = append(want, rows[i])
		}
	}
	m.store(t, history.Entry{Messages: rows})
	hits, err := m.Search(t.Context(), history.Search{Query: history.ParseQuery("green tea*"), Limit: 100, Budget: 1 << 60})
	slices.Reverse(hits.Messages)
	requireSameRows(t, hits.Messages, want, err)
}

func TestSearchThatRunsOutOfTimeCanGoOn(t *testing.T) {
	m := newModel(t)
	var rows []*history.Message
	for i := range 1000 {
		rows = append(rows, &history.Message{Target: "#tea", Time: modelEpoch, Nick: "otto", Text: "c" + strings.Repeat("+", 2-min(1, i%100))})
	}
	m.store(t, history.Entry{Messages: rows})
	search := history.Search{Query: history.ParseQuery("C++"), Limit: 100, Budget: 1}
	var got []*history.Message
	rounds := 0
	for more := true; more; rounds++ {
		hits, err := m.Search(t.Context(), search)
		if err != nil {
			t.Fatal(err)
		}
		got, search.Before, more = append(got, hits.Messages...), hits.CutOffAt, hits.CutOffAt != 0
	}
	slices.Reverse(got)
	requireSameRows(t, got, rowsWhere(rows, func(row *history.Message) bool { return row.Text == "c++" }), rounds)
	if rounds < 2 {
		t.Error("the search was never cut off")
	}
}

// With no time to spare, a search ends only if the index leaves it few lines to read.
func TestIndexNarrowsDownSymbolsAndShortWords(t *testing.T) {
	m := newModel(t)
	rows := []*history.Message{{Text: "to be, or not to be -> C# 東京"}}
	for range 1000 {
		rows = append(rows, &history.Message{Text: "be not c to or - 京東"})
	}
	for _, row := range rows {
		row.Target, row.Time, row.Nick = "#tea", modelEpoch, "otto"
	}
	m.store(t, history.Entry{Messages: rows})
	for _, query := range []string{`"to be or not to be"`, `"to be o*"`, "->", "c#", "東京"} {
		hits, err := m.Search(t.Context(), history.Search{Query: history.ParseQuery(query), Limit: 10, Budget: 1})
		requireSameRows(t, hits.Messages, rows[:1], fmt.Sprint(query, err))
	}
}
