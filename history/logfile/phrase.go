package logfile

import (
	"regexp"
	"strings"
	"sync"

	"lurker/history"
	"lurker/internal/irctext"
)

// remark is the type of a phrase that is not imported.
const remark history.Type = 255

// phrase is a program's wording of one kind of line.
type phrase struct {
	kind    history.Type
	literal string                // any match holds it, which spares most lines the pattern
	pattern func() *regexp.Regexp // compiled on first use, since most commands import nothing
	fields  []string
}

// field is a placeholder of a template.
type field struct {
	pattern string
	set     func(*history.Record, string)
}

// Clients show private lines in whichever window is in front. The fields "to" and "peer" say where those belong.
var fields = map[string]field{
	"nick":    {`\S+?`, func(r *history.Record, s string) { r.Nick = strings.TrimLeft(s, rankSymbols) }},
	"host":    {`\S*`, func(r *history.Record, s string) { r.Userhost = s }},
	"text":    {`.*`, func(r *history.Record, s string) { r.Text = s }},
	"new":     {`\S+`, func(r *history.Record, s string) { r.Extra.NewNick = strings.TrimLeft(s, rankSymbols) }},
	"kicked":  {`\S+`, func(r *history.Record, s string) { r.Extra.Kicked = strings.TrimLeft(s, rankSymbols) }},
	"account": {`[^\s*]+`, func(r *history.Record, s string) { r.Extra.Account = s }},
	"rank":    {`[~&@%+]+`, func(r *history.Record, s string) { r.Extra.StatusPrefix = s }},
	"newhost": {`\S+`, func(r *history.Record, s string) { r.Extra.NewIdent, r.Extra.NewHost, _ = strings.Cut(s, "@") }},
	"to":      {`\S+?`, func(r *history.Record, s string) { r.Extra.StatusPrefix, r.Target = usualModes.SplitStatus(s) }},
	"peer":    {`\S+?`, func(r *history.Record, s string) { r.Nick, r.Target = s, s }},
	"channel": {`[#&+!]\S*?`, nil},
	"word":    {`\S+?`, nil},
	"any":     {`.*?`, nil},
}

var placeholder = regexp.MustCompile(`\{(\w+)\}`)

// says compiles a template, in which {name} stands for one of the fields. Without {nick}, it is about the user.
func says(kind history.Type, template string) phrase {
	p := phrase{kind: kind}
	pattern, names := "^", placeholder.FindAllStringSubmatch(template, -1)
	for i, literal := range placeholder.Split(template, -1) {
		if pattern += regexp.QuoteMeta(literal); len(literal) > len(p.literal) {
			p.literal = literal
		}
		if i < len(names) {
			pattern, p.fields = pattern+"("+fields[names[i][1]].pattern+")", append(p.fields, names[i][1])
		}
	}
	p.pattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern + `\s*$`) })
	return p
}

// phrases are tried in order.
type phrases []phrase

// read fills in a record from the first phrase that fits, and returns otherwise if none does.
func (list phrases) read(text string, r *history.Record, otherwise error) error {
	for i := range list {
		p := &list[i]
		if !strings.Contains(text, p.literal) {
			continue
		}
		match := p.pattern().FindStringSubmatch(text)
		if match == nil {
			continue
		} else if p.kind == remark {
			return errRemark
		}
		r.Type = p.kind
		for i, name := range p.fields {
			if name == "nick" && isFromBouncer(p.kind, match[i+1]) {
				return errConsole
			} else if set := fields[name].set; set != nil {
				set(r, match[i+1])
			}
		}
		return nil
	}
	return otherwise
}

// isFromBouncer takes the nick as it was written. Notices show no rank, so a star there is a module's.
func isFromBouncer(kind history.Type, nick string) bool {
	return kind == history.Notice && irctext.IsBouncerService(nick)
}

// spoken reads "nick", a mark such as "> ", and the text.
func spoken(kind history.Type, text, mark string, r *history.Record) error {
	nick, said, ok := strings.Cut(text, mark)
	if !ok { // An empty line, whose last space has been trimmed.
		nick, ok = strings.CutSuffix(text, strings.TrimSpace(mark))
	}
	if ok && isFromBouncer(kind, nick) {
		return errConsole
	}
	if nick = strings.TrimLeft(nick, rankSymbols+" "); !ok || nick == "" || strings.Contains(nick, " ") {
		return errMalformed
	}
	r.Type, r.Nick, r.Text = kind, nick, said
	return nil
}

// bracketedBody reads what follows the time in the logs of ZNC and of the programs that took after it.
func bracketedBody(body string, events phrases, r *history.Record) error {
	if rest, ok := strings.CutPrefix(body, "<"); ok {
		return spoken(history.Privmsg, rest, "> ", r)
	} else if rest, ok := strings.CutPrefix(body, "*** "); ok {
		return events.read(rest, r, errRemark)
	} else if rest, ok := strings.CutPrefix(body, "* "); ok {
		return spoken(history.Action, rest, " ", r)
	} else if rest, ok := strings.CutPrefix(body, "-"); ok {
		return spoken(history.Notice, rest, "- ", r)
	}
	return errMalformed
}
