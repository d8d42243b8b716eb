package listener

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"lurker/bouncer"
	"lurker/bouncer/link"
	"lurker/history"
	"lurker/internal/accounts"
	"lurker/internal/fault"
	"lurker/internal/irctext"
)

const serviceNick = "*lurker"

// isService also knows the names that ZNC and soju users type, whose commands may hold a password and
// must not reach a stranger on the network.
func (c *client) isService(target string) bool {
	rank, _ := c.status.Support.SplitStatus(target)
	return strings.HasPrefix(target, "*") && rank == "" || strings.EqualFold(target, "BouncerServ")
}

func serviceMask(nick string) string { return nick + "!lurker@" + serverName }

// notice tells the user something that they have not asked for.
func (c *client) notice(text string) {
	c.sendText(line{source: serviceMask(serviceNick), command: "NOTICE", params: []string{c.nick, text}}, "")
}

func (c *client) onServiceChat(r *request, target, text string) error {
	if c.caps.has(capEchoMessage) && r.Command != "TAGMSG" {
		c.send(line{source: c.mask(), command: r.Command, params: []string{target, text}})
	}
	if _, _, isCTCP := irctext.CTCP(text); r.Command == "PRIVMSG" && !isCTCP {
		if strings.EqualFold(target, link.KeyringNick) {
			text = "e2e " + text
		}
		c.runService(r, target, text)
	}
	return nil
}

func (c *client) onServiceCommand(r *request) error {
	c.runService(r, serviceNick, strings.Join(r.Params, " "))
	return nil
}

// call is one use of a service command. It runs beside the client's goroutine, and so holds copies.
type call struct {
	*bouncer.Caller
	client *client // only for what does not change
	nick   string
	words  []string
	answer []string
}

func (k *call) say(format string, args ...any) {
	k.answer = append(k.answer, fmt.Sprintf(format, args...))
}

type serviceCommand struct {
	names      []string // the first is shown; the others are what ZNC and soju call it
	usage      string
	about      string
	leastWords int
	run        func(*call) error
}

var serviceCommands = []serviceCommand{
	{[]string{"status", "version", "uptime"}, "", "this connection and its network", 0, (*call).status},
	{[]string{"networks", "listnetworks", "network"}, "", "your networks", 0, (*call).networks},
	{[]string{"clients", "listclients"}, "", "the IRC clients that are attached", 0, (*call).clients},
	{[]string{"connect"}, "[NETWORK]", "connect now", 0, func(k *call) error { return k.connect(false) }},
	{[]string{"reconnect", "jump"}, "[NETWORK]", "connect afresh", 0, func(k *call) error { return k.connect(true) }},
	{[]string{"disconnect"}, "[NETWORK]", "stay off a network until connect", 0, (*call).disconnect},
	{[]string{"add", "addnetwork"}, "NETWORK ircs://HOST[:PORT] [NICK]", "add a network", 2, (*call).add},
	{[]string{"set"}, "NETWORK SETTING [VALUE]", "change one of " + strings.Join(settingNames(), ", "), 2, (*call).set},
	{[]string{"remove", "delnetwork"}, "NETWORK", "delete a network and its history", 1, (*call).remove},
	{[]string{"history", "playbuffer"}, "TARGET [LINES]", "the last lines of a channel or query", 1, (*call).history},
	{[]string{"search"}, "WORDS", `search history; takes "phrases", from:NICK, in:#CHANNEL and after:DATE`, 1, (*call).search},
	{[]string{"autoaway"}, "[off | [DELAY] MESSAGE]", "be away while nobody is attached, as in: autoaway 5m Back later", 0, (*call).autoAway},
	{[]string{"e2e"}, "[#CHANNEL] …", "encrypted channels; see: e2e help", 0, (*call).e2e},
}

// runService answers from the nick that was asked, so that the answer lands in the same window.
func (c *client) runService(r *request, nick, text string) {
	k := &call{Caller: c.caller, client: c, nick: c.nick}
	name := "help"
	if words := strings.Fields(text); len(words) > 0 {
		name, k.words = strings.ToLower(words[0]), words[1:]
	}
	switch at := slices.IndexFunc(serviceCommands, func(one serviceCommand) bool { return slices.Contains(one.names, name) }); {
	case name == "help":
		for _, one := range serviceCommands {
			k.say("%s: %s", one.synopsis(), one.about)
		}
	case at < 0:
		k.say("There is no such command; say help for the list.")
	case len(k.words) < serviceCommands[at].leastWords:
		k.say("Usage: %s", serviceCommands[at].synopsis())
	default:
		if err := c.during(r, func() error { return serviceCommands[at].run(k) }); fault.Is(err, fault.Forbidden) {
			k.say("Error: %s", errNeedsPassword)
		} else if err != nil {
			k.say("Error: %s", fault.Public(err))
		}
	}
	for _, text := range k.answer {
		c.sendText(line{source: serviceMask(nick), command: "PRIVMSG", params: []string{c.nick, text}}, "")
	}
}

func (s serviceCommand) synopsis() string { return strings.TrimSpace(s.names[0] + " " + s.usage) }

func (k *call) status() error {
	k.say("lurker %s; you are %s, logged in by %s", k.client.server.Version, k.Account().Name, k.Credential().Kind)
	if k.client.network == 0 {
		return k.networks()
	}
	network, err := k.Network(k.client.network)
	if err == nil {
		k.describe(network)
	}
	return err
}

func (k *call) clients() error {
	for _, other := range k.client.server.siblings(k.client) {
		network, _ := k.Network(other.network)
		k.say("%s on %s, from %s, for %s", cmp.Or(other.name, "(no name)"), cmp.Or(network.Name, "no network"),
			other.address, time.Since(other.since).Round(time.Second))
	}
	return nil
}

func (k *call) quote(m *history.Message, place string) {
	form := "%s%s <%s> %s"
	if m.Type == history.Action {
		form = "%s%s * %s %s"
	}
	k.say(form, m.Time.Local().Format("2006-01-02 15:04"), place, m.Nick, exposure(m)+m.Text)
}

func (k *call) history() error {
	if k.client.network == 0 {
		return errNoNetwork
	}
	limit := 50
	if len(k.words) > 1 {
		if limit, _ = strconv.Atoi(k.words[1]); limit < 1 || limit > maxBacklog {
			return fault.Invalid("the number of lines must be from 1 to %d", maxBacklog)
		}
	}
	buffer, err := k.FindBuffer(k.client.network, k.words[0])
	if err != nil {
		return err
	} else if buffer == nil {
		hint, err := k.TargetHint(k.client.network, k.words[0])
		k.say("%s", hint)
		return err
	}
	page, err := k.Page(buffer, history.Window{Limit: limit, Types: history.Chat, Hide: history.Ignored})
	for _, m := range page.Messages {
		k.quote(m, "")
	}
	if len(page.Messages) == 0 && err == nil {
		k.say("Nothing has been said in %s.", buffer.Name)
	}
	return err
}

func (k *call) search() error {
	const most = 20
	found, err := k.Search(k.client.ctx, bouncer.Search{Query: strings.Join(k.words, " "), NetworkID: k.client.network, Limit: most, Zone: time.Local})
	for _, m := range slices.Backward(found.Messages) {
		k.quote(m, " "+m.Target)
	}
	if found.HasMore {
		k.say("Those are the newest; before:DATE finds older ones.")
	} else if len(found.Messages) == 0 && err == nil {
		k.say("%s", cmp.Or(found.Hint, "Nothing was found."))
	}
	return err
}

func (k *call) autoAway() error {
	if len(k.words) > 0 {
		away, words := accounts.AutoAway{After: bouncer.DefaultAwayDelay}, k.words
		if delay, err := time.ParseDuration(words[0]); err == nil && len(words) > 1 {
			away.After, words = delay, words[1:]
		}
		if away.Message = strings.Join(words, " "); strings.EqualFold(away.Message, "off") {
			away = accounts.AutoAway{}
		}
		if err := k.SetAutoAway(away); err != nil {
			return err
		}
	}
	if away := k.Account().Preferences.AutoAway; away.Message == "" {
		k.say("Auto-away is off.")
	} else {
		k.say("After %s with nobody attached you are away: %s", away.After, away.Message)
	}
	return nil
}

func (k *call) e2e() (err error) {
	if k.client.network == 0 {
		return errNoNetwork
	}
	k.answer, err = k.E2E(k.client.ctx, k.client.network, "", k.words)
	return err
}
