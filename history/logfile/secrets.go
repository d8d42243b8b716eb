package logfile

import (
	"errors"
	"slices"
	"strings"
	"time"

	"lurker/history"
	"lurker/internal/irctext"
)

var errConsole = errors.New("it is talk with a bouncer itself, which may hold passwords")

// password is a word that was masked in a message to a service.
type password struct {
	word string
	sent time.Time
}

// maskSent masks the passwords in a private line of the user's, and keeps them for maskQuoted.
func (s *Source) maskSent(r *history.Record) {
	const most, shortest = 32, 4
	var words []string
	r.Text, words = irctext.Redact(r.Target, r.Text)
	for _, word := range words {
		if len(strings.Trim(word, "*")) >= shortest && !strings.EqualFold(word, r.Nick) && !s.isOwn(word) {
			s.passwords = append(s.passwords[max(0, len(s.passwords)-most):], password{word, r.Time})
		}
	}
}

// maskQuoted masks them in a service's answer, as in "registered with the password …". Only an answer that comes
// soon counts, so that a line is the same whichever other logs are imported with it.
func (s *Source) maskQuoted(r *history.Record) {
	for _, p := range slices.Backward(s.passwords) {
		if r.Time.Sub(p.sent).Abs() <= 2*time.Minute {
			r.Text = strings.ReplaceAll(r.Text, p.word, irctext.Masked)
		}
	}
}
