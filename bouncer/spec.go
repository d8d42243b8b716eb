package bouncer

import (
	"maps"
	"slices"
	"strings"

	"lurker/bouncer/link"
	"lurker/internal/accounts"
	"lurker/internal/fault"
	"lurker/internal/irctext"
)

// NetworkSpec is everything that a user sets about a network.
type NetworkSpec struct {
	Name string `json:"name"`
	link.Settings
	// Join lists the channels to be in, as "#a, #b key".
	Join string `json:"join,omitempty"`
}

// NetworkSpec returns a network's settings, passwords included.
func (c *Caller) NetworkSpec(id int64) (NetworkSpec, error) {
	n, err := c.network(accounts.Manage, id)
	if err != nil {
		return NetworkSpec{}, err
	}
	return specOf(n.stored.Load()), nil
}

func specOf(stored *accounts.Network) NetworkSpec {
	var channels []string
	for _, saved := range stored.Memory.Channels {
		if saved.Join {
			channels = append(channels, strings.TrimSpace(saved.Name+" "+saved.Key))
		}
	}
	spec := NetworkSpec{stored.Name, stored.Settings, strings.Join(channels, ", ")}
	spec.OnConnect = slices.Clone(spec.OnConnect)
	return spec
}

// parseChannels reads "#a, #b key". People also leave the commas out.
func parseChannels(list string) (channels []link.SavedChannel, err error) {
	for entry := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' || r == '\n' }) {
		for i, word := range strings.Fields(entry) {
			switch isChannel := strings.ContainsAny(word[:1], "#&+!"); {
			case !irctext.IsToken(word) || len(word) > 200 || !isChannel && (i == 0 || channels[len(channels)-1].Key != ""):
				return nil, fault.Invalid("%q is not a channel; write the list as '#one, #two key'", word)
			case i == 0 || word[0] == '#':
				channels = append(channels, link.SavedChannel{Name: word, Join: true})
			default:
				channels[len(channels)-1].Key = word
			}
		}
	}
	if len(channels) > link.MaxChannels {
		return nil, fault.Invalid("a network can have %d channels", link.MaxChannels)
	}
	return channels, nil
}

// checkSpec tidies a spec and returns its channels, or what is wrong with it.
func (c *Caller) checkSpec(spec *NetworkSpec) ([]link.SavedChannel, error) {
	spec.URL = strings.TrimSpace(spec.URL)
	spec.OnConnect = tidyCommands(spec.OnConnect)
	drivers := c.bouncer.options.Drivers
	driver := drivers[spec.Address().Scheme]
	if driver == nil {
		return nil, fault.Invalid("the URL must be written SCHEME://HOST[:PORT], as in ircs://irc.example.org; the schemes are %s",
			strings.Join(slices.Sorted(maps.Keys(drivers)), ", "))
	}
	if err := driver.Check(spec.Settings); err != nil {
		return nil, err
	}
	return parseChannels(spec.Join)
}

// tidyCommands also takes the slash commands that other programs have in this setting.
func tidyCommands(commands []string) (lines []string) {
	for _, command := range commands {
		command = strings.TrimPrefix(strings.TrimSpace(command), "/")
		switch verb, rest, _ := strings.Cut(command, " "); strings.ToLower(verb) {
		case "":
			continue
		case "msg":
			target, text, _ := strings.Cut(rest, " ")
			command = "PRIVMSG " + target + " :" + text
		case "raw", "quote":
			command = rest
		}
		lines = append(lines, command)
	}
	return lines
}

func setChannels(memory *link.Memory, casemap irctext.Casemap, channels []link.SavedChannel) {
	for _, saved := range slices.Clone(memory.Channels) {
		memory.ChangeChannel(casemap, saved.Name, func(saved *link.SavedChannel) { saved.Join = false })
	}
	for _, wanted := range channels {
		memory.ChangeChannel(casemap, wanted.Name, func(saved *link.SavedChannel) { *saved = wanted })
	}
}
