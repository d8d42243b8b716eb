package irctext

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Split cuts text into pieces of at most limit bytes that can each be sent as one message. It cuts at
// line breaks, then between words, then between characters. Blank pieces are dropped.
func Split(text string, limit int) []string {
	var pieces []string
	for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == '\r' || r == 0 }) {
		for line != "" {
			piece := line[:cutPoint(line, max(limit, utf8.UTFMax))]
			line = strings.TrimPrefix(line[len(piece):], " ")
			if strings.TrimSpace(piece) != "" {
				pieces = append(pieces, piece)
			}
		}
	}
	return pieces
}

func cutPoint(line string, limit int) int {
	if len(line) <= limit {
		return len(line)
	}
	if space := strings.LastIndexByte(line[:limit+1], ' '); space > 0 {
		return space
	}
	// The last resort is any boundary between code points; better is one that keeps an accent, an
	// emoji sequence or a colour code whole.
	var style Style
	resort, best, previous := 0, 0, rune(0)
	for at := 0; at <= limit; {
		r, size := utf8.DecodeRuneInString(line[at:])
		resort = at
		if !attaches(r) && previous != zeroWidthJoiner {
			best = at
		}
		previous = r
		at += max(size, style.apply(line[at:]))
	}
	if best > 0 {
		return best
	} else if resort > 0 {
		return resort
	}
	return 1 // A colour code longer than the limit.
}

const zeroWidthJoiner = '\u200d'

func attaches(r rune) bool {
	const firstSkinTone, lastSkinTone = 0x1f3fb, 0x1f3ff
	return r == zeroWidthJoiner || unicode.IsMark(r) || firstSkinTone <= r && r <= lastSkinTone
}

// Truncate returns the first limit characters of text.
func Truncate(text string, limit int) string {
	for at := range text {
		if limit == 0 {
			return text[:at]
		}
		limit--
	}
	return text
}

// Shorten is [Truncate] for a reader, who is shown that something is missing.
func Shorten(text string, limit int) string {
	if short := Truncate(text, limit); short != text {
		return short + "…"
	}
	return text
}
