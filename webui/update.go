package webui

import (
	"cmp"
	"context"
	"slices"
	"time"

	"lurker/bouncer"
	"lurker/bouncer/link"
	"lurker/history"
	"lurker/internal/irctext"
)

const (
	// The first event after a lull goes out at once. Those behind it are gathered for this long.
	updateInterval = 40 * time.Millisecond
	// For more new rows than this at once, the tab reads history at its own pace.
	maxPushedRows = 300
)

// update is what has changed for a tab. The first one says everything.
type update struct {
	Version  string        `json:"version,omitempty"` // of the script; set in the first
	Account  *accountView  `json:"account,omitempty"`
	Networks []networkView `json:"networks,omitzero"` // all of them
	Buffers  []bufferView  `json:"buffers,omitempty"`

	// The rest concerns the buffer that the tab is viewing.
	Viewing int64           `json:"viewing"`
	Rows    string          `json:"rows,omitempty"`    // HTML
	Revised string          `json:"revised,omitempty"` // likewise
	Deleted []int64         `json:"deleted,omitempty"`
	Stale   bool            `json:"stale,omitempty"`   // its rows must be read again
	Channel bool            `json:"channel,omitempty"` // its members, topic or modes have changed
	Typing  map[string]bool `json:"typing,omitempty"`  // by nick
	Marks   bool            `json:"marks,omitempty"`   // the notes, bookmarks or mentions have changed, anywhere
}

type accountView struct {
	Paused    bool           `json:"paused"`
	Approvals int            `json:"approvals"`
	Options   map[string]any `json:"options"`
}

type networkView struct {
	ID       int64      `json:"id"`
	Name     string     `json:"name"`
	State    link.State `json:"state"`
	Error    string     `json:"error"`
	Nick     string     `json:"nick"`
	Away     bool       `json:"away"`
	Settings string     `json:"settings"` // the path of its page
	Replies  bool       `json:"replies"`
	Reacts   bool       `json:"reacts"`
	Types    bool       `json:"types"`
}

type bufferView struct {
	ID        int64        `json:"id"`
	Network   int64        `json:"network"`
	Name      string       `json:"name"`
	Kind      history.Kind `json:"kind"`
	LastID    int64        `json:"lastId"`
	ReadID    int64        `json:"readId"`
	Unread    int          `json:"unread"`
	Mentions  int          `json:"mentions"`
	Closed    bool         `json:"closed,omitempty"`
	Muted     bool         `json:"muted,omitempty"`
	Encrypted bool         `json:"encrypted,omitempty"`
}

func (s *socket) bufferView(b *history.Buffer) bufferView {
	return bufferView{b.ID, b.NetworkID, b.Name, b.Kind, b.LastID, b.ReadID, b.Unread, b.Mentions, b.Closed, b.Muted,
		b.Kind == history.Channel && s.caller.IsEncrypted(b.NetworkID, b.Name)}
}

// changes is what a run of events has touched.
type changes struct {
	update
	account, networks, allBuffers bool
	buffers                       map[int64]bool
	rows, revised                 []*history.Message
}

// follow keeps the tab up to date until the subscription ends.
func (s *socket) follow(ctx context.Context, events *bouncer.Subscription) error {
	c := &changes{update: update{Version: assetVersion()}, account: true, networks: true, allBuffers: true}
	for {
		if !c.isEmpty() {
			if err := s.describe(ctx, c); err != nil {
				return err
			} else if err := s.send(ctx, c.update); err != nil {
				return err
			}
			time.Sleep(updateInterval)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-events.Ready():
		}
		taken, err := events.Take()
		if err != nil {
			return err
		}
		viewing := s.viewing.Load()
		c = &changes{update: update{Viewing: viewing.ID, Typing: map[string]bool{}}, buffers: map[int64]bool{}}
		for _, event := range taken {
			c.take(event, viewing)
			if nick, active := typist(event, viewing); nick != "" && !s.caller.IgnoresSender(event.Line.Prefix.String()) {
				c.Typing[nick] = active
			}
		}
	}
}

func (c *changes) isEmpty() bool {
	return !c.account && !c.networks && !c.allBuffers && !c.Channel && !c.Marks && len(c.buffers)+len(c.Typing) == 0
}

func (c *changes) take(event *bouncer.Event, viewing *history.Buffer) {
	here := event.NetworkID == viewing.NetworkID
	isViewed := func(name string) bool { return here && irctext.Loose.Equal(name, viewing.Name) }
	c.account = c.account || event.AccountChanged || event.Approval != nil
	c.networks = c.networks || event.NetworkChanged
	c.allBuffers = c.allBuffers || event.EncryptionChanged
	c.Channel = c.Channel || here && (event.NetworkChanged || event.EncryptionChanged) || slices.ContainsFunc(event.Changed, isViewed)
	c.Marks = c.Marks || event.NickInfo != nil || event.Bookmark != nil || event.Rewritten
	c.Stale = c.Stale || here && event.NickInfo != nil // A relay mark changes who said what.
	if event.Buffer != nil {
		c.buffers[event.Buffer.ID] = true
		c.Stale = c.Stale || event.Rewritten && event.Buffer.ID == viewing.ID
	}
	if m := event.Bookmark; m != nil && m.BufferID == viewing.ID {
		c.revised = append(c.revised, m)
	}
	for _, m := range event.Messages {
		c.Marks = c.Marks || m.Is(history.Mention)
		if c.buffers[m.BufferID] = true; m.BufferID == viewing.ID {
			c.rows = append(c.rows, m)
			c.Typing[m.Nick] = false
		}
	}
	for _, revision := range event.Revisions {
		if m := revision.Result; m != nil {
			if c.buffers[m.BufferID] = true; revision.Delete {
				c.Deleted = append(c.Deleted, m.ID)
			} else if m.BufferID == viewing.ID {
				c.revised = append(c.revised, m)
			}
		}
	}
}

// typist returns who has begun or ceased to type in a buffer, if the event tells of that.
func typist(event *bouncer.Event, buffer *history.Buffer) (nick string, active bool) {
	line := event.Line
	if line == nil || line.Prefix == nil || line.Tags[bouncer.TypingTag] == "" || event.Origin != nil || event.NetworkID != buffer.NetworkID {
		return "", false
	}
	target := line.Param(0)
	if buffer.Kind == history.DM && !irctext.DefaultSupport.IsChannel(target) {
		target = line.Name
	}
	if !irctext.Loose.Equal(target, buffer.Name) {
		return "", false
	}
	return line.Name, line.Tags[bouncer.TypingTag] == "active"
}

// describe completes the update with the present state of what has changed.
func (s *socket) describe(ctx context.Context, c *changes) error {
	if c.account {
		waiting, _ := s.caller.Approvals() // An app is not told of them.
		c.Account = &accountView{s.caller.Account().Paused, len(waiting), appearanceOf(s.caller)}
	}
	if c.networks {
		networks, err := s.caller.Networks()
		if err != nil {
			return err
		}
		c.Networks = make([]networkView, len(networks))
		for i, n := range networks {
			c.Networks[i] = networkView{n.ID, n.Name, n.State, n.Error, n.Nick, n.Away, networkPath(n),
				n.Relays(bouncer.ReplyTag), n.Relays(bouncer.ReactTag), n.Relays(bouncer.TypingTag)}
		}
	}
	for _, buffer := range s.changedBuffers(c) {
		c.Buffers = append(c.Buffers, s.bufferView(buffer))
		if viewing := s.viewing.Load(); viewing.ID == buffer.ID { // It may have a new name.
			s.viewing.CompareAndSwap(viewing, buffer)
		}
	}
	if c.Stale = c.Stale || len(c.rows) > maxPushedRows; c.Stale {
		return nil
	}
	types := shownTypes(s.caller)
	c.rows = slices.DeleteFunc(c.rows, func(m *history.Message) bool { return m.Is(history.Ignored) || !types.Has(m.Type) })
	var rowsErr, revisedErr error
	c.Rows, rowsErr = render(ctx, rows(s.caller, c.rows))
	c.Revised, revisedErr = render(ctx, rows(s.caller, c.revised))
	return cmp.Or(rowsErr, revisedErr)
}

// changedBuffers leaves out what cannot be read. The network's state tells of failing storage.
func (s *socket) changedBuffers(c *changes) (buffers []*history.Buffer) {
	if c.allBuffers {
		buffers, _ = s.caller.Buffers(0)
		return buffers
	}
	for id := range c.buffers {
		if buffer, err := s.caller.Buffer(id); err == nil {
			buffers = append(buffers, buffer)
		}
	}
	return buffers
}
