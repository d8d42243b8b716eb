package listener

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"lurker/bouncer/link"
	"lurker/internal/irctext"
)

// capSet is a set of capabilities.
type capSet uint32

const (
	capAccountNotify capSet = 1 << iota
	capAccountTag
	capAwayNotify
	capBatch
	capCapNotify
	capChghost
	capChathistory
	capEventPlayback
	capReadMarker
	capEchoMessage
	capExtendedJoin
	capInviteNotify
	capLabeledResponse
	capMessageTags
	capMultiPrefix
	capSASL
	capServerTime
	capSetname
	capNetworks
	capNetworksNotify
	capSearch
	capUserhostInNames
	capSelfMessage

	// A client that has these stops asking, so they are withdrawn on a network that lacks them.
	capsOfNetwork = capAccountNotify | capAwayNotify | capSetname
)

var capsByName = map[string]capSet{
	"account-notify":                  capAccountNotify,
	"account-tag":                     capAccountTag,
	"away-notify":                     capAwayNotify,
	"batch":                           capBatch,
	"cap-notify":                      capCapNotify,
	"chghost":                         capChghost,
	"draft/chathistory":               capChathistory,
	"draft/event-playback":            capEventPlayback,
	"draft/read-marker":               capReadMarker,
	"echo-message":                    capEchoMessage,
	"extended-join":                   capExtendedJoin,
	"invite-notify":                   capInviteNotify,
	"labeled-response":                capLabeledResponse,
	"message-tags":                    capMessageTags,
	"multi-prefix":                    capMultiPrefix,
	"sasl":                            capSASL,
	"server-time":                     capServerTime,
	"setname":                         capSetname,
	"soju.im/bouncer-networks":        capNetworks,
	"soju.im/bouncer-networks-notify": capNetworksNotify,
	"soju.im/search":                  capSearch,
	"userhost-in-names":               capUserhostInNames,
	"znc.in/self-message":             capSelfMessage,
}

// has reports whether the set holds any of these.
func (s capSet) has(caps capSet) bool { return s&caps != 0 }

func (s capSet) names() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(capsByName)), func(name string) bool { return !s.has(capsByName[name]) })
}

func (c *client) onCap(r *request) error {
	switch subcommand := strings.ToUpper(r.Params[0]); subcommand {
	case "LS":
		c.negotiating = true
		names := (^c.withdrawn).names()
		if version, _ := strconv.Atoi(r.Param(1)); version >= 302 {
			c.version302, c.caps = true, c.caps|capCapNotify
			names[slices.Index(names, "sasl")] += "=" + strings.Join(slices.Sorted(maps.Keys(mechanisms)), ",")
		}
		c.numeric("CAP", subcommand, strings.Join(names, " ")) // They fit one line.
	case "LIST":
		c.numeric("CAP", subcommand, strings.Join(c.caps.names(), " "))
	case "REQ":
		c.negotiating = true
		c.requestCaps(strings.Join(r.Params[1:], " "))
	case "END":
		c.negotiating = false
	default:
		c.numeric("410", r.Params[0], "Invalid CAP command")
	}
	return nil
}

func (c *client) requestCaps(list string) {
	caps := c.caps
	for entry := range strings.FieldsSeq(list) {
		name, off := strings.CutPrefix(entry, "-")
		switch one := capsByName[name]; {
		case one == 0, !off && c.withdrawn.has(one), off && one == capCapNotify && c.version302:
			c.numeric("CAP", "NAK", irctext.Truncate(list, 450))
			return
		case off:
			caps &^= one
		default:
			caps |= one
		}
	}
	c.numeric("CAP", "ACK", strings.TrimSpace(list))
	added := caps &^ c.caps
	if c.caps = caps; added.has(capNetworksNotify) && c.isAttached() {
		c.startNetworkNotices()
	}
}

// followCaps withdraws what the network cannot back, and offers it again when it can.
func (c *client) followCaps() {
	if c.status.State != link.Connected || !c.caps.has(capCapNotify) {
		return
	}
	lacking := capsOfNetwork
	for name := range c.status.Caps {
		lacking &^= capsByName[name]
	}
	for subcommand, changed := range map[string]capSet{"DEL": lacking &^ c.withdrawn, "NEW": c.withdrawn &^ lacking} {
		if changed != 0 {
			c.numeric("CAP", subcommand, strings.Join(changed.names(), " "))
		}
	}
	c.withdrawn, c.caps = lacking, c.caps&^lacking
}
