package main

import (
	"strings"
	"testing"
)

func TestSkipsAreNamedAndFailOnlyWhenStrict(t *testing.T) {
	const events = `
{"Action":"output","Package":"p","Test":"TestGood","Output":"noise\n"}
{"Action":"pass","Package":"p","Test":"TestGood"}
{"Action":"output","Package":"p","Test":"TestReal","Output":"ngircd is not installed\n"}
{"Action":"skip","Package":"p","Test":"TestReal"}
{"Action":"output","Package":"p","Test":"TestBad","Output":"got 1, want 2\n"}
{"Action":"fail","Package":"p","Test":"TestBad"}
{"Action":"output","Package":"p","Test":"TestSlow","Output":"panic: test timed out\n"}
{"Action":"skip","Package":"untested"}`
	const want = `--- FAIL: p TestBad
got 1, want 2
--- UNFINISHED: p TestSlow
panic: test timed out
--- SKIP: p TestReal
ngircd is not installed
1 passed, 1 failed, 1 skipped
`
	for _, strict := range []bool{false, true} {
		var out strings.Builder
		if err := report(strings.NewReader(events), &out, strict); (err != nil) != strict || out.String() != want {
			t.Errorf("strict %v: error %v, output:\n%s", strict, err, &out)
		}
	}
}
