package rig

import (
	"bufio"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"gopkg.in/irc.v4"
)

// Line is an IRC line that arrived.
type Line struct {
	*irc.Message
	Raw string // without its line ending
	At  time.Time
}

// Is reports whether the line begins like pattern, as in "JOIN" or "PRIVMSG #tea :hello there".
// A pattern that begins with ":nick" also checks the sender, and an empty one matches every line.
func (l Line) Is(pattern string) bool {
	if pattern == "" {
		return true
	}
	want := irc.MustParseMessage(pattern)
	return l.Command == want.Command && (want.Name == "" || l.Name == want.Name) &&
		slices.Equal(l.Params[:min(len(l.Params), len(want.Params))], want.Params)
}

// Transcript holds the lines that a [Server] or [Client] has received. Patterns are those of [Line.Is].
type Transcript struct {
	t     testing.TB
	mu    sync.Mutex
	lines []Line
}

// Lines returns the matching lines so far.
func (r *Transcript) Lines(pattern string) []Line {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(r.lines), func(line Line) bool { return !line.Is(pattern) })
}

// Seen returns the command and parameters of each matching line so far, joined by spaces.
func (r *Transcript) Seen(pattern string) (seen []string) {
	for _, line := range r.Lines(pattern) {
		seen = append(seen, strings.Join(append([]string{line.Command}, line.Params...), " "))
	}
	return seen
}

// Await waits for a matching line and returns the first.
func (r *Transcript) Await(pattern string) Line {
	r.t.Helper()
	return r.AwaitN(1, pattern)[0]
}

// AwaitN waits for at least n matching lines and returns them all.
func (r *Transcript) AwaitN(n int, pattern string) (lines []Line) {
	r.t.Helper()
	if !poll(func() bool { lines = r.Lines(pattern); return len(lines) >= n }) {
		r.t.Fatalf("waited %v for %d of %q; received:\n%s", Patience, n, pattern, tail(strings.Join(r.Seen(""), "\n")))
	}
	return lines
}

// AwaitMention waits for a matching line that holds part anywhere.
func (r *Transcript) AwaitMention(pattern, part string) {
	r.t.Helper()
	var seen string
	if !poll(func() bool { seen = strings.Join(r.Seen(pattern), "\n"); return strings.Contains(seen, part) }) {
		r.t.Fatalf("waited %v for a %q with %q; received:\n%s", Patience, pattern, part, tail(seen))
	}
}

// Forget empties the transcript.
func (r *Transcript) Forget() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.lines = nil
}

// record reads conn to its end. It answers under the lock, so that a test sees a line only once it is answered.
func (r *Transcript) record(conn net.Conn, answer func(Line)) {
	defer conn.Close()
	for scanner := bufio.NewScanner(conn); scanner.Scan(); {
		raw := scanner.Text()
		message, err := irc.ParseMessage(raw)
		if err != nil || strings.ContainsAny(raw, "\r\x00") {
			r.t.Errorf("received a malformed IRC line: %q", raw)
			continue
		}
		line := Line{message, raw, time.Now()}
		r.mu.Lock()
		r.lines = append(r.lines, line)
		answer(line)
		r.mu.Unlock()
	}
}

// writeLines ignores errors: the reader notices a closed connection, and tests close them on purpose.
func writeLines(conn net.Conn, lines []string) {
	if len(lines) > 0 {
		_ = write(conn, strings.Join(lines, "\r\n")+"\r\n")
	}
}

func write(conn net.Conn, data string) error {
	_ = conn.SetWriteDeadline(time.Now().Add(Patience)) // If this fails, so does the write.
	_, err := conn.Write([]byte(data))
	return err
}
