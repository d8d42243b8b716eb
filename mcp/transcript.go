package mcp

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"lurker/history"
	"lurker/internal/irctext"
)

// transcript writes messages as text, one line each. Every line starts with words of our own, and what
// strangers wrote cannot break a line, so they cannot forge one.
type transcript struct {
	strings.Builder
	day string
}

// line writes one line, whatever its arguments hold.
func (t *transcript) line(format string, args ...any) {
	t.WriteString(oneLine(fmt.Sprintf(format, args...)))
	t.WriteByte('\n')
}

func oneLine(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || r == '\u2028' || r == '\u2029' || unicode.Is(unicode.Bidi_Control, r) {
			return ' '
		}
		return r
	}, irctext.Strip(text))
}

// messages writes rows under day headings, with each run of joins and parts folded into one line.
func (t *transcript) messages(rows []*history.Message) {
	for len(rows) > 0 {
		count := slices.IndexFunc(rows, func(m *history.Message) bool { return !history.Presence.Has(m.Type) })
		if count < 0 {
			count = len(rows)
		}
		if count > 1 {
			t.timed(rows[0], "-- "+fold(rows[:count]))
		} else {
			t.timed(rows[0], said(rows[0]))
		}
		rows = rows[max(count, 1):]
	}
}

func (t *transcript) timed(m *history.Message, text string) {
	if day := m.Time.Format(time.DateOnly); day != t.day {
		t.day = day
		t.line("== %s (UTC)", day)
	}
	t.line("%s %s", m.Time.Format("15:04"), text)
}

// Relayed nicks can hold anything.
var plainNick = strings.NewReplacer(" ", "_", "<", "_", ">", "_").Replace

func said(m *history.Message) string {
	if m.Is(history.Unencrypted) {
		return "[unencrypted] " + spoken(m)
	}
	return spoken(m)
}

func spoken(m *history.Message) string {
	nick := plainNick(m.Nick)
	if m.RelayedBy != "" {
		nick += " via " + m.RelayedBy
	}
	if m.StatusPrefix != "" {
		nick += " to " + m.StatusPrefix
	}
	switch m.Type {
	case history.Privmsg:
		return "<" + nick + "> " + m.Text
	case history.Action:
		return "* " + nick + " " + m.Text
	case history.Notice:
		return "-" + nick + "- " + m.Text
	}
	return "-- " + strings.TrimSpace(m.Numeric+nick+" "+m.Happening())
}

func fold(rows []*history.Message) string {
	const most = 5
	var parts []string
	for _, group := range []struct {
		kind history.Type
		verb string
	}{{history.Join, "joined"}, {history.Part, "left"}, {history.Quit, "quit"}, {history.Nick, "changed nick"}, {history.Chghost, "changed host"}} {
		var nicks []string
		for _, m := range rows {
			if m.Type == group.kind {
				nicks = append(nicks, strings.TrimSuffix(plainNick(m.Nick)+"→"+m.NewNick, "→"))
			}
		}
		if len(nicks) > most {
			nicks = append(nicks[:most], fmt.Sprintf("and %d more", len(nicks)-most))
		}
		if len(nicks) > 0 {
			parts = append(parts, strings.Join(nicks, ", ")+" "+group.verb)
		}
	}
	return strings.Join(parts, "; ")
}

func (t *transcript) text() Text { return Text(strings.TrimSuffix(t.String(), "\n")) }
