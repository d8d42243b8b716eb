package bouncer

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	"lurker/internal/fault"
)

var (
	spanPattern = regexp.MustCompile(`^(\d{1,6}) ?(s|m|h|d|w|y)$`)
	spanUnits   = map[string]int64{"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 7 * 86400, "y": 365 * 86400}
	timeLayouts = []string{time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", "2006-01-02T15:04"}
	// Each period is a layout, and the years, months and days that it lasts.
	periods = map[string][3]int{time.DateOnly: {0, 0, 1}, "2006-01": {0, 1, 0}, "2006": {1, 0, 0}}
)

// ParseTime reads a time, a date, or a span back from now such as "7d", in the zone of now. For a date,
// end is where that day ends; otherwise it equals start. Blank text gives zero times.
func ParseTime(text string, now time.Time) (start, end time.Time, err error) {
	switch text = strings.TrimSpace(text); strings.ToLower(text) {
	case "":
		return start, end, nil
	case "today":
		text = now.Format(time.DateOnly)
	case "yesterday":
		text = now.AddDate(0, 0, -1).Format(time.DateOnly)
	}
	if match := spanPattern.FindStringSubmatch(text); match != nil {
		count, _ := strconv.ParseInt(match[1], 10, 64)
		start = time.Unix(max(1, now.Unix()-count*spanUnits[match[2]]), 0)
		return start, start, nil
	}
	for _, layout := range timeLayouts {
		if start, err := time.ParseInLocation(layout, asISO(text), now.Location()); err == nil {
			return start, start, nil
		}
	}
	for layout, length := range periods {
		if start, err := time.ParseInLocation(layout, text, now.Location()); err == nil {
			return start, start.AddDate(length[0], length[1], length[2]), nil
		}
	}
	return start, end, fault.Invalid("%q is not a time: write a date (2026-03-01), a time (2026-03-01T14:00:00Z) or a span back from now (30m, 12h, 7d, 2w)", text)
}

// asISO respells times such as "2026-03-01 14:00 UTC" and "2026-03-01 14:00:00 +0100".
func asISO(text string) string {
	return strings.NewReplacer(" ", "", "UTC", "Z").Replace(strings.Replace(strings.ToUpper(text), " ", "T", 1))
}

// ParseExpiry reads when something ends: a span from now such as "720h" or "30d", a time, or a date, which is
// its last day. Blank text and "never" give the zero time.
func ParseExpiry(text string, now time.Time) (time.Time, error) {
	if text = strings.TrimSpace(text); strings.EqualFold(text, "never") {
		return time.Time{}, nil
	}
	_, end, err := ParseTime(text, now)
	if span, spanErr := time.ParseDuration(text); spanErr == nil {
		end, err = now.Add(span), nil
	} else if match := spanPattern.FindStringSubmatch(text); match != nil {
		count, _ := strconv.ParseInt(match[1], 10, 64)
		end = time.Unix(now.Unix()+count*spanUnits[match[2]], 0)
	}
	if err != nil || text != "" && end.IsZero() || end.UTC().Year() > 9999 {
		return time.Time{}, fault.Invalid("%q is not an expiry: write a span (12h, 30d), a date (2030-03-01) or never", text)
	}
	return end.UTC(), nil
}
