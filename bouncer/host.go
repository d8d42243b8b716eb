package bouncer

import (
	"log/slog"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"lurker/bouncer/link"
	"lurker/bouncer/rpe2e"
	"lurker/history"
	"lurker/internal/dialer"
	"lurker/internal/irctext"
)

// host is the [link.Host] of one link: the way from a network into history, and on to subscribers.
type host struct {
	network *network
	store   *history.Store
	nick    atomic.Value // folded
}

func newHost(n *network, store *history.Store) *host {
	h := &host{network: n, store: store}
	h.nick.Store(irctext.Loose.Fold(n.stored.Load().Settings.Nick))
	return h
}

func (h *host) Emit(from *link.Event) {
	labelOwnLines(from)
	n := h.network
	event := &Event{NetworkID: n.id, Event: *from, NetworkChanged: from.Status != nil}
	entry := history.Entry{Messages: from.Messages, Revisions: from.Revisions, Then: func() { h.show(event) }}
	if status := from.Status; status != nil {
		if err := h.noteOutage(status.State); err != nil {
			h.Log().Warn("could not record an outage", "error", err)
		}
		h.nick.Store(irctext.Loose.Fold(status.Nick))
		n.user.noteStatus(n.id, status)
		if status.State == link.Connected && n.support.Swap(status.Support) != status.Support {
			entry.Casemap = &history.Casemap{NetworkID: n.id, Rule: status.Support.Casemap}
		}
	}
	for _, m := range from.Messages {
		if m.NetworkID = n.id; m.Kind == history.Server {
			m.Target = history.ServerBuffer(n.id)
		}
		h.flag(m)
	}
	h.store.Append(entry)
}

// flag applies the user's ignore and highlight rules.
func (h *host) flag(m *history.Message) {
	if m.Is(history.Self) || m.Kind == history.Server && m.Type != history.Invite {
		return
	}
	preferences := &h.network.user.account.Load().Preferences
	if isIgnored(preferences, m.Nick+"!"+m.Userhost) {
		m.Flags = m.Flags&^history.Mention | history.Ignored
		return
	}
	// Services greet the user by name at every login.
	if !history.Chat.Has(m.Type) || m.Type == history.Notice && m.Kind == history.DM {
		return
	}
	text := irctext.Loose.Fold(irctext.Strip(m.Text))
	mentions := func(word string) bool { return irctext.Mentions(text, irctext.Loose.Fold(strings.TrimSpace(word))) }
	if irctext.Mentions(text, h.nick.Load().(string)) || slices.ContainsFunc(preferences.Highlights, mentions) {
		m.Flags |= history.Mention
	}
}

// show publishes an event once it is stored, with its messages as readers of history would get them.
func (h *host) show(event *Event) {
	hub := &h.network.user.hub
	if !hub.hasSubscribers() {
		return
	}
	appended := event.Messages
	event.Messages = nil
	for _, m := range appended {
		if m.ID != 0 {
			event.Messages = append(event.Messages, h.store.Unwrap(m))
		} else if m.Replay != nil {
			return // Everybody has seen it before.
		}
	}
	hub.publish(event)
}

func (h *host) Memory() link.Memory { return h.network.stored.Load().Memory.Clone() }

func (h *host) Remember(change func(*link.Memory)) { h.network.remember(change) }

func (h *host) LastSeen(target string) time.Time {
	var buffers []*history.Buffer
	if target == "" {
		buffers, _ = h.store.Buffers(h.network.id) // Without an answer there is no gap to fill.
	} else if buffer, _ := h.store.Buffer(h.network.id, target); buffer != nil {
		buffers = append(buffers, buffer)
	}
	if at := slices.IndexFunc(buffers, func(b *history.Buffer) bool { return b.Kind != history.Server && b.LastID != 0 }); at >= 0 {
		// An id tells when its row arrived. A stamp later than that is wrong, and would hide the gap behind it.
		return time.UnixMilli(min(buffers[at].LastTime.UnixMilli(), buffers[at].LastID))
	}
	return time.Time{}
}

// Keyring is loaded by now: no link opens without it.
func (h *host) Keyring() *rpe2e.Keyring { return h.network.keys.Load() }

func (h *host) Dialer() dialer.Dialer {
	b, stored := h.network.user.bouncer, h.network.stored.Load()
	return dialer.Dialer{AllowPrivate: stored.Trusted || b.options.AllowPrivateHosts, Refusal: b.lockdown.Load().check(stored.Settings)}
}

func (h *host) Log() *slog.Logger {
	return slog.With("user", h.network.user.account.Load().Name, "network", h.network.stored.Load().Name)
}
