package markdown

import (
	"regexp"
	"strings"
	"unicode"

	"lurker/internal/irctext"
)

// FromIRC converts formatting codes. Markdown in the text stays Markdown, as if it were typed on Uproar.
func FromIRC(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = fromIRC(line, func(run string) string { return run })
	}
	return strings.Join(lines, "\n")
}

// Quote converts one line of somebody else's, so that it shows on Uproar as it did on IRC.
func Quote(line string) string {
	quoted := fromIRC(line, func(run string) string {
		if run == line && lineToIRC(run) == run && !strings.Contains(run, "```") {
			return run // Most marks mean nothing where they stand, and backslashes would only get in the way of search.
		}
		return Escape(run)
	})
	return blockStart.ReplaceAllString(quoted, `$1\$2`)
}

var (
	blockStart = regexp.MustCompile(`^(\s*)(>|#+ )`)
	// A URL or a word such as snake_case is matched whole, to be left alone.
	special = regexp.MustCompile("https?://[^\\s<>`*|\\[\\\\]+|[\\pL\\pN]+(?:_+[\\pL\\pN]+)+|[*_~|`\\[\\\\]")
)

// Escape takes the meaning out of Markdown's marks.
func Escape(text string) string {
	return special.ReplaceAllStringFunc(text, func(match string) string {
		if len(match) > 1 {
			return match
		}
		return `\` + match
	})
}

// marks returns the markers of a style, outermost first.
func marks(style irctext.Style) (marks []string) {
	const defaultColour = "99"
	hidden := style.Foreground != "" && style.Background != "" && style.Foreground != defaultColour &&
		strings.TrimLeft(style.Foreground, "0") == strings.TrimLeft(style.Background, "0")
	for _, option := range []struct {
		on   bool
		mark string
	}{{hidden, "||"}, {style.Strikethrough, "~~"}, {style.Underline, "__"}, {style.Bold, "**"}, {style.Italic, "*"}, {style.Monospace, "`"}} {
		if option.on {
			marks = append(marks, option.mark)
		}
	}
	return marks
}

func fromIRC(line string, escape func(string) string) string {
	var out strings.Builder
	var open []string
	closeTo := func(depth int) {
		for ; len(open) > depth; open = open[:len(open)-1] {
			out.WriteString(open[len(open)-1])
		}
	}
	gap := "" // Markers must touch their text, so spaces at its ends go outside them.
	for style, run := range irctext.Spans(line) {
		run = Printable(run)
		body := strings.TrimFunc(run, unicode.IsSpace)
		if body == "" {
			gap += run
			continue
		}
		before, after, _ := strings.Cut(run, body)
		style.Monospace = style.Monospace && !strings.Contains(body, "`")
		wanted, kept := marks(style), 0
		for kept < min(len(open), len(wanted)) && open[kept] == wanted[kept] && open[kept] != "`" {
			kept++
		}
		closeTo(kept)
		out.WriteString(gap + before)
		out.WriteString(strings.Join(wanted[kept:], ""))
		open = wanted
		if !style.Monospace {
			body = escape(body)
		}
		out.WriteString(body)
		gap = after
	}
	closeTo(0)
	return out.String() + gap
}

var (
	word     = regexp.MustCompile(`\S+`)
	brackets = regexp.MustCompile(`\[(\\?\[)+`) // as in a mention by id
	mention  = regexp.MustCompile(`[\pL\pN]?@[\pL\pN_.-]*`)
)

// Defuse keeps Markdown from notifying anybody but single members, by a space without width after each other @.
func Defuse(content string, isMember func(username string) bool) string {
	return word.ReplaceAllStringFunc(content, func(word string) string {
		harmless, isURL := "@\u200b", strings.Contains(word, "://")
		if isURL {
			harmless = "%40"
		}
		word = brackets.ReplaceAllStringFunc(word, func(run string) string { return strings.ReplaceAll(run, "[", "[\u200b") })
		return mention.ReplaceAllStringFunc(word, func(match string) string {
			before, after, _ := strings.Cut(match, "@")
			name := strings.TrimRight(strings.ToLower(after), ".-")
			isCrowd := strings.HasPrefix(name, "everyone") || strings.HasPrefix(name, "here")
			isAddress := isURL || before != "" && strings.Contains(name, ".")
			if !isCrowd && (isAddress || isMember(name)) {
				return match
			}
			return before + harmless + after
		})
	})
}
