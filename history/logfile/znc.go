package logfile

import (
	"regexp"
	"strings"
	"time"

	"lurker/history"
)

// The places of ZNC's log module. The last one is also soju's layout, and fits logs that were moved.
var zncLayouts = []*regexp.Regexp{
	regexp.MustCompile(`/users/([^/]+)/networks/([^/]+)/moddata/log/([^/]+)/$`),
	regexp.MustCompile(`/users/([^/]+)/moddata/log/([^/]+)/([^/]+)/$`),
	regexp.MustCompile(`(?:([^/]*)/)?([^/]*)/([^/]+)/$`),
}

// Before ZNC 1.6, what is now folders was part of the file's name.
var oldZNCLayouts = []*regexp.Regexp{
	regexp.MustCompile(`/users/([^/]+)/networks/([^/]+)/moddata/log/([^/]+)_$`),
	regexp.MustCompile(`/users/([^/]+)/moddata/log/([^/_]+)_([^/]+)_$`),
	regexp.MustCompile(`/moddata/log/([^/_]+)_([^/_]+)_([^/]+)_$`),
	regexp.MustCompile(`/(?:([^/_#&]+)_)??(?:([^/_#&]+)_)?([#&][^/]*)_$`),
}

func zncName(path string) (file textFile, ok bool) {
	path, ok = strings.CutSuffix(path, ".log")
	for date, layouts := range map[string][]*regexp.Regexp{time.DateOnly: zncLayouts, "20060102": oldZNCLayouts} {
		cut := max(0, len(path)-len(date))
		day, err := time.Parse(date, path[cut:])
		for i := 0; i < len(layouts) && ok && err == nil; i++ {
			if match := layouts[i].FindStringSubmatch(path[:cut]); match != nil {
				window := match[3]
				return textFile{network: strings.TrimPrefix(match[1]+"/"+match[2], "/"), target: window, day: day},
					window != "status" && window[0] != '*' // ZNC itself and its modules
			}
		}
	}
	return file, false
}

var zncEvents = phrases{
	says(history.Join, "Joins: {nick} ({host})"),
	says(history.Quit, "Quits: {nick} ({host}) ({text})"),
	says(history.Part, "Parts: {nick} ({host}) ({text})"),
	says(history.Nick, "{nick} is now known as {new}"),
	says(history.Join, "Joins: {nick} ({host}) {account}"),
	says(history.Join, "Joins: {nick} ({host}){any}"),
	says(history.Part, "Parts: {nick} ({host})"),
	says(history.Mode, "{nick} sets mode: {text}"),
	says(history.Kick, "{kicked} was kicked by {nick} ({text})"),
	says(history.Topic, "{nick} changes topic to '{text}'"),
}

func zncParser(file *textFile, c *clock) parser {
	return func(line string, r *history.Record) error {
		stamp, body, ok := cutBracketed(line)
		if !ok {
			return errNoTime
		} else if err := c.stamp(stamp, file.day, r); err != nil {
			return err
		}
		return bracketedBody(body, zncEvents, r)
	}
}
