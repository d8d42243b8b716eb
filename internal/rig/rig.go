// Package rig is the kit for black-box tests: the built binary, MCP callers, and scripted and real IRC servers.
//
// A suite calls [Main] from its TestMain. Most tests then begin:
//
//	irc := rig.NewServer(t, rig.ServerConfig{})
//	b := rig.Boot(t, irc.URL)
//	irc.Send(":otto PRIVMSG #tea :hello")
//	b.AwaitText("#tea", "hello").Want(`{"nick":"otto"}`)
//
// Everything listens on loopback, fails the test that made it when something goes wrong, and is stopped when that
// test ends. So a subtest makes its own parts instead of using its parent's.
package rig

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

// Patience bounds every wait. Only a failing test uses it up.
const Patience = 40 * time.Second

// Need returns the path of an outside program. Without it the test is skipped, or fails when CI is set.
func Need(t testing.TB, program string) string {
	t.Helper()
	for _, name := range []string{program, "/usr/sbin/" + program} { // Servers are seldom on a user's PATH.
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	if os.Getenv("CI") != "" {
		t.Fatalf("%s is not installed", program)
	}
	t.Skipf("%s is not installed", program)
	return ""
}

// Eventually waits for a condition, described by what.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	if !poll(holds) {
		t.Fatalf("waited %v for %s", Patience, what)
	}
}

// Becomes waits until probe returns want.
func Becomes[T any](t testing.TB, probe func() T, want T) {
	t.Helper()
	var diff string
	if !poll(func() bool { diff = cmp.Diff(want, probe(), cmpopts.EquateEmpty()); return diff == "" }) {
		t.Fatalf("after %v (-want +got):\n%s", Patience, diff)
	}
}

// Equal reports a difference, along with any context, and lets the test go on. Nil and empty are alike.
func Equal[T any](t testing.TB, got, want T, context ...any) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s(-want +got):\n%s", fmt.Sprintln(context...), diff)
	}
}

// Contains reports each of the parts that text lacks.
func Contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in %s", part, clip(text))
		}
	}
}

// Omits reports each of the parts that text holds.
func Omits(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if i := strings.Index(text, part); i >= 0 {
			t.Errorf("unwanted %q in %s", part, clip(text[max(0, i-200):]))
		}
	}
}

// Check ends the test on an error.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func poll(holds func() bool) bool {
	deadline := time.Now().Add(Patience)
	for pause := 2 * time.Millisecond; !holds(); pause = min(2*pause, 100*time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
		time.Sleep(pause)
	}
	return true
}

func clip(text string) string {
	if len(text) > 1500 {
		return text[:1500] + "…"
	}
	return text
}

func tail(text string) string {
	return text[max(0, len(text)-3000):]
}
