package rig

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// Bouncer is the usual cast: user ada has the network "net", where she is wren and joins #tea.
type Bouncer struct {
	*Product
	*Network
}

// Prepare sets up a Bouncer on the IRC server at url without starting it. The flags are those of `network add`.
// Pacing is out of the way unless they set it, and a --join among them replaces #tea.
func Prepare(t testing.TB, url string, flags ...string) *Bouncer {
	t.Helper()
	p := New(t)
	flags = slices.Concat([]string{"--send-burst", "1000", "--send-rate", "1000"}, flags)
	if !slices.Contains(flags, "--join") {
		flags = append(flags, "--join", "#tea")
	}
	return &Bouncer{p, p.AddUser("ada").On(p.AddNetwork("ada", "net", url, flags...))}
}

// Boot prepares a Bouncer, starts it and waits until it is in #tea.
func Boot(t testing.TB, url string, flags ...string) *Bouncer {
	t.Helper()
	b := Prepare(t, url, flags...)
	b.Start()
	b.AwaitJoined("#tea")
	return b
}

// Network is one network as an MCP caller sees it. Its calls carry the networkId.
type Network struct {
	ID           int64
	ServerBuffer string
	Caller       *MCP
}

// On binds the caller to a network.
func (m *MCP) On(id int64) *Network { return &Network{id, fmt.Sprint(":server:", id), m} }

// Args puts the networkId before a tool's other arguments.
func (n *Network) Args(args ...any) []any { return append([]any{"networkId", n.ID}, args...) }

// Call is [MCP.Call] on this network.
func (n *Network) Call(tool string, args ...any) JSON {
	n.Caller.t.Helper()
	return n.Caller.Call(tool, n.Args(args...)...)
}

// Begin is [MCP.Begin] on this network.
func (n *Network) Begin(tool string, args ...any) (finish func() JSON) {
	n.Caller.t.Helper()
	return n.Caller.Begin(tool, n.Args(args...)...)
}

// OK calls a tool that must answer ok:true.
func (n *Network) OK(tool string, args ...any) JSON {
	n.Caller.t.Helper()
	return n.Call(tool, args...).Want(`{"ok":true}`)
}

// Declines calls a tool that must answer ok:false with this error code.
func (n *Network) Declines(code, tool string, args ...any) JSON {
	n.Caller.t.Helper()
	return n.Call(tool, args...).Want(`{"ok":false,"error":%q}`, code)
}

// Error is [MCP.Error] on this network.
func (n *Network) Error(tool string, args ...any) JSON {
	n.Caller.t.Helper()
	return n.Caller.Error(tool, n.Args(args...)...)
}

// State returns the network's entry in list_networks.
func (n *Network) State() JSON {
	n.Caller.t.Helper()
	return n.Caller.Call("list_networks").At(fmt.Sprintf("#(id==%d)", n.ID))
}

// Buffers returns the names of the channels and DMs, sorted.
func (n *Network) Buffers() []string {
	n.Caller.t.Helper()
	return slices.Sorted(slices.Values(n.Call("list_buffers").Strings("#.target")))
}

// History returns a buffer's newest 500 rows, oldest first.
func (n *Network) History(target string) JSON {
	n.Caller.t.Helper()
	return n.Call("recent_messages", "target", target, "limit", 500).At("messages")
}

// Texts returns what was said in a buffer, leaving out joins, errors and the like.
func (n *Network) Texts(target string) (texts []string) {
	n.Caller.t.Helper()
	for _, row := range n.History(target).Array() {
		if slices.Contains([]string{"message", "action", "notice"}, row.Get("type").Str) {
			texts = append(texts, row.Get("text").Str)
		}
	}
	return texts
}

// Search returns the texts that a query finds, newest first.
func (n *Network) Search(query string, args ...any) []string {
	n.Caller.t.Helper()
	return n.Call("search_messages", append([]any{"query", query}, args...)...).Texts()
}

// Members returns who is in a channel, as in "otto+ov pia(away) wren". It is empty when we are not.
func (n *Network) Members(channel string) string {
	n.Caller.t.Helper()
	var members []string
	for _, member := range n.Call("list_members", "channel", channel).Get("members").Array() {
		entry := member.Get("nick").Str + "+"
		for _, mode := range member.Get("modes").Array() {
			entry += mode.Str
		}
		entry = strings.TrimSuffix(entry, "+")
		if member.Get("away").Bool() {
			entry += "(away)"
		}
		members = append(members, entry)
	}
	return strings.Join(members, " ")
}

// AwaitMembers waits until [Network.Members] returns want.
func (n *Network) AwaitMembers(channel, want string) {
	n.Caller.t.Helper()
	Becomes(n.Caller.t, func() string { return n.Members(channel) }, want)
}

// AwaitConnected waits until the network is connected, or is not.
func (n *Network) AwaitConnected(want bool) {
	n.Caller.t.Helper()
	n.await(fmt.Sprint("connected:", want), n.State, func(state JSON) bool { return state.Get("connected").Bool() == want })
}

// AwaitError waits until the network's last error mentions part, in any case.
func (n *Network) AwaitError(part string) {
	n.Caller.t.Helper()
	n.await("an error about "+part, n.State, func(state JSON) bool {
		return strings.Contains(strings.ToLower(state.Get("error").Str), strings.ToLower(part))
	})
}

// AwaitJoined waits until the network is connected and the channel has members.
func (n *Network) AwaitJoined(channel string) {
	n.Caller.t.Helper()
	n.await("the members of "+channel, n.State, func(state JSON) bool {
		return state.Get("connected").Bool() && n.Members(channel) != ""
	})
}

// AwaitRow waits for a row that meets a gjson condition such as `type=="kick"`, and returns the first.
func (n *Network) AwaitRow(target, condition string) JSON {
	n.Caller.t.Helper()
	path := "#(" + condition + ")"
	history := func() JSON { return n.History(target) }
	return n.await(condition, history, func(rows JSON) bool { return rows.Get(path).Exists() }).At(path)
}

// AwaitText waits for a row with this text, and returns the first.
func (n *Network) AwaitText(target, text string) JSON {
	n.Caller.t.Helper()
	return n.AwaitRow(target, fmt.Sprintf("text==%q", text))
}

func (n *Network) await(what string, read func() JSON, holds func(JSON) bool) (last JSON) {
	n.Caller.t.Helper()
	if !poll(func() bool { last = read(); return holds(last) }) {
		n.Caller.t.Fatalf("waited %v for %s in %s: %s", Patience, what, last.origin, tail(last.Raw))
	}
	return last
}
