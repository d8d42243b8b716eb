package history

import (
	"database/sql"
	"encoding/json"
	"reflect"
	"slices"
	"time"

	"lurker/internal/irctext"
	"lurker/internal/sqlite"
)

// Type says what a row records. The numbers are stored.
type Type uint8

// The types of rows.
const (
	Privmsg Type = iota
	Action
	Notice
	Join
	Part
	Quit
	Kick
	Nick
	Mode
	Topic
	Invite
	Chghost
	Error
	Motd // any numeric from the server
	Reaction
)

var typeNames = [...]string{"message", "action", "notice", "join", "part", "quit", "kick", "nick", "mode",
	"topic", "invite", "chghost", "error", "motd", "reaction"}

func (t Type) String() string { return typeNames[t] }

// ParseType undoes [Type.String].
func ParseType(name string) (Type, bool) {
	at := slices.Index(typeNames[:], name)
	return Type(at), at >= 0
}

// Types is a set of types.
type Types uint32

// Sets of types.
const (
	Chat     Types = 1<<Privmsg | 1<<Action | 1<<Notice
	Presence Types = 1<<Join | 1<<Part | 1<<Quit | 1<<Nick | 1<<Chghost
	AnyType  Types = 1<<len(typeNames) - 1
)

// Has reports whether t is in the set.
func (set Types) Has(t Type) bool { return set&(1<<t) != 0 }

// Flags mark a row. The numbers are stored, and two of them are named by indexes.
type Flags uint32

// The flags of a row.
const (
	Self        Flags = 1 << iota // chat that the user sent
	Mention                       // holds the user's nick or one of their words
	Direct                        // said to the user in private
	Ignored                       // from someone whom the user ignores
	Bookmarked                    // saved by the user
	Imported                      // from another program's log; never unread
	Edited                        // changed after it was sent
	Encrypted                     // travelled encrypted
	Unencrypted                   // arrived in the clear on an encrypted channel
	ToTheMinute                   // imported from a log whose times have no seconds
	Unfinished                    // imported from the last line of a log, which may be cut off
)

var flagNames = [...]string{"self", "mention", "direct", "ignored", "bookmarked", "imported", "edited", "encrypted",
	"unencrypted", "toTheMinute", "unfinished"}

// Names returns the names of the flags that are set.
func (f Flags) Names() (names []string) {
	for bit, name := range flagNames {
		if f&(1<<bit) != 0 {
			names = append(names, name)
		}
	}
	return names
}

// ParseFlags undoes [Flags.Names], and passes over the names that it does not know.
func ParseFlags(names []string) (flags Flags) {
	for bit, name := range flagNames {
		if slices.Contains(names, name) {
			flags |= 1 << bit
		}
	}
	return flags
}

// Placement says what becomes of a message whose buffer does not exist.
type Placement uint8

// The placements.
const (
	Create   Placement = iota // the buffer is made
	IfExists                  // the message is dropped
	OrServer                  // the message goes to the server buffer
)

// Message is one row of a buffer.
type Message struct {
	ID        int64 // 0 until stored, and afterwards if it was dropped as a double
	BufferID  int64
	NetworkID int64
	Target    string // the buffer's name
	Time      time.Time
	Type      Type
	Flags     Flags
	Nick      string
	Userhost  string // user@host
	Text      string // as it came, formatting included
	MsgID     string
	Extra

	// RelayedBy names the bot that carried the line, and Source the place that it came from. They are
	// worked out on reading.
	RelayedBy, Source string

	// These say how to store the message, and are not read back.
	Kind       Kind
	OutsideKey string // finds the buffer whatever its name, and renames it to Target
	Placement  Placement
	Replay     *Replay // set if the server may have sent the line before

	terms    string
	envelope *Message
}

// Extra holds what only some rows have.
type Extra struct {
	Account      string               `json:"account,omitempty"`
	Kicked       string               `json:"kicked,omitempty"`
	NewNick      string               `json:"newNick,omitempty"`
	Invited      string               `json:"invited,omitempty"`
	Channel      string               `json:"channel,omitempty"` // of an invitation
	NewIdent     string               `json:"newIdent,omitempty"`
	NewHost      string               `json:"newHost,omitempty"`
	Numeric      string               `json:"numeric,omitempty"`
	StatusPrefix string               `json:"statusPrefix,omitempty"` // the line went to this rank only
	ReplyTo      string               `json:"replyTo,omitempty"`      // a msgid
	Agent        string               `json:"agent,omitempty"`        // the label of the token that sent the line
	Expires      int64                `json:"expires,omitempty"`      // Unix milliseconds at which the row is deleted
	Modes        []irctext.ModeChange `json:"modes,omitempty"`
}

func (e *Extra) encode() string {
	if reflect.ValueOf(e).Elem().IsZero() {
		return ""
	}
	text, _ := json.Marshal(e) // Strings always marshal.
	return string(text)
}

// Is reports whether the message has any of these flags.
func (m *Message) Is(flags Flags) bool { return m.Flags&flags != 0 }

// IsUnread reports whether the message counts as unread until the read marker passes it.
func (m *Message) IsUnread() bool { return Chat.Has(m.Type) && !m.Is(Self|Ignored|Imported) }

// Alerts reports whether the message is meant for the user in person. Private notices are not: they
// come from services and bots.
func (m *Message) Alerts() bool {
	return m.IsUnread() && (m.Is(Mention) || m.Is(Direct) && m.Type != Notice)
}

const (
	columnsAfterID = `m.buffer, b.network, b.name, m.time, m.type, m.flags, m.nick, m.userhost, m.text, m.msgid, m.extra`
	selectMessages = `SELECT m.id, ` + columnsAfterID + ` FROM messages m CROSS JOIN buffers b ON b.id = m.buffer `
)

func scanMessage(rows *sql.Rows) (*Message, error) {
	m := new(Message)
	var kind, flags int64
	var extra string
	err := rows.Scan(&m.ID, &m.BufferID, &m.NetworkID, &m.Target, sqlite.Time(&m.Time), &kind, &flags,
		&m.Nick, &m.Userhost, &m.Text, &m.MsgID, &extra)
	m.Type, m.Flags = Type(kind), Flags(flags)
	if err == nil && extra != "" {
		err = json.Unmarshal([]byte(extra), &m.Extra)
	}
	return m, err
}

// scanShown reads a message as readers see it.
func (s *Store) scanShown(rows *sql.Rows) (*Message, error) {
	m, err := scanMessage(rows)
	return s.Unwrap(m), err
}

// shownTo has a visitor of stored rows see them as readers do.
func (s *Store) shownTo(visit func(*Message) bool) func(*Message) bool {
	return func(m *Message) bool { return visit(s.Unwrap(m)) }
}
