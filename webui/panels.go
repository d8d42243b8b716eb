package webui

import (
	"context"
	"encoding/json"
	"maps"
	"strconv"
	"sync"
	"time"

	"github.com/a-h/templ"

	"lurker/bouncer"
	"lurker/history"
	"lurker/internal/fault"
)

const (
	hitsPerPage       = 30
	listingsPerPage   = 100
	directoryLifetime = 5 * time.Minute
)

// fragments are the side panels, and the parts of them that load by themselves.
var fragments = map[string]func(place, context.Context, args) (templ.Component, error){
	"help":      func(place, context.Context, args) (templ.Component, error) { return helpPanel(), nil },
	"search":    func(_ place, _ context.Context, a args) (templ.Component, error) { return searchPanel(a["query"]), nil },
	"hits":      place.hits,
	"mentions":  inbox("Mentions", history.Mention, "Lines with your nick or one of your highlight words gather here."),
	"bookmarks": inbox("Bookmarks", history.Bookmarked, "Bookmark a message, and it waits for you here."),
	"buffer":    place.bufferPanel,
	"modelist": func(p place, ctx context.Context, a args) (templ.Component, error) {
		entries, err := p.caller.ModeList(ctx, p.network.ID, p.buffer.Name, a["letter"])
		return modeList(p, a["letter"], entries), err
	},
	"nick": func(p place, ctx context.Context, a args) (templ.Component, error) {
		info, err := p.caller.NickInfo(p.network.ID, a["nick"])
		return nickPanel(p, a["nick"], info, p.caller.Member(ctx, p.network.ID, p.buffer.Name, a["nick"])), err
	},
	"whois": func(p place, ctx context.Context, a args) (templ.Component, error) {
		answer, err := p.caller.Whois(ctx, p.network.ID, a["nick"])
		return whoisFacts(answer), err
	},
	"directory": func(p place, _ context.Context, a args) (templ.Component, error) {
		return directoryPanel(p, a["query"]), nil
	},
	"listings": place.listings,
}

func (s *socket) fragment(ctx context.Context, a args) (any, error) {
	build := fragments[a["panel"]]
	if build == nil {
		return nil, fault.Invalid("there is no such panel")
	}
	p, err := s.place(a)
	if err != nil {
		return nil, err
	}
	component, err := build(p, ctx, a)
	if err != nil {
		return nil, err
	}
	return render(ctx, component)
}

// String returns the arguments as the script reads them from an attribute.
func (a args) String() string {
	text, _ := json.Marshal(a) // Strings always marshal.
	return string(text)
}

// from returns the arguments of the page that follows a cursor.
func (a args) from(cursor int64) args {
	next := maps.Clone(a)
	next["cursor"] = strconv.FormatInt(cursor, 10)
	return next
}

// hitList is a page of messages from anywhere.
type hitList struct {
	messages []*history.Message
	query    history.Query // what to mark
	networks map[int64]string
	more     args   // nil on the last page
	cutOff   bool   // the search ran out of time
	empty    string // what to say if there is nothing
}

func (p place) hitList(messages []*history.Message, a args, hasMore bool, empty string) hitList {
	list := hitList{messages: messages, networks: map[int64]string{}}
	networks, _ := p.caller.Networks() // The place was found with the same right.
	for _, n := range networks {
		list.networks[n.ID] = n.Name
	}
	if hasMore && len(messages) > 0 {
		list.more = a.from(messages[len(messages)-1].ID)
	} else if a["cursor"] == "" {
		list.empty = empty
	}
	return list
}

func (p place) hits(ctx context.Context, a args) (templ.Component, error) {
	if a["query"] == "" {
		return searchSyntax(), nil
	}
	zone, _ := time.LoadLocation(a["zone"]) // An unknown zone is UTC.
	found, err := p.caller.Search(ctx, bouncer.Search{Query: a["query"], Before: a.id("cursor"), Limit: hitsPerPage, Zone: zone})
	list := p.hitList(found.Messages, a, found.HasMore, "Nothing was found. "+found.Hint)
	if list.query = found.Query; found.CutOffAt != 0 {
		list.more, list.cutOff = a.from(found.CutOffAt), true
	}
	return hits(list), err
}

func inbox(title string, flag history.Flags, empty string) func(place, context.Context, args) (templ.Component, error) {
	return func(p place, _ context.Context, a args) (templ.Component, error) {
		messages, err := p.caller.Flagged(flag, a.id("cursor"), hitsPerPage+1)
		page := hits(p.hitList(messages[:min(len(messages), hitsPerPage)], a, len(messages) > hitsPerPage, empty))
		if a["cursor"] == "" {
			page = inboxPanel(title, page)
		}
		return page, err
	}
}

func (p place) bufferPanel(ctx context.Context, _ args) (templ.Component, error) {
	channel, _ := p.caller.Channel(ctx, p.network.ID, p.buffer.Name) // nil unless it is a channel that we are in
	return bufferPanel(p, channel), nil
}

// directory is the last list of channels that a tab has asked for, since servers limit how often one may.
type directory struct {
	mu      sync.Mutex
	network int64
	fetched time.Time
	bouncer.Directory
}

func (p place) listings(ctx context.Context, a args) (templ.Component, error) {
	d := &p.directory
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.network != p.network.ID || time.Since(d.fetched) > directoryLifetime {
		fresh, err := p.caller.Directory(ctx, p.network.ID, 0)
		if err != nil {
			return nil, err
		}
		d.network, d.fetched, d.Directory = p.network.ID, time.Now(), fresh
	}
	found := d.Find(a["query"])
	start := min(max(int(a.id("cursor")), 0), len(found))
	var more args
	if end := start + listingsPerPage; end < len(found) {
		found, more = found[:end], a.from(int64(end))
	}
	return listings(found[start:], more, d.Complete), nil
}
