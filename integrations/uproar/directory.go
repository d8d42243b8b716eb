package uproar

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"lurker/bouncer/link"
	"lurker/history"
	"lurker/integrations/uproar/api"
	"lurker/internal/irctext"
)

// place is a channel or a DM, with the name of its buffer.
type place struct {
	ID, Server string // a DM has no server
	Kind       history.Kind
	// Name is Wanted, with a part of the id behind it if another place had that name first.
	Name, Wanted string
	Topic        string
	Peer         string // the other's user id, in a DM of two
	Masked       bool   // speakers have pseudonyms
	Gone         bool
	Unidentified bool // Uproar has not said what it is yet

	Found   time.Time     // what is older is history, and not news
	Fetched bool          // its recent history
	Gap     time.Time     // from when messages may be missing
	Timer   time.Duration // after which a DM's messages disappear
}

// known is the part of a directory that outlasts the link, so that names stay with their places.
type known struct {
	Bot, Self, Nick string
	Places          map[string]place
}

// directory holds the servers, places and people that a bot sees. It is safe for concurrent use.
type directory struct {
	mu       sync.Mutex
	known    known
	changed  bool
	surveyed bool
	servers  map[string]string              // names by id
	members  map[string]map[string]api.User // by server, or by DM; then by user id
}

// belongTo prepares a directory that has been loaded, and reports whether it was another bot's.
func (d *directory) belongTo(bot string) (isNew bool) {
	d.servers, d.members = map[string]string{}, map[string]map[string]api.User{}
	if d.known.Places == nil {
		d.known.Places = map[string]place{}
	}
	if d.known.Bot == bot {
		return false
	}
	for id, p := range d.known.Places { // Their buffers stay, and so their names are taken.
		p.Gone = true
		d.known.Places[id] = p
	}
	d.known, d.changed = known{Bot: bot, Places: d.known.Places}, true
	return true
}

func (d *directory) lock() (unlock func()) {
	d.mu.Lock()
	return d.mu.Unlock
}

func (d *directory) isChanged() bool {
	defer d.lock()()
	return d.changed
}

func (d *directory) takeChanges() known {
	defer d.lock()()
	snapshot := d.known
	snapshot.Places, d.changed = maps.Clone(snapshot.Places), false
	return snapshot
}

func (d *directory) isSurveyed() bool {
	defer d.lock()()
	return d.surveyed
}

func (d *directory) self() string {
	defer d.lock()()
	return d.known.Self
}

func (d *directory) setSelf(userID string) {
	defer d.lock()()
	d.known.Self, d.changed = userID, d.changed || d.known.Self != userID
}

func (d *directory) setNick(nick string) {
	defer d.lock()()
	d.known.Nick, d.changed = nick, d.changed || d.known.Nick != nick
}

func (d *directory) place(id string) (place, bool) {
	defer d.lock()()
	p, ok := d.known.Places[id]
	return p, ok
}

// places returns those that fit and are not gone, by name.
func (d *directory) places(fit func(place) bool) []place {
	defer d.lock()()
	var places []place
	for _, p := range d.known.Places {
		if !p.Gone && fit(p) {
			places = append(places, p)
		}
	}
	slices.SortFunc(places, func(a, b place) int { return strings.Compare(a.Name, b.Name) })
	return places
}

func (d *directory) named(name string) (place, bool) {
	if places := d.places(func(p place) bool { return support.Casemap.Equal(p.Name, name) }); len(places) > 0 {
		return places[0], true
	}
	return place{}, false
}

// move is a place before and after a change.
type move struct{ from, to place }

// change edits a place, making it if need be. It returns what has moved, with that place last.
func (d *directory) change(id string, edit func(*place)) (moves []move) {
	defer d.lock()()
	old := d.known.Places[id]
	p := old
	if p.ID == "" {
		p = place{ID: id, Found: time.Now()}
	}
	if edit(&p); p.Wanted != old.Wanted || p.Name != p.Wanted {
		holder, taken := d.holder(p.Wanted, id)
		if taken && holder.Gone && !p.Gone {
			displaced := holder
			displaced.Name = d.distinctName(holder)
			d.known.Places[holder.ID], taken = displaced, false
			moves = append(moves, move{holder, displaced})
		}
		if p.Name = p.Wanted; taken {
			p.Name = d.distinctName(p)
		}
	}
	d.known.Places[id], d.changed = p, d.changed || p != old
	return append(moves, move{old, p})
}

// holder returns the other place that has a name.
func (d *directory) holder(name, except string) (place, bool) {
	for id, p := range d.known.Places {
		if id != except && irctext.Loose.Equal(p.Name, name) {
			return p, true
		}
	}
	return place{}, false
}

// distinctName uses a bar, which is at home in both nicks and channel names.
func (d *directory) distinctName(p place) string {
	name := p.Wanted + "|" + irctext.Truncate(shortID(p.ID), 4)
	if _, taken := d.holder(name, p.ID); taken {
		return p.Wanted + "|" + word(p.ID)
	}
	return name
}

func (d *directory) markGap(since time.Time) {
	defer d.lock()()
	for id, p := range d.known.Places {
		if p.Fetched && p.Gap.IsZero() {
			p.Gap = since
			d.known.Places[id], d.changed = p, true
		}
	}
}

func (d *directory) serverName(id string) (string, bool) {
	defer d.lock()()
	name, ok := d.servers[id]
	return name, ok
}

// surveyCost is the number of reads that a survey takes.
func (d *directory) surveyCost() int {
	defer d.lock()()
	return 1 + 2*len(d.servers)
}

func (d *directory) setServers(servers []api.Server) {
	defer d.lock()()
	d.surveyed = true
	clear(d.servers)
	for _, server := range servers {
		d.servers[server.ID] = server.Name
	}
}

// setMembers replaces a server's members. It returns who has come and gone, unless these are the first.
func (d *directory) setMembers(server string, members []api.User) (came, went []api.User) {
	defer d.lock()()
	old, next := d.members[server], map[string]api.User{}
	for _, member := range members {
		next[member.UserID] = member
	}
	if d.members[server] = next; old == nil {
		return nil, nil
	}
	return missingFrom(old, next), missingFrom(next, old)
}

func missingFrom(these, those map[string]api.User) (missing []api.User) {
	for id, user := range those {
		if same, ok := these[id]; !ok || nickOf(same) != nickOf(user) {
			missing = append(missing, user)
		}
	}
	return missing
}

// meet notes somebody who speaks in a DM, since the API lists no members for those.
func (d *directory) meet(dm string, user api.User) (isNew bool) {
	defer d.lock()()
	if d.members[dm] == nil {
		d.members[dm] = map[string]api.User{}
	}
	_, met := d.members[dm][user.UserID]
	d.members[dm][user.UserID] = user
	return !met
}

// users returns the people who fit, once each.
func (d *directory) users(fit func(api.User) bool) []api.User {
	defer d.lock()()
	found := map[string]api.User{}
	for _, members := range d.members {
		for id, user := range members {
			if fit(user) {
				found[id] = user
			}
		}
	}
	return slices.Collect(maps.Values(found))
}

func (d *directory) user(id string) (api.User, bool) {
	defer d.lock()()
	for _, members := range d.members {
		if user, ok := members[id]; ok {
			return user, true
		}
	}
	return api.User{UserID: id}, false
}

// userNamed prefers a username, which a bot could otherwise claim by its display name.
func (d *directory) userNamed(nick string) (api.User, bool) {
	for _, name := range []func(api.User) string{
		func(user api.User) string { return user.Username },
		func(user api.User) string { return nickOf(user) },
	} {
		if users := d.users(func(user api.User) bool { return strings.EqualFold(name(user), nick) }); len(users) == 1 {
			return users[0], true
		}
	}
	return api.User{}, false
}

func (d *directory) isUsername(name string) bool {
	return len(d.users(func(user api.User) bool { return strings.EqualFold(user.Username, name) })) > 0
}

// channels returns the named channels, or all.
func (d *directory) channels(ownNick string, names []string) (channels []*link.Channel) {
	places := d.places(func(p place) bool {
		return p.Kind == history.Channel && (len(names) == 0 || slices.ContainsFunc(names, func(name string) bool { return support.Casemap.Equal(name, p.Name) }))
	})
	defer d.lock()()
	for _, p := range places {
		channel := &link.Channel{Name: p.Name, Topic: p.Topic, Members: []link.Member{{Nick: ownNick}}}
		for id, user := range d.members[cmp.Or(p.Server, p.ID)] {
			if id != d.known.Self {
				channel.Members = append(channel.Members, link.Member{Nick: nickOf(user), Userhost: userhostOf(user)})
			}
		}
		channels = append(channels, channel)
	}
	return channels
}
