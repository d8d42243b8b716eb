// Package markdown converts between the Markdown of Uproar's messages and IRC's formatting codes.
package markdown

import (
	"regexp"
	"strings"
	"unicode"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"lurker/internal/irctext"
)

const (
	spoilerOn = irctext.Colour + "01,01"
	// The empty bold keeps a digit that follows from being read as a colour.
	spoilerOff = irctext.Colour + irctext.Bold + irctext.Bold
)

// Lists, quotes and headings read well as they are typed, so only what is inside a line is parsed.
var inline = parser.NewParser(
	parser.WithBlockParsers(util.Prioritized(parser.NewParagraphParser(), 1)),
	parser.WithInlineParsers(
		util.Prioritized(parser.NewCodeSpanParser(), 1),
		util.Prioritized(parser.NewLinkParser(), 2),
		util.Prioritized(parser.NewAutoLinkParser(), 3),
		util.Prioritized(marker{'*', 1, irctext.Italic, irctext.Bold}, 4),
		util.Prioritized(marker{'_', 1, irctext.Italic, irctext.Underline}, 4),
		util.Prioritized(marker{'~', 2, "", irctext.Strikethrough}, 4),
		util.Prioritized(marker{'|', 2, "", spoilerOn}, 4),
		util.Prioritized(extension.NewLinkifyParser(), 5),
	),
)

// marker parses the spans that one character encloses, once or twice.
type marker struct {
	char           byte
	fewest         int
	single, double string
}

func (m marker) Trigger() []byte         { return []byte{m.char} }
func (m marker) IsDelimiter(b byte) bool { return b == m.char }

func (m marker) CanOpenCloser(opener, closer *parser.Delimiter) bool {
	return opener.Char == closer.Char && min(opener.Length, closer.Length) >= m.fewest
}

func (m marker) OnMatch(length int) ast.Node {
	if length == 1 {
		return &span{code: m.single}
	}
	return &span{code: m.double}
}

func (m marker) Parse(_ ast.Node, block text.Reader, context parser.Context) ast.Node {
	line, segment := block.PeekLine()
	delimiter := parser.ScanDelimiter(line, block.PrecendingCharacter(), m.fewest, m)
	if delimiter == nil {
		return nil
	}
	delimiter.Segment = segment.WithStop(segment.Start + delimiter.OriginalLength)
	block.Advance(delimiter.OriginalLength)
	context.PushDelimiter(delimiter)
	return delimiter
}

// span is text between two markers.
type span struct {
	ast.Emphasis
	code string
}

var fence = regexp.MustCompile("^\\s*```[\\w+#-]*\\s*$")

// ToIRC converts a message. Its lines stay lines, and no control character of its own comes through.
func ToIRC(content string) string {
	var lines []string
	inCode := false
	for line := range strings.SplitSeq(Printable(content), "\n") {
		switch {
		case fence.MatchString(line):
			inCode = !inCode
		case inCode && strings.TrimSpace(line) != "":
			line, closes := strings.CutSuffix(line, "```")
			lines, inCode = append(lines, irctext.Monospace+line+irctext.Monospace), !closes
		default:
			lines = append(lines, lineToIRC(line))
		}
	}
	return strings.Join(lines, "\n")
}

// Printable drops the control characters of text, but for line breaks and tabs.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, text)
}

func lineToIRC(line string) string {
	const longest = 8000 // Parsing is quadratic at worst.
	if !strings.ContainsAny(line, "*_~|`[<\\") || len(line) > longest {
		return line
	}
	body := strings.TrimLeft(line, " \t")
	source := []byte(body)
	return line[:len(line)-len(body)] + render(inline.Parse(text.NewReader(source)), source)
}

func render(parent ast.Node, source []byte) string {
	var out strings.Builder
	for child := parent.FirstChild(); child != nil; child = child.NextSibling() {
		switch node := child.(type) {
		case *ast.Text:
			if value := node.Segment.Value(source); node.IsRaw() {
				out.Write(value)
			} else {
				out.Write(util.UnescapePunctuations(value))
			}
		case *ast.AutoLink:
			out.Write(node.Label(source))
		case *ast.Link:
			out.WriteString(labelled(render(node, source), node.Destination))
		case *ast.Image:
			out.WriteString(labelled(render(node, source), node.Destination))
		case *ast.CodeSpan:
			out.WriteString(enclose(irctext.Monospace, render(node, source)))
		case *span:
			out.WriteString(enclose(node.code, render(node, source)))
		default:
			out.WriteString(render(node, source))
		}
	}
	return out.String()
}

func enclose(code, text string) string {
	if code == spoilerOn {
		return spoilerOn + text + spoilerOff
	}
	return code + strings.ReplaceAll(text, code, "") + code // Codes toggle, so an inner pair would undo the outer.
}

func labelled(label string, url []byte) string {
	if label == "" || label == string(url) {
		return string(url)
	}
	return label + " (" + string(url) + ")"
}
