package history

import (
	"cmp"
	"context"
	"iter"
	"math"
	"slices"
	"time"

	"lurker/internal/fault"
	"lurker/internal/irctext"
	"lurker/internal/sqlite"
)

// A private conversation that an import brings in starts closed if it has been quiet for this long.
const dormantAfter = 30 * 24 * time.Hour

// Log is one buffer's log in the source of an import.
type Log struct {
	NetworkID  int64
	Target     string
	Kind       Kind
	OutsideKey string
	// Copy tells apart the logs that a source has of one buffer. Equal lines in one log all stay, and
	// equal lines in two are one line.
	Copy int
}

// Record is a line to import. The fields are those of a [Message].
type Record struct {
	Log
	ID                          int64 // in an export of ours, where it keeps the order; otherwise 0
	Time                        time.Time
	Type                        Type
	Flags                       Flags
	Nick, Userhost, Text, MsgID string
	Extra                       Extra
}

// Check returns why a record cannot be stored, or nil.
func (r *Record) Check() error {
	e := &r.Extra
	badMode := func(c irctext.ModeChange) bool { return len(c.Mode) < 2 || !irctext.IsOneLine(c.Mode+c.Param) }
	switch {
	case !AnyType.Has(r.Type) || r.Kind != Channel && r.Kind != DM && r.Kind != Server:
		return fault.Invalid("it is of an unknown type")
	case r.Time.Unix() <= 0:
		return fault.Invalid("it has no time")
	case r.Target == "":
		return fault.Invalid("it belongs to no buffer")
	case slices.ContainsFunc(e.Modes, badMode):
		return fault.Invalid("its modes are malformed")
	}
	for _, name := range [...]string{r.Target, r.Nick, r.Userhost, r.MsgID, e.Account, e.Kicked, e.NewNick, e.Invited, e.Channel} {
		if len(name) > 512 || !irctext.IsOneLine(name) {
			return fault.Invalid("a name in it is too long or holds a line break")
		}
	}
	return nil
}

// Tally is what an import has done to one buffer.
type Tally struct {
	NetworkID   int64
	BufferID    int64 // 0 while there is no such buffer
	Target      string
	Added       int
	Known       int // the lines that were there already
	First, Last time.Time

	log     Log
	created bool
	// Of the batch at hand: the new lines, and the cut-off rows that some of them replace.
	fresh, outdated []*Message
}

// importer is one run of [Store.Import].
type importer struct {
	store   *Store
	dryRun  bool
	tallies []*Tally
	tallyOf map[Log]*Tally // by folded name, and without Copy
	passOf  map[Log]*pass
	renamed map[int64]map[string][]int64 // for formerBuffers, by network and folded nick
}

// line is a record made ready for the writer.
type line struct {
	log Log
	Message
}

// Import adds the records that are not stored yet, each at its own time and never as unread. A log's
// records must come in the order in which they were written; it is fastest if all come by time.
// Each batch is one transaction, so an interrupted import can simply be run again.
func (s *Store) Import(ctx context.Context, batches iter.Seq2[[]Record, error], dryRun bool) ([]*Tally, error) {
	select {
	case s.importing <- struct{}{}: // Two at once would not see each other's lines.
		defer func() { <-s.importing }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if err := s.Sync(ctx); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	prepared := make(chan []line)
	go func() { // On another core than the writer's.
		defer close(prepared)
		if err := fault.Contain(func() error { return prepareAll(ctx, batches, prepared) }); err != nil {
			cancel(err)
		}
	}()
	im := &importer{store: s, dryRun: dryRun, tallyOf: map[Log]*Tally{}, passOf: map[Log]*pass{}, renamed: map[int64]map[string][]int64{}}
	for lines := range prepared {
		// A batch that has begun is waited for, so that the next import sees it.
		if err := im.take(context.WithoutCancel(ctx), lines); err != nil {
			return im.tallies, err
		}
	}
	return im.tallies, context.Cause(ctx)
}

func prepareAll(ctx context.Context, batches iter.Seq2[[]Record, error], prepared chan<- []line) error {
	for records, err := range batches {
		if err != nil {
			return err
		}
		lines, err := prepare(records)
		if err != nil {
			return err
		}
		select {
		case prepared <- lines:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}

func prepare(records []Record) ([]line, error) {
	lines := make([]line, len(records))
	for i := range records {
		r := &records[i]
		if err := r.Check(); err != nil {
			return nil, fault.Invalid("a line cannot be imported: %v", err)
		}
		lines[i] = line{r.Log, Message{
			ID: r.ID, NetworkID: r.NetworkID, Time: time.UnixMilli(r.Time.UnixMilli()).UTC(), Type: r.Type, Flags: r.Flags | Imported,
			Nick: r.Nick, Userhost: r.Userhost, Text: r.Text, MsgID: r.MsgID, Extra: r.Extra,
		}}
		lines[i].terms = textTerms(&lines[i].Message)
	}
	return lines, nil
}

// take stores the new lines of one batch.
func (im *importer) take(ctx context.Context, lines []line) error {
	var passes []*pass
	for i := range lines {
		p := im.pass(&lines[i])
		if p.lines = append(p.lines, &lines[i].Message); len(p.lines) == 1 {
			passes = append(passes, p)
		}
	}
	var grown []*Tally
	for _, p := range passes {
		before := len(p.tally.fresh)
		if err := im.sift(p); err != nil {
			return err
		} else if before == 0 && len(p.tally.fresh) > 0 {
			grown = append(grown, p.tally)
		}
	}
	if len(grown) > 0 && !im.dryRun {
		if err := im.store.change(ctx, func(t *txn) error { return t.addImported(grown, lines) }); err != nil {
			return err
		}
	}
	for _, p := range passes {
		p.settle()
		p.tally.Added += len(p.tally.fresh)
		p.tally.fresh, p.tally.outdated = nil, nil
	}
	return nil
}

func (im *importer) tally(log Log) *Tally {
	if log.Kind == Server {
		log.Target = ServerBuffer(log.NetworkID)
	}
	key := Log{NetworkID: log.NetworkID, Target: im.store.casemap(log.NetworkID).Fold(log.Target), OutsideKey: log.OutsideKey}
	if im.tallyOf[key] == nil {
		im.tallyOf[key] = &Tally{NetworkID: log.NetworkID, Target: log.Target, log: log}
		im.tallies = append(im.tallies, im.tallyOf[key])
	}
	return im.tallyOf[key]
}

// bufferOf returns the buffer of a log, or nil.
func (s *Store) bufferOf(db sqlite.Querier, log Log) (*Buffer, error) {
	if log.OutsideKey != "" {
		return bufferByKey(db, log.NetworkID, log.OutsideKey)
	}
	return s.findBuffer(db, log.NetworkID, log.Target)
}

// bufferOfLog returns the buffer of a log, and whether it had to be made.
func (t *txn) bufferOfLog(log Log) (buffer *Buffer, created bool, err error) {
	if buffer, err = t.track(t.store.bufferOf(t, log)); buffer != nil || err != nil {
		return buffer, false, err
	}
	buffer, err = t.bufferFor(&Message{NetworkID: log.NetworkID, Target: log.Target, Kind: log.Kind, OutsideKey: log.OutsideKey})
	return buffer, true, err
}

// addImported stores the fresh lines of some tallies. They are among lines, which gives their order.
func (t *txn) addImported(tallies []*Tally, lines []line) (err error) {
	for _, tally := range tallies {
		var buffer *Buffer
		if tally.BufferID != 0 {
			buffer, err = t.track(bufferByID(t, tally.BufferID))
		} else if buffer, tally.created, err = t.bufferOfLog(tally.log); err == nil && tally.created {
			buffer.Closed = buffer.Kind == DM
		}
		for i := 0; i < len(tally.outdated) && err == nil; i++ {
			err = t.revise(&Revision{Of: tally.outdated[i], Delete: true})
		}
		if err != nil {
			return err
		}
		if tally.BufferID = buffer.ID; tally.created && time.Since(tally.Last) < dormantAfter {
			buffer.Closed = false
		}
		for _, m := range tally.fresh {
			m.BufferID = buffer.ID
		}
	}
	for i := range lines {
		if lines[i].BufferID != 0 {
			t.unwritten = append(t.unwritten, &lines[i].Message)
		}
	}
	if err := t.assignFreeIDs(t.unwritten); err != nil {
		return err
	}
	for _, m := range t.unwritten {
		buffer := t.buffers[m.BufferID]
		if buffer.note(m); buffer.Unread == 0 {
			buffer.ReadID = max(buffer.ReadID, m.ID)
		}
	}
	t.unindexed = slices.Clone(t.unwritten)
	return nil
}

// assignFreeIDs gives each message the first free id from the one that it has, and sorts them by it.
func (t *txn) assignFreeIDs(messages []*Message) (err error) {
	const lookAhead = 32
	for _, m := range messages {
		m.ID = min(m.ID, t.now) // Ids must not run ahead of the clock.
	}
	slices.SortStableFunc(messages, func(a, b *Message) int { return cmp.Compare(a.ID, b.ID) })
	var id, seenTo int64
	var taken []int64
	for _, m := range messages {
		for id = max(id+1, m.ID); ; id++ {
			if id > seenTo {
				taken, err = sqlite.All(t, sqlite.Value[int64], `SELECT id FROM messages WHERE id >= ? ORDER BY id LIMIT ?`, id, lookAhead)
				if err != nil {
					return err
				}
				if seenTo = math.MaxInt64; len(taken) == lookAhead {
					seenTo = taken[lookAhead-1]
				}
			}
			if _, isTaken := slices.BinarySearch(taken, id); !isTaken {
				break
			}
		}
		m.ID = id
	}
	t.store.lastID = max(t.store.lastID, id)
	return nil
}
