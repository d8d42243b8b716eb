package bouncer

import (
	"context"
	"slices"
	"strings"

	"lurker/bouncer/link"
	"lurker/bouncer/rpe2e"
	"lurker/internal/accounts"
	"lurker/internal/fault"
	"lurker/internal/irctext"
)

// IsEncrypted reports whether a target is a channel with end-to-end encryption on. It is cheap enough to
// ask for every line. While the keys do not load, any channel may be.
func (c *Caller) IsEncrypted(network int64, target string) bool {
	n, err := c.networkFor(accounts.Read, network, target)
	if err != nil {
		return false
	}
	keys, err := n.keyring()
	return err != nil || keys.InUse() && link.EncryptedChannel(keys, n.lastSupport(), target) != ""
}

// Encryption describes a network's encrypted channels, and the people whose keys are known.
func (c *Caller) Encryption(network int64) (rpe2e.Overview, error) {
	_, keys, err := c.keyring(network)
	if err != nil {
		return rpe2e.Overview{}, err
	}
	return keys.Overview(), nil
}

// keyring asks for the scope that no token has, so that an agent cannot be talked into giving a key away.
func (c *Caller) keyring(network int64) (*network, *rpe2e.Keyring, error) {
	n, err := c.network(accounts.Manage, network)
	if err != nil {
		return nil, nil, err
	}
	keys, err := n.keyring()
	if err == nil && !n.canEncrypt() && !keys.InUse() {
		err = errNoEncryption
	}
	return n, keys, err
}

// E2E runs one of [E2ECommands], given the words after "e2e", and returns lines for the user. A channel
// among the words takes the place of the current one, which may be empty or no channel.
func (c *Caller) E2E(ctx context.Context, network int64, channel string, words []string) (lines []string, err error) {
	n, keys, err := c.keyring(network)
	if err != nil {
		return nil, err
	}
	command, call, err := parseE2E(n.lastSupport(), channel, words)
	if err != nil {
		return nil, err
	}
	run := func(l rpe2e.Link) (err error) {
		call.keys, call.link = keys, l
		lines, err = command.run(call)
		return err
	}
	l, _ := n.currentLink()
	if encrypter, ok := l.(link.Encrypter); ok {
		err = encrypter.Exchange(ctx, run)
	} else {
		err = run(rpe2e.Offline)
	}
	if err != nil {
		return nil, err
	}
	if store := c.user.store.Load(); store != nil {
		_ = store.Sync(ctx) // So that history has the remarks. The command holds without them.
	}
	return lines, nil
}

// e2eCall is what an [E2ECommand] works with.
type e2eCall struct {
	keys    *rpe2e.Keyring
	link    rpe2e.Link
	channel string // or empty
	args    []string
}

func (call e2eCall) arg(i int) string {
	if i < len(call.args) {
		return call.args[i]
	}
	return ""
}

func parseE2E(support *irctext.Support, current string, words []string) (command E2ECommand, call e2eCall, err error) {
	for _, word := range strings.Fields(strings.Join(words, " ")) {
		if support.IsChannel(word) && call.channel == "" {
			call.channel = word
		} else {
			call.args = append(call.args, word)
		}
	}
	if call.channel == "" && support.IsChannel(current) {
		call.channel = current
	}
	if len(call.args) == 0 {
		call.args = []string{"status"}
	}
	name, commands := call.args[0], E2ECommands()
	at := slices.IndexFunc(commands, func(command E2ECommand) bool { return strings.EqualFold(command.Name, name) })
	if at < 0 {
		return command, call, fault.Invalid("e2e has no command %q; see: e2e help", name)
	}
	command, call.args = commands[at], call.args[1:]
	if call.channel != "" && (!irctext.IsToken(call.channel) || strings.Contains(call.channel, ",") || len(call.channel) > 200) {
		return command, call, fault.Invalid("%q is not the name of one channel", call.channel)
	}
	return command, call, command.check(call)
}

// check holds a call to the command's usage.
func (command E2ECommand) check(call e2eCall) error {
	least, most := 0, 0
	for word := range strings.FieldsSeq(command.Usage) {
		switch {
		case word == "CHANNEL" && call.channel == "":
			return fault.Invalid("only channels are encrypted, so name one: e2e %s %s", command.Name, command.Usage)
		case strings.Contains(word, "CHANNEL"):
		case word[0] == '[':
			most++
		default:
			least, most = least+1, most+1
		}
	}
	if len(call.args) < least || len(call.args) > most {
		return fault.Invalid("write it as: e2e %s %s", command.Name, command.Usage)
	}
	return nil
}
