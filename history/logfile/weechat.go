package logfile

import (
	"path"
	"regexp"
	"strings"
	"time"

	"lurker/history"
)

func weechatName(file string) (textFile, bool) {
	name, ok := strings.CutSuffix(path.Base(file), ".weechatlog")
	rest, isIRC := strings.CutPrefix(name, "irc.")
	if !isIRC { // The usual other mask is $plugin/$server/$channel.
		network := networkFolder(file)
		return textFile{network: network, target: name},
			ok && (kindOf(name) == history.Channel || strings.Contains(file, "/irc/") && name != network && !strings.Contains(name, "."))
	}
	// Both a server and a channel may have dots in their names, and a nick has none.
	dot := strings.LastIndexByte(rest, '.')
	for at := range rest {
		if rest[at] == '.' && kindOf(rest[at+1:]) == history.Channel {
			dot = at
			break
		}
	}
	if dot <= 0 || strings.HasPrefix(rest, "server.") && kindOf(rest[dot+1:]) != history.Channel {
		return textFile{}, false
	}
	return textFile{network: rest[:dot], target: rest[dot+1:]}, ok
}

// networkFolder returns the name of the nearest folder above a file that is not a year, month or day.
func networkFolder(file string) string {
	folder := path.Dir(file)
	for name := path.Base(folder); name != "." && strings.Trim(name, "0123456789-") == ""; name = path.Base(folder) {
		folder = path.Dir(folder)
	}
	return path.Base(folder)
}

// The last phrase of arrivals and departures fits any language.
var weechatEvents = map[string]phrases{
	"-->": {
		says(history.Join, "{nick} ({host}) has joined {channel}"),
		says(history.Join, "{nick} [{account}] {any}({host}) has joined {channel}"),
		says(history.Join, "{nick} {any}({host}) has joined {channel}"),
		says(remark, "{word} ({host}) is back on server"),
		says(history.Join, "{nick} {any}"),
	},
	"<--": {
		says(history.Quit, "{nick} ({host}) has quit ({text})"),
		says(history.Quit, "{nick} ({host}) has quit"),
		says(history.Part, "{nick} ({host}) has left {channel} ({text})"),
		says(history.Part, "{nick} ({host}) has left {channel}"),
		says(history.Kick, "{nick} has kicked {kicked} ({text})"),
		says(history.Kick, "{nick} has kicked {kicked}"),
		says(history.Quit, "{nick} has quit ({text})"),
		says(history.Part, "{nick} has left {channel} ({text})"),
		says(history.Part, "{nick} has left {channel}"),
		says(history.Part, "{nick} ({host}) {text}"),
	},
	"--": {
		says(history.Notice, "Notice({nick}): {text}"),
		says(history.Notice, "Notice({nick}) -> {to}: {text}"),
		says(history.Notice, "Notice:{rank}({nick}): {text}"),
		says(history.Notice, "Notice -> {to}: {text}"),
		says(history.Privmsg, "MSG({to}): {text}"),
		says(history.Privmsg, "Msg:{rank}({nick}): {text}"),
		says(history.Privmsg, "Msg({nick}) -> {rank}{channel}: {text}"),
		says(history.Nick, "You are now known as {new}"),
		says(history.Nick, "{nick} is now known as {new}"),
		says(history.Mode, "Mode {channel} [{text}] by {nick}"),
		says(history.Topic, `{nick} has changed topic for {channel} from "{any}" to "{text}"`),
		says(history.Topic, `{nick} has changed topic for {channel} to "{text}"`),
		says(history.Topic, "{nick} has unset topic for {any}"),
		says(history.Chghost, "{nick} ({host}) has changed host to {newhost}"),
	},
	"=!=": nil,
	"":    nil,
}

// weechatLine fits a line that has a time in any layout, or the start of one that is cut off.
var weechatLine = regexp.MustCompile(`^[^\t]*\d[^\t]*\t.*\t|^\d{4}-\d\d-`)

func weechatParser(file *textFile, c *clock) parser {
	var last history.Record
	return func(line string, r *history.Record) error {
		stamp, rest, _ := strings.Cut(line, "\t")
		err := c.stamp(stamp, time.Time{}, r)
		if err == nil {
			err = weechatBody(rest, file, r)
		} else if last.Nick == "" || weechatLine.MatchString(line) || r.Flags&history.Unfinished != 0 {
			err = errNoTime
		} else { // Only the first line of a message has a time and a nick.
			*r, err = last, nil
			r.Text = line
		}
		if last = *r; err != nil || !history.Chat.Has(r.Type) {
			last.Nick = ""
		}
		return err
	}
}

func weechatBody(body string, file *textFile, r *history.Record) error {
	prefix, text, ok := strings.Cut(body, "\t")
	prefix = strings.TrimSpace(prefix)
	switch events, isEvent := weechatEvents[prefix]; {
	case strings.HasPrefix(body, "****") || prefix == "" && strings.HasPrefix(text, "****"): // The log's own beginning or end.
		return errNothing
	case !ok:
		return errMalformed
	case prefix == "*":
		return spoken(history.Action, text, " ", r)
	case isEvent:
		// A notice in a private buffer is only "nick: text".
		if nick, said, ok := strings.Cut(text, ": "); ok && prefix == "--" && strings.EqualFold(nick, file.target) {
			r.Type, r.Nick, r.Text = history.Notice, nick, said
			return nil
		}
		return events.read(text, r, errRemark)
	}
	return spoken(history.Privmsg, strings.Trim(prefix, "<>")+"\t"+text, "\t", r)
}
