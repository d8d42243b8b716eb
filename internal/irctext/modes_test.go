package irctext

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"lurker/internal/rig"
	"lurker/internal/rig/property"
)

var solanum = DefaultSupport.With("PREFIX=(ov)@+", "CHANMODES=beIq,k,l,imnst", "MODES=4")

func TestParseModes(t *testing.T) {
	for line, want := range map[string][]ModeChange{
		"+o-v otto pia": {{"+o", "otto"}, {"-v", "pia"}},
		"+lq 9 x!*@*":   {{"+l", "9"}, {"+q", "x!*@*"}},
		"-ntlk *":       {{"-n", ""}, {"-t", ""}, {"-l", ""}, {"-k", "*"}},
		"-k":            {{"-k", ""}},
		"+om":           {{"+m", ""}},
		"Z extra":       {{"+Z", ""}},
		"":              nil,
	} {
		rig.Equal(t, solanum.ParseModes(strings.Fields(line)), want, line)
	}
}

func TestOnlyChangesWithAParameterCountTowardMODES(t *testing.T) {
	changes := solanum.ParseModes(strings.Fields("+ml-l+bbbb 50 a b c d"))
	rig.Equal(t, solanum.ModeLines("#tea", changes, 100), []string{"MODE #tea +ml-l+bbb 50 a b c", "MODE #tea +b d"})
}

func TestModeLinesAreLegalFullAndInOrder(t *testing.T) {
	change := rapid.Custom(func(t *rapid.T) ModeChange {
		c := ModeChange{Mode: rapid.StringMatching(`[+-][ovbeIqklimnst]`).Draw(t, "mode")}
		if solanum.TakesParam(c) {
			c.Param = strings.Repeat("x", rapid.IntRange(1, 200).Draw(t, "length"))
		}
		return c
	})
	property.Check(t, func(t *rapid.T) {
		most, prefix := rapid.IntRange(1, 20).Draw(t, "MODES"), rapid.IntRange(0, 120).Draw(t, "prefix")
		support := solanum.With(fmt.Sprint("MODES=", most))
		changes := rapid.SliceOfN(change, 0, 60).Draw(t, "changes")
		var sent []ModeChange
		for _, line := range support.ModeLines("#tea", changes, prefix) {
			params := strings.Fields(line)[2:]
			count, room := len(params)-1, 510-prefix-len(line)
			if count > most || room < 0 {
				t.Fatalf("the server would not take %q", line)
			}
			if sent = append(sent, support.ParseModes(params)...); len(sent) < len(changes) {
				if next := changes[len(sent)]; (next.Param == "" || count < most) && len(next.Mode+" "+next.Param) <= room {
					t.Fatalf("%q has room for %v", line, next)
				}
			}
		}
		if !slices.Equal(sent, changes) {
			t.Fatalf("sent %v", sent)
		}
	})
}
