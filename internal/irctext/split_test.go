package irctext

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"lurker/internal/rig"
	"lurker/internal/rig/property"
)

func TestSplit(t *testing.T) {
	const family = "👩\u200d👧"
	for _, c := range []struct {
		text  string
		limit int
		want  []string
	}{
		{"green tea", 9, []string{"green tea"}},
		{"green tea leaves", 9, []string{"green tea", "leaves"}},
		{"a\r\n\n  b\rc\x00d", 9, []string{"a", "  b", "c", "d"}},
		{" \t\n", 9, nil},
		{"語語語語", 7, []string{"語語", "語語"}},
		{"cafe\u0301s", 5, []string{"caf", "e\u0301s"}},
		{"ab" + family, 12, []string{"ab", family}},
		{"abc👍🏽", 8, []string{"abc", "👍🏽"}},
		{"abcde\x0304,12f", 8, []string{"abcde", "\x0304,12f"}},
	} {
		rig.Equal(t, Split(c.text, c.limit), c.want, c.text)
	}
}

func checkPieces(t rapid.TB, text string, limit int) {
	pieces := Split(text, limit)
	for _, piece := range pieces {
		if len(piece) > limit || !IsOneLine(piece) || strings.TrimSpace(piece) == "" || utf8.ValidString(text) && !utf8.ValidString(piece) {
			t.Fatalf("%q cannot be sent in %d bytes", piece, limit)
		}
	}
	visible := func(text string) string { return strings.Join(strings.Fields(OneLine(text)), "") }
	if utf8.ValidString(text) && visible(strings.Join(pieces, "")) != visible(text) {
		t.Fatalf("%q does not add up to %q", pieces, text)
	}
}

func TestPiecesFitAndAddUp(t *testing.T) {
	parts := rapid.SampledFrom([]string{"a", "tea", " ", "  ", "\n", "\r\n", "\x00", "語", "é", "\u0301", "\u200d", "👍", "🏽",
		"\u3000", Bold, Colour, "\x0304,12", "\x04ff0000,00ff00", "7"})
	property.Check(t, func(t *rapid.T) {
		checkPieces(t, strings.Join(rapid.SliceOfN(parts, 0, 200).Draw(t, "parts"), ""), rapid.IntRange(4, 80).Draw(t, "limit"))
	})
}

func TestWordsThatFitStayWholeInTheFewestPieces(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		words := rapid.SliceOfN(rapid.StringMatching(`[a-zé語]{1,6}`), 1, 80).Draw(t, "words")
		limit := rapid.IntRange(18, 60).Draw(t, "limit")
		want := []string{words[0]}
		for _, word := range words[1:] {
			if last := &want[len(want)-1]; len(*last+" "+word) <= limit {
				*last += " " + word
			} else {
				want = append(want, word)
			}
		}
		if got := Split(strings.Join(words, " "), limit); !slices.Equal(got, want) {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

func FuzzSplit(f *testing.F) {
	f.Add("one two\r\nthree", uint8(1))
	f.Add("語\x04ff0000,00ff00👩\u200d👧e\u0301\xff", uint8(0))
	f.Fuzz(func(t *testing.T, text string, extra uint8) { checkPieces(t, text, utf8.UTFMax+int(extra)) })
}

func TestTruncateCountsCharacters(t *testing.T) {
	rig.Equal(t, []string{Truncate("päivä", 2), Truncate("päivä", 5), Truncate("päivä", 0)}, []string{"pä", "päivä", ""})
}
