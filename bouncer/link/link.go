// Package link is the one interface through which the bouncer knows a network, whatever its protocol.
package link

import (
	"context"
	"log/slog"
	"time"

	"gopkg.in/irc.v4"

	"lurker/bouncer/rpe2e"
	"lurker/history"
	"lurker/internal/dialer"
	"lurker/internal/fault"
	"lurker/internal/irctext"
)

// Driver opens the links of one protocol.
type Driver interface {
	// Check returns what is wrong with settings, without reaching out to the network.
	Check(Settings) error
	// Open returns a link that connects in the background, and stays connected until it is closed.
	Open(Settings, Host) Link
}

// Link is a lasting connection to a network. It is safe for concurrent use.
type Link interface {
	Status() *Status
	// Channels returns a copy of the named channels, or of all, among those that the user is in.
	// While reconnecting it gives the last known state.
	Channels(ctx context.Context, names ...string) ([]*Channel, error)
	// Send queues a request behind those before it. Unless it fails, one Outcome follows.
	Send(context.Context, Request) (<-chan Outcome, error)
	// Close says goodbye, and returns once the link will emit nothing more.
	Close(reason string)
}

// Host is the bouncer's side of a link.
type Host interface {
	// Emit stores an event's messages and then shows it. It blocks while the writer is behind.
	Emit(*Event)
	Memory() Memory
	// Remember changes what outlives the link.
	Remember(change func(*Memory))
	// LastSeen returns the time of a buffer's newest row, or for "" that of any conversation.
	LastSeen(target string) time.Time
	// Keyring holds the keys of the encrypted channels, for a link that is an [Encrypter].
	Keyring() *rpe2e.Keyring
	Dialer() dialer.Dialer
	Log() *slog.Logger
}

// State is how far a link has come.
type State string

// The states of a link.
const (
	Connecting   State = "connecting"
	Connected    State = "connected"
	Reconnecting State = "reconnecting"
	Disconnected State = "disconnected"
)

// Status is a link at one moment. A value never changes.
type Status struct {
	State State
	Error string // why the last attempt failed, until one succeeds

	Nick, Userhost, Account string
	Away                    bool
	UserModes               string
	ServerInfo              []string // the parameters of 004 after the nick
	Support                 *irctext.Support
	Caps                    map[string]bool
}

// PrefixLength returns the room to leave in a line for the prefix with which the server relays it.
func (s *Status) PrefixLength() int {
	const longUserhost = 11 + len("@") + 63 // The server may change ours at any time.
	return len(":"+s.Nick+"! ") + max(len(s.Userhost), longUserhost)
}

// Channel is the state of a channel that the user is in.
type Channel struct {
	Name       string
	Topic      string
	TopicSetBy string
	TopicSetAt time.Time
	Modes      []irctext.ModeChange // without lists and ranks
	Members    []Member             // in no order
}

// Member is somebody in a channel.
type Member struct {
	Nick, Userhost, Account string
	Modes                   string // ranks, highest first
	Away                    bool
}

// Event is one thing that happened on a link.
type Event struct {
	// Line is the event as an IRC client should hear of it, or nil if none should.
	Line      *irc.Message
	Messages  []*history.Message
	Revisions []*history.Revision
	// Status is set when it has changed.
	Status *Status
	// Changed names the channels whose members, topic or modes have changed.
	Changed []string
	// EncryptionChanged is set when a channel was switched on or off, or its requests or keys have changed.
	EncryptionChanged bool

	// Origin is that of the request which caused the event.
	Origin *Origin
	// Private marks a reply that concerns nobody but Origin.
	Private bool
	// Outcome is set on a request's last event.
	Outcome *Outcome
}

// Origin identifies a request to whoever made it.
type Origin struct {
	Caller any
	Label  any // the caller's own
}

// Request is something to send: either IRC lines, or speech for the link to put into lines.
type Request struct {
	Lines  []string
	Speech *Speech
	// Encrypt treats a PRIVMSG among the lines as speech: on an encrypted channel it is encrypted, not refused.
	Encrypt bool
	// Quiet keeps the replies out of the server buffer.
	Quiet  bool
	Origin *Origin
}

// Speech is text of any length for a channel or a person.
type Speech struct {
	Type         history.Type // Privmsg, Action or Notice
	Target, Text string
	Tags         irc.Tags // client tags, such as +draft/reply
}

// Outcome is what became of a request.
type Outcome struct {
	Err error
	// Confirmed is false if the network gave no verdict in time.
	Confirmed bool
	LinesSent int
	Replies   []*irc.Message
}

// IsWritable reports whether a time that a network names can be stored, and written as RFC 3339 in any zone.
func IsWritable(t time.Time) bool { return t.Unix() > 0 && t.Year() < 9999 }

// NotConnected is the error of a call that needs a connection.
func NotConnected() *fault.Error {
	return fault.Decline("not-connected", "the network is not connected")
}

// Unsupported is the error of a request that has no meaning on a network.
func Unsupported(what string) *fault.Error {
	return fault.Decline("unsupported", "this network does not support %s", what)
}
