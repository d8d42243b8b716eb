package webui

import (
	"cmp"
	"slices"
	"strings"

	"lurker/bouncer"
	"lurker/history"
)

type command struct {
	name, usage, help string
	run               func(*input) error
}

// commands are the composer's slash commands, in the order of the help.
var commands = []command{
	{"join", "CHANNEL [KEY]", "Join a channel", join},
	{"part", "[CHANNEL] [REASON]", "Leave a channel", part},
	{"close", "", "Leave this conversation and hide it; its history stays", func(in *input) error { return in.caller.CloseBuffer(in.ctx, in.buffer.ID) }},
	{"msg", "TARGET TEXT", "Say something to somebody else", sayTo(history.Privmsg)},
	{"query", "NICK [TEXT]", "Open a private conversation", query},
	{"me", "TEXT", "Describe what you do", func(in *input) error { return in.say(history.Action, "") }},
	{"notice", "TARGET TEXT", "Send a notice", sayTo(history.Notice)},
	{"ns", "TEXT", "Say something to NickServ", sayToService("NickServ")},
	{"cs", "TEXT", "Say something to ChanServ", sayToService("ChanServ")},
	{"nick", "NICK", "Change your nick", func(in *input) error { return sent(in.caller.SetNick(in.ctx, in.network.ID, in.rest)) }},
	{"away", "[MESSAGE]", "Mark yourself away on every network", func(in *input) error { return away(in, cmp.Or(in.rest, "Away")) }},
	{"back", "", "Undo that", func(in *input) error { return away(in, "") }},
	{"whois", "NICK", "Show somebody's card", whois},
	{"topic", "[CHANNEL] [TEXT]", "Show or set the topic", topic},
	{"mode", "[TARGET] [MODES]", "Show or change modes", mode},
	{"op", "NICK…", "Make somebody an operator", setModes("+", "o")},
	{"deop", "NICK…", "Undo that", setModes("-", "o")},
	{"voice", "NICK…", "Give somebody a voice", setModes("+", "v")},
	{"devoice", "NICK…", "Undo that", setModes("-", "v")},
	{"kick", "NICK [REASON]", "Remove somebody from the channel", kick},
	{"ban", "NICK|MASK…", "Keep somebody out, by their host", setModes("+", "b")},
	{"unban", "NICK|MASK…", "Undo that", setModes("-", "b")},
	{"invite", "NICK [CHANNEL]", "Invite somebody", invite},
	{"list", "[FILTER]", "Browse the network's channels", func(in *input) error { return in.show(args{"panel": "directory", "query": in.rest}) }},
	{"search", "[QUERY]", "Search all history", func(in *input) error { return in.show(args{"panel": "search", "query": in.rest}) }},
	{"ignore", "[NICK|MASK]", "Hide what somebody says from now on, or list the rules", ignore(true)},
	{"unignore", "NICK|MASK", "Undo that", ignore(false)},
	{"mute", "", "Get no notifications from here", func(in *input) error { return in.caller.SetMuted(in.ctx, in.buffer.ID, true) }},
	{"unmute", "", "Undo that", func(in *input) error { return in.caller.SetMuted(in.ctx, in.buffer.ID, false) }},
	{"e2e", "[COMMAND]", "Encrypt a channel; /e2e help says how", e2e},
	{"connect", "", "Connect this network", func(in *input) error { return in.caller.Connect(in.network.ID, false) }},
	{"disconnect", "[REASON]", "Leave this network until /connect", func(in *input) error { return in.caller.Disconnect(in.network.ID, in.rest) }},
	{"raw", "LINE", "Send an IRC line as it stands", func(in *input) error { return in.showReplies(in.caller.SendRaw(in.ctx, in.network.ID, in.rest)) }},
	{"help", "", "Show this list", func(in *input) error { return in.show(args{"panel": "help"}) }},
}

// aliases are the names that other clients have taught people's fingers.
var aliases = map[string]string{"j": "join", "leave": "part", "wc": "close", "quote": "raw", "wi": "whois", "nickserv": "ns", "chanserv": "cs"}

func findCommand(name string) *command {
	name = strings.ToLower(name)
	if at := slices.IndexFunc(commands, func(c command) bool { return c.name == cmp.Or(aliases[name], name) }); at >= 0 {
		return &commands[at]
	}
	return nil
}

func commandNames() string {
	var names []string
	for _, c := range commands {
		names = append(names, "/"+c.name)
	}
	return strings.Join(names, " ")
}

func join(in *input) error {
	channels := in.word()
	if channels == "" && in.buffer.Kind == history.Channel {
		channels = in.buffer.Name
	} else if channels == "" {
		return errUsage
	}
	keys := in.word()
	for channel := range strings.SplitSeq(channels, ",") {
		if !in.network.Support.IsChannel(channel) {
			channel = "#" + channel
		}
		var key string
		key, keys, _ = strings.Cut(keys, ",")
		joined, _, err := in.caller.Join(in.ctx, in.network.ID, channel, key)
		if err != nil {
			return err
		} else if err := in.open(joined); err != nil {
			return err
		}
	}
	return nil
}

func part(in *input) error {
	channel, err := in.channel()
	if err != nil {
		return err
	}
	return sent(in.caller.Part(in.ctx, in.network.ID, channel, in.rest))
}

func sayTo(kind history.Type) func(*input) error {
	return func(in *input) error {
		target := in.word()
		if in.rest == "" {
			return errUsage
		}
		return in.note("Sent to "+target+".", in.say(kind, target))
	}
}

func sayToService(nick string) func(*input) error {
	return func(in *input) error {
		in.rest = nick + " " + in.rest
		return query(in)
	}
}

func query(in *input) error {
	nick := in.word()
	if nick == "" {
		return errUsage
	} else if err := in.open(nick); err != nil || in.rest == "" {
		return err
	}
	return in.say(history.Privmsg, nick)
}

func away(in *input, message string) error {
	_, err := in.caller.SetAway(in.ctx, 0, message)
	return err
}

func whois(in *input) error {
	nick := in.word()
	if nick == "" && in.buffer.Kind == history.DM {
		nick = in.buffer.Name
	} else if nick == "" {
		return errUsage
	}
	return in.show(args{"panel": "nick", "nick": nick})
}

func topic(in *input) error {
	if in.rest == "" && in.buffer.Kind == history.Channel {
		return in.show(args{"panel": "buffer"})
	}
	channel, err := in.channel()
	if err != nil {
		return err
	} else if in.rest == "" {
		return in.showReplies(in.caller.SendRaw(in.ctx, in.network.ID, "TOPIC "+channel))
	}
	return sent(in.caller.SetTopic(in.ctx, in.network.ID, channel, in.rest))
}

func mode(in *input) error {
	target := in.network.Nick
	if in.rest != "" && !strings.ContainsAny(in.rest[:1], "+-") {
		target = in.word()
	} else if in.buffer.Kind == history.Channel {
		target = in.buffer.Name
	}
	return in.showReplies(in.caller.SendRaw(in.ctx, in.network.ID, "MODE "+target+" "+in.rest))
}

func setModes(sign, letter string) func(*input) error {
	return func(in *input) error {
		channel, err := in.channel()
		if err != nil {
			return err
		} else if in.rest == "" {
			return errUsage
		}
		var changes []bouncer.ModeChange
		for param := range strings.FieldsSeq(in.rest) {
			if letter == "b" {
				param = in.caller.BanMask(in.ctx, in.network.ID, channel, param)
			}
			changes = append(changes, bouncer.ModeChange{Sign: sign, Letter: letter, Param: param})
		}
		return sent(in.caller.SetModes(in.ctx, in.network.ID, channel, changes))
	}
}

func kick(in *input) error {
	channel, err := in.channel()
	if err != nil {
		return err
	}
	nick := in.word()
	if nick == "" {
		return errUsage
	}
	return sent(in.caller.Kick(in.ctx, in.network.ID, channel, nick, in.rest))
}

func invite(in *input) error {
	nick := in.word()
	channel, err := in.channel()
	if nick == "" {
		return errUsage
	} else if err != nil {
		return err
	}
	return in.note("Invited "+nick+" to "+channel+".", sent(in.caller.InviteTo(in.ctx, in.network.ID, channel, nick)))
}

func ignore(ignored bool) func(*input) error {
	return func(in *input) error {
		var err error
		if rule := in.word(); rule != "" {
			err = in.caller.SetIgnored(rule, ignored)
		}
		return in.note("Ignoring "+cmp.Or(strings.Join(in.caller.Account().Preferences.Ignores, ", "), "nobody")+".", err)
	}
}

func e2e(in *input) (err error) {
	var channel string
	if in.buffer.Kind == history.Channel {
		channel = in.buffer.Name
	}
	in.effect.Notes, err = in.caller.E2E(in.ctx, in.network.ID, channel, strings.Fields(in.rest))
	return err
}
