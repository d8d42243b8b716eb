// Report runs `go test` with its own arguments, and ends with the skipped tests, their reasons and the totals.
// When CI is set, a skip is a failure.
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
)

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "tests failed:", err)
		os.Exit(1)
	}
}

func run() error {
	cmd := exec.Command("go", append([]string{"test", "-json"}, os.Args[1:]...)...)
	cmd.Stderr = os.Stderr
	events, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	err = report(events, os.Stdout, os.Getenv("CI") != "")
	events.Close()
	return errors.Join(err, cmd.Wait())
}

func report(events io.Reader, out io.Writer, strict bool) error {
	var passed, failed int
	var skips []string
	said := map[string][]string{} // by each test that is still running
	for decoder := json.NewDecoder(events); decoder.More(); {
		var e struct{ Action, Package, Test, Output string }
		if err := decoder.Decode(&e); err != nil {
			return err
		}
		name := e.Package + " " + e.Test
		switch {
		case e.Test == "":
			if e.Output != "PASS\n" && !strings.HasSuffix(e.Output, "[no test files]\n") {
				fmt.Fprint(out, e.Output)
			}
		case e.Action == "output":
			if !strings.HasPrefix(e.Output, "=== ") && !strings.HasPrefix(e.Output, "--- ") {
				said[name] = append(said[name], e.Output)
			}
		case e.Action == "pass":
			passed++
			delete(said, name)
		case e.Action == "fail":
			failed++
			fmt.Fprintf(out, "--- FAIL: %s\n%s", name, strings.Join(said[name], ""))
			delete(said, name)
		case e.Action == "skip":
			skips = append(skips, fmt.Sprintf("--- SKIP: %s\n%s", name, strings.Join(said[name], "")))
			delete(said, name)
		}
	}
	// A timeout or a crash leaves its trace with a test that never ended.
	for _, name := range slices.Sorted(maps.Keys(said)) {
		fmt.Fprintf(out, "--- UNFINISHED: %s\n%s", name, strings.Join(said[name], ""))
	}
	fmt.Fprintf(out, "%s%d passed, %d failed, %d skipped\n", strings.Join(skips, ""), passed, failed, len(skips))
	if strict && len(skips) > 0 {
		return errors.New("no test may be skipped when CI is set")
	}
	return nil
}
