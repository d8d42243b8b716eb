package webui

import (
	"context"
	"hash/crc32"
	"io"
	"regexp"
	"strconv"
	"strings"

	"github.com/a-h/templ"

	"lurker/internal/irctext"
)

const nickColours = 12

// nickColour is the same for the forms that a nick takes when its owner reconnects.
func nickColour(nick string) int {
	return int(crc32.ChecksumIEEE([]byte(strings.TrimRight(strings.ToLower(nick), "_`"))) % nickColours)
}

var linkPattern = regexp.MustCompile(`(?i)https?://[^\s<>"\pC\pZ，。、）」]+`)

// findLinks returns where the links of a text start and end, without the punctuation that follows them.
func findLinks(plain string) [][]int {
	if !strings.Contains(plain, "://") {
		return nil
	}
	links := linkPattern.FindAllStringIndex(plain, -1)
	for _, link := range links {
		for {
			text := strings.TrimRight(plain[link[0]:link[1]], ".,:;!?'*")
			link[1] = link[0] + len(text)
			closer := strings.IndexByte(")]}", text[len(text)-1])
			if closer < 0 || strings.Count(text, "([{"[closer:closer+1]) >= strings.Count(text, text[len(text)-1:]) {
				break
			}
			link[1]--
		}
	}
	return links
}

// formatted renders IRC text with its styles and links. marks, if not nil, tells for each byte of the
// stripped text whether to mark it.
func formatted(text string, marks []bool) templ.Component {
	return templ.ComponentFunc(func(_ context.Context, w io.Writer) error {
		var html strings.Builder
		plain := irctext.Strip(text)
		links, at := findLinks(plain), 0
		isMarked := func(at int) bool { return at < len(marks) && marks[at] }
		isEdge := func(at int) bool { return len(links) > 0 && (at == links[0][0] || at == links[0][1]) }
		for style, run := range irctext.Spans(text) {
			for end := at + len(run); at < end; {
				start := at
				for at++; at < end && isMarked(at) == isMarked(start) && !isEdge(at); {
					at++
				}
				if len(links) > 0 && start == links[0][0] {
					html.WriteString(`<a target="_blank" rel="noopener noreferrer" href="` + templ.EscapeString(plain[start:links[0][1]]) + `">`)
				}
				html.WriteString(styled(plain[start:at], style, isMarked(start)))
				if len(links) > 0 && at == links[0][1] {
					html.WriteString("</a>")
					links = links[1:]
				}
			}
		}
		_, err := io.WriteString(w, html.String())
		return err
	})
}

// excerpt returns the start of a text without its formatting. What was hidden in its own background stays hidden.
func excerpt(text string, length int) string {
	var plain strings.Builder
	for style, run := range irctext.Spans(text) {
		if colour := hexColour(style.Foreground); colour != "" && colour == hexColour(style.Background) {
			run = "(spoiler)"
		}
		plain.WriteString(run)
	}
	return irctext.Truncate(plain.String(), length)
}

func styled(text string, style irctext.Style, marked bool) string {
	html := templ.EscapeString(text)
	for _, effect := range []struct {
		on  bool
		tag string
	}{{marked, "mark"}, {style.Bold, "b"}, {style.Italic, "i"}, {style.Underline, "u"}, {style.Strikethrough, "s"}, {style.Monospace, "code"}} {
		if effect.on {
			html = "<" + effect.tag + ">" + html + "</" + effect.tag + ">"
		}
	}
	// The policy forbids style attributes, so the script applies the colours.
	attributes := colourAttribute("fg", style.Foreground) + colourAttribute("bg", style.Background)
	if style.Reverse {
		attributes += " data-reverse"
	}
	if attributes == "" {
		return html
	}
	return `<span class="paint"` + attributes + ">" + html + "</span>"
}

func colourAttribute(name, colour string) string {
	if colour = hexColour(colour); colour == "" {
		return ""
	}
	return " data-" + name + `="#` + colour + `"`
}

// hexColour returns a colour as rrggbb, or "" for the default.
func hexColour(colour string) string {
	if len(colour) == len("rrggbb") {
		return colour
	} else if number, err := strconv.Atoi(colour); err == nil && number < len(palette) {
		return palette[number]
	}
	return ""
}

// palette is IRC's numbered colours.
var palette = strings.Fields(`
	ffffff 000000 00007f 009300 ff0000 7f0000 9c009c fc7f00 ffff00 00fc00 009393 00ffff 0000fc ff00ff 7f7f7f d2d2d2
	470000 472100 474700 324700 004700 00472c 004747 002747 000047 2e0047 470047 47002a
	740000 743a00 747400 517400 007400 007449 007474 004074 000074 4b0074 740074 740045
	b50000 b56300 b5b500 7db500 00b500 00b571 00b5b5 0063b5 0000b5 7500b5 b500b5 b5006b
	ff0000 ff8c00 ffff00 b2ff00 00ff00 00ffa0 00ffff 008cff 0000ff a500ff ff00ff ff0098
	ff5959 ffb459 ffff71 cfff60 6fff6f 65ffc9 6dffff 59b4ff 5959ff c459ff ff66ff ff59bc
	ff9c9c ffd39c ffff9c e2ff9c 9cff9c 9cffdb 9cffff 9cd3ff 9c9cff dc9cff ff9cff ff94d3
	000000 131313 282828 363636 4d4d4d 656565 818181 9f9f9f bcbcbc e2e2e2 ffffff`)
