// Package irctext holds the rules of IRC's text: lines, names, modes, formatting and splitting.
package irctext

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	"gopkg.in/irc.v4"
)

const (
	// MaxLine is the most that is read of one line: 8191 bytes of tags, and room for servers that
	// raise the 512 bytes of the rest.
	MaxLine = 16 << 10
	// TimeLayout is the form of the server-time tag, and of times in JSON.
	TimeLayout = "2006-01-02T15:04:05.000Z"
)

// Errors of reading and parsing.
var (
	ErrTooLong   = errors.New("line too long")
	ErrMalformed = errors.New("malformed line")
)

// IsBadLine reports whether an error concerns one line only, so that reading can go on.
func IsBadLine(err error) bool { return errors.Is(err, ErrTooLong) || errors.Is(err, ErrMalformed) }

// FormatTime writes t in [TimeLayout].
func FormatTime(t time.Time) string { return string(AppendTime(make([]byte, 0, 32), t)) }

// AppendTime appends what [FormatTime] returns. Package time is several times faster with RFC 3339 than with our layout.
func AppendTime(text []byte, t time.Time) []byte {
	text, ms := t.UTC().AppendFormat(text, time.RFC3339), t.Nanosecond()/1e6
	return append(text[:len(text)-1], '.', '0'+byte(ms/100), '0'+byte(ms/10%10), '0'+byte(ms%10), 'Z')
}

// Charset returns the encoding with this name; Windows-1252 for none.
func Charset(name string) (encoding.Encoding, error) {
	if name == "" {
		return charmap.Windows1252, nil
	}
	return htmlindex.Get(name)
}

// Decode turns a line into text. IRC declares no charset, so a line that is not UTF-8 is taken to be
// in the fallback, unless its only flaw is a last character that a server cut in half.
func Decode(line []byte, fallback encoding.Encoding) string {
	if utf8.Valid(line) {
		return string(line)
	}
	// The names come from the server and the text from a person, and one may be UTF-8 without the other.
	var parts []string
	for part := range bytes.SplitSeq(line, []byte(" :")) {
		parts = append(parts, decodePart(part, fallback))
	}
	return strings.Join(parts, " :")
}

func decodePart(part []byte, fallback encoding.Encoding) string {
	if utf8.Valid(part) {
		return string(part)
	}
	for cut := len(part) - 1; cut > len(part)-utf8.UTFMax && cut > 0; cut-- {
		whole, rest := part[:cut], part[cut:]
		if !utf8.FullRune(rest) && utf8.Valid(whole) && utf8.RuneCount(whole) < len(whole) {
			return string(whole)
		}
	}
	text, _ := fallback.NewDecoder().Bytes(part) // Decoders replace what they cannot read.
	return string(text)
}

// Reader reads lines of bounded length.
type Reader struct {
	*bufio.Reader
	source   io.Reader
	limit    int
	fallback encoding.Encoding
	skipping bool
}

// NewReader reads lines of at most limit bytes, and decodes them by [Decode]. Its buffer has a quarter of that
// size until a line needs more, as few ever do: an instance may have thousands of connections.
func NewReader(r io.Reader, limit int, fallback encoding.Encoding) *Reader {
	return &Reader{Reader: bufio.NewReaderSize(r, limit/4), source: r, limit: limit, fallback: fallback}
}

// Next returns the next line that is not blank. After [ErrTooLong] or [ErrMalformed], reading can go on
// with the line after the bad one.
func (r *Reader) Next() (*irc.Message, error) {
	for {
		raw, err := r.ReadSlice('\n')
		if errors.Is(err, bufio.ErrBufferFull) && r.Size() < r.limit {
			r.Reader = bufio.NewReaderSize(io.MultiReader(bytes.NewReader(raw), r.source), r.limit)
			continue
		}
		wasSkipping := r.skipping
		r.skipping = errors.Is(err, bufio.ErrBufferFull)
		switch {
		case err != nil && !r.skipping:
			return nil, err
		case wasSkipping:
			continue
		case r.skipping:
			return nil, ErrTooLong
		}
		if raw = bytes.TrimRight(raw, "\r\n"); len(raw) > 0 {
			return Parse(Decode(raw, r.fallback))
		}
	}
}

// HasLine reports whether a whole line can be read without waiting.
func (r *Reader) HasLine() bool {
	buffered, _ := r.Peek(r.Buffered())
	return bytes.IndexByte(bytes.TrimLeft(buffered, "\r\n"), '\n') >= 0
}

// Parse splits a line into its parts. A stray CR or NUL becomes a space, so that nothing parsed can
// start a second line when it is passed on.
func Parse(line string) (*irc.Message, error) {
	if !IsOneLine(line) {
		line = OneLine(line)
	}
	// ParseMessage panics when nothing follows the tags, and fails on extra spaces.
	line = strings.TrimLeft(line, " ")
	if tags, rest, _ := strings.Cut(line, " "); strings.HasPrefix(tags, "@") {
		command := strings.TrimLeft(rest, " ")
		if command == "" {
			return nil, ErrMalformed
		} else if len(command) < len(rest) {
			line = tags + " " + command
		}
	}
	message, err := irc.ParseMessage(line)
	if err != nil || strings.ContainsFunc(message.Command, isNotInCommands) {
		return nil, ErrMalformed
	}
	return message, nil
}

// A server might read anything else as more tags, a prefix or a space, and so see a line that no check has seen.
func isNotInCommands(r rune) bool { return (r < 'A' || r > 'Z') && (r < '0' || r > '9') }

// IsOneLine reports whether text is free of the characters that end an IRC line.
func IsOneLine(text string) bool {
	return strings.IndexByte(text, '\r') < 0 && strings.IndexByte(text, '\n') < 0 && strings.IndexByte(text, 0) < 0
}

// OneLine turns each character that would end an IRC line into a space.
var OneLine = strings.NewReplacer("\r", " ", "\n", " ", "\x00", " ").Replace

// IsToken reports whether text can stand as one parameter in the middle of a line.
func IsToken(text string) bool {
	return text != "" && text[0] != ':' && !strings.ContainsFunc(text, func(r rune) bool { return r <= ' ' })
}

// IsNumeric reports whether a command is a three-digit reply.
func IsNumeric(command string) bool {
	return len(command) == 3 && strings.Trim(command, "0123456789") == ""
}

// IsChat reports whether a command says something to a target.
func IsChat(command string) bool {
	return command == "PRIVMSG" || command == "NOTICE" || command == "TAGMSG"
}

// CTCP splits the text of a message such as "\x01ACTION waves\x01".
func CTCP(text string) (command, argument string, ok bool) {
	body, ok := strings.CutPrefix(text, "\x01")
	if !ok {
		return "", "", false
	}
	command, argument, _ = strings.Cut(strings.TrimSuffix(body, "\x01"), " ")
	return strings.ToUpper(command), argument, true
}

// Action wraps text as a CTCP ACTION.
func Action(text string) string { return "\x01ACTION " + text + "\x01" }
