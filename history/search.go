package history

import (
	"cmp"
	"context"
	"math"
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
	filters := s.filterExpression(&search)
	quick, full := allOf(search.Query.expression(0), filters), allOf(search.Query.expression(maxPrefixes), filters)

	examined, paused := 0, false
	walk := func(expression string, pauseAt int) error {
		rest := within
		return s.candidates(expression, rest, search.Oldest, func(m *Message) bool {
			if search.accepts(m, s.casemap(m.NetworkID)) {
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
			paused = examined == pauseAt
			return !paused
		})
	}
	if quick != full {
		if err := walk(quick, rowsBeforePrefixes); err != nil || !paused {
			return hits, err
		}
	}
	err = walk(full, math.MaxInt)
	return hits, err
}

func (s *Store) candidates(expression string, within span, oldest bool, visit func(*Message) bool) error {
	if expression != "" {
		return candidates{expression: expression, within: within, oldest: oldest}.each(s.db.Reader, s.shownTo(visit))
	}
	order := "DESC"
	if oldest {
		order = "ASC"
	}
	return sqlite.Each(s.db.Reader, s.scanShown, visit, selectMessages+`WHERE `+inSpan+`ORDER BY m.id `+order, within.args()...)
}

func (s *Store) filterExpression(search *Search) string {
	mark, places := byte(networkMark), search.Networks
	if len(search.Buffers) > 0 {
		mark, places = bufferMark, search.Buffers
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
	return allOf(anyOf(where), anyOf(speakers))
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
