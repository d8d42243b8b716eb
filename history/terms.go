package history

import (
	"hash/fnv"
	"iter"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"lurker/internal/irctext"
)

// What this file makes of a message is stored in the index, and is needed again to delete it from there.
// A change here needs a migration that empties the index, for [Store.reindex] to fill.

// Besides its words, a row is indexed under terms for its filters, so that FTS5 intersects them.
const (
	bufferMark  = '#'
	networkMark = '^'
	nickMark    = '@'
	msgIDMark   = '='
	symbolMark  = '+'
	pairMark    = '~'
	linkTerm    = "~link"
	// Random msgids would each be a term of their own, which more than doubles the cost of a write.
	// Rows share this many terms instead, and a lookup reads the few that share one.
	msgIDBuckets = 1 << 13
)

// normalize returns text as search sees it: without formatting, case or accents.
func normalize(text string) string {
	text = strings.ToLower(irctext.Strip(text))
	if irctext.IsASCII(text) {
		return text
	}
	return norm.NFC.String(strings.Map(func(r rune) rune {
		switch {
		case r >= 0x300 && r <= 0x36f, r == '\ufe0f', unicode.Is(unicode.Cf, r):
			return -1 // Accents, and what has no width.
		case r == '’':
			return '\''
		case r == 'ς':
			return 'σ'
		}
		return unicode.ToLower(r)
	}, norm.NFKD.String(text)))
}

// inWord reports whether r runs together with its like into one word.
func inWord(r rune) bool {
	return uint32(r-'a') < 26 || uint32(r-'0') < 10 || r >= utf8.RuneSelf && inWideWord(r)
}

// inWideWord stands apart so that the compiler inlines [inWord].
func inWideWord(r rune) bool {
	return (unicode.IsLetter(r) || unicode.IsNumber(r) || unicode.IsMark(r)) && !irctext.IsUnspaced(r)
}

// standsAlone reports whether r is a word by itself: an emoji, or a character of a script without spaces.
func standsAlone(r rune) bool {
	return r >= utf8.RuneSelf && (irctext.IsUnspaced(r) || unicode.Is(unicode.So, r))
}

// words yields the words of normalized text.
func words(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		start := -1
		for at, r := range text {
			if inWord(r) {
				if start < 0 {
					start = at
				}
				continue
			}
			if start >= 0 && !yield(text[start:at]) || standsAlone(r) && !yield(string(r)) {
				return
			}
			start = -1
		}
		if start >= 0 {
			yield(text[start:])
		}
	}
}

// symbols yields the characters of normalized text that are neither in words nor the punctuation of plain sentences,
// which would cost much room and rule out few lines. A character may come more than once.
func symbols(text string) iter.Seq[rune] {
	return func(yield func(rune) bool) {
		for _, r := range text {
			switch r {
			case ' ', '.', ',', ':', '?', '!', '-', '/', '(', ')', '"', '\'':
			default:
				if !inWord(r) && !standsAlone(r) && !yield(r) {
					return
				}
			}
		}
	}
}

// isPair reports whether two words in a row are also one term. The shortest words, like the characters of a script
// without spaces, are in so many lines that they alone narrow a phrase down too little.
func isPair(first, second string) bool {
	const mostBytes = 3
	return first != "" && len(first) <= mostBytes && len(second) <= mostBytes
}

func hasLink(normalized string) bool {
	return strings.Contains(normalized, "http://") || strings.Contains(normalized, "https://") || strings.Contains(normalized, "www.")
}

func isSearchable(m *Message) bool { return Chat.Has(m.Type) && !m.Is(Ignored) }

// textTerms returns the terms that do not depend on where a message is stored.
func textTerms(m *Message) string {
	if !isSearchable(m) {
		return ""
	}
	text := normalize(m.Text)
	terms := appendNickTerm(make([]byte, 0, 512), m.Nick)
	previous := ""
	for word := range words(text) {
		terms = append(append(terms, ' '), word...)
		if isPair(previous, word) {
			terms = appendPairTerm(append(terms, ' '), previous, word)
		}
		previous = word
	}
	for symbol := range symbols(text) {
		terms = appendTerm(append(terms, ' '), symbolMark, int64(symbol))
	}
	if hasLink(text) {
		terms = append(terms, " "+linkTerm...)
	}
	return string(terms)
}

// appendTerms appends all the terms of a message whose terms field is set.
func appendTerms(terms []byte, m *Message) []byte {
	if m.terms != "" {
		terms = appendTerm(append(append(terms, m.terms...), ' '), bufferMark, m.BufferID)
		terms = appendTerm(append(terms, ' '), networkMark, m.NetworkID)
	}
	if m.MsgID != "" {
		terms = appendMsgIDTerm(append(terms, ' '), m.BufferID, m.MsgID)
	}
	return terms
}

func appendTerm(terms []byte, mark byte, number int64) []byte {
	return strconv.AppendInt(append(terms, mark), number, 36)
}

func appendPairTerm(terms []byte, first, second string) []byte {
	return append(append(append(append(terms, pairMark), first...), pairMark), second...)
}

func appendNickTerm(terms []byte, nick string) []byte {
	return appendTerm(terms, nickMark, hash(irctext.Loose.Fold(nick)))
}

func appendMsgIDTerm(terms []byte, buffer int64, msgid string) []byte {
	return appendTerm(terms, msgIDMark, (hash(msgid)+buffer)%msgIDBuckets)
}

func hash(text string) int64 {
	h := fnv.New32a()
	h.Write([]byte(text))
	return int64(h.Sum32())
}

// quote makes a term literal for MATCH. Terms hold no quotes.
func quote(term string) string { return `"` + term + `"` }
