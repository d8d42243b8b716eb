package irctext

import (
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"lurker/internal/rig"
	"lurker/internal/rig/property"
)

var folds = map[Casemap]string{
	"ascii": `a[]\^Ä`, "strict-rfc1459": `a{}|^Ä`, "rfc1459": `a{}|~Ä`, "": `a{}|~Ä`, "rfc8265": `a[]\^ä`, Loose: `a{}|~ä`,
}

func TestFold(t *testing.T) {
	for rule, want := range folds {
		rig.Equal(t, rule.Fold(`A[]\^Ä`), want, rule)
	}
}

func TestLooseEquatesWhatAnyRuleDoes(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		name := rapid.StringMatching(`[@-~À-ÿ]{1,12}`).Draw(t, "name")
		for rule := range folds {
			if !Loose.Equal(name, rule.Fold(name)) {
				t.Fatalf("%q and %q differ", name, rule.Fold(name))
			}
		}
	})
}

func TestMasksMatchAsRegularExpressionsDo(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		mask := rapid.StringMatching(`[aBé*?]{0,6}`).Draw(t, "mask")
		pattern := regexp.MustCompile("(?i)^" + strings.NewReplacer("*", ".*", "?", ".").Replace(mask) + "$")
		for _, text := range rapid.SliceOfN(rapid.StringMatching(`[AbÉ*]{0,6}`), 20, 20).Draw(t, "texts") {
			if got := MatchMask(mask, text); got != pattern.MatchString(text) {
				t.Fatalf("%q against %q: %t", mask, text, got)
			}
		}
	})
}

func TestMentions(t *testing.T) {
	for text, want := range map[string]bool{
		"wren": true, "@wren, hi": true, "wren's": true, "wrench wren": true, "こんにちはwrenさん": true,
		"wrench": false, "awren": false, "wren_": false, "wren|away": false, "wrené": false, "": false,
	} {
		rig.Equal(t, Mentions(text, "wren"), want, text)
	}
	rig.Equal(t, Mentions("anything", ""), false, "a blank word")
}
