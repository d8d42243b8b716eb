package irctext

import (
	"iter"
	"strings"
)

// Formatting codes.
const (
	Bold          = "\x02"
	Colour        = "\x03"
	HexColour     = "\x04"
	Reset         = "\x0f"
	Monospace     = "\x11"
	Reverse       = "\x16"
	Italic        = "\x1d"
	Strikethrough = "\x1e"
	Underline     = "\x1f"

	formatCodes = Bold + Colour + HexColour + Reset + Monospace + Reverse + Italic + Strikethrough + Underline
)

// Style is the formatting of a run of text. A colour is a palette number of one or two digits, six
// hex digits, or empty for the default.
type Style struct {
	Bold, Italic, Underline, Strikethrough, Monospace, Reverse bool
	Foreground, Background                                     string
}

// Spans yields the runs of text between formatting codes, each with its style.
func Spans(text string) iter.Seq2[Style, string] {
	return func(yield func(Style, string) bool) {
		var style Style
		for text != "" {
			end := strings.IndexAny(text, formatCodes)
			if end < 0 {
				end = len(text)
			}
			if end == 0 {
				end = style.apply(text)
			} else if !yield(style, text[:end]) {
				return
			}
			text = text[end:]
		}
	}
}

// Strip removes the formatting from text.
func Strip(text string) string {
	if !strings.ContainsAny(text, formatCodes) {
		return text
	}
	var plain strings.Builder
	for _, run := range Spans(text) {
		plain.WriteString(run)
	}
	return plain.String()
}

// Drop returns text, formatting included, from the given offset of its stripped form on.
func Drop(text string, offset int) string {
	var style Style
	for offset > 0 && text != "" {
		size := style.apply(text)
		if size == 0 {
			size, offset = 1, offset-1
		}
		text = text[size:]
	}
	return text
}

// apply takes in the code that text starts with, and returns its length: 0 if there is none.
func (s *Style) apply(text string) int {
	switch text[:1] {
	case Bold:
		s.Bold = !s.Bold
	case Italic:
		s.Italic = !s.Italic
	case Underline:
		s.Underline = !s.Underline
	case Strikethrough:
		s.Strikethrough = !s.Strikethrough
	case Monospace:
		s.Monospace = !s.Monospace
	case Reverse:
		s.Reverse = !s.Reverse
	case Reset:
		*s = Style{}
	case Colour:
		return 1 + s.applyColours(text[1:], "0123456789", 1, 2)
	case HexColour:
		return 1 + s.applyColours(text[1:], "0123456789abcdefABCDEF", 6, 6)
	default:
		return 0
	}
	return 1
}

func (s *Style) applyColours(text, digits string, fewest, most int) int {
	colour := func(text string) string {
		text = text[:min(most, len(text))]
		if n := len(text) - len(strings.TrimLeft(text, digits)); n >= fewest {
			return text[:n]
		}
		return ""
	}
	if s.Foreground = colour(text); s.Foreground == "" {
		s.Background = ""
		return 0
	}
	if rest, ok := strings.CutPrefix(text[len(s.Foreground):], ","); ok && colour(rest) != "" {
		s.Background = colour(rest)
		return len(s.Foreground) + 1 + len(s.Background)
	}
	return len(s.Foreground)
}
