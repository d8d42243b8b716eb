package logfile

import (
	"errors"
	"path"
	"strings"
	"time"

	"lurker/history"
)

func hexchatName(file string) (textFile, bool) {
	log, ok := irssiName(file)
	isServerTab := log.target == "server" || strings.HasPrefix(log.target, "(") || strings.EqualFold(log.target, path.Base(path.Dir(file)))
	return log, ok && !isServerTab
}

// A line under "*" that is none of these is an action.
var hexchatEvents = phrases{
	says(history.Join, "{nick} ({host}) has joined"),
	says(history.Quit, "{nick} has quit ({text})"),
	says(history.Part, "{nick} ({host}) has left"),
	says(history.Part, "{nick} ({host}) has left ({text})"),
	says(history.Join, "{nick} ({host}) has joined {channel}"),
	says(history.Part, "{nick} ({host}) has left {channel}"),
	says(history.Part, "{nick} ({host}) has left {channel} ({text})"),
	says(history.Nick, "You are now known as {new}"),
	says(history.Nick, "{nick} is now known as {new}"),
	says(history.Kick, "You have been kicked from {channel} by {nick} ({text})"),
	says(history.Kick, "{nick} has kicked {kicked} from {channel} ({text})"),
	says(history.Topic, "{nick} has changed the topic to: {text}"),
	says(history.Part, "You have left channel {channel} ({text})"),
	says(history.Part, "You have left channel {channel}"),
	says(history.Join, "Now talking on {channel}"),
	says(history.Mode, "{nick} sets modes [{channel} {text}]"),
	says(remark, "Topic for {channel} {any}"),
	says(remark, "Channel {channel} {any}"),
	says(remark, "Disconnected ({any}"),
	says(remark, "Loaded log from {any}"),
	says(remark, "Received a CTCP {any}"),
	says(remark, "[{word}] {any}"), // WHOIS
	says(remark, "{channel} :{any}"),
	says(remark, "{channel}: {any}"),
	says(remark, "{word} sets channel {any}"),
	says(remark, "{word} removes channel keyword"),
	says(remark, "{word} removes user limit"),
}

// HexChat words each change of modes by itself.
var hexchatModes = map[string]phrases{
	"":    {says(history.Mode, "{nick} sets mode {text} on {channel}")},
	"+o ": {says(history.Mode, "{nick} gives channel operator status to {text}")},
	"-o ": {says(history.Mode, "{nick} removes channel operator status from {text}")},
	"+h ": {says(history.Mode, "{nick} gives channel half-operator status to {text}")},
	"-h ": {says(history.Mode, "{nick} removes channel half-operator status from {text}")},
	"+v ": {says(history.Mode, "{nick} gives voice to {text}")},
	"-v ": {says(history.Mode, "{nick} removes voice from {text}")},
	"+b ": {says(history.Mode, "{nick} sets ban on {text}")},
	"-b ": {says(history.Mode, "{nick} removes ban on {text}")},
	"+q ": {says(history.Mode, "{nick} sets quiet on {text}")},
	"-q ": {says(history.Mode, "{nick} removes quiet on {text}")},
}

var hexchatSpeakers = phrases{
	says(history.Notice, "->{to}<-"),
	says(history.Privmsg, ">{to}<"),
	says(history.Notice, "-{nick}/{to}-"),
	says(history.Notice, "-{peer}-"),
	says(history.Privmsg, "*{peer}*"),
}

func hexchatParser(_ *textFile, c *clock) parser {
	var days calendar
	return func(line string, r *history.Record) error {
		if strings.HasPrefix(line, "**** ") {
			day := headerDay(line)
			if days = (calendar{day, day}); day.IsZero() {
				return errHeader
			}
			return errNothing
		}
		month, rest, _ := strings.Cut(line, " ")
		number, rest, _ := strings.Cut(strings.TrimLeft(rest, " "), " ")
		stamp, body, _ := strings.Cut(rest, " ")
		if len(month) == len(time.DateOnly) && month[4] == '-' {
			stamp, body = month+" "+number, rest
		} else if dayOf(2000, month, number).IsZero() {
			return errNoTime
		} else if !days.present.IsZero() {
			days.next(month, number)
		}
		if err := c.stamp(stamp, days.last, r); err != nil {
			return err
		} else if days.last.IsZero() {
			return errNoDate
		}
		return hexchatBody(body, r)
	}
}

// calendar gives the days of a log their years. Most follow one another, but a bouncer's playback may be
// months old, and must not carry the lines after it into another year.
type calendar struct {
	present time.Time // the header's day, or one that follows from it without a leap
	last    time.Time
}

func (c *calendar) next(month, number string) {
	follows := func(day, earlier time.Time) bool { return !day.Before(earlier) && day.Sub(earlier) <= 31*24*time.Hour }
	day := nearestDay(c.present, month, number)
	if follows(day, c.present) {
		c.present = day
	} else if next := nearestDay(c.last, month, number); follows(next, c.last) {
		day = next
	}
	c.last = day
}

func nearestDay(to time.Time, month, number string) (nearest time.Time) {
	for year := to.Year() - 1; year <= to.Year()+1; year++ {
		if day := dayOf(year, month, number); day.Sub(to).Abs() < nearest.Sub(to).Abs() {
			nearest = day
		}
	}
	return nearest
}

func hexchatBody(body string, r *history.Record) error {
	prefix, text, ok := strings.Cut(body, "\t")
	switch {
	case strings.HasPrefix(prefix, "<"):
		return spoken(history.Privmsg, body[1:], ">\t", r)
	case !ok:
		return errMalformed
	case prefix != "*" && prefix != "**":
		r.Text = text
		return hexchatSpeakers.read(prefix, r, errRemark)
	}
	if err := hexchatEvents.read(text, r, errNothing); !errors.Is(err, errNothing) {
		return err
	}
	for mode, wording := range hexchatModes {
		if wording.read(text, r, errNothing) == nil {
			r.Text = mode + r.Text
			return nil
		}
	}
	return spoken(history.Action, text, " ", r)
}
