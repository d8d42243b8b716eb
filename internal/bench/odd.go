package main

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"unicode"
)

const (
	// unindexedQuery has no term in the index, and is in no line.
	unindexedQuery = ".,:.,:?"
	// sampledLines is how much of a script is read to choose odd searches and to count their hits.
	sampledLines = 250_000
)

// oddSearches are those that an index is worst at.
func oddSearches(s *script, sent int, ids landmarks) []toolRead {
	common, letter := s.terms.common.text, s.terms.common.text[:1]
	one, other := strangers(s.lines[:min(len(s.lines), sampledLines)])
	search := func(name string, args object, fits func(index int) bool) toolRead {
		return toolRead{"search_messages", name, args, s.hitsAmong(sent, fits)}
	}
	// has takes words in a row, the last of which may end in a star.
	has := func(phrases ...string) func(int) bool {
		return func(i int) bool {
			said := " " + strings.Join(wordsOf(s.lines[i]), " ") + " "
			return !slices.ContainsFunc(phrases, func(phrase string) bool {
				return !strings.Contains(said, " "+strings.TrimSuffix(phrase+" ", "* "))
			})
		}
	}
	all := func(name string, words ...string) toolRead {
		return search(name, object{"query": strings.Join(words, " ")}, has(words...))
	}
	phrase := func(name, words string) toolRead { return search(name, object{"query": `"` + words + `"`}, has(words)) }
	contains := func(parts ...string) func(int) bool {
		return func(i int) bool {
			return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(strings.ToLower(s.lines[i].text), part) })
		}
	}
	literal := func(name, text string) toolRead { return search(name, object{"query": text}, contains(text)) }
	old := func(i int) bool { return i <= s.tenth() }
	oldRange := object{"since": s.stamp(-1), "until": s.stamp(s.tenth())}
	return []toolRead{
		all("two common words that never meet", one, other),
		search("two such words on one network", object{"query": one + " " + other, "networkId": ids.network}, has(one, other)),
		all("a one-letter prefix", letter+"*"),
		search("a one-letter prefix in an old date range", with(oldRange, object{"query": letter + "*"}),
			func(i int) bool { return old(i) && has(letter+"*")(i) }),
		all("five one-letter prefixes", "b*", "d*", "f*", "k*", "v*"),
		all("two prefixes that seldom meet", one[:prefixLength]+"*", other[:prefixLength]+"*"),
		all("a prefix that no word has", "zqzq*"),
		search("only -word", object{"query": "-" + common}, func(i int) bool { return !has(common)(i) }),
		phrase("a phrase of common words that is never said", strings.TrimSpace(strings.Repeat(s.terms.phrase.text+" "+common+" ", 2))),
		phrase("the phrase to be or not to be", "to be or not to be"),
		phrase("a phrase of longer words that is never said", "have that have that"),
		literal("symbols that are never said", "%^%^%"),
		literal("plain punctuation that is never said", unindexedQuery),
		literal("CJK", "東京"),
		search("word OR word", object{"query": s.terms.rare.text + " OR " + common},
			func(i int) bool { return has(s.terms.rare.text)(i) || has(common)(i) }),
		search("has:link", object{"query": "has:link"}, contains("http://", "https://", "www.")),
		search("only an old date range", oldRange, old),
		search("only the rare nick", object{"nick": rareNick}, func(i int) bool { return s.lines[i].nick == rareNick }),
	}
}

// hitsAmong accepts only lines that fit, and no fewer than there are among the first of those sent.
func (s *script) hitsAmong(sent int, fits func(index int) bool) func([]byte) error {
	least := 0
	for i := 0; i < min(sent, sampledLines) && least < searchLines; i++ {
		if fits(i) {
			least++
		}
	}
	return func(text []byte) error {
		var answer page
		if err := json.Unmarshal(text, &answer); err != nil {
			return err
		} else if answer.Incomplete {
			return errCutOff
		} else if least+len(answer.Messages) == 0 {
			return nil
		}
		return expectation{s, max(least, len(answer.Messages)), fits}.check(answer.Messages)
	}
}

func wordsOf(l line) []string {
	return strings.FieldsFunc(strings.ToLower(l.text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// strangers returns the two commonest words that no line holds together.
func strangers(lines []line) (one, other string) {
	const candidates = 1000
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
