package bouncer

import (
	"cmp"
	"fmt"
	"strings"

	"lurker/bouncer/rpe2e"
	"lurker/internal/fault"
)

// E2ECommand is a command of [Caller.E2E].
type E2ECommand struct {
	Name, Usage, Help string
	run               func(e2eCall) ([]string, error)
}

// E2ECommands lists the commands, in the order of the help.
func E2ECommands() []E2ECommand {
	return []E2ECommand{
		{"on", "CHANNEL [MODE]", "Encrypt what you say in a channel", e2eOn},
		{"off", "CHANNEL", "Go back to plain text", e2eOff},
		{"mode", "CHANNEL MODE", "Hold requests for your key (normal), drop them (quiet) or grant them (auto-accept)", e2eOn},
		{"status", "[CHANNEL]", "Show who can read whom, and what waits for you", e2eStatus},
		{"list", "[all]", "List the people whose keys are known", e2eList},
		{"fingerprint", "", "Show your own words and fingerprint", e2eFingerprint},
		{"verify", "NICK", "Show somebody's words, to compare with them outside IRC", e2eVerify},
		{"handshake", "CHANNEL NICK", "Ask somebody for their key", e2eHandshake},
		{"accept", "CHANNEL NICK", "Let somebody read you in a channel", e2eAccept},
		{"decline", "CHANNEL NICK", "Keep somebody from reading you in a channel, and from asking again", e2eDecline},
		{"revoke", "NICK", "End all exchange with somebody on this network", e2eRevoke},
		{"unrevoke", "NICK", "Let them ask again", e2eUnrevoke},
		{"reverify", "NICK", "Trust somebody's changed key or host", e2eReverify},
		{"dismiss", "NICK", "Drop the warning of such a change, and keep the old key", e2eDismiss},
		{"forget", "[CHANNEL] NICK [all]", "Drop somebody's key for a channel, or all that is known of them", e2eForget},
		{"rotate", "CHANNEL", "Replace your key for a channel", e2eRotate},
		{"autotrust", "[list|add|remove] [SCOPE] [MASK]", "Grant requests from an ident@host mask; the scope is a channel or global", e2eAutotrust},
		{"help", "", "List these commands", e2eHelp},
	}
}

// reply returns one line, which [Caller.E2E] drops if there is an error.
func reply(err error, format string, args ...any) ([]string, error) {
	return []string{fmt.Sprintf(format, args...)}, err
}

func e2eHelp(e2eCall) (lines []string, _ error) {
	for _, command := range E2ECommands() {
		lines = append(lines, strings.TrimSpace("e2e "+command.Name+" "+command.Usage)+": "+command.Help)
	}
	return append(lines, "CHANNEL is the current one unless you name another. For NICK, an ident@host or a fingerprint does too."), nil
}

var modeEffects = map[rpe2e.Mode]string{
	rpe2e.Normal:     "Requests for your key wait for you to accept them.",
	rpe2e.Quiet:      "Requests for your key are dropped, but for those of people whom you have accepted.",
	rpe2e.AutoAccept: "Anybody in the channel who asks gets your key.",
}

func e2eOn(call e2eCall) ([]string, error) {
	mode := cmp.Or(rpe2e.Mode(strings.ToLower(call.arg(0))), call.keys.Overview().Channel(call.channel).Mode, rpe2e.Normal)
	if mode == "auto" {
		mode = rpe2e.AutoAccept
	} else if modeEffects[mode] == "" {
		return nil, fault.Invalid("the mode must be normal, quiet or auto-accept")
	}
	return reply(call.keys.SetMode(call.channel, mode), "Encryption is on in %s. %s", call.channel, modeEffects[mode])
}

func e2eOff(call e2eCall) ([]string, error) {
	return reply(call.keys.SetMode(call.channel, rpe2e.Off), "Encryption is off in %s: what you say there goes out in the clear.", call.channel)
}

func e2eStatus(call e2eCall) (lines []string, _ error) {
	overview := call.keys.Overview()
	channels := overview.Channels
	if call.channel != "" {
		channels = []rpe2e.ChannelOverview{overview.Channel(call.channel)}
	} else if len(channels) == 0 {
		lines = append(lines, "No channel of this network is encrypted.")
	}
	for _, ch := range channels {
		if ch.Mode == rpe2e.Off {
			lines = append(lines, fmt.Sprintf("Encryption is off in %s.", ch.Name))
		} else {
			lines = append(lines, fmt.Sprintf("Encryption is on in %s (%s). %s", ch.Name, ch.Mode, modeEffects[ch.Mode]))
		}
		for _, person := range ch.People {
			theirKey := "has not shared their key"
			if person.Readable {
				theirKey = "has shared their key"
			}
			lines = append(lines, fmt.Sprintf("%s %s, and %s. Their words are %q.", person.Contact, person.Access.Phrase(), theirKey, person.Key.Words()))
		}
	}
	return append(lines, warnings(overview)...), nil
}

func warnings(overview rpe2e.Overview) (lines []string) {
	for _, change := range overview.Changes {
		lines = append(lines, fmt.Sprintf("Warning: %s. If they confirm it, answer: e2e reverify %s", change.Description, change.Nick))
	}
	return lines
}

func describeKey(owner string, key rpe2e.PublicKey) string {
	return fmt.Sprintf("%s: %s (%s)", owner, key.Words(), key.Fingerprint())
}

func describePeer(peer rpe2e.Peer) string {
	if peer.Revoked {
		return describeKey(peer.String()+", revoked", peer.Key)
	}
	return describeKey(peer.String(), peer.Key)
}

func e2eList(call e2eCall) (lines []string, _ error) {
	for _, peer := range call.keys.Overview().Peers {
		lines = append(lines, describePeer(peer))
	}
	if lines == nil {
		return reply(nil, "Nobody's key is known on this network.")
	}
	return lines, nil
}

func e2eFingerprint(call e2eCall) ([]string, error) {
	return []string{describeKey("You", call.keys.Overview().Identity)}, nil
}

func e2eVerify(call e2eCall) ([]string, error) {
	peer, err := call.keys.Peer(call.link, call.arg(0))
	overview := call.keys.Overview()
	return append([]string{describePeer(peer), describeKey("You", overview.Identity),
		"Compare both with them by phone or in person. If the words differ, somebody is in between: revoke the key."}, warnings(overview)...), err
}

func e2eHandshake(call e2eCall) ([]string, error) {
	return reply(call.keys.Ask(call.link, call.channel, call.arg(0)), "Asked %s for their key to %s.", call.arg(0), call.channel)
}

func e2eAccept(call e2eCall) ([]string, error) {
	peer, err := call.keys.Accept(call.link, call.channel, call.arg(0))
	return reply(err, "Accepted %s in %s.", peer, call.channel)
}

func e2eDecline(call e2eCall) ([]string, error) {
	peer, err := call.keys.Decline(call.link, call.channel, call.arg(0))
	return reply(err, "%s cannot read what you say in %s from now on.", peer, call.channel)
}

func e2eRevoke(call e2eCall) ([]string, error) {
	peer, err := call.keys.Revoke(call.link, call.arg(0))
	return reply(err, "Revoked %s. They cannot read what you say from now on.", peer)
}

func e2eUnrevoke(call e2eCall) ([]string, error) {
	peer, err := call.keys.Unrevoke(call.link, call.arg(0))
	return reply(err, "%s may ask for your key again.", peer)
}

func e2eReverify(call e2eCall) ([]string, error) {
	contact, err := call.keys.Reverify(call.link, call.arg(0))
	return reply(err, "%s is now known by the words %q. A new key has to be accepted anew.", contact, contact.Key.Words())
}

func e2eDismiss(call e2eCall) ([]string, error) {
	contact, err := call.keys.Dismiss(call.link, call.arg(0))
	return reply(err, "Dismissed the change for %s.", contact)
}

func e2eForget(call e2eCall) ([]string, error) {
	switch {
	case strings.TrimLeft(call.arg(1), "-") == "all":
		peer, err := call.keys.Forget(call.link, call.arg(0))
		return reply(err, "Forgot %s. The next key from there counts as the first.", peer)
	case call.arg(1) != "" || call.channel == "":
		return nil, fault.Invalid("write it as: e2e forget CHANNEL NICK, or: e2e forget NICK all")
	}
	peer, err := call.keys.ForgetKey(call.link, call.channel, call.arg(0))
	return reply(err, "Forgot the key of %s to %s.", peer, call.channel)
}

func e2eRotate(call e2eCall) ([]string, error) {
	return reply(call.keys.Rotate(call.channel), "Your next message in %s will have a new key.", call.channel)
}

func e2eAutotrust(call e2eCall) (lines []string, _ error) {
	rule, isGlobal := rpe2e.Rule{Channel: call.channel, Mask: call.arg(1)}, call.arg(1) == "global"
	if isGlobal {
		rule = rpe2e.Rule{Mask: call.arg(2)}
	}
	describe := func(rule rpe2e.Rule) string {
		return fmt.Sprintf("Requests from %s are granted in %s.", rule.Mask, cmp.Or(rule.Channel, "every channel of this network"))
	}
	switch action := cmp.Or(call.arg(0), "list"); {
	case action == "add" && strings.Contains(rule.Mask, "@") && !strings.Contains(rule.Mask, "!") && len(rule.Mask) <= 200 && (isGlobal || rule.Channel != ""):
		return []string{describe(rule)}, call.keys.AddRule(rule)
	case action == "remove" && rule.Mask != "":
		return reply(call.keys.RemoveRules(rule.Mask), "Removed. Those whom it has accepted can read you until you decline or revoke them.")
	case action != "list":
		return nil, fault.Invalid("write it as: e2e autotrust add CHANNEL|global ident@host, or: e2e autotrust remove ident@host; * and ? are wildcards")
	}
	for _, rule := range call.keys.Overview().Rules {
		lines = append(lines, describe(rule))
	}
	if lines == nil {
		return reply(nil, "There are no rules on this network.")
	}
	return lines, nil
}
