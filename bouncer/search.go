package bouncer

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"lurker/history"
	"lurker/internal/accounts"
	"lurker/internal/fault"
)

const (
	maxQueryBytes = 1024
	maxFilters    = 100
)

// Search is a search as a user puts it. The filters in Query narrow the ones beside it.
type Search struct {
	Query         string
	NetworkID     int64 // 0 for all
	Target        string
	Nicks         []string
	Since, Until  time.Time
	Before, After int64 // ids
	Limit         int
	Oldest        bool           // the oldest hits first, and not the newest
	Zone          *time.Location // of the dates in Query; UTC if nil
}

// Found is the result of a [Search].
type Found struct {
	history.Hits
	Query history.Query
	Hint  string // why nothing could have been found
}

// Search finds chat lines. One with neither words nor filters finds nothing.
func (c *Caller) Search(ctx context.Context, asked Search) (found Found, err error) {
	store, err := c.visibleHistory(accounts.Read, asked.NetworkID)
	if err != nil {
		return found, err
	}
	if len(asked.Query) > maxQueryBytes || len(asked.Nicks) > maxFilters {
		return found, fault.Invalid("a search can have a query of %d bytes and %d nicks", maxQueryBytes, maxFilters)
	}
	found.Query = history.ParseQuery(asked.Query)
	search := history.Search{Query: found.Query, Since: asked.Since, Until: asked.Until,
		Before: asked.Before, After: asked.After, Limit: asked.Limit, Oldest: asked.Oldest}
	for _, resolve := range []func(*history.Search, *Search) (hint string, err error){resolveTimes, resolveNicks, c.resolveNetworks, c.resolveBuffers} {
		if found.Hint, err = resolve(&search, &asked); found.Hint != "" || err != nil {
			return found, err
		}
	}
	filters := len(search.Networks) + len(search.NotNetworks) + len(search.Buffers) + len(search.Nicks) + len(found.Query.NotFrom) + len(found.Query.NotIn)
	if search.Query.IsEmpty() && filters == 0 && search.Since.IsZero() && search.Until.IsZero() {
		found.Hint = "Give some words to look for, or a filter."
		return found, nil
	}
	if c.isConfined() && len(search.Buffers) == 0 {
		if search.Buffers, err = c.bufferIDs(search.Networks); len(search.Buffers) == 0 {
			return found, err
		}
	}
	found.Hits, err = store.Search(ctx, search)
	return found, err
}

// bufferIDs returns the buffers that the caller sees on these networks, or for none on all.
func (c *Caller) bufferIDs(networks []int64) (ids []int64, err error) {
	buffers, err := c.Buffers(0)
	for _, b := range buffers {
		if len(networks) == 0 || slices.Contains(networks, b.NetworkID) {
			ids = append(ids, b.ID)
		}
	}
	return ids, err
}

func resolveTimes(search *history.Search, asked *Search) (hint string, err error) {
	now := time.Now().In(cmp.Or(asked.Zone, time.UTC))
	after, _, afterErr := ParseTime(search.Query.After, now)
	before, _, beforeErr := ParseTime(search.Query.Before, now)
	if err := cmp.Or(afterErr, beforeErr); err != nil {
		return fmt.Sprintf("In before: and after:, %v.", err), nil
	}
	if after.After(search.Since) {
		search.Since = after
	}
	if search.Until.IsZero() || !before.IsZero() && before.Before(search.Until) {
		search.Until = before
	}
	return "", nil
}

// narrow returns the values that two filters both allow, where an empty one allows all.
func narrow[T any](a, b []T, equal func(T, T) bool) (both []T, possible bool) {
	if len(a) == 0 || len(b) == 0 {
		return slices.Concat(a, b), true
	}
	both = slices.DeleteFunc(slices.Clone(a), func(x T) bool { return !slices.ContainsFunc(b, func(y T) bool { return equal(x, y) }) })
	return both, len(both) > 0
}

func nonBlank(values ...string) (kept []string) {
	for _, value := range values {
		if value = strings.TrimSpace(value); value != "" {
			kept = append(kept, value)
		}
	}
	return kept
}

func resolveNicks(search *history.Search, asked *Search) (hint string, err error) {
	var possible bool
	if search.Nicks, possible = narrow(nonBlank(asked.Nicks...), search.Query.From, strings.EqualFold); !possible {
		return "The from: in the query and the nick filter have no nick in common.", nil
	}
	return "", nil
}

func (c *Caller) resolveNetworks(search *history.Search, asked *Search) (hint string, err error) {
	for ids, names := range map[*[]int64][]string{&search.Networks: search.Query.On, &search.NotNetworks: search.Query.NotOn} {
		for _, name := range names {
			id, err := c.FindNetwork(name)
			if err != nil {
				return fmt.Sprintf("In on:, %v.", err), nil
			}
			*ids = append(*ids, id)
		}
	}
	if asked.NetworkID != 0 {
		if len(search.Networks) > 0 && !slices.Contains(search.Networks, asked.NetworkID) {
			return "The on: in the query names another network than the filter.", nil
		}
		search.Networks = []int64{asked.NetworkID}
	}
	return "", nil
}

func (c *Caller) resolveBuffers(search *history.Search, asked *Search) (hint string, err error) {
	targets, possible := narrow(nonBlank(asked.Target), search.Query.In, strings.EqualFold)
	if !possible {
		return "The in: in the query names another target than the filter.", nil
	} else if len(targets) == 0 {
		return "", nil
	}
	networks, err := c.visibleNetworks(accounts.Read)
	for _, n := range networks {
		if len(search.Networks) > 0 && !slices.Contains(search.Networks, n.id) {
			continue
		}
		for _, target := range targets {
			if !c.reaches(n, target) {
				continue
			}
			buffer, err := c.FindBuffer(n.id, target)
			if err != nil {
				return "", err
			} else if buffer != nil {
				search.Buffers = append(search.Buffers, buffer.ID)
			}
		}
	}
	if len(search.Buffers) == 0 && err == nil {
		return c.TargetHint(asked.NetworkID, targets[0])
	}
	return "", err
}

// Context returns up to this many chat lines from before a message, and as many from after it.
func (c *Caller) Context(m *history.Message, lines int) (before, after []*history.Message, err error) {
	buffer := &history.Buffer{ID: m.BufferID, NetworkID: m.NetworkID, Name: m.Target}
	page, err := c.Page(buffer, history.Window{Around: m.ID, Limit: 2*lines + 1, Types: history.Chat})
	at := slices.IndexFunc(page.Messages, func(other *history.Message) bool { return other.ID == m.ID })
	return page.Messages[:max(at, 0)], page.Messages[at+1:], err
}
