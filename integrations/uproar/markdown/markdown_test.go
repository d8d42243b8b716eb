package markdown

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"

	"lurker/internal/irctext"
	"lurker/internal/rig"
	"lurker/internal/rig/property"
)

// codes lets a table spell formatting codes.
var codes = strings.NewReplacer("^B", irctext.Bold, "^I", irctext.Italic, "^U", irctext.Underline, "^S", irctext.Strikethrough,
	"^M", irctext.Monospace, "^C", irctext.Colour, "^O", irctext.Reset).Replace

func TestToIRC(t *testing.T) {
	for content, want := range map[string]string{
		"**b** *i* _i_ __u__ ~~s~~ `*m*`":      "^Bb^B ^Ii^I ^Ii^I ^Uu^U ^Ss^S ^M*m*^M",
		"***both***":                           "^I^Bboth^B^I",
		"||secret||1":                          "^C01,01secret^C^B^B1",
		"||1 secret||":                         "^C01,011 secret^C^B^B",
		"snake_case_name, 2 * 3 * 4, ~/a || b": "snake_case_name, 2 * 3 * 4, ~/a || b",
		`\*not\* C:\dir`:                       `*not* C:\dir`,
		"https://example.org/_a_/b__c__":       "https://example.org/_a_/b__c__",
		"[a](https://example.org) ![](https://example.org/b.png)": "a (https://example.org) https://example.org/b.png",
		"```go\n  a := *b*\n```\n*after*":                         "^M  a := *b*^M\n^Iafter^I",
		"> quote\n- item\n<b>&amp;":                               "> quote\n- item\n<b>&amp;",
		"a\r\n\x01b\x02\x00":                                      "a\nb",
	} {
		rig.Equal(t, ToIRC(content), codes(want), content)
	}
}

func TestFromIRC(t *testing.T) {
	for text, want := range map[string]string{
		"^Bb^B ^Ii^I ^Uu^U ^Ss^S ^Mm^M": "**b** *i* __u__ ~~s~~ `m`",
		"^B spaced ^Bout":               " **spaced** out",
		"^Bopen\nline":                  "**open**\nline",
		"^C4red^C ^C1,01hidden^O":       "red ||hidden||",
		"*as typed*":                    "*as typed*",
	} {
		rig.Equal(t, FromIRC(codes(text)), want, text)
	}
}

func TestQuote(t *testing.T) {
	for text, want := range map[string]string{
		"*shrugs* [a](b)":                `\*shrugs\* \[a](b)`,
		"snake_case and 2 * 3":           "snake_case and 2 * 3",
		"*a* https://example.org/a_b_~c": `\*a\* https://example.org/a_b_~c`,
		"> not a quote":                  `\> not a quote`,
		"```":                            "\\`\\`\\`",
	} {
		rig.Equal(t, Quote(text), want, text)
	}
}

func joined(pieces ...string) *rapid.Generator[string] {
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 12), func(parts []string) string { return codes(strings.Join(parts, "")) })
}

func TestQuotedTextShowsAsItWasTyped(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		line := strings.TrimSpace(joined("a", "é", "1", " ", "*", "**", "_", "__", "~~", "||", "`", "```", "[", "](", ")", "!", `\`, ">", "# ", "<").Draw(t, "line"))
		if shown := ToIRC(Quote(line)); shown != line {
			t.Fatalf("%q became %q, which shows as %q", line, Quote(line), shown)
		}
	})
}

// styles lists the style of each character that is not a space.
func styles(text string) (all []irctext.Style) {
	for style, run := range irctext.Spans(text) {
		for range strings.Join(strings.Fields(run), "") {
			all = append(all, style)
		}
	}
	return all
}

func TestStyledWordsSurviveTheRoundTrip(t *testing.T) {
	property.Check(t, func(r *rapid.T) {
		word := rapid.Custom(func(r *rapid.T) string {
			return joined("^B", "^I", "^U", "^S", "^M").Draw(r, "codes") + rapid.SampledFrom([]string{"tea", "thé", "42"}).Draw(r, "word")
		})
		line := strings.Join(rapid.SliceOfN(word, 1, 6).Draw(r, "words"), " ")
		back := ToIRC(FromIRC(line))
		if irctext.Strip(back) != irctext.Strip(line) || !slices.Equal(styles(back), styles(line)) {
			r.Fatalf("%q became %q, and then %q", line, FromIRC(line), back)
		}
	})
}

var crowd = regexp.MustCompile(`(?i)@(everyone|here)|\[\[`)

// checkSafe holds for any text at all.
func checkSafe(t rapid.TB, text string) {
	shown := ToIRC(text)
	if strings.ContainsFunc(irctext.Strip(shown), func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }) || !utf8.ValidString(shown) {
		t.Fatalf("%q shows as %q", text, shown)
	}
	if sent := FromIRC(text); sent != Printable(sent) {
		t.Fatalf("%q is sent as %q", text, sent)
	}
	relayed := Defuse(Quote(irctext.OneLine(text)), func(string) bool { return true })
	if crowd.MatchString(relayed) || strings.Contains(relayed, "\n") {
		t.Fatalf("%q is relayed as %q", text, relayed)
	}
}

func TestAnyTextConvertsSafely(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		checkSafe(t, joined("@", "@", "every", "one", "HERE", "[", "[[", "a", ".", " ", "://", "\n", "\r", "\x01", "\xff", "^B", "^C", "^M", "*", "`", `\`).Draw(t, "text"))
	})
}

func FuzzConversion(f *testing.F) {
	for _, seed := range []string{"**a** __b__ ||c|| [d](e)", "```\ncode\n```", "@every\x02\x02one [[[id]]", "\x0304,04a\x11`", "http://a/@here"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) { checkSafe(t, text) })
}
