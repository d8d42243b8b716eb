package main

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"
)

// A term is something to search for, and how many lines hold it at least.
type term struct {
	text  string
	lines int
}

// terms come from the chat's own word counts, so that searches find something in any corpus.
type terms struct{ common, rare, phrase, prefix term }

const (
	rareLines    = 5
	prefixLength = 3
)

func pickTerms(lines []line) (terms, error) {
	words, phrases, prefixes := map[string]int{}, map[string]int{}, map[string]int{}
	for _, l := range lines {
		var lineWords, linePhrases, linePrefixes []string
		fields := strings.Fields(strings.ToLower(l.text))
		for i, word := range fields {
			if !plainWord(word) {
				continue
			}
			lineWords = append(lineWords, word)
			if i > 0 && plainWord(fields[i-1]) {
				linePhrases = append(linePhrases, fields[i-1]+" "+word)
			}
			if len(word) > prefixLength {
				linePrefixes = append(linePrefixes, word[:prefixLength])
			}
		}
		countOnce(words, lineWords)
		countOnce(phrases, linePhrases)
		countOnce(prefixes, linePrefixes)
	}
	maps.DeleteFunc(words, func(_ string, lines int) bool { return lines < rareLines })
	if len(words) == 0 || len(phrases) == 0 || len(prefixes) == 0 {
		return terms{}, errors.New("the corpus has too few words of the letters a to z to search for")
	}
	ranked := rank(words)
	return terms{ranked[0], ranked[len(ranked)-1], rank(phrases)[0], rank(prefixes)[0]}, nil
}

// plainWord accepts only what every tokenizer takes for one word.
func plainWord(word string) bool {
	return len(word) >= 3 && !strings.ContainsFunc(word, func(r rune) bool { return r < 'a' || r > 'z' })
}

func countOnce(counts map[string]int, keys []string) {
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		counts[key]++
	}
}

// rank puts the commonest first.
func rank(counts map[string]int) []term {
	ranked := make([]term, 0, len(counts))
	for text, lines := range counts {
		ranked = append(ranked, term{text, lines})
	}
	slices.SortFunc(ranked, func(a, b term) int {
		return cmp.Or(cmp.Compare(b.lines, a.lines), cmp.Compare(a.text, b.text))
	})
	return ranked
}

// inFirstTenth counts a channel's lines that hold the word.
func (s *script) inFirstTenth(word, channel string) term {
	found := term{text: word}
	for _, l := range s.lines[:s.tenth()] {
		if l.channel == channel && slices.Contains(strings.Fields(strings.ToLower(l.text)), word) {
			found.lines++
		}
	}
	return found
}
