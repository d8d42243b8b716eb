package upstream

import (
	"maps"
	"slices"
	"strings"
	"time"

	"lurker/bouncer/link"
	"lurker/internal/irctext"
)

// maxMembers bounds what a lying server can make us hold.
const maxMembers = 100_000

// roster is who is where. It outlives a connection, as the last known state, until the next welcome.
type roster struct {
	casemap  irctext.Casemap
	channels map[string]*channel
	people   map[string]*person // those who share a channel with us
}

// channel keeps slices where maps would be handier. An instance may have tens of thousands, and the collector
// reads them all.
type channel struct {
	name       string
	topic      string
	topicSetBy string
	topicSetAt time.Time
	modes      []irctext.ModeChange // sorted
	members    []*person
	ranks      map[*person]string // the rank modes of those who have any
	listed     map[*person]bool   // by the NAMES reply under way
	surveyed   bool               // its modes and who is away have been asked for
	replay     replayWatch
}

type person struct {
	nick, userhost, account string
	away                    bool
	channels                []*channel
}

func newRoster(casemap irctext.Casemap) roster {
	return roster{casemap, map[string]*channel{}, map[string]*person{}}
}

func (r *roster) setCasemap(casemap irctext.Casemap) {
	if casemap == r.casemap && r.channels != nil {
		return
	}
	// Of two names that become equal, one is dropped.
	next := newRoster(casemap)
	for _, ch := range r.channels {
		if next.channel(ch.name) != nil {
			r.leave(ch)
		} else {
			next.channels[casemap.Fold(ch.name)] = ch
		}
	}
	for _, p := range r.people {
		if next.person(p.nick) != nil {
			r.drop(p)
		} else {
			next.people[casemap.Fold(p.nick)] = p
		}
	}
	*r = next
}

func (r *roster) channel(name string) *channel { return r.channels[r.casemap.Fold(name)] }
func (r *roster) person(nick string) *person   { return r.people[r.casemap.Fold(nick)] }

func (r *roster) names() (names []string) {
	for _, ch := range r.channels {
		names = append(names, ch.name)
	}
	return names
}

// enter starts a channel afresh, as we join it.
func (r *roster) enter(name string, at time.Time) {
	if r.leave(r.channel(name)); r.channels != nil && len(r.channels) < link.MaxChannels {
		r.channels[r.casemap.Fold(name)] = &channel{name: strings.Clone(name), replay: newReplayWatch(at)}
	}
}

func (r *roster) leave(ch *channel) {
	if ch != nil {
		r.removeAll(ch, func(*person) bool { return true })
		delete(r.channels, r.casemap.Fold(ch.name))
	}
}

// add makes sure that a nick is in a channel.
func (r *roster) add(ch *channel, nick, userhost string) *person {
	p := r.person(nick)
	if p == nil {
		if p = (&person{nick: strings.Clone(nick)}); len(r.people) >= maxMembers {
			return p
		}
		r.people[r.casemap.Fold(p.nick)] = p
	}
	if userhost != "" && userhost != p.userhost {
		p.userhost = strings.Clone(userhost)
	}
	if !p.isIn(ch) {
		ch.members, p.channels = append(ch.members, p), append(p.channels, ch)
	}
	return p
}

func (r *roster) remove(ch *channel, p *person) {
	if p.isIn(ch) {
		last := len(ch.members) - 1
		ch.members[slices.Index(ch.members, p)] = ch.members[last]
		ch.members = slices.Delete(ch.members, last, last+1)
		r.unseat(ch, p)
	}
}

func (r *roster) removeAll(ch *channel, isGone func(*person) bool) {
	ch.members = slices.DeleteFunc(ch.members, func(p *person) bool {
		if isGone(p) {
			r.unseat(ch, p)
		}
		return !p.isIn(ch)
	})
}

// unseat completes a removal from the members.
func (r *roster) unseat(ch *channel, p *person) {
	delete(ch.ranks, p)
	if p.channels = slices.DeleteFunc(p.channels, func(other *channel) bool { return other == ch }); len(p.channels) == 0 {
		delete(r.people, r.casemap.Fold(p.nick))
	}
}

func (r *roster) drop(p *person) {
	for p != nil && len(p.channels) > 0 {
		r.remove(p.channels[0], p)
	}
}

func (r *roster) rename(p *person, nick string) {
	if stale := r.person(nick); stale != p {
		r.drop(stale)
	}
	delete(r.people, r.casemap.Fold(p.nick))
	p.nick = strings.Clone(nick)
	r.people[r.casemap.Fold(p.nick)] = p
}

func (p *person) isIn(ch *channel) bool { return p != nil && slices.Contains(p.channels, ch) }

// setRanks passes over somebody who is no member.
func (ch *channel) setRanks(p *person, ranks string) {
	switch {
	case ranks == "" || !p.isIn(ch):
		delete(ch.ranks, p)
	case ch.ranks == nil:
		ch.ranks = map[*person]string{p: ranks}
	default:
		ch.ranks[p] = ranks
	}
}

// changeMode applies a change of a mode that is neither a rank nor a list.
func (ch *channel) changeMode(change irctext.ModeChange) {
	at, isSet := slices.BinarySearchFunc(ch.modes, change.Letter(), func(mode irctext.ModeChange, letter string) int {
		return strings.Compare(mode.Letter(), letter)
	})
	if isSet {
		ch.modes = slices.Delete(ch.modes, at, at+1)
	}
	if change.Adds() {
		ch.modes = slices.Insert(ch.modes, at, change)
	}
}

// channelNames returns where a person is, and nothing for a stranger.
func (p *person) channelNames() (names []string) {
	for i := 0; p != nil && i < len(p.channels); i++ {
		names = append(names, p.channels[i].name)
	}
	return names
}

func (r *roster) snapshot(names []string) (channels []*link.Channel) {
	if len(names) == 0 {
		names = slices.Sorted(maps.Keys(r.channels))
	}
	for _, name := range names {
		if ch := r.channel(name); ch != nil {
			channels = append(channels, ch.snapshot())
		}
	}
	return channels
}

func (ch *channel) snapshot() *link.Channel {
	copied := &link.Channel{Name: ch.name, Topic: ch.topic, TopicSetBy: ch.topicSetBy, TopicSetAt: ch.topicSetAt,
		Modes: slices.Clone(ch.modes), Members: make([]link.Member, 0, len(ch.members))}
	for _, p := range ch.members {
		copied.Members = append(copied.Members, link.Member{Nick: p.nick, Userhost: p.userhost, Account: p.account, Modes: ch.ranks[p], Away: p.away})
	}
	return copied
}
