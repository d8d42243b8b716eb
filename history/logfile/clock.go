package logfile

import (
	"strconv"
	"strings"
	"time"

	"lurker/history"
)

// clock turns the times on the wall of one file into instants.
type clock struct {
	zone *time.Location
	last time.Time
}

// instant returns when the zone's clocks showed wall, which is given as if it were UTC. When they are put
// back they show an hour twice, and the second time is told by the log's going back with them.
func (c *clock) instant(wall time.Time) time.Time {
	const jitter = 2 * time.Minute
	offset := func(at time.Time) time.Duration {
		_, seconds := at.In(c.zone).Zone()
		return time.Duration(seconds) * time.Second
	}
	before, after := offset(wall.Add(-24*time.Hour)), offset(wall.Add(24*time.Hour))
	at := wall.Add(-before)
	if second := wall.Add(-after); before != after && offset(second) == after &&
		(offset(at) != before || at.Before(c.last.Add(-jitter)) || offset(c.last) == after) {
		at = second
	}
	c.last = at
	return at
}

// stamp reads a time of day, on day if that is not zero, or a date and time of ISO 8601.
func (c *clock) stamp(text string, day time.Time, r *history.Record) error {
	if len(text) > len(time.DateOnly) && text[4] == '-' && (text[10] == ' ' || text[10] == 'T') {
		var err error
		if day, err = time.Parse(time.DateOnly, text[:10]); err != nil {
			return errNoTime
		}
		if text = text[11:]; strings.ContainsAny(text, "Z+-") {
			return c.zoned(text, day, r)
		}
	}
	sinceMidnight, ok := timeOfDay(text)
	if !ok {
		return errNoTime
	} else if day.IsZero() {
		return errNoDate
	}
	if r.Time = c.instant(day.Add(sinceMidnight)); len(text) == len("15:04") {
		r.Flags |= history.ToTheMinute
	}
	return nil
}

func (c *clock) zoned(text string, day time.Time, r *history.Record) error {
	for _, layout := range []string{"15:04:05Z07:00", "15:04:05Z0700", "15:04:05 Z0700"} {
		if t, err := time.Parse(layout, text); err == nil {
			r.Time = day.Add(t.Sub(yearZero))
			c.last = r.Time
			return nil
		}
	}
	return errNoTime
}

var yearZero = time.Date(0, 1, 1, 0, 0, 0, 0, time.UTC)

func timeOfDay(text string) (time.Duration, bool) {
	layout := time.TimeOnly
	if len(text) == len("15:04") {
		layout = "15:04"
	}
	t, err := time.Parse(layout, text)
	return t.Sub(yearZero), err == nil
}

// cutBracketed splits "[time] body".
func cutBracketed(line string) (stamp, body string, ok bool) {
	stamp, body, ok = strings.Cut(line, "] ")
	stamp, opened := strings.CutPrefix(stamp, "[")
	return stamp, body, ok && opened
}

// months has the abbreviations of the C library's locales for Danish, Dutch, English, Finnish, French,
// German, Italian, Norwegian, Polish, Portuguese, Russian, Spanish and Swedish.
var months = func() map[string]time.Month {
	months := map[string]time.Month{}
	for i, names := range []string{
		"jan janv jän ene gen sty tammi янв", "feb févr fév fev lut helmi фев", "mar mär mrz mars mrt maalis мар",
		"apr avr avril abr kwi huhti апр", "may mai mei maj mag touko мая май", "jun juin juni giu cze kesä июн",
		"jul juil juli lug lip heinä июл", "aug août aoû ago sie elo авг", "sep sept set wrz syys сен",
		"oct okt ott out paź loka окт", "nov lis marras ноя", "dec dez déc dic des gru joulu дек",
	} {
		for name := range strings.FieldsSeq(names) {
			months[name] = time.Month(i + 1)
		}
	}
	return months
}()

// dayOf returns a day as if it were in UTC, or the zero time if there is no such day.
func dayOf(year int, monthName, dayNumber string) time.Time {
	month := months[strings.ToLower(strings.TrimSuffix(monthName, "."))]
	number, _ := strconv.Atoi(dayNumber)
	if day := time.Date(year, month, number, 0, 0, 0, 0, time.UTC); day.Month() == month && day.Day() == number {
		return day
	}
	return time.Time{}
}

// headerDay reads the date with which a header ends, as in "Mar 04 2026" or "Mar  4 09:15:00 2026".
func headerDay(header string) time.Time {
	words := strings.Fields(header)
	if len(words) < 4 {
		return time.Time{}
	}
	year, err := strconv.Atoi(words[len(words)-1])
	if words = words[:len(words)-1]; strings.Contains(words[len(words)-1], ":") {
		words = words[:len(words)-1]
	}
	if err != nil {
		return time.Time{}
	}
	return dayOf(year, words[len(words)-2], words[len(words)-1])
}
