package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"
)

// A message is what identifies a line of the script in an answer.
type message struct {
	ID   int64
	Time time.Time
	Nick string
}

type page struct {
	Messages   []message
	Incomplete bool
}

// errCutOff is the answer of a search that has stopped short. It is not wrong, but it has no time.
var errCutOff = errors.New("cut off")

// An expectation is the right answer to a read: so many different lines of the script, all of which fit.
type expectation struct {
	chat  *script
	count int
	fits  func(index int) bool
}

func (e expectation) check(messages []message) error {
	if len(messages) != e.count || e.count == 0 {
		return fmt.Errorf("%d lines, want %d", len(messages), e.count)
	}
	seen := map[int]bool{}
	for _, m := range messages {
		index, sent := e.chat.find(m.Time, m.Nick)
		if !sent || seen[index] || !e.fits(index) {
			return fmt.Errorf("the line of %s doesn't belong", m.Time.Format(timeLayout))
		}
		seen[index] = true
	}
	return nil
}

func (e expectation) checkPage(text []byte) error {
	var answer page
	if err := json.Unmarshal(text, &answer); err != nil {
		return err
	}
	return e.check(answer.Messages)
}

// inBusyChannel expects count lines from [first, last].
func (s *script) inBusyChannel(count, first, last int) expectation {
	return expectation{s, count, func(i int) bool { return s.lines[i].channel == busyChannel && first <= i && i <= last }}
}

// matching expects count lines that hold these words in a row, and pass the filters.
func (s *script) matching(words string, count int, filters ...func(index int) bool) expectation {
	// What lies between words is left open, as tokenizers differ on it.
	pattern := regexp.MustCompile(`(?i)(^|[^a-z])` + strings.ReplaceAll(regexp.QuoteMeta(words), " ", `[^a-z]+`))
	return expectation{s, count, func(i int) bool {
		for _, passes := range filters {
			if !passes(i) {
				return false
			}
		}
		return pattern.MatchString(s.lines[i].text)
	}}
}

// mentions checks an answer that has no messages in it.
func mentions(part string, times int) func([]byte) error {
	return func(text []byte) error {
		if found := strings.Count(string(text), part); found < times {
			return fmt.Errorf("%s is there %d times, want %d", part, found, times)
		}
		return nil
	}
}
