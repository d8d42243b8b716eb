package history

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"lurker/internal/irctext"
	"lurker/internal/sqlite"
)

const (
	searchBudget = 2 * time.Second
	// FTS5 answers a prefix by merging the whole lists of all words that start with it. That is slow
	// just when such words are common, and then this many recent rows fill a page without it.
	rowsBeforePrefixes = 1500
	// The budget cannot cut those merges off, so further prefixes are only checked in the candidates.
	maxPrefixes = 4
	// One line from a wrong clock stretches a span over lines of other times. After a sample of so many, a search
	// skips ahead, and if that does not help, after ever more.
	straysBeforeSkip = 16
)

// Search selects chat lines. Every filter that is set must hold.
type Search struct {
	Query        Query
	Networks     []int64
	NotNetworks  []int64
	Buffers      []int64
	Nicks        []string
	Since, Until time.Time
	Before       int64 // an id, exclusive
	After        int64
	Limit        int
	Oldest       bool          // walk from the old end
	Budget       time.Duration // 0 for the default
}

// Hits are the results of a search, in the order of its walk.
type Hits struct {
	Messages []*Message
	HasMore  bool
	// CutOffAt is set if the search ran out of time. It goes on with this id as its cursor.
	CutOffAt int64
}

// Search finds lines. The index narrows them down, and each candidate is then checked in full.
func (s *Store) Search(ctx context.Context, search Search) (hits Hits, err error) {
	within, err := spanOf(s.db.Reader, search.Since, search.Until)
	if err != nil {
		return hits, err
	}
	within = within.before(search.Before).after(search.After)
	deadline := time.Now().Add(cmp.Or(search.Budget, searchBudget))
	expression, full := s.expression(&search, 0), s.expression(&search, maxPrefixes)
	for examined, strays, mostStrays := 0, 0, straysBeforeSkip; err == nil; {
		rest, paused := within, false
		err = s.candidates(expression, rest, search.Oldest, func(m *Message) bool {
			if !rest.holdsTime(m.Time) {
				strays++
			} else if search.accepts(m, s.casemap(m.NetworkID)) {
				if hits.HasMore = len(hits.Messages) == search.Limit; hits.HasMore {
					return false
				}
				hits.Messages = append(hits.Messages, m)
			}
			if within = rest.before(m.ID); search.Oldest {
				within = rest.after(m.ID)
			}
			if examined++; examined%256 == 0 && (ctx.Err() != nil || time.Now().After(deadline)) {
				hits.HasMore, hits.CutOffAt = true, m.ID
				return false
			}
			paused = examined == rowsBeforePrefixes && expression != full || strays == mostStrays
			return !paused
		})
		if !paused {
			break
		}
		if examined == rowsBeforePrefixes {
			expression = full
		}
		if strays == mostStrays {
			mostStrays *= straysBeforeSkip
			within, err = within.tighten(s.db.Reader)
		}
	}
	return hits, err
}

// candidates visits the rows of a span that may match. Of those that only its ids take in, it visits a sample,
// so that the caller sees a long stretch of them go by.
func (s *Store) candidates(expression string, within span, oldest bool, visit func(*Message) bool) error {
	// A prime, because imported ids are round numbers.
	const sampled = `(m.time >= ? AND m.time < ? OR m.id % 61 = 0) AND `
	times, ids := []any{within.since, within.until}, span{within.firstID, within.lastID, everything.since, everything.until}
	if expression != "" {
		return candidates{expression: expression, within: ids, oldest: oldest, condition: sampled, args: times}.each(s.db.Reader, s.shownTo(visit))
	}
	order := "DESC"
	if oldest {
		order = "ASC"
	}
	return sqlite.Each(s.db.Reader, s.scanShown, visit, selectMessages+`WHERE `+sampled+inSpan+`ORDER BY m.id `+order, append(times, ids.args()...)...)
}

// expression returns the FTS5 query for a search, with at most so many of its prefixes.
func (s *Store) expression(search *Search, prefixes int) string {
	mark, places, text := byte(networkMark), search.Networks, search.Query.expression(prefixes)
	if len(search.Buffers) > 0 {
		mark, places = bufferMark, search.Buffers
	} else if len(places) > 0 && text != "" {
		// FTS5 joins nested ANDs and steps through all their lists together, of which a network's is the longest.
		// A NOT, of a term that no line has, keeps the words apart.
		text = "(" + text + ` NOT "~")`
	}
	var where, speakers, bots []string
	for _, id := range places {
		where = append(where, quote(string(appendTerm(nil, mark, id))))
	}
	for _, onNetwork := range s.naming.Load().relays {
		for _, bot := range onNetwork {
			bots = append(bots, quote(string(appendNickTerm(nil, bot.nick))))
		}
	}
	for _, nick := range search.Nicks {
		speakers = append(speakers, quote(string(appendNickTerm(nil, nick))))
		if len(bots) > 0 {
			// A relayed speaker is named in the text of a bot's line. Only the words count, since to IRC [ is a capital {.
			name := pattern{parts: slices.Collect(words(normalize(nick)))}
			speakers = append(speakers, allOf(anyOf(bots), name.expression(false)))
		}
	}
	return allOf(text, anyOf(where), anyOf(speakers))
}

func (search *Search) accepts(m *Message, casemap irctext.Casemap) bool {
	same := func(a, b string) bool { return casemap.Equal(a, b) || strings.EqualFold(a, b) }
	spoke := func(nick string) bool { return same(nick, m.Nick) || same(nick, m.RelayedBy) }
	return isSearchable(m) &&
		(len(search.Networks) == 0 || slices.Contains(search.Networks, m.NetworkID)) &&
		(len(search.Buffers) == 0 || slices.Contains(search.Buffers, m.BufferID)) &&
		(len(search.Nicks) == 0 || slices.ContainsFunc(search.Nicks, spoke)) &&
		!slices.ContainsFunc(search.Query.NotFrom, spoke) &&
		!slices.ContainsFunc(search.Query.NotIn, func(target string) bool { return same(target, m.Target) }) &&
		!slices.Contains(search.NotNetworks, m.NetworkID) &&
		search.Query.Matches(m.Text)
}
