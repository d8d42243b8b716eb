package irctext

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Casemap is a server's rule for which names are equal: the value of its CASEMAPPING token.
type Casemap string

// Loose equates every pair of names that any server's rule does.
const Loose Casemap = "loose"

// Fold returns the form that all equal names share.
func (c Casemap) Fold(name string) string {
	last, wide := byte('^'), false // The default is rfc1459, where []\^ are the capitals of {}|~.
	switch c {
	case "ascii":
		last = 'Z'
	case "strict-rfc1459", "rfc1459-strict":
		last = ']'
	case "rfc7613", "rfc8265", "utf-8":
		last, wide = 'Z', true
	case Loose:
		wide = true
	}
	if wide && !IsASCII(name) {
		name = strings.ToLower(name)
	}
	// Every line of chat is folded to find mentions, so this goes by bytes, and copies only if it must.
	at := 0
	for at < len(name) && name[at]-'A' > last-'A' {
		at++
	}
	if at == len(name) {
		return name
	}
	folded := append(make([]byte, 0, 512), name...)
	for ; at < len(folded); at++ {
		if folded[at]-'A' <= last-'A' {
			folded[at] += 'a' - 'A'
		}
	}
	return string(folded)
}

// IsASCII reports whether each byte of text is a character by itself.
func IsASCII(text string) bool {
	var bits byte
	for i := range len(text) {
		bits |= text[i]
	}
	return bits < utf8.RuneSelf
}

// Equal reports whether two names are the same to the server.
func (c Casemap) Equal(a, b string) bool { return a == b || c.Fold(a) == c.Fold(b) }

// MatchMask reports whether text fits a mask with the wildcards * and ?, ignoring case.
func MatchMask(mask, text string) bool {
	pattern, subject := []rune(Loose.Fold(mask)), []rune(Loose.Fold(text))
	p, s, star, resume := 0, 0, -1, 0
	for s < len(subject) {
		switch {
		case p < len(pattern) && pattern[p] == '*':
			star, resume = p, s
			p++
		case p < len(pattern) && (pattern[p] == '?' || pattern[p] == subject[s]):
			p, s = p+1, s+1
		case star >= 0:
			resume++
			p, s = star+1, resume
		default:
			return false
		}
	}
	return strings.Trim(string(pattern[p:]), "*") == ""
}

// Mentions reports whether text holds word on its own, and not as part of a longer word or nick.
// Both must be folded already.
func Mentions(text, word string) bool {
	for from := 0; word != ""; {
		at := strings.Index(text[from:], word)
		if at < 0 {
			break
		}
		start := from + at
		before, _ := utf8.DecodeLastRuneInString(text[:start])
		after, _ := utf8.DecodeRuneInString(text[start+len(word):])
		if !continuesNick(before) && !continuesNick(after) {
			return true
		}
		from = start + 1
	}
	return false
}

func continuesNick(r rune) bool {
	return r == '_' || r == '|' || (unicode.IsLetter(r) || unicode.IsDigit(r)) && !IsUnspaced(r)
}

// IsUnspaced reports whether r belongs to a script that puts no spaces between words.
func IsUnspaced(r rune) bool {
	return r >= 0x0e00 && (r == 'ー' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana,
		unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar))
}
