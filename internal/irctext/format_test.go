package irctext

import (
	"regexp"
	"testing"

	"lurker/internal/rig"
)

func TestSpans(t *testing.T) {
	var styles []Style
	var runs []string
	for style, run := range Spans("a\x02\x0304,12b\x033c\x03,d\x04ff0000\x1de\x0ff") {
		styles, runs = append(styles, style), append(runs, run)
	}
	rig.Equal(t, runs, []string{"a", "b", "c", ",d", "e", "f"})
	rig.Equal(t, styles, []Style{
		{}, {Bold: true, Foreground: "04", Background: "12"}, {Bold: true, Foreground: "3", Background: "12"},
		{Bold: true}, {Bold: true, Italic: true, Foreground: "ff0000"}, {},
	})
}

// The codes once more, in a slower and plainer form.
var anyCode = regexp.MustCompile(`\x03(\d\d?(,\d\d?)?)?|\x04([[:xdigit:]]{6}(,[[:xdigit:]]{6})?)?|[\x02\x0f\x11\x16\x1d\x1e\x1f]`)

func FuzzFormatting(f *testing.F) {
	for _, seed := range []string{
		"plain", "\x02bold\x02 \x1d\x1e\x1f\x11\x16\x0f", "\x03042 cups", "\x034,", "\x03,4", "\x0304,123", "\x03",
		"\x04ff0000,00ff00hex", "\x04ff00", "\x04ff0000,0", "語\x033語\xff",
	} {
		f.Add(seed, uint8(2))
	}
	f.Fuzz(func(t *testing.T, text string, offset uint8) {
		plain := Strip(text)
		rig.Equal(t, plain, anyCode.ReplaceAllString(text, ""), text)
		at := min(int(offset), len(plain))
		rig.Equal(t, Strip(Drop(text, at)), plain[at:], text)
	})
}
