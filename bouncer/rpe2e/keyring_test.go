package rpe2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"lurker/internal/fault"
	"lurker/internal/rig"
)

// room is #tea on a network that delivers at once, on a clock that only sleeping moves.
type room struct {
	t       *testing.T
	members []*party
	notices []notice
	failure error // of every NOTICE
}

type notice struct{ from, to, text string }

// party is a user with their link and their storage.
type party struct {
	Person
	*Keyring
	room     *room
	seed     []byte
	saved    []byte
	diskFull bool
	seen     map[string]time.Time
	read     []string
	told     []string
}

func inRoom(t *testing.T, play func(t *testing.T, r *room)) {
	synctest.Test(t, func(t *testing.T) { play(t, &room{t: t}) })
}

func (r *room) join(nick string, mode Mode) *party {
	p := &party{Person: Person{nick, "~" + nick + "@users.test"}, room: r, seed: NewSeed(), saved: []byte("{}"), seen: map[string]time.Time{}}
	p.restart()
	rig.Check(r.t, p.SetMode("#tea", mode))
	r.members = append(r.members, p)
	return p
}

func (r *room) leave(p *party) {
	r.members = slices.DeleteFunc(slices.Clone(r.members), func(other *party) bool { return other == p })
}

// sent returns the handshakes of a kind that one party has sent to another.
func (r *room) sent(kind string, from, to *party) (texts []string) {
	for _, n := range r.notices {
		if n.from == from.Nick && n.to == to.Nick && strings.Contains(n.text, " "+kind+" ") {
			texts = append(texts, n.text)
		}
	}
	return texts
}

func (r *room) requireNoKey(from, to *party) {
	r.t.Helper()
	rig.Equal(r.t, append(r.sent(keyResponse, from, to), r.sent(rekey, from, to)...), nil, "keys sent to", to.Nick)
}

// pair returns two who read each other.
func (r *room) pair() (wren, otto *party) {
	wren, otto = r.join("wren", Normal), r.join("otto", Normal)
	rig.Check(r.t, otto.Ask(otto, "#tea", "wren"))
	wren.accept("otto")
	otto.accept("wren")
	wren.told, otto.told, r.notices = nil, nil, nil
	time.Sleep(time.Minute)
	return wren, otto
}

func (p *party) restart() {
	state := new(State)
	rig.Check(p.room.t, json.Unmarshal(p.saved, state))
	p.Keyring = NewKeyring(p.seed, state, p)
}

func (p *party) Save(state *State) (err error) {
	if p.diskFull {
		return errors.New("disk full")
	}
	p.saved, err = json.Marshal(state)
	return err
}

func (p *party) IsNew(token string, until time.Time) bool {
	if time.Now().Before(p.seen[token]) {
		return false
	}
	p.seen[token] = until
	return true
}

func (p *party) Channel(string) (_ string, members []Person) {
	for _, member := range p.room.members {
		members = append(members, member.Person)
	}
	return "#tea", members
}

func (p *party) Notice(nick, text string, failed func(error)) {
	if p.room.failure != nil {
		failed(p.room.failure)
		return
	}
	p.room.notices = append(p.room.notices, notice{p.Nick, nick, text})
	for _, member := range p.room.members {
		if member.Nick == nick {
			member.Receive(member, p.Person, text)
		}
	}
}

func (p *party) Tell(_, text string, _ bool) { p.told = append(p.told, text) }
func (p *party) Recover(_ Line, text string) { p.read = append(p.read, text) }

func (p *party) seal(text string) string {
	_, chunks, err := p.Seal(p, "#TEA", text, 400)
	rig.Check(p.room.t, err)
	return chunks[0].Wire
}

func (p *party) say(text string) (wire string) {
	wire = p.seal(text)
	for _, member := range p.room.members {
		if member != p {
			member.hear(p, wire)
		}
	}
	return wire
}

func (p *party) hear(from *party, wire string) {
	if text, ok := p.Open(p, Line{From: from.Person, Channel: "#tea", Text: wire}); ok {
		p.read = append(p.read, text)
	}
}

// canOpen reports whether the key that p holds of from opens a line, however old.
func (p *party) canOpen(from *party, wire string) bool {
	key := p.state.Channels["#tea"].peek(p.state.peerWithKey(from.identity.public)).TheirKey
	if key == nil {
		return false
	}
	_, ok := must(parseEnvelope(wire)).open(key, "#tea")
	return ok
}

func (p *party) accept(who string) { must(p.Accept(p, "#tea", who)) }

func (p *party) timesTold(part string) int { return strings.Count(strings.Join(p.told, "\n"), part) }

func TestTheFirstLineWaitsForConsent(t *testing.T) {
	inRoom(t, func(t *testing.T, r *room) {
		wren, otto := r.join("wren", Normal), r.join("otto", Normal)
		rig.Equal(t, len(r.notices), 0, "switching on sends nothing")
		wren.say("one")
		time.Sleep(time.Minute)
		wren.say("two")
		r.requireNoKey(wren, otto)
		rig.Equal(t, wren.timesTold(otto.identity.public.Words()), 1, wren.told)

		wren.accept("OTTO")
		rig.Equal(t, otto.read, []string{"one", "two"})
		r.requireNoKey(otto, wren)
		otto.accept(wren.identity.public.Fingerprint())
		otto.say("three")
		rig.Equal(t, wren.read, []string{"three"})
	})
}

func TestHoldingTheirKeyIsNoConsent(t *testing.T) {
	for _, mode := range []Mode{Normal, Quiet} {
		inRoom(t, func(t *testing.T, r *room) {
			wren, pia := r.join("wren", mode), r.join("pia", AutoAccept)
			pia.say("makes wren ask, and then asks back")
			rig.Check(t, pia.Rotate("#tea"))
			pia.say("comes after a REKEY")
			rig.Check(t, pia.Ask(pia, "#tea", "wren"))
			wren.say("private")
			rig.Equal(t, len(wren.read), 2)
			r.requireNoKey(wren, pia)
			rig.Equal(t, wren.timesTold("asks to read") > 0, mode == Normal)
		})
	}
}

func TestARequestCanBeAcceptedAnyTime(t *testing.T) {
	inRoom(t, func(t *testing.T, r *room) {
		wren, otto := r.join("wren", Normal), r.join("otto", Normal)
		before := wren.say("before")
		time.Sleep(20 * time.Hour)
		wren.restart()
		otto.restart()
		rig.Equal(t, len(wren.Overview().Channel("#tea").With(Asking)), 1)
		wren.accept("otto")
		wren.say("after")
		rig.Equal(t, otto.read, []string{"after"})
		rig.Equal(t, otto.canOpen(wren, before), false, "a new reader opens old lines")
	})
}

func TestOnlyMembersWhoFitARuleAreAcceptedUnasked(t *testing.T) {
	inRoom(t, func(t *testing.T, r *room) {
		wren, otto, pia, kit := r.join("wren", Quiet), r.join("otto", Normal), r.join("pia", Normal), r.join("kit", Normal)
		rig.Check(t, wren.AddRule(Rule{Mask: "?OTTO@*"}))
		rig.Check(t, wren.AddRule(Rule{Channel: "#den", Mask: "*@*"}))
		r.leave(kit)
		wren.say("hello")
		rig.Equal(t, otto.read, []string{"hello"})
		r.requireNoKey(wren, pia)

		rig.Check(t, wren.SetMode("#tea", AutoAccept))
		rig.Check(t, kit.Ask(kit, "#tea", "wren"))
		r.requireNoKey(wren, kit)
	})
}

func TestShuttingOutRotatesTheKey(t *testing.T) {
	for name, shutOut := range map[string]func(wren, pia *party){
		"kick":    func(wren, pia *party) { wren.Kicked(wren, "#Tea", pia.Person) },
		"by nick": func(wren, _ *party) { wren.Kicked(wren, "#tea", Person{Nick: "PIA"}) },
		"kick at a new host": func(wren, pia *party) {
			pia.Handle = "~pia@cloak.test"
			wren.Kicked(wren, "#tea", pia.Person)
			pia.Handle = "~pia@users.test"
		},
		"revoke":  func(wren, _ *party) { must(wren.Revoke(wren, "pia")) },
		"decline": func(wren, _ *party) { must(wren.Decline(wren, "#tea", "pia")) },
		"forget":  func(wren, _ *party) { must(wren.Forget(wren, "pia")) },
	} {
		t.Run(name, func(t *testing.T) {
			inRoom(t, func(t *testing.T, r *room) {
				wren, otto := r.pair()
				pia := r.join("pia", AutoAccept)
				wren.say("before")
				wren.accept("pia")
				shutOut(wren, pia)
				wren.restart()
				time.Sleep(time.Minute)
				wren.say("after")
				rig.Equal(t, otto.read, []string{"before", "after"})
				rig.Equal(t, pia.read, []string{"before"})
			})
		})
	}
}

func TestAKickInDisguiseRotatesTheKey(t *testing.T) {
	inRoom(t, func(t *testing.T, r *room) {
		wren, otto := r.pair()
		otto.Person = Person{"guest", "~guest@cloak.test"}
		wren.Kicked(wren, "#tea", otto.Person)
		r.leave(otto)
		rig.Equal(t, otto.canOpen(wren, wren.say("after")), false)
	})
}

func TestKickingANamesakeLeavesTheReaderAlone(t *testing.T) {
	inRoom(t, func(t *testing.T, r *room) {
		wren, otto := r.pair()
		otto.Nick = "otter"
		wren.Kicked(wren, "#tea", Person{"otto", "~kit@users.test"})
		rig.Equal(t, otto.canOpen(wren, wren.say("after")), true)
		r.requireNoKey(wren, otto)
	})
}

func TestNoModeLetsTheRevokedBack(t *testing.T) {
	inRoom(t, func(t *testing.T, r *room) {
		wren, otto := r.pair()
		must(wren.Revoke(wren, "otto"))
		rig.Check(t, wren.SetMode("#tea", AutoAccept))
		rig.Check(t, otto.Rotate("#tea"))
		otto.say("with a REKEY")
		wren.say("draws a KEYREQ")
		_, err := wren.Accept(wren, "#tea", "otto")
		rig.Contains(t, fmt.Sprint(err), "revoked")
		r.requireNoKey(wren, otto)
		rig.Equal(t, wren.read, nil)

		must(wren.Unrevoke(wren, "otto"))
		rig.Check(t, otto.Ask(otto, "#tea", "wren"))
		rig.Equal(t, otto.read, []string{"draws a KEYREQ"})
	})
}

func TestWhoHasLeftCannotReadUntilBack(t *testing.T) {
	inRoom(t, func(t *testing.T, r *room) {
		wren, otto := r.pair()
		r.leave(otto)
		time.Sleep(minKeyAge)
		rig.Equal(t, otto.canOpen(wren, wren.say("while away")), false)
		otto.Nick = "otter"
		r.members = append(r.members, otto)
		old := wren.say("back")
		time.Sleep(maxKeyAge + time.Second)
		wren.say("next week")
		rig.Equal(t, otto.read, []string{"back", "next week"})
		rig.Equal(t, otto.canOpen(wren, old), false)
		rig.Equal(t, otto.told, nil)
		rig.Equal(t, must(wren.Peer(wren, "otter")).Handle, otto.Handle)
	})
}

func TestAChangedKeyIsNeverTakenSilently(t *testing.T) {
	inRoom(t, func(t *testing.T, r *room) {
		wren, old := r.pair()
		rig.Check(t, wren.SetMode("#tea", AutoAccept))
		r.leave(old)
		otto := r.join("otto", AutoAccept)
		otto.say("new key")
		wren.say("secret")
		r.requireNoKey(wren, otto)
		rig.Equal(t, wren.read, nil)
		rig.Equal(t, wren.timesTold("has a different key"), 1, wren.told)
		rig.Contains(t, wren.Overview().Changes[0].Description, old.identity.public.Words(), otto.identity.public.Words())

		rig.Check(t, wren.SetMode("#tea", Normal))
		must(wren.Reverify(wren, "otto"))
		time.Sleep(time.Minute)
		rig.Equal(t, old.canOpen(wren, wren.say("still secret")), false)
		r.requireNoKey(wren, otto)
		wren.accept("otto")
		rig.Equal(t, otto.read, []string{"still secret"})
		rig.Equal(t, wren.read, []string{"new key"})
	})
}

func TestAChangedHostNeedsTheUsersWord(t *testing.T) {
	inRoom(t, func(t *testing.T, r *room) {
		wren, otto := r.pair()
		otto.Handle = "~otto@elsewhere.test"
		otto.say("moved")
		rig.Equal(t, wren.read, nil)
		rig.Equal(t, wren.timesTold("from another host"), 1, wren.told)
		must(wren.Reverify(wren, "otto"))
		otto.say("again")
		rig.Equal(t, wren.read, []string{"again"})
		rig.Equal(t, len(wren.Overview().Peers), 1)
	})
}

func TestANickThatFitsTwoKeysIsRefused(t *testing.T) {
	inRoom(t, func(t *testing.T, r *room) {
		wren, otto, other := r.join("wren", Normal), r.join("otto", Normal), r.join("pia", Normal)
		wren.say("hello")
		r.leave(otto)
		other.Nick = "otto"
		_, err := wren.Accept(wren, "#tea", "otto")
		rig.Equal(t, fault.Is(err, fault.Conflict), true, err)
		wren.accept(otto.Handle)
		r.requireNoKey(wren, other)
	})
}

func TestAcceptingANickSkipsWhoUsedToHaveIt(t *testing.T) {
	inRoom(t, func(t *testing.T, r *room) {
		wren, kit := r.join("wren", Quiet), r.join("kit", Normal)
		kit.Nick = "otto"
		rig.Check(t, kit.Ask(kit, "#tea", "wren"))
		kit.Nick = "kit"
		r.join("otto", Normal)
		_, err := wren.Accept(wren, "#tea", "otto")
		rig.Equal(t, fault.Is(err, fault.Conflict), true, err)
		r.requireNoKey(wren, kit)
	})
}

func TestTheNickInARequestPassesToNobodyElse(t *testing.T) {
	inRoom(t, func(t *testing.T, r *room) {
		wren, otto, kit := r.join("wren", Normal), r.join("otto", Normal), r.join("kit", Normal)
		rig.Check(t, otto.Ask(otto, "#tea", "wren"))
		otto.Nick, kit.Nick = "otter", "otto"
		rig.Check(t, otto.Ask(otto, "#tea", "wren"))
		rig.Check(t, kit.Ask(kit, "#tea", "wren"))
		_, err := wren.Accept(wren, "#tea", "otto")
		rig.Equal(t, fault.Is(err, fault.Conflict), true, err)
		r.requireNoKey(wren, kit)
		wren.accept("otter")
		wren.say("for otter")
		rig.Equal(t, otto.read, []string{"for otter"})
	})
}

func TestALookalikeOfAMemberIsNoMember(t *testing.T) {
	inRoom(t, func(t *testing.T, r *room) {
		wren, outsider := r.join("wren", AutoAccept), r.join("otto{", Normal)
		r.join("otto[", Normal)
		r.leave(outsider)
		rig.Check(t, outsider.Ask(outsider, "#tea", "wren"))
		rig.Equal(t, wren.Overview().Peers, nil)
	})
}

func TestOnlyWhoWasAskedCanAnswer(t *testing.T) {
	inRoom(t, func(t *testing.T, r *room) {
		wren, otto, pia := r.join("wren", Normal), r.join("otto", Quiet), r.join("pia", AutoAccept)
		rig.Check(t, wren.Ask(wren, "#tea", "otto"))
		pia.Receive(pia, wren.Person, r.sent(keyRequest, wren, otto)[0])
		rig.Equal(t, len(r.sent(keyResponse, pia, wren)), 1)
		rig.Equal(t, wren.canOpen(pia, pia.seal("hello")), false)
	})
}

func TestReplaysFailAfterARestartToo(t *testing.T) {
	inRoom(t, func(t *testing.T, r *room) {
		wren, otto := r.pair()
		var wire string
		for _, text := range []string{"one", "two"} {
			rig.Check(t, wren.Rotate("#tea"))
			wire = wren.say(text)
		}
		otto.restart()
		otto.hear(wren, wire)
		otto.Receive(otto, wren.Person, r.sent(rekey, wren, otto)[0])
		wren.say("three")
		rig.Equal(t, otto.read, []string{"one", "two", "three"})
		rig.Equal(t, otto.told, []string{"Dropped a replay of an encrypted line from wren."})
	})
}

func TestALostKeyIsMadeUpFor(t *testing.T) {
	inRoom(t, func(t *testing.T, r *room) {
		wren, otto := r.pair()
		rig.Check(t, wren.Rotate("#tea"))
		r.failure = fault.Decline("not-connected", "")
		wren.seal("cut off")
		r.failure = nil
		wren.say("sent again")
		rig.Equal(t, otto.told, nil)

		rig.Check(t, wren.Rotate("#tea"))
		r.failure = fault.Decline("refused", "they take no private messages")
		wren.seal("refused")
		r.failure = nil
		wren.say("asked for")
		rig.Equal(t, wren.told, []string{"Could not exchange keys with otto: they take no private messages"})
		rig.Equal(t, otto.read, []string{"sent again", "asked for"})
	})
}

func TestBadLinesGiveOneNoticeEach(t *testing.T) {
	inRoom(t, func(t *testing.T, r *room) {
		wren, otto := r.pair()
		late := wren.seal("late")
		time.Sleep(clockTolerance + time.Second)
		forged := seal(random(keySize), "#tea", []string{"forged"}, time.Now())[0].Wire
		for range 100 {
			for _, wire := range []string{late, forged, "+RPE2E01 nonsense"} {
				otto.hear(wren, wire)
			}
		}
		rig.Equal(t, otto.read, nil)
		rig.Equal(t, len(otto.told), 3, otto.told)
		rig.Equal(t, len(r.sent(keyRequest, otto, wren)), 1)

		for i := range 1000 {
			otto.hear(&party{Person: Person{"clone", fmt.Sprint("clone@", i)}}, forged)
		}
		rig.Equal(t, len(otto.told), 10)
		rig.Equal(t, len(otto.held), maxHeldLines)
	})
}

func TestAFourthRequestInAMinuteBlocksForFive(t *testing.T) {
	inRoom(t, func(t *testing.T, r *room) {
		wren, otto := r.pair()
		for _, step := range []struct {
			wait           time.Duration
			asks, answered int
		}{{0, 10, 3}, {4 * time.Minute, 1, 3}, {time.Minute, 1, 4}} {
			time.Sleep(step.wait)
			for range step.asks {
				rig.Check(t, otto.Ask(otto, "#tea", "wren"))
			}
			rig.Equal(t, len(r.sent(keyResponse, wren, otto)), step.answered)
		}
	})
}

func TestDecryptedTextCannotBreakOutOfItsLine(t *testing.T) {
	inRoom(t, func(t *testing.T, r *room) {
		wren, otto := r.pair()
		for _, text := range []string{"a\r\nQUIT\x00b", "\x01VERSION\x01", "\x01ACTION waves\x01\x01PING 1\x01"} {
			wren.say(text)
		}
		rig.Equal(t, otto.read, []string{"a  QUIT b", "VERSION", "\x01ACTION wavesPING 1\x01"})
	})
}

func TestNothingIsSealedWithAKeyThatIsNotStored(t *testing.T) {
	inRoom(t, func(t *testing.T, r *room) {
		wren := r.join("wren", Normal)
		wren.diskFull = true
		_, _, err := wren.Seal(wren, "#tea", "hello", 400)
		rig.Equal(t, fault.Is(err, fault.Unavailable), true, err)
		wren.diskFull = false
		wren.seal("hello")
		key := wren.state.Channels["#tea"].Key
		wren.restart()
		rig.Equal(t, wren.state.Channels["#tea"].Key, key)
	})
}
