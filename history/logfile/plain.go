package logfile

import (
	"bufio"
	"fmt"
	"io"
	"iter"
	"strings"
	"time"
	"unicode"

	"lurker/history"
	"lurker/internal/irctext"
)

// WriteText writes messages for people to read: one line each, timed in UTC and without formatting.
func WriteText(w io.Writer, messages iter.Seq2[*history.Message, error]) error {
	out := bufio.NewWriterSize(w, 64<<10)
	for m, err := range messages {
		if err == nil {
			_, err = fmt.Fprintf(out, "[%s] %s\n", m.Time.UTC().Format(time.RFC3339), strings.Map(harmless, irctext.Strip(said(m))))
		}
		if err != nil {
			return err
		}
	}
	return out.Flush()
}

// harmless keeps a stranger's words from forging a line, or from steering the terminal that shows them.
func harmless(r rune) rune {
	if unicode.IsControl(r) && r != '\t' || r == '\u2028' || r == '\u2029' {
		return ' '
	}
	return r
}

func said(m *history.Message) string {
	switch m.Type {
	case history.Privmsg:
		return "<" + m.Nick + "> " + m.Text
	case history.Action:
		return "* " + m.Nick + " " + m.Text
	case history.Notice:
		return "-" + m.Nick + "- " + m.Text
	}
	return "*** " + strings.TrimSpace(m.Nick+" "+m.Happening())
}
