package webui

import (
	"html"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"lurker/internal/irctext"
	"lurker/internal/rig"
)

func TestFormatted(t *testing.T) {
	const link = `<a target="_blank" rel="noopener noreferrer" href=`
	for text, want := range map[string]string{
		"a \x02b\x1dc\x0f <d>":                 "a <b>b</b><i><b>c</b></i> &lt;d&gt;",
		"\x034,1red\x03 \x04ff8800hex":         `<span class="paint" data-fg="#ff0000" data-bg="#000000">red</span> <span class="paint" data-fg="#ff8800">hex</span>`,
		"\x0399default":                        "default",
		"(see https://a.example/b_(c)).":       "(see " + link + `"https://a.example/b_(c)">https://a.example/b_(c)</a>).`,
		"https://a.\x02example\x02/?b=1&c, ok": link + `"https://a.example/?b=1&amp;c">https://a.<b>example</b>/?b=1&amp;c</a>, ok`,
		"javascript://alert(1)":                "javascript://alert(1)",
	} {
		got, err := render(t.Context(), formatted(text, nil))
		rig.Check(t, err)
		rig.Equal(t, got, want)
	}
}

func TestExcerptKeepsSpoilers(t *testing.T) {
	rig.Equal(t, excerpt("it was \x0301,1the kettle\x03, \x034really", 80), "it was (spoiler), really")
}

func FuzzFormatted(f *testing.F) {
	for _, seed := range []string{"\x02<b>\x034,5\"x\x16", "http://)))", "https://a.example/'>\x1f<", "\x04zzzzzz,123456"} {
		f.Add(seed)
	}
	ours := regexp.MustCompile(`</?(a|b|i|u|s|code|span)>|<a target="_blank" rel="noopener noreferrer" href="(?i:http)[^"<>]*">|<span class="paint"( data-[fb]g="#[[:xdigit:]]{6}"| data-reverse)+>`)
	f.Fuzz(func(t *testing.T, text string) {
		text = strings.ToValidUTF8(text, "")
		rendered, err := render(t.Context(), formatted(text, nil))
		rig.Check(t, err)
		rest := ours.ReplaceAllString(rendered, "")
		rig.Omits(t, rest, "<", ">")
		rig.Equal(t, html.UnescapeString(rest), irctext.Strip(text))
	})
}

func TestReadAddress(t *testing.T) {
	for text, want := range map[string][3]string{
		"irc.example.org":                  {"ircs://irc.example.org", "", "example"},
		"irc.example.org:6667":             {"irc://irc.example.org:6667", "", "example"},
		"irc://irc.example.org:+6697/tea":  {"ircs://irc.example.org:6697", "#tea", "example"},
		"IRCS://irc.example.org/%23%23tea": {"ircs://irc.example.org", "##tea", "example"},
		"ircs://[::1]:7000/":               {"ircs://[::1]:7000", "", "irc"},
		"irc://localhost/#100%":            {"irc://localhost", "#100%", "localhost"},
		"irc://localhost/#tea":             {"irc://localhost", "#tea", "localhost"},
	} {
		address, channel := readAddress(text)
		parsed, err := url.Parse(address)
		rig.Check(t, err)
		rig.Equal(t, [3]string{address, channel, nameFor(parsed)}, want)
	}
}

func FuzzReadAddress(f *testing.F) {
	for _, seed := range []string{"irc.example.org:+6697/%23tea", "irc://[::1]:6667/#100%", "://", "a..b/&"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		address, channel := readAddress(text)
		rig.Equal(t, channel == "" || irctext.DefaultSupport.IsChannel(channel), true, channel)
		if parsed, err := url.Parse(address); err == nil {
			rig.Contains(t, parsed.Hostname()+" irc", nameFor(parsed))
		}
	})
}
