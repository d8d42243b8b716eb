package webui

import (
	"context"

	"lurker/history"
)

const (
	pageSize = 100
	// The page that opens a buffer need only fill the screen.
	newestPageSize = 50
	// Of a run of joins and parts that is longer than a page, as in a netsplit, a tab gets this many rows at each end.
	runEdge = 40
)

type pageView struct {
	Rows     string `json:"rows"`
	HasOlder bool   `json:"hasOlder"`
	HasNewer bool   `json:"hasNewer"`
}

func (s *socket) page(ctx context.Context, a args) (any, error) {
	buffer, err := s.caller.Buffer(a.id("buffer"))
	if err != nil {
		return nil, err
	}
	window := history.Window{Before: a.id("before"), After: a.id("after"), Around: a.id("around"), Forward: a["after"] != "",
		Limit: pageSize, Types: shownTypes(s.caller), Hide: history.Ignored}
	if window.Before == 0 && window.After == 0 && window.Around == 0 {
		window.Limit = newestPageSize
	}
	if presenceOption.of(s.caller) == "fold" { // They take no room then.
		window.Counted = history.AnyType &^ history.Presence
	}
	page, err := s.caller.Page(buffer, window)
	if err != nil {
		return nil, err
	}
	html, err := render(ctx, stretches(s.caller, abridge(page.Messages, window.Around)))
	return pageView{html, page.HasOlder, page.HasNewer}, err
}

// stretch is some rows, and behind them those that are only counted.
type stretch struct{ shown, omitted []*history.Message }

// abridge omits the middle of each long run of joins and parts. A run also ends before the row that was asked for.
func abridge(messages []*history.Message, around int64) (all []stretch) {
	continuesRun := func(at int) bool {
		previous, m := messages[at-1], messages[at]
		return history.Presence.Has(previous.Type) && history.Presence.Has(m.Type) && (previous.ID < around) == (m.ID < around)
	}
	rest, start := 0, 0
	for end := 1; end <= len(messages); end++ {
		if end < len(messages) && continuesRun(end) {
			continue
		} else if end-start > pageSize {
			all = append(all, stretch{messages[rest : start+runEdge], messages[start+runEdge : end-runEdge]})
			rest = end - runEdge
		}
		start = end
	}
	return append(all, stretch{shown: messages[rest:]})
}

func countByType(messages []*history.Message) map[string]int {
	counts := map[string]int{}
	for _, m := range messages {
		counts[m.Type.String()]++
	}
	return counts
}
