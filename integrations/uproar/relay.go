package uproar

import (
	"errors"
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
	"lurker/internal/irctext"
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
	// await returns when deliver may be called.
	await func() error
	// deliver sends the first of the rows, and returns how many it has dealt with. With an error those are
	// lost, and if they are none, it is to be tried again.
	deliver func([]*history.Message) (int, error)
}

func (c *conn) startRelays(pairs []Pair) {
	// At most 22 in any minute, which leaves 8 of the 30 writes to the user.
	pace := rate.NewLimiter(rate.Every(c.minute()/18), 4)
	for _, pair := range pairs {
		r := &relay{conn: c, Pair: pair, caller: c.host.Caller(relayLabel), pace: pace, carried: map[string]time.Time{}}
		c.workers.Go(r.toUproar().run)
		c.workers.Go(r.toIRC().run)
	}
}

func (l *lane) run() {
	if err := l.host.Load(l.progressKey(l.side), &l.Progress); err != nil || l.After < l.Since {
		l.Progress = Progress{After: l.Since}
	}
	for l.ctx.Err() == nil {
		err := l.follow()
		l.host.Log().Debug("a relay waits", "to", l.side, "error", err)
		_ = api.Sleep(l.ctx, min(max(api.Failure(err).RetryAfter, l.minute()/30), l.minute()))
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
	count, err := l.deliver(rows)
	if errors.Is(err, errResplit) {
		return nil
	} else if count == 0 {
		return err
	}
	if l.After = rows[count-1].ID; err != nil {
		l.drop(count, err.Error())
	} else {
		l.Carried += count
	}
	l.note(rows[:count])
	l.save(l.progressKey(l.side), l.Progress)
	return nil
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
			l.save(l.progressKey(l.side), l.Progress)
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
	case time.Since(row.Time) > 10*l.minute():
		return "over 10 minutes late"
	case l.isEcho(row):
		return "another relay has repeated what this one carried"
	}
	return ""
}

var speakers = regexp.MustCompile(`^(<\S+> )+`)

func bare(line string) string { return strings.TrimSpace(speakers.ReplaceAllString(line, "")) }

// isEcho spots a second relay between the same channels, with which this one would trade lines for ever.
func (r *relay) isEcho(row *history.Message) bool {
	first, _, _ := strings.Cut(irctext.Strip(row.Text), "\n")
	r.mu.Lock()
	defer r.mu.Unlock()
	return (row.RelayedBy != "" || speakers.MatchString(first)) && time.Since(r.carried[bare(first)]) < r.minute()
}

func (r *relay) note(rows []*history.Message) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for text, at := range r.carried {
		if time.Since(at) > r.minute() {
			delete(r.carried, text)
		}
	}
	for _, row := range rows {
		for line := range strings.Lines(irctext.Strip(row.Text)) {
			r.carried[bare(line)] = time.Now()
		}
	}
}

// drop tells the user of rows that have not been carried.
func (l *lane) drop(count int, reason string) {
	l.Dropped, l.Reason = l.Dropped+count, reason
	l.host.Log().Warn("a relay has dropped messages", "to", l.side, "count", count)
	if p, ok := l.directory.place(l.UproarID); ok {
		l.remark(p, history.Create, fmt.Sprintf("The relay with %s has not delivered %s to %s: %s", l.Channel, plural(count, "message"), l.side, reason))
	}
}

func plural(count int, noun string) string {
	if count == 1 {
		return "1 " + noun
	}
	return fmt.Sprint(count, " ", noun, "s")
}
