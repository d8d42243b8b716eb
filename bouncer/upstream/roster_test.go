package upstream

import (
	"maps"
	"testing"
	"time"

	"pgregory.net/rapid"

	"lurker/internal/irctext"
	"lurker/internal/rig/property"
)

func TestRosterAgreesWithAPlainMap(t *testing.T) {
	type seat struct{ channel, nick string } // folded
	const casemap irctext.Casemap = "rfc1459"
	channels, nicks := rapid.SampledFrom([]string{"#a", "#A", "#b"}), rapid.SampledFrom([]string{"otto", "OTTO", "pia", "kit[", "kit{", "wren"})
	property.Check(t, func(t *rapid.T) {
		r, ranks := newRoster(casemap), map[seat]string{}
		r.enter("#a", time.Time{})
		r.enter("#b", time.Time{})
		unseat := func(isGone func(seat) bool) { maps.DeleteFunc(ranks, func(s seat, _ string) bool { return isGone(s) }) }
		for range 60 {
			name, nick := channels.Draw(t, "channel"), nicks.Draw(t, "nick")
			ch, p, here := r.channel(name), r.person(nick), seat{casemap.Fold(name), casemap.Fold(nick)}
			switch rapid.SampledFrom([]string{"join", "join", "join", "rank", "rank", "nick", "part", "quit", "rejoin"}).Draw(t, "event") {
			case "join":
				r.add(ch, nick, "")
				ranks[here] += ""
			case "rank":
				rank := rapid.SampledFrom([]string{"", "o", "v"}).Draw(t, "rank")
				ch.setRanks(p, rank)
				if _, ok := ranks[here]; ok {
					ranks[here] = rank
				}
			case "nick":
				if next := nicks.Draw(t, "next"); p != nil {
					r.rename(p, next)
					before := maps.Clone(ranks)
					unseat(func(s seat) bool { return s.nick == here.nick || s.nick == casemap.Fold(next) })
					for s, rank := range before {
						if s.nick == here.nick {
							ranks[seat{s.channel, casemap.Fold(next)}] = rank
						}
					}
				}
			case "part":
				r.remove(ch, p)
				delete(ranks, here)
			case "quit":
				r.drop(p)
				unseat(func(s seat) bool { return s.nick == here.nick })
			case "rejoin":
				r.enter(name, time.Time{})
				unseat(func(s seat) bool { return s.channel == here.channel })
			}
			got, count := map[seat]string{}, 0
			for _, ch := range r.snapshot(nil) {
				for _, member := range ch.Members {
					got[seat{casemap.Fold(ch.Name), casemap.Fold(member.Nick)}] = member.Modes
					count++
				}
			}
			if !maps.Equal(got, ranks) || count != len(ranks) {
				t.Fatalf("got %d members: %v\nwant %v", count, got, ranks)
			}
		}
	})
}
