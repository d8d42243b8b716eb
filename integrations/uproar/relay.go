package uproar

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"lurker/bouncer"
	"lurker/history"
	"lurker/integrations/uproar/api"
	"lurker/internal/fault"
	"lurker/internal/irctext"
	"lurker/internal/words"
)

// relayLabel marks the rows that a relay has written, which no relay carries further.
const relayLabel = "Uproar relay"

// The sides to which a lane leads.
const (
	uproarSide = "Uproar"
	ircSide    = "IRC"
)

// Progress is how far one direction of a relay has come.
type Progress struct {
	After            int64 // the id of the last row that it has dealt with
	Carried, Dropped int
	Reason           string // for the last drop
	// Underway is stored before a parcel leaves, so that after a crash it is neither repeated nor passed over in silence.
	Underway parcel
}

// parcel is what a lane sends at a time.
type parcel struct {
	Rows          int
	Text, Persona string
}

func (p Pair) progressKey(side string) string { return "relay/" + p.UproarID + "/" + side }

// relay is a pair at work.
type relay struct {
	*conn
	Pair
	caller *bouncer.Caller
	pace   *rate.Limiter // of the posts of all the bot's pairs

	mu      sync.Mutex
	carried map[string]time.Time // lately, by the bare text
}

// lane is one direction of a relay. Its queue is history itself, so that a restart loses nothing.
type lane struct {
	*relay
	Progress
	side    string
	network int64 // that it reads
	source  func() (*history.Buffer, error)
	// await returns when a parcel may be sent.
	await func() error
	// pack makes a parcel of the first of the rows.
	pack func([]*history.Message) parcel
	// send reports whether a parcel is done with, delivered or lost. If not, its rows are packed again.
	send func(parcel) (done bool, err error)

	reported string // the reason for the drops since the last delivery
}

func (c *conn) startRelays(pairs []Pair) {
	// At most 22 in any minute, which leaves 8 of the 30 writes to the user.
	pace := rate.NewLimiter(rate.Every(api.Minute/18), 4)
	c.turn.Lock() // The first lanes may post while the last resume.
	defer c.turn.Unlock()
	for _, pair := range pairs {
		r := &relay{conn: c, Pair: pair, caller: c.host.Caller(relayLabel), pace: pace, carried: map[string]time.Time{}}
		for _, l := range []*lane{r.toUproar(), r.toIRC()} {
			l.resume()
			c.start(l.run)
		}
	}
}

func (l *lane) resume() {
	if err := l.host.Load(l.progressKey(l.side), &l.Progress); err != nil || l.After < l.Since {
		l.Progress = Progress{After: l.Since}
	}
	if cutOff := l.Underway; cutOff.Rows > 0 {
		if l.Underway = (parcel{}); l.side == uproarSide {
			l.expectEcho(new(l.postOf(cutOff)))
		}
		l.drop(cutOff.Rows, "lurker was cut off while sending; "+notRepeated)
	}
}

const notRepeated = "what may have arrived is not sent again"

func (l *lane) saveProgress() { l.save(l.progressKey(l.side), l.Progress) }

func (l *lane) run() {
	for l.ctx.Err() == nil {
		err := l.follow()
		l.host.Log().Debug("a relay waits", "to", l.side, "error", err)
		_ = api.Sleep(l.ctx, api.Minute/30)
	}
}

// follow carries rows as they come, until it has to wait.
func (l *lane) follow() error {
	events, err := l.caller.Subscribe()
	if err != nil {
		return err
	}
	defer events.Close()
	for l.ctx.Err() == nil {
		rows, err := l.pending()
		if err == nil && len(rows) > 0 {
			err = l.carry()
		} else if err == nil {
			err = l.awaitRow(events)
		}
		if err != nil {
			return err
		}
	}
	return l.ctx.Err()
}

func (l *lane) awaitRow(events *bouncer.Subscription) error {
	for {
		select {
		case <-l.ctx.Done():
			return l.ctx.Err()
		case <-events.Ready():
		}
		news, err := events.Take()
		if err != nil || slices.ContainsFunc(news, func(e *bouncer.Event) bool { return e.NetworkID == l.network && len(e.Messages) > 0 }) {
			return err
		}
	}
}

func (l *lane) carry() error {
	if err := l.await(); err != nil {
		return err
	}
	rows, err := l.pending() // More may have come, and the channel may have been encrypted.
	if len(rows) == 0 {
		return err
	}
	next, err := l.packSome(rows)
	if err != nil {
		l.After = rows[0].ID
		l.drop(1, err.Error())
		return nil
	}
	before := l.After
	l.After, l.Underway = rows[next.Rows-1].ID, next
	l.saveProgress()
	done := true // A panic leaves the parcel's fate unknown.
	err = fault.Contain(func() (err error) {
		done, err = l.send(next)
		return err
	})
	switch l.Underway = (parcel{}); {
	case !done:
		l.After = before
		l.saveProgress()
		return err
	case err != nil:
		l.drop(next.Rows, err.Error())
	default:
		l.Carried, l.reported = l.Carried+next.Rows, ""
		l.note(rows[:next.Rows])
		l.saveProgress()
	}
	return nil
}

// packSome fails only if the first row sets off a panic, which it would do at every attempt.
func (l *lane) packSome(rows []*history.Message) (next parcel, err error) {
	err = fault.Contain(func() error {
		next = l.pack(rows)
		return nil
	})
	if err != nil && len(rows) > 1 {
		return l.packSome(rows[:1])
	}
	return next, err
}

// pending returns the next rows to carry, after dropping those before them that may not be.
func (l *lane) pending() (rows []*history.Message, err error) {
	buffer, err := l.source()
	if buffer == nil {
		return nil, err
	}
	dropped := map[string]int{}
	defer func() {
		for reason, count := range dropped {
			l.drop(count, reason)
		}
	}()
	for more := true; more && len(rows) == 0 && err == nil; {
		var page history.Page
		page, err = l.caller.Page(buffer, history.Window{After: l.After, Forward: true, Limit: 400, Types: history.Chat})
		more = page.HasNewer
		for _, row := range page.Messages {
			switch reason := l.objection(row); {
			case !l.isSpeech(row):
			case reason == "":
				rows = append(rows, row)
			case len(rows) > 0:
				return rows, nil
			default:
				dropped[reason]++
			}
			if len(rows) == 0 {
				l.After = row.ID
			}
		}
	}
	return rows, err
}

// isSpeech reports whether somebody has said a row to the whole channel.
func (l *lane) isSpeech(row *history.Message) bool {
	isSystem := strings.HasPrefix(row.Nick, "*") || row.Type == history.Notice && (l.side == ircSide || row.Userhost == "")
	return !isSystem && row.Agent != relayLabel && row.StatusPrefix == "" && !row.Is(history.Ignored|history.Imported) &&
		strings.TrimSpace(irctext.Strip(row.Text)) != ""
}

// objection returns why a row may not be carried, if it may not.
func (l *lane) objection(row *history.Message) string {
	switch {
	case row.Is(history.Encrypted|history.Unencrypted) || l.caller.IsEncrypted(l.Network, l.Channel):
		return "the IRC channel is encrypted"
	case time.Since(row.Time) > 10*api.Minute:
		return "over 10 minutes late"
	case l.isEcho(row):
		return "another relay has repeated what this one carried"
	}
	return ""
}

var speakers = regexp.MustCompile(`^(<\S+> )+`)

func bare(line string) string { return strings.TrimSpace(speakers.ReplaceAllString(line, "")) }

// isEcho spots a second relay between the same channels, with which this one would trade lines for ever. Each
// round puts another name before a line; a single one may be a person quoting.
func (r *relay) isEcho(row *history.Message) bool {
	first, _, _ := strings.Cut(irctext.Strip(row.Text), "\n")
	if row.RelayedBy != "" {
		first = "<" + row.Nick + "> " + first
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return strings.Count(speakers.FindString(first), "> ") > 1 && time.Since(r.carried[bare(first)]) < 10*api.Minute
}

func (r *relay) note(rows []*history.Message) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for text, at := range r.carried {
		if time.Since(at) > 10*api.Minute {
			delete(r.carried, text)
		}
	}
	for _, row := range rows {
		for line := range strings.Lines(irctext.Strip(row.Text)) {
			r.carried[bare(line)] = time.Now()
		}
	}
}

// drop counts rows that have not been carried, and tells the user of the first in a run.
func (l *lane) drop(count int, reason string) {
	l.Dropped, l.Reason = l.Dropped+count, reason
	l.saveProgress()
	l.host.Log().Warn("a relay has dropped messages", "to", l.side, "count", count, "reason", reason)
	if p, ok := l.directory.place(l.UproarID); ok && reason != l.reported {
		l.reported = reason
		l.remark(p, history.Create, fmt.Sprintf("The relay with %s has not delivered %s to %s: %s. Settings counts any more.",
			l.Channel, words.Count(count, "message"), l.side, reason))
	}
}
