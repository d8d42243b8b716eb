package bouncer

import (
	"slices"
	"strings"

	"gopkg.in/irc.v4"

	"lurker/bouncer/link"
	"lurker/history"
	"lurker/internal/irctext"
)

var speechActions = map[history.Type]string{history.Privmsg: "send_message", history.Action: "send_action", history.Notice: "send_notice"}

func speechDeed(n *network, speech *link.Speech) deed {
	d := deed{action: speechActions[speech.Type], network: n, target: speech.Target, text: speech.Text,
		raw: strings.Contains(speech.Text, "\x01")}
	lines := strings.FieldsFunc(speech.Text, func(r rune) bool { return r == '\n' || r == '\r' })
	for target := range strings.SplitSeq(speech.Target, ",") {
		d.raw = d.raw || !isOrdinary(n.lastSupport(), target)
		if irctext.IsService(target) {
			for i, line := range lines {
				lines[i], _ = irctext.Redact(target, line)
			}
			d.masked = strings.Join(lines, "\n")
		}
	}
	return d
}

// isOrdinary reports whether a target is a channel or a person's plain nick. Forms such as nick@server,
// user%host, $mask and #*.host can lead to a service under another name, or to everybody.
func isOrdinary(support *irctext.Support, target string) bool {
	if _, name := support.SplitStatus(target); support.IsChannel(name) {
		return !strings.Contains(name, ".") || !strings.ContainsAny(name, "*?")
	}
	return !irctext.IsService(target) && !strings.ContainsAny(target, "@%!$*?+~&#")
}

// rawDeed describes IRC lines as they stand.
func rawDeed(n *network, lines ...string) deed {
	d := deed{action: "send_raw", network: n, text: strings.Join(lines, "\n"), raw: true}
	masked := slices.Clone(lines)
	for i, text := range lines {
		if line, err := irctext.Parse(text); err == nil {
			if redacted, secrets := irctext.RedactLine(line); len(secrets) > 0 || maskKeys(redacted) {
				masked[i] = redacted.String()
			}
		}
	}
	d.masked = strings.Join(masked, "\n")
	return d
}

// maskKeys takes channel keys out of a line, and reports whether it had any.
func maskKeys(line *irc.Message) bool {
	switch {
	case line.Command == "JOIN" && len(line.Params) > 1:
		line.Params = []string{line.Params[0], irctext.Masked}
	case line.Command == "MODE" && len(line.Params) > 2 && strings.Contains(line.Params[1], "k"):
		line.Params = []string{line.Params[0], line.Params[1], irctext.Masked}
	default:
		return false
	}
	return true
}

func modesDeed(n *network, channel string, changes []irctext.ModeChange) deed {
	var exact, masked []string
	for _, change := range changes {
		exact = append(exact, strings.TrimSpace(change.Mode+" "+change.Param))
		if strings.HasSuffix(change.Mode, "k") && change.Param != "" {
			change.Param = irctext.Masked
		}
		masked = append(masked, strings.TrimSpace(change.Mode+" "+change.Param))
	}
	return deed{action: "set_channel_modes", network: n, target: channel, raw: true,
		text: strings.Join(exact, "\n"), masked: strings.Join(masked, "\n")}
}

// queries are the commands that change nothing and that nobody else sees.
var queries = []string{"WHO", "WHOIS", "WHOWAS", "NAMES", "LIST", "ISON", "USERHOST", "MONITOR", "MOTD", "LUSERS", "TIME", "VERSION", "ADMIN", "INFO"}

// isQuery reports whether a request only asks the server something.
func isQuery(support *irctext.Support, request link.Request) bool {
	return request.Speech == nil && !slices.ContainsFunc(request.Lines, func(text string) bool {
		line, err := irctext.Parse(text)
		switch {
		case err != nil:
			return true
		case line.Command == "MODE" && len(line.Params) == 2:
			letter := strings.TrimPrefix(line.Params[1], "+")
			return !support.IsChannel(line.Params[0]) || len(letter) != 1 || !strings.Contains(support.ListModes, letter)
		case line.Command == "MODE" || line.Command == "TOPIC":
			return len(line.Params) != 1
		}
		return !slices.Contains(queries, line.Command)
	})
}
