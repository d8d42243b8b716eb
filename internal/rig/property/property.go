// Package property runs property tests from a fixed seed, so that every run tries the same cases.
package property

import (
	"flag"
	"sync"
	"testing"

	"pgregory.net/rapid"
)

// Check tests a property. To try other cases: go test -rapid.seed=N -rapid.checks=10000.
func Check(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	if err := configure(); err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, property)
}

var configure = sync.OnceValue(func() error {
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		if err := flag.Set("rapid.seed", "1"); err != nil {
			return err
		}
	}
	return flag.Set("rapid.nofailfile", "true") // The seed reproduces a failure.
})
