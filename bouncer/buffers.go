package bouncer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/agnivade/levenshtein"

	"lurker/history"
	"lurker/internal/accounts"
	"lurker/internal/fault"
	"lurker/internal/irctext"
)

// Buffers lists a network's buffers, or with the id 0 all: by network, and then newest first.
func (c *Caller) Buffers(network int64) ([]*history.Buffer, error) {
	store, err := c.visibleHistory(accounts.Read, network)
	if err != nil {
		return nil, err
	}
	buffers, err := store.Buffers(network)
	return slices.DeleteFunc(buffers, func(b *history.Buffer) bool { return !c.sees(b.NetworkID, b.Name) }), err
}

// Targets lists a network's conversations by their latest line, as [history.Store.Targets] does.
func (c *Caller) Targets(network int64, types history.Types, after, before time.Time) ([]history.Target, error) {
	store, err := c.networkHistory(accounts.Read, network)
	if err != nil {
		return nil, err
	}
	return store.Targets(network, types, after, before)
}

// FindBuffer returns the buffer that a network would call target, or nil.
func (c *Caller) FindBuffer(network int64, target string) (*history.Buffer, error) {
	target = strings.TrimSpace(target)
	store, err := c.historyFor(accounts.Read, network, target)
	if err != nil {
		return nil, err
	} else if target == "" {
		return nil, fault.Invalid("target must be a channel or a nick, and it is blank")
	}
	buffer, err := store.Buffer(network, target)
	if buffer != nil && !c.sees(network, buffer.Name) {
		return nil, err
	}
	return buffer, err
}

// NeedBuffer is [Caller.FindBuffer] for a target that must have a buffer.
func (c *Caller) NeedBuffer(network int64, target string) (*history.Buffer, error) {
	buffer, err := c.FindBuffer(network, target)
	if buffer != nil || err != nil {
		return buffer, err
	}
	hint, _ := c.TargetHint(network, target)
	return nil, fault.New(fault.NotFound, "%s", hint)
}

// Buffer returns a buffer by its id.
func (c *Caller) Buffer(id int64) (*history.Buffer, error) {
	_, buffer, err := c.buffer(accounts.Read, id)
	return buffer, err
}

func (c *Caller) buffer(scope accounts.Scope, id int64) (*history.Store, *history.Buffer, error) {
	store, err := c.visibleHistory(scope, 0)
	if err != nil {
		return nil, nil, err
	}
	buffer, err := store.BufferByID(id)
	if err == nil && !c.sees(buffer.NetworkID, buffer.Name) {
		return nil, nil, fault.New(fault.NotFound, "there is no such buffer")
	}
	return store, buffer, err
}

// Page returns a window of a buffer that this caller has looked up.
func (c *Caller) Page(buffer *history.Buffer, window history.Window) (history.Page, error) {
	store, err := c.historyFor(accounts.Read, buffer.NetworkID, buffer.Name)
	if err != nil {
		return history.Page{}, err
	}
	return store.Page(buffer.ID, window)
}

// Message returns a message by its id.
func (c *Caller) Message(id int64) (*history.Message, error) {
	store, err := c.history(accounts.Read, 0)
	if err != nil {
		return nil, err
	}
	return store.Message(id)
}

// MessageByMsgID returns the message of a buffer that the network knows by msgid, or nil.
func (c *Caller) MessageByMsgID(buffer *history.Buffer, msgid string) (*history.Message, error) {
	store, err := c.historyFor(accounts.Read, buffer.NetworkID, buffer.Name)
	if err != nil {
		return nil, err
	}
	return store.MessageByMsgID(buffer.ID, msgid)
}

func (c *Caller) announceBuffer(buffer *history.Buffer, err error) (*history.Buffer, error) {
	if err == nil {
		c.user.hub.publish(&Event{NetworkID: buffer.NetworkID, Buffer: buffer})
	}
	return buffer, err
}

// TargetHint says that a target has no buffer on a network (or for the id 0 on any), and names the closest.
func (c *Caller) TargetHint(network int64, target string) (string, error) {
	const most, furthest = 3, 2
	buffers, err := c.Buffers(network)
	core := func(name string) string {
		return irctext.Loose.Fold(strings.TrimLeft(irctext.Truncate(name, 100), "#&"))
	}
	wanted := core(strings.TrimSpace(target))
	distance := func(b *history.Buffer) int {
		name := core(b.Name)
		if d := levenshtein.ComputeDistance(wanted, name); d <= furthest || len(wanted) < 3 || !strings.Contains(name, wanted) {
			return d
		}
		return furthest
	}
	buffers = slices.DeleteFunc(buffers, func(b *history.Buffer) bool { return b.Kind == history.Server || distance(b) > furthest })
	slices.SortStableFunc(buffers, func(a, b *history.Buffer) int { return cmp.Compare(distance(a), distance(b)) })
	var names []string
	for _, b := range buffers[:min(most, len(buffers))] {
		names = append(names, b.Name)
	}
	hint := fmt.Sprintf("There is no history for %s.", irctext.Truncate(target, 100))
	if len(names) > 0 {
		hint += " Did you mean " + strings.Join(names, " or ") + "?"
	}
	return hint, err
}
