package listener

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"gopkg.in/irc.v4"

	"lurker/bouncer"
	"lurker/history"
	"lurker/internal/fault"
)

const (
	defaultSearchLimit = 100
	searchTime         = 2 * time.Second
)

// parseSearch reads the attributes of soju.im/search.
func parseSearch(attributes string) (bouncer.Search, error) {
	search := bouncer.Search{Limit: defaultSearchLimit}
	for key, value := range irc.ParseTags(attributes) {
		ok := true
		switch key {
		case "text":
			search.Query = value
		case "in":
			search.Target = value
		case "from":
			search.Nicks = []string{value}
		case "after":
			search.Oldest = true
			search.Since, ok = parseTime(value)
		case "before":
			search.Until, ok = parseTime(value)
			search.Until = search.Until.Add(time.Millisecond) // This one is inclusive.
		case "limit":
			limit, err := strconv.Atoi(value)
			search.Limit, ok = min(limit, maxHistory), err == nil && limit > 0
		}
		if !ok {
			return search, failure{"INVALID_PARAMS", key, "Invalid " + key}
		}
	}
	return search, nil
}

func (c *client) onSearch(r *request) error {
	if len(r.Params) == 0 {
		return failure{"INVALID_PARAMS", "Missing attributes"}
	}
	search, err := parseSearch(strings.Join(r.Params, " "))
	if err != nil {
		return err
	}
	rows, complete, err := c.search(search)
	if fault.Is(err, fault.InvalidInput) {
		return failWith(err, "INVALID_PARAMS")
	} else if err != nil {
		return failWith(err, "INTERNAL_ERROR")
	}
	if !search.Oldest {
		slices.Reverse(rows)
	}
	if !complete {
		c.reply("WARN", "SEARCH", "INCOMPLETE", "The search ran out of time; narrow it with in, after or before")
	}
	c.inBatch(func() { c.sendRows(rows) }, "soju.im/search")
	return nil
}

// search returns the hits that a client can be shown. It searches on past the others, since a client takes
// a short answer to be the last.
func (c *client) search(search bouncer.Search) (rows []*history.Message, complete bool, err error) {
	if search.NetworkID = c.network; c.network == 0 {
		return nil, true, nil
	}
	limit, serverBuffer := search.Limit, history.ServerBuffer(c.network)
	for start := time.Now(); time.Since(start) < searchTime; {
		found, err := c.caller.Search(c.ctx, search)
		for _, m := range found.Messages {
			if !m.Is(history.Ignored) && m.Target != serverBuffer && len(rows) < limit {
				rows = append(rows, m)
			}
		}
		if err != nil || !found.HasMore || len(rows) == limit || found.CutOffAt != 0 {
			return rows, found.CutOffAt == 0, err
		}
		if last := found.Messages[len(found.Messages)-1].ID; search.Oldest {
			search.After = last
		} else {
			search.Before = last
		}
		search.Limit = max(limit, defaultSearchLimit)
	}
	return rows, false, nil
}
