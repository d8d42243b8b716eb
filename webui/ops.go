package webui

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/a-h/templ"

	"lurker/bouncer/link"
	"lurker/bouncer/rpe2e"
	"lurker/history"
	"lurker/internal/fault"
	"lurker/internal/irctext"
)

// ops are what a tab can call.
var ops = map[string]func(*socket, context.Context, args) (any, error){
	"ping":     func(*socket, context.Context, args) (any, error) { return nil, nil },
	"view":     (*socket).view,
	"page":     (*socket).page,
	"channel":  (*socket).channel,
	"input":    (*socket).input,
	"fragment": (*socket).fragment,
	"typing":   (*socket).typing,
	"locate": func(s *socket, _ context.Context, a args) (any, error) {
		m, err := s.caller.Message(a.id("message"))
		if err != nil {
			return nil, err
		}
		return m.BufferID, nil
	},
	"server": func(s *socket, ctx context.Context, a args) (any, error) {
		buffer, err := s.caller.OpenBuffer(ctx, a.id("network"), "")
		if err != nil {
			return nil, err
		}
		return s.bufferView(buffer), nil
	},
	"read": func(s *socket, ctx context.Context, a args) (any, error) {
		return nothing(s.caller.MarkRead(ctx, a.id("buffer"), a.id("message")))
	},
	"bookmark": func(s *socket, ctx context.Context, a args) (any, error) {
		return nil, s.caller.SetBookmark(ctx, a.id("message"), a.is("saved"))
	},
	"react": func(s *socket, ctx context.Context, a args) (any, error) {
		return nil, s.caller.React(ctx, a.id("message"), a["text"])
	},
	"topic": func(s *socket, ctx context.Context, a args) (any, error) {
		return nothing(s.caller.SetTopic(ctx, a.id("network"), a["channel"], a["text"]))
	},
	"note": func(s *socket, ctx context.Context, a args) (any, error) {
		return nothing(s.caller.SetNote(ctx, a.id("network"), a["nick"], a["text"]))
	},
	"relay": func(s *socket, ctx context.Context, a args) (any, error) {
		if pattern := strings.TrimSpace(a["pattern"]); pattern != "" && !history.UsablePattern(pattern) {
			return nil, fault.Invalid("a pattern needs both {nick} and {message}")
		}
		return nothing(s.caller.SetRelay(ctx, a.id("network"), a["nick"], a.is("marked"), a["pattern"]))
	},
}

func nothing[T any](_ T, err error) (any, error) { return nil, err }

func render(ctx context.Context, component templ.Component) (string, error) {
	html, err := templ.ToGoHTML(ctx, component)
	return string(html), err
}

// view says which buffer the tab shows, if any, and whether anybody is looking.
func (s *socket) view(_ context.Context, a args) (any, error) {
	s.inView.Store(a.is("visible"))
	buffer, _ := s.caller.Buffer(a.id("buffer"))
	s.viewing.Store(cmp.Or(buffer, new(history.Buffer)))
	return nil, nil
}

type channelView struct {
	Joined  bool         `json:"joined"`
	Topic   string       `json:"topic"` // HTML
	Members []memberView `json:"members"`
	// Requests counts the people who wait for the user's decision on a key.
	Requests int `json:"requests"`
}

type memberView struct {
	Nick   string `json:"nick"`
	Rank   string `json:"rank,omitempty"`
	Colour int    `json:"colour"`
	Away   bool   `json:"away,omitempty"`
}

func (s *socket) channel(ctx context.Context, a args) (any, error) {
	p, err := s.place(a)
	if err != nil {
		return nil, err
	}
	channel, err := s.caller.Channel(ctx, p.network.ID, p.buffer.Name)
	if fault.Is(err, "not-in-channel") || fault.Is(err, "not-connected") {
		return channelView{Members: []memberView{}}, nil
	} else if err != nil {
		return nil, err
	}
	support := p.network.Support
	rank := func(m link.Member) int { return strings.IndexAny(support.RankModes+" ", m.Modes+" ") }
	slices.SortStableFunc(channel.Members, func(a, b link.Member) int { return cmp.Compare(rank(a), rank(b)) })
	view := channelView{Joined: true, Members: make([]memberView, len(channel.Members)), Requests: p.keyRequests()}
	for i, m := range channel.Members {
		view.Members[i] = memberView{m.Nick, irctext.Truncate(support.Symbols(m.Modes), 1), nickColour(m.Nick), m.Away}
	}
	view.Topic, err = render(ctx, formatted(channel.Topic, nil))
	return view, err
}

func (p place) keyRequests() (count int) {
	if !p.caller.IsEncrypted(p.network.ID, p.buffer.Name) {
		return 0
	}
	overview, _ := p.caller.Encryption(p.network.ID) // An app is not told of them.
	for _, channel := range overview.Channels {
		for _, person := range channel.People {
			if person.Access == rpe2e.Asking && p.network.Support.Casemap.Equal(channel.Name, p.buffer.Name) {
				count++
			}
		}
	}
	return count + len(overview.Changes)
}

func (s *socket) typing(ctx context.Context, a args) (any, error) {
	buffer, err := s.caller.Buffer(a.id("buffer"))
	if err != nil {
		return nil, err
	}
	return nil, s.caller.SetTyping(ctx, buffer, a.is("active"))
}
