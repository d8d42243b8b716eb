package logfile

import (
	"errors"
	"slices"
	"strings"
	"time"

	"lurker/history"
	"lurker/internal/irctext"
)

// Why lines are skipped.
var (
	errNoTime    = errors.New("it starts with no time in a known layout")
	errNoDate    = errors.New("no readable header before it gives the date")
	errHeader    = errors.New("the date in this header is in an unknown language or layout")
	errMalformed = errors.New("it is cut off or malformed")
	errTooLong   = errors.New("it is longer than 64 KiB")
	errFuture    = errors.New("its time is in the future; is the time zone right?")
	errRemark    = errors.New("it is a status line, and neither chat nor a known event")
	// errNothing is not reported: the line is a header or a second copy.
	errNothing = errors.New("nothing to import")
)

const rankSymbols = "~&@%+!*"

func kindOf(target string) history.Kind {
	if target != "" && strings.IndexByte("#&+!", target[0]) >= 0 {
		return history.Channel
	}
	return history.DM
}

// complete works out what another program's record leaves open, and returns why it cannot be imported.
func (s *Source) complete(r *history.Record) error {
	if r.Kind = kindOf(r.Target); irctext.IsBouncerService(r.Target) {
		return errConsole
	}
	if r.Type == history.Mode && r.Kind == history.Channel {
		r.Text = strings.TrimSpace(r.Text)
		r.Extra.Modes = usualModes.ParseModes(strings.Fields(r.Text))
	}
	if history.Chat.Has(r.Type) {
		fromPeer := r.Kind == history.DM && irctext.Loose.Equal(r.Nick, r.Target)
		if !fromPeer && s.isOwn(r.Nick) {
			r.Flags |= history.Self
		}
		if r.Kind == history.DM && !fromPeer { // Old logs hold many a password.
			s.maskSent(r)
		} else if (fromPeer || r.Type == history.Notice) && irctext.IsService(r.Nick) {
			s.maskQuoted(r)
		}
		if r.Kind == history.DM && r.Flags&history.Self == 0 {
			r.Flags |= history.Direct
		}
	}
	if r.Time.Unix() > s.latest {
		return errFuture
	}
	return r.Check()
}

func (s *Source) isOwn(nick string) bool {
	return slices.ContainsFunc(s.options.Nicks, func(own string) bool { return strings.EqualFold(own, nick) })
}

// A log does not say which modes its server had.
var usualModes = irctext.DefaultSupport.With("PREFIX=(qaohv)~&@%+", "CHANMODES=beI,k,flj,imnpst", "STATUSMSG=~&@%+")

// accept reports whether a line was read without an error, and otherwise tells of it.
func (s *Source) accept(err error, file string, line int64) bool {
	if err != nil && !errors.Is(err, errNothing) {
		s.options.Skipped(Skip{file, line, err.Error()})
	}
	return err == nil
}

// yieldLines yields a record once for each line of its text, as those are rows of their own here.
func yieldLines(r history.Record, yield func(history.Record, error) bool) bool {
	for text := range strings.SplitSeq(strings.TrimRight(r.Text, "\r\n"), "\n") {
		if r.Text = irctext.OneLine(strings.TrimSuffix(text, "\r")); !yield(r, nil) {
			return false
		}
		r.MsgID = ""
	}
	return true
}

// latestTime returns the Unix time after which no line can have been written, give or take a wrong clock.
func latestTime() int64 { return time.Now().Add(10 * time.Minute).Unix() }
