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

const defaultSearchLimit = 100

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
	var found bouncer.Found
	if search.NetworkID = c.network; c.network != 0 {
		found, err = c.caller.Search(c.ctx, search)
	}
	if fault.Is(err, fault.InvalidInput) {
		return failWith(err, "INVALID_PARAMS")
	} else if err != nil {
		return failWith(err, "INTERNAL_ERROR")
	}
	serverBuffer := history.ServerBuffer(c.network)
	rows := slices.DeleteFunc(found.Messages, func(m *history.Message) bool { return m.Is(history.Ignored) || m.Target == serverBuffer })
	if !search.Oldest {
		slices.Reverse(rows)
	}
	if found.CutOffAt != 0 {
		c.reply("WARN", "SEARCH", "INCOMPLETE", "The search ran out of time; narrow it with in, after or before")
	}
	c.inBatch(func() { c.sendRows(rows) }, "soju.im/search")
	return nil
}
