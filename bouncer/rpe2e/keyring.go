package rpe2e

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"lurker/internal/fault"
)

// Store is where a keyring lasts.
type Store interface {
	Save(*State) error
	// IsNew records a token until some time, and reports whether it was not on record.
	IsNew(token string, until time.Time) bool
}

// Link is the IRC connection on which a keyring acts.
type Link interface {
	// Channel returns a channel's name as the server spells it, and who is in it. Without us, nobody is.
	Channel(name string) (spelling string, members []Person)
	// Notice sends a NOTICE behind what is queued, and calls failed if it turns out not to have arrived.
	Notice(nick, text string, failed func(error))
	// Tell shows the user a remark in a channel. One that needsAnswer waits for a decision.
	Tell(channel, text string, needsAnswer bool)
	// Recover shows a line that could not be read when it came.
	Recover(line Line, text string)
}

// Offline is the link of a network that is not connected.
var Offline Link = offline{}

type offline struct{}

func (offline) Channel(string) (string, []Person)  { return "", nil }
func (offline) Notice(string, string, func(error)) {}
func (offline) Tell(string, string, bool)          {}
func (offline) Recover(Line, string)               {}

// Keyring is one user's keys and decisions on one network. It is safe for concurrent use.
//
// Channel names are compared more loosely than any server does, so that no spelling slips by in the clear.
type Keyring struct {
	identity identity
	store    Store
	enabled  atomic.Pointer[map[string]bool]

	mu      sync.Mutex
	state   *State
	unsaved bool
	asked   []*ownRequest
	held    []*heldLine
	limits  limits
}

// NewKeyring takes up a stored state, which is empty at first.
func NewKeyring(seed []byte, state *State, store Store) *Keyring {
	if state.Channels == nil {
		state.Channels = map[string]*channel{}
	}
	k := &Keyring{identity: newIdentity(seed), store: store, state: state, limits: newLimits()}
	k.indexChannels()
	return k
}

func (k *Keyring) indexChannels() {
	enabled := map[string]bool{}
	for name, ch := range k.state.Channels {
		if ch.Mode != Off {
			enabled[name] = true
		}
	}
	k.enabled.Store(&enabled)
}

// InUse reports whether any channel is encrypted. Like IsOn, it takes no lock and works on a nil keyring.
func (k *Keyring) InUse() bool { return k != nil && len(*k.enabled.Load()) > 0 }

// IsOn reports whether a channel is encrypted.
func (k *Keyring) IsOn(channel string) bool { return k.InUse() && (*k.enabled.Load())[fold(channel)] }

// turn is one call's hold on a keyring.
type turn struct {
	*Keyring
	link    Link
	now     time.Time
	effects []func()
}

// act runs work under the lock, and saves what it has changed. Only then does the link hear of it, so that
// no key leaves before it is stored, and the link may call the keyring in turn.
func (k *Keyring) act(link Link, work func(*turn) error) error {
	t := &turn{Keyring: k, link: link, now: time.Now()}
	err := t.run(work)
	for _, effect := range t.effects {
		effect()
	}
	return err
}

func (t *turn) run(work func(*turn) error) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if err := work(t); err != nil || !t.unsaved {
		return err
	}
	t.indexChannels()
	if t.store.Save(t.state) != nil {
		return fault.New(fault.Unavailable, "the keys cannot be stored, so a restart would undo the latest changes; the server's log has the cause")
	}
	t.unsaved = false
	return nil
}

// react is act for what the network brings about. A failure to save is left for the next call to report.
func (k *Keyring) react(link Link, work func(*turn)) {
	_ = k.act(link, func(t *turn) error {
		work(t)
		return nil
	})
}

func (t *turn) later(effect func()) { t.effects = append(t.effects, effect) }

// complain tells the user of a problem, unless they have lately heard of the same from that handle.
func (t *turn) complain(ch *channel, about Person, format string, args ...any) {
	if t.limits.complaints.allow(ch.Name+" "+about.Handle+" "+format, t.now) {
		t.tell(ch, false, format, args...)
	}
}

// prompt tells the user of something that waits for them. What a flood crowds out is in the overview.
func (t *turn) prompt(ch *channel, format string, args ...any) {
	if t.limits.prompts.AllowN(t.now, 1) {
		t.tell(ch, true, format, args...)
	}
}

func (t *turn) tell(ch *channel, needsAnswer bool, format string, args ...any) {
	name, text := ch.Name, fmt.Sprintf(format, args...)
	t.later(func() { t.link.Tell(name, text, needsAnswer) })
}

// channel returns a channel that is encrypted.
func (t *turn) channel(name string) (*channel, error) {
	if ch := t.state.Channels[fold(name)]; ch != nil && ch.Mode != Off {
		return ch, nil
	}
	return nil, fault.Invalid("encryption is off in %s", name)
}

// member finds a nick in a channel, and returns the channel's spelling too.
func (t *turn) member(ch *channel, nick string) (member Person, spelling string, ok bool) {
	spelling, members := t.link.Channel(ch.Name)
	if at := slices.IndexFunc(members, Person{Nick: nick}.is); at >= 0 {
		return members[at], spelling, true
	}
	return Person{}, spelling, false
}
