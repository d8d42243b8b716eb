package history

import (
	"database/sql"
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
	g := gist{m.Type, irctext.Loose.Fold(m.Nick), strings.TrimSpace(irctext.Strip(m.withoutKeys().Text))}
	switch m.Type {
	case Join, Part, Quit, Kick, Nick:
		g.text = m.Kicked + m.NewNick // Programs trim and reword the reasons.
	case Mode:
		g.nick = "" // Each has a name of its own for the server.
	}
	return g
}

func byTime(a, b *Message) int { return a.Time.Compare(b.Time) }

// sift adds those of a pass's lines that no row accounts for to its tally, each with the id that it wants.
func (im *importer) sift(p *pass) error {
	tally := p.tally
	first, last := slices.MinFunc(p.lines, byTime).Time, slices.MaxFunc(p.lines, byTime).Time
	if tally.First.IsZero() || first.Before(tally.First) {
		tally.First = first
	}
	if last.After(tally.Last) {
		tally.Last = last
	}
	rivals, err := newRivals(p.lines, func(consider func(*Message)) error {
		return im.eachUnclaimed(p, first.Add(-widestSlack), last.Add(widestSlack), consider)
	})
	if err != nil {
		return err
	}
	for _, m := range p.lines {
		row := rivals.take(m)
		if row != nil && finishes(m, row) {
			if m.ID, p.anchor = row.ID, row.ID; row.BufferID == 0 { // Another copy has brought it in this batch.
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

// rivals are the rows that may be records of a pass's lines.
type rivals struct {
	byGist  map[gist][]*Message // in order of time
	byMsgID map[string]*Message // which holds even after an edit
	// The rows that are cut off, or of which a line is. One that is taken is no longer in byGist.
	partial []*Message
}

// newRivals keeps those of the rows that can match any of the lines. It returns nil if there are no rows,
// as in most imports.
func newRivals(lines []*Message, rows func(consider func(*Message)) error) (r *rivals, err error) {
	var unfinished []*Message
	err = rows(func(row *Message) {
		if r == nil {
			r = &rivals{byGist: map[gist][]*Message{}, byMsgID: map[string]*Message{}}
			for _, m := range lines {
				if r.byGist[gistOf(m)], r.byMsgID[m.MsgID] = nil, nil; m.Is(Unfinished) {
					unfinished = append(unfinished, m)
				}
			}
		}
		if _, wanted := r.byMsgID[row.MsgID]; wanted && row.MsgID != "" {
			r.byMsgID[row.MsgID] = row
		}
		key := gistOf(row)
		_, wanted := r.byGist[key]
		if row.Is(Unfinished) || slices.ContainsFunc(unfinished, func(m *Message) bool { return finishes(row, m) }) {
			r.partial, wanted = append(r.partial, row), true
		}
		if wanted {
			r.byGist[key] = append(r.byGist[key], row)
		}
	})
	if r != nil {
		for _, rows := range r.byGist {
			slices.SortStableFunc(rows, byTime)
		}
	}
	return r, err
}

// eachUnclaimed visits the stored rows of a pass's buffer between two times, and what other passes bring in the
// same batch. It reads beside the writer, which goes on logging.
func (im *importer) eachUnclaimed(p *pass, since, until time.Time, visit func(*Message)) error {
	tally, db := p.tally, im.store.db.Reader
	for _, m := range tally.fresh {
		if m.Time.After(since) && m.Time.Before(until) {
			visit(m)
		}
	}
	if tally.BufferID == 0 {
		buffer, err := im.store.bufferOf(db, tally.log)
		if err != nil {
			return err
		} else if buffer != nil {
			tally.BufferID, tally.Target = buffer.ID, buffer.Name
		}
	}
	buffers, err := im.formerBuffers(tally.log)
	if tally.BufferID != 0 && !slices.Contains(buffers, tally.BufferID) {
		buffers = append(buffers, tally.BufferID)
	}
	if len(buffers) == 0 || err != nil {
		return err
	}
	within, err := spanOf(db, since, until)
	for i := 0; i < len(buffers) && err == nil; i++ {
		err = sqlite.Each(db, scanMessage, func(row *Message) bool {
			if _, claimed := p.claimed[row.ID]; !claimed {
				visit(row)
			}
			return true
		}, selectMessages+`WHERE m.buffer = ? AND `+inSpan+`ORDER BY m.id`, append([]any{buffers[i]}, within.args()...)...)
	}
	return err
}

// formerBuffers returns the conversations that may once have had a log's name, since they follow their peer's nick.
func (im *importer) formerBuffers(log Log) (ids []int64, err error) {
	if log.Kind != DM {
		return nil, nil
	}
	casemap := im.store.casemap(log.NetworkID)
	if im.renamed[log.NetworkID] == nil {
		byNick := map[string][]int64{}
		var nick string
		err = sqlite.Each(im.store.db.Reader, func(rows *sql.Rows) (id int64, err error) {
			err = rows.Scan(&id, &nick)
			return id, err
		}, func(id int64) bool {
			if key := casemap.Fold(nick); !slices.Contains(byNick[key], id) {
				byNick[key] = append(byNick[key], id)
			}
			return true
		}, `SELECT DISTINCT b.id, m.nick FROM buffers b CROSS JOIN messages m ON m.buffer = b.id
			WHERE b.network = ? AND b.kind = ? AND m.type = ? AND NOT m.flags & ?`, log.NetworkID, DM, Nick, int64(Imported))
		im.renamed[log.NetworkID] = byNick
	}
	return slices.Clone(im.renamed[log.NetworkID][casemap.Fold(log.Target)]), err
}

// take returns the row that records the same line as m, or nil. No other line can then have it.
func (r *rivals) take(m *Message) *Message {
	if r == nil {
		return nil
	} else if row := r.byMsgID[m.MsgID]; row != nil {
		r.remove(row)
		return row
	}
	rows := r.byGist[gistOf(m)]
	from, _ := slices.BinarySearchFunc(rows, m.Time.Add(-widestSlack), func(row *Message, t time.Time) int { return row.Time.Compare(t) })
	var best *Message
	for i := from; i < len(rows) && rows[i].Time.Sub(m.Time) < widestSlack; i++ {
		// The earliest, unless one is this very record.
		if exact := rows[i].Time.Equal(m.Time); (best == nil || exact) && mayRecord(rows[i], m) {
			if best = rows[i]; exact {
				break
			}
		}
	}
	if best != nil && r.remove(best) {
		return best
	}
	for _, row := range r.partial {
		if mayRecord(row, m) && (finishes(row, m) || finishes(m, row)) && r.remove(row) {
			return row
		}
	}
	return nil
}

// remove reports whether the row was still there.
func (r *rivals) remove(row *Message) bool {
	key := gistOf(row)
	rows := r.byGist[key]
	at := slices.Index(rows, row)
	if at >= 0 {
		copy(rows[1:], rows[:at]) // Matches are near the front.
		r.byGist[key] = rows[1:]
	}
	return at >= 0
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
