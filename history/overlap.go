package history

import (
	"maps"
	"slices"
	"strings"
	"time"

	"lurker/internal/irctext"
	"lurker/internal/sqlite"
)

// How far apart two records of one line may be in time.
const (
	loggedSlack   = 10 * time.Second // another program's clock and lag against ours
	importedSlack = 2 * time.Second  // both may be rounded to the second
	widestSlack   = loggedSlack + time.Minute
	// A log that goes further back than this is repeating itself, as when a bouncer played lines back.
	jitter = 2 * time.Minute
)

// pass is one walk through a log, forward in time. Each stored row accounts for one line of a pass, so
// that two equal lines both stay, however often they are imported.
type pass struct {
	tally   *Tally
	latest  time.Time
	claimed map[int64]time.Time // the rows near latest that are accounted for, by id
	anchor  int64               // the id of the row that matched last

	lines, used []*Message // of the batch at hand
}

func (im *importer) pass(l *line) *pass {
	p := im.passOf[l.log]
	if p == nil || l.Time.Before(p.latest.Add(-jitter)) {
		p = &pass{tally: im.tally(l.log), claimed: map[int64]time.Time{}}
		im.passOf[l.log] = p
	}
	if l.Time.After(p.latest) {
		p.latest = l.Time
	}
	return p
}

// gist is what all records of one line have in common, whichever program wrote them.
type gist struct {
	kind       Type
	nick, text string
}

func gistOf(m *Message) gist {
	g := gist{m.Type, irctext.Loose.Fold(m.Nick), strings.TrimSpace(irctext.Strip(m.Text))}
	switch m.Type {
	case Join, Part, Quit, Kick, Nick:
		g.text = m.Kicked + m.NewNick // Programs trim and reword the reasons.
	case Mode:
		g.nick = "" // Each has a name of its own for the server.
	}
	return g
}

// sift adds those of a pass's lines that no row accounts for to its tally, each with the id that it wants.
func (im *importer) sift(p *pass) error {
	tally := p.tally
	byTime := func(a, b *Message) int { return a.Time.Compare(b.Time) }
	first, last := slices.MinFunc(p.lines, byTime).Time, slices.MaxFunc(p.lines, byTime).Time
	if tally.First.IsZero() || first.Before(tally.First) {
		tally.First = first
	}
	if last.After(tally.Last) {
		tally.Last = last
	}
	rivals, err := im.rivals(p, first.Add(-widestSlack), last.Add(widestSlack))
	if err != nil {
		return err
	}
	for _, m := range p.lines {
		row := rivals.take(m)
		if row != nil && finishes(m, row) {
			if m.ID = row.ID; row.BufferID == 0 { // Another copy has brought it in this batch.
				*row = *m
			} else {
				tally.outdated, row = append(tally.outdated, row), nil
			}
		}
		if row != nil {
			tally.Known++
			p.used, p.anchor = append(p.used, row), row.ID
			continue
		}
		// A line stays behind the one before it, which our own clock may have put a little later.
		if at := m.Time.UnixMilli(); m.ID <= 0 && p.anchor >= at && p.anchor < at+widestSlack.Milliseconds() {
			m.ID = p.anchor
		} else if m.ID <= 0 {
			m.ID = at
		}
		p.used, tally.fresh = append(p.used, m), append(tally.fresh, m)
	}
	return nil
}

// settle ends a batch. It keeps only the claims that later lines can contest, so memory stays flat.
func (p *pass) settle() {
	horizon := p.latest.Add(-jitter - widestSlack)
	maps.DeleteFunc(p.claimed, func(_ int64, at time.Time) bool { return at.Before(horizon) })
	for _, row := range p.used {
		if !row.Time.Before(horizon) {
			p.claimed[row.ID] = row.Time
		}
	}
	p.lines, p.used = nil, nil
}

// finishes reports whether part is a cut-off record of whole.
func finishes(whole, part *Message) bool {
	if !part.Is(Unfinished) {
		return false
	}
	w, p := gistOf(whole), gistOf(part)
	return w.kind == p.kind && w.nick == p.nick && len(w.text) > len(p.text) && strings.HasPrefix(w.text, p.text)
}

// rivals are the rows that may be records of a pass's lines, in order of time.
type rivals map[gist][]*Message

// partly is the key of the rivals that are cut off, or of which a line is.
var partly = gist{nick: " "}

// rivals looks among the stored rows, and among what other passes bring in the same batch. It reads
// beside the writer, which goes on logging.
func (im *importer) rivals(p *pass, since, until time.Time) (found rivals, err error) {
	var unfinished []*Message
	consider := func(row *Message) bool {
		if found == nil { // Most imports overlap with nothing, and never get here.
			found = rivals{}
			for _, m := range p.lines {
				found[gistOf(m)], found[gist{text: m.MsgID}] = nil, nil
				if m.Is(Unfinished) {
					unfinished = append(unfinished, m)
				}
			}
		}
		key := gistOf(row)
		if _, wanted := found[key]; wanted {
			found[key] = append(found[key], row)
		} else if _, wanted = found[gist{text: row.MsgID}]; wanted && row.MsgID != "" { // Edited since.
			found[gist{text: row.MsgID}] = []*Message{row}
		} else if row.Is(Unfinished) || slices.ContainsFunc(unfinished, func(m *Message) bool { return finishes(row, m) }) {
			found[partly] = append(found[partly], row)
		}
		return true
	}
	tally, db := p.tally, im.store.db.Reader
	if tally.BufferID == 0 {
		buffer, err := im.store.bufferOf(db, tally.log)
		if err != nil {
			return nil, err
		} else if buffer != nil {
			tally.BufferID, tally.Target = buffer.ID, buffer.Name
		}
	}
	if tally.BufferID != 0 {
		within, err := spanOf(db, since, until)
		if err != nil {
			return nil, err
		}
		if err := sqlite.Each(db, scanMessage, func(row *Message) bool {
			_, claimed := p.claimed[row.ID]
			return claimed || consider(row)
		}, selectMessages+`WHERE m.buffer = ? AND `+inSpan+`ORDER BY m.id`, append([]any{tally.BufferID}, within.args()...)...); err != nil {
			return nil, err
		}
	}
	for _, m := range tally.fresh {
		if m.Time.After(since) && m.Time.Before(until) {
			consider(m)
		}
	}
	for _, rows := range found {
		slices.SortStableFunc(rows, func(a, b *Message) int { return a.Time.Compare(b.Time) })
	}
	return found, nil
}

// take removes and returns the row that records the same line as m, or nil.
func (r rivals) take(m *Message) *Message {
	if r == nil {
		return nil
	}
	if edited := r[gist{text: m.MsgID}]; len(edited) > 0 && m.MsgID != "" && edited[0].MsgID == m.MsgID {
		return edited[0]
	}
	key := gistOf(m)
	rows, best := r[key], -1
	from, _ := slices.BinarySearchFunc(rows, m.Time.Add(-widestSlack), func(row *Message, t time.Time) int { return row.Time.Compare(t) })
	for i := from; i < len(rows) && rows[i].Time.Sub(m.Time) < widestSlack; i++ {
		if !mayRecord(rows[i], m) {
			continue
		}
		// The earliest, unless one is this very record.
		exact := rows[i].Time.Equal(m.Time)
		if best < 0 || exact {
			best = i
		}
		if exact {
			break
		}
	}
	if best < 0 {
		key, rows = partly, r[partly]
		best = slices.IndexFunc(rows, func(row *Message) bool { return (finishes(row, m) || finishes(m, row)) && mayRecord(row, m) })
	}
	if best < 0 {
		return nil
	}
	row := rows[best]
	copy(rows[1:], rows[:best]) // Matches are near the front.
	r[key] = rows[1:]
	return row
}

// mayRecord reports whether a row with the gist of m can be the same line.
func mayRecord(row, m *Message) bool {
	if row.MsgID != "" && m.MsgID != "" {
		return row.MsgID == m.MsgID
	}
	slack := loggedSlack
	if row.Is(Imported) {
		if slack = importedSlack; row.Is(ToTheMinute) && m.Is(ToTheMinute) {
			return row.Time.Equal(m.Time)
		}
	}
	return row.Time.Sub(m.latestTime()) < slack && m.Time.Sub(row.latestTime()) < slack
}

// latestTime returns the latest that a line can have been said.
func (m *Message) latestTime() time.Time {
	if m.Is(ToTheMinute) {
		return m.Time.Add(time.Minute)
	}
	return m.Time
}
