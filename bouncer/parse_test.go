package bouncer

import (
	"fmt"
	"testing"
	"time"

	"lurker/internal/rig"
)

func TestTimesAreReadInTheAskersZone(t *testing.T) {
	now := time.Date(2026, 3, 10, 0, 30, 0, 0, time.FixedZone("", 2*3600))
	for text, want := range map[string]string{
		" Today ":                   "2026-03-09 22:00 to 2026-03-10 22:00",
		"yesterday":                 "2026-03-08 22:00 to 2026-03-09 22:00",
		"2026-02":                   "2026-01-31 22:00 to 2026-02-28 22:00",
		"2025":                      "2024-12-31 22:00 to 2025-12-31 22:00",
		"2026-03-01 14:00":          "2026-03-01 12:00 to 2026-03-01 12:00",
		"2026-03-01T14:00:00.250Z":  "2026-03-01 14:00 to 2026-03-01 14:00",
		"2026-03-01 14:00 utc":      "2026-03-01 14:00 to 2026-03-01 14:00",
		"2026-03-01 14:00:00 -0500": "2026-03-01 19:00 to 2026-03-01 19:00",
		"90m":                       "2026-03-09 21:00 to 2026-03-09 21:00",
		"999999y":                   "1970-01-01 00:00 to 1970-01-01 00:00",
	} {
		const layout = "2006-01-02 15:04"
		start, end, err := ParseTime(text, now)
		rig.Check(t, err)
		rig.Equal(t, start.UTC().Format(layout)+" to "+end.UTC().Format(layout), want, text)
	}
	for _, text := range []string{"01/02/2026", "2026-02-30", "-7d", "3M", "14:00", "2026-03-01 14:00 CET", "1772356440"} {
		_, _, err := ParseTime(text, now)
		rig.Contains(t, fmt.Sprint(err), text, "is not a time")
	}
}

func TestChannelListsAsPeopleTypeThem(t *testing.T) {
	for list, want := range map[string]string{
		"#a,#b":            "[{#a  true} {#b  true}]",
		"#a #b key #c":     "[{#a  true} {#b key true} {#c  true}]",
		" #a k ,, &b\r\n":  "[{#a k true} {&b  true}]",
		"#a\r\n##b !key\n": "[{#a  true} {##b !key true}]",
	} {
		channels, err := parseChannels(list)
		rig.Check(t, err)
		rig.Equal(t, fmt.Sprint(channels), want, list)
	}
	for _, list := range []string{"tea", "#a, key", "#a one two", "#a :key", "#a\x07"} {
		_, err := parseChannels(list)
		rig.Contains(t, fmt.Sprint(err), "is not a channel")
	}
}
