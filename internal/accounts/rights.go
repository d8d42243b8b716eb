package accounts

import (
	"cmp"
	"slices"
	"time"

	"lurker/internal/fault"
	"lurker/internal/irctext"
)

// Scope is how much a credential may do.
type Scope string

// The scopes, each of which includes those before it.
const (
	Read      Scope = "read"
	ReadWrite Scope = "read-write"
	// Manage reaches settings and credentials. It is for the user in person, and no token has it.
	Manage Scope = "manage"
)

// Covers reports whether s allows all that needed does.
func (s Scope) Covers(needed Scope) bool {
	return s == needed || s == Manage || s == ReadWrite && needed == Read
}

// Toolset is a group of tools that a token has only if it was chosen.
type Toolset string

// The toolsets.
const (
	Assistant Toolset = "assistant"
	Uproar    Toolset = "uproar"
)

const (
	// DefaultWritesPerMinute stops a runaway loop, and nothing that a person would ask for.
	DefaultWritesPerMinute = 300
	maxPlaces              = 100
	maxTarget              = 200
)

// Place is a network, or one buffer of it.
type Place struct {
	NetworkID int64  `json:"networkId"`
	Target    string `json:"target,omitempty"`
}

// Rights are what the holder of an API token or an OAuth grant may do.
type Rights struct {
	Scope    Scope     `json:"scope"`
	Toolsets []Toolset `json:"toolsets,omitempty"`

	Only            []Place   `json:"only,omitempty"` // if there are any, nothing else can be seen or touched
	NoRaw           bool      `json:"noRaw,omitempty"`
	Ask             bool      `json:"ask,omitempty"` // every write waits for the user's approval
	Expires         time.Time `json:"expires,omitzero"`
	WritesPerMinute int       `json:"writesPerMinute,omitempty"` // 0 for the default
}

// Check returns an error unless a token may be given these rights.
func (r Rights) Check() error {
	switch {
	case r.Scope != Read && r.Scope != ReadWrite:
		return fault.Invalid("the scope must be read or read-write, not %q", r.Scope)
	case r.Expired():
		return fault.Invalid("the expiry must lie in the future")
	case r.WritesPerMinute < 0:
		return fault.Invalid("the writes per minute must be 1 or more")
	case len(r.Only) > maxPlaces:
		return fault.Invalid("a token can be limited to %d networks and buffers", maxPlaces)
	}
	for _, toolset := range r.Toolsets {
		if toolset != Assistant && toolset != Uproar {
			return fault.Invalid("a toolset is %s or %s, not %q", Assistant, Uproar, toolset)
		}
	}
	for _, place := range r.Only {
		if place.Target != "" && (!irctext.IsToken(place.Target) || len(place.Target) > maxTarget) {
			return fault.Invalid("%q is not a channel or a nick", irctext.Truncate(place.Target, maxTarget))
		}
	}
	return nil
}

// Has reports whether a toolset may be used. Uproar's tools name places in ways that Only cannot check.
func (r Rights) Has(toolset Toolset) bool {
	return slices.Contains(r.Toolsets, toolset) && (toolset != Uproar || len(r.Only) == 0)
}

// AllowsRaw reports whether raw lines, mode changes and messages to services may be sent.
func (r Rights) AllowsRaw() bool { return !r.NoRaw && len(r.Only) == 0 }

// Expired reports whether the rights have run out.
func (r Rights) Expired() bool { return !r.Expires.IsZero() && !time.Now().Before(r.Expires) }

// WriteLimit returns how many writes are allowed in any minute.
func (r Rights) WriteLimit() int { return cmp.Or(r.WritesPerMinute, DefaultWritesPerMinute) }

// HasLimits reports whether any guard rail is set.
func (r Rights) HasLimits() bool {
	return !r.AllowsRaw() || r.Ask || !r.Expires.IsZero() || r.WriteLimit() < DefaultWritesPerMinute
}
