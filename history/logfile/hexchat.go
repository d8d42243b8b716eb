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
	var day time.Time
	return func(line string, r *history.Record) error {
		if strings.HasPrefix(line, "**** ") {
			if day = headerDay(line); day.IsZero() {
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
		} else if !day.IsZero() {
			day = nextDay(day, month, number)
		}
		if err := c.stamp(stamp, day, r); err != nil {
			return err
		} else if day.IsZero() {
			return errNoDate
		}
		return hexchatBody(body, r)
	}
}

// nextDay gives a day its year: that which puts it soonest after the last, or a little before it, as a
// bouncer's playback is.
func nextDay(last time.Time, month, number string) (day time.Time) {
	for year := last.Year() - 1; year <= last.Year()+1; year++ {
		if day = dayOf(year, month, number); last.Sub(day) < 31*24*time.Hour {
			break
		}
	}
	return day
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
