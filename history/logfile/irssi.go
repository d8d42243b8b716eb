package logfile

import (
	"path"
	"regexp"
	"strings"
	"time"

	"lurker/history"
)

// People put the date into the names of their logs.
var dateSuffix = regexp.MustCompile(`[._-](\d{4}-\d\d(-\d\d)?|(19|20)\d{6})$|\.\d\d-\d\d$`)

func irssiName(file string) (textFile, bool) {
	name, ok := strings.CutSuffix(path.Base(file), ".log")
	name = dateSuffix.ReplaceAllString(name, "")
	return textFile{network: networkFolder(file), target: name}, ok && name != "" && (name[0] < '0' || name[0] > '9')
}

var irssiEvents = phrases{
	says(history.Join, "{nick} [{host}] has joined {channel}"),
	says(history.Quit, "{nick} [{host}] has quit [{text}]"),
	says(history.Part, "{nick} [{host}] has left {channel} [{text}]"),
	says(history.Join, "{nick} [{host}] {any}has joined {channel}"),
	says(history.Nick, "You're now known as {new}"),
	says(history.Nick, "{nick} is now known as {new}"),
	says(history.Kick, "{kicked} was kicked from {channel} by {nick} [{text}]"),
	says(history.Mode, "mode/{channel} [{text}] by {nick}"),
	says(history.Mode, "ServerMode/{channel} [{text}] by {nick}"),
	says(history.Topic, "{nick} changed the topic of {channel} to: {text}"),
	says(history.Topic, "Topic unset by {nick} on {channel}"),
}

var irssiRarities = phrases{
	says(history.Notice, "[notice({to})] {text}"),
	says(history.Privmsg, "[msg({to})] {text}"),
	says(history.Privmsg, "[{peer}({host})] {text}"),
}

func irssiParser(_ *textFile, c *clock) parser {
	var day time.Time
	return func(line string, r *history.Record) error {
		if strings.HasPrefix(line, "--- ") {
			if day = headerDay(line); day.IsZero() {
				return errHeader
			}
			return errNothing
		}
		stamp, body, ok := cutBracketed(line)
		if !ok {
			if stamp, body, _ = strings.Cut(line, " "); len(stamp) == len(time.DateOnly) { // And then the time.
				timeOfDay, rest, _ := strings.Cut(body, " ")
				stamp, body = stamp+" "+timeOfDay, rest
			}
		}
		if err := c.stamp(stamp, day, r); err != nil {
			return err
		} else if day.IsZero() {
			return errNoDate
		}
		if event, ok := strings.CutPrefix(body, "-!- "); ok {
			return irssiEvents.read(event, r, errRemark)
		} else if strings.HasPrefix(body, "!") { // A server's notice.
			return errRemark
		} else if strings.HasPrefix(body, "[") {
			return irssiRarities.read(body, r, errRemark)
		} else if err := bracketedBody(strings.TrimPrefix(body, " "), nil, r); err != nil {
			return err
		}
		// The nick is followed by "(user@host)" in private, and may be by ":@#channel".
		if nick, host, ok := strings.Cut(r.Nick, "("); ok && r.Type == history.Notice {
			r.Nick, r.Target, r.Userhost = nick, nick, strings.TrimSuffix(host, ")")
		} else if nick, target, _ := strings.Cut(r.Nick, ":"); strings.ContainsAny(target, "#&") {
			r.Nick = nick
			r.Extra.StatusPrefix, r.Target = usualModes.SplitStatus(target)
		}
		return nil
	}
}
