package bouncer

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"lurker/bouncer/link"
	"lurker/internal/accounts"
	"lurker/internal/irctext"
)

// Listing is a channel in a network's directory.
type Listing struct {
	Channel string `json:"channel"`
	Users   int    `json:"users"`
	Topic   string `json:"topic,omitempty"`
}

// Directory is a network's list of channels, largest first.
type Directory struct {
	Listings []Listing
	Complete bool // unless the server's list broke off
}

// Find returns the listings that have every word of a query in their name or topic.
func (d Directory) Find(query string) (found []Listing) {
	words := strings.Fields(strings.ToLower(strings.ReplaceAll(irctext.Truncate(query, 200), "*", " ")))
	for _, listing := range d.Listings {
		text := strings.ToLower(listing.Channel + " " + listing.Topic)
		if !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) }) {
			found = append(found, listing)
		}
	}
	return found
}

// Directory asks the server for its channels with at least minUsers members.
func (c *Caller) Directory(ctx context.Context, network int64, minUsers int) (d Directory, err error) {
	n, err := c.network(accounts.ReadWrite, network)
	if err != nil {
		return d, err
	}
	line := "LIST"
	if minUsers > 1 && strings.ContainsAny(n.lastSupport().Value("ELIST", ""), "Uu") { // Spares a large network most of its list.
		line += " >" + strconv.Itoa(minUsers-1)
	}
	outcome, err := c.send(ctx, n, link.Request{Lines: []string{line}, Quiet: true})
	if err != nil {
		return d, err
	} else if !outcome.Confirmed && len(outcome.Replies) == 0 {
		return d, errNoReply()
	}
	for _, reply := range outcome.Replies {
		d.Complete = d.Complete || reply.Command == "323"
		users, _ := strconv.Atoi(reply.Param(2))
		if reply.Command == "322" && users >= minUsers && reply.Param(1) != "*" { // A private channel is listed as a star.
			d.Listings = append(d.Listings, Listing{reply.Param(1), users, strings.TrimSpace(irctext.Strip(reply.Param(3)))})
		}
	}
	slices.SortFunc(d.Listings, func(a, b Listing) int {
		return cmp.Or(cmp.Compare(b.Users, a.Users), strings.Compare(a.Channel, b.Channel))
	})
	return d, nil
}
