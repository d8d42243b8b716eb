package upstream

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"time"

	"lurker/bouncer/link"
	"lurker/history"
	"lurker/internal/irctext"
)

const (
	registrationTimeout = 90 * time.Second
	capTimeout          = 2 * time.Second // Some servers ignore CAP.
	motdTimeout         = 5 * time.Second // Some send no end of MOTD.
	maxNickAttempts     = 8
	regainInterval      = 30 * time.Second
	maxCaps             = 256
)

var wantedCaps = []string{
	"account-notify", "account-tag", "away-notify", "batch", "cap-notify", "chghost", "draft/chathistory",
	"echo-message", "extended-join", "invite-notify", "labeled-response", "message-tags", "multi-prefix",
	"server-time", "setname", "userhost-in-names",
}

// negotiation is the state of CAP and SASL.
type negotiation struct {
	offered      map[string]string
	capRequests  int // not yet answered
	capEnded     bool
	nickAttempts int

	mechanism     mechanism // nil if SASL is not configured
	saslStarted   bool
	challenge     string // so far
	authenticated bool
}

func (c *conn) wantedNick() string { return cmp.Or(c.host.Memory().Nick, c.settings.Nick) }

func (c *conn) register() {
	var err error
	if c.mechanism, err = newMechanism(c.settings); err != nil {
		c.fail(err)
		return
	}
	c.status.Caps, c.status.Account, c.status.Userhost, c.status.Away, c.status.UserModes = nil, "", "", false, ""
	c.gapStart = c.host.LastSeen("")
	c.write("CAP LS 302")
	if c.settings.Password == "" || c.endpoint.secure {
		c.introduce()
	} else { // The server may be about to ask for TLS, and the password should wait for that.
		c.after(capTimeout, c.introduce)
	}
	c.after(registrationTimeout, func() {
		if !c.welcomed {
			c.fail(errors.New("the server did not complete the registration"))
		}
	})
}

func (c *conn) introduce() {
	if c.nickAttempts > 0 || c.failure != nil {
		return
	}
	if password := c.settings.Password; irctext.IsToken(password) {
		c.write("PASS " + password)
	} else if password != "" {
		c.write("PASS :" + password)
	}
	c.nickAttempts = 1
	c.write("NICK " + c.wantedNick())
	c.write(fmt.Sprintf("USER %s 0 * :%s", c.username(), cmp.Or(c.settings.Realname, c.settings.Nick)))
}

var notInUsername = regexp.MustCompile(`^[^A-Za-z0-9]+|[^A-Za-z0-9_-]`)

// username defaults to the part of the nick that every server takes: some hang up on a | or [ there.
func (c *conn) username() string {
	return cmp.Or(c.settings.Username, notInUsername.ReplaceAllString(c.settings.Nick, ""), "lurker")
}

func (c *conn) onCap(in *incoming) {
	names := strings.Fields(in.Trailing())
	caps := map[string]bool{}
	maps.Copy(caps, c.status.Caps)
	switch strings.ToUpper(in.Params[1]) {
	case "LS", "NEW":
		for _, entry := range names {
			name, value, _ := strings.Cut(entry, "=")
			if name == "sts" {
				c.onSTS(value)
			} else if len(c.offered) < maxCaps {
				c.offered[name] = value
			}
		}
		if in.Param(2) == "*" && len(in.Params) > 3 || c.failure != nil {
			return
		}
		c.introduce()
		c.requestCaps()
	case "ACK":
		for _, entry := range names {
			if name, off := strings.CutPrefix(entry, "-"); off {
				delete(caps, name)
			} else if _, ok := c.offered[name]; ok {
				caps[name] = true
			}
		}
		c.capRequests--
	case "NAK":
		c.capRequests--
		for _, name := range names {
			if len(names) > 1 { // A request stands or falls whole, so find the one that is refused.
				c.requestCap(name)
			}
		}
	case "DEL":
		for _, name := range names {
			delete(caps, name)
			delete(c.offered, name)
		}
	}
	if c.status.Caps = caps; c.welcomed {
		c.publishStatus()
	}
	c.advanceNegotiation()
}

func (c *conn) requestCaps() {
	var names []string
	for name := range c.offered {
		if !c.status.Caps[name] && (slices.Contains(wantedCaps, name) || name == "sasl" && c.mechanism != nil && !c.welcomed) {
			names = append(names, name)
		}
	}
	if slices.Sort(names); len(names) > 0 {
		c.requestCap(strings.Join(names, " "))
	}
}

func (c *conn) requestCap(names string) {
	c.capRequests++
	c.write("CAP REQ :" + names)
}

func (c *conn) advanceNegotiation() {
	switch {
	case c.capEnded || c.capRequests > 0:
	case c.mechanism != nil && !c.authenticated:
		c.startSASL()
	default:
		c.capEnded = true
		c.write("CAP END")
	}
}

// onNickRefused picks a fallback during registration. The configured nick stays as it is.
func (c *conn) onNickRefused(in *incoming) {
	if c.welcomed {
		return
	}
	if c.nickAttempts >= maxNickAttempts {
		c.fail(serverError("the server accepts no nick: " + in.Trailing()))
		return
	}
	nick := c.wantedNick() + strings.Repeat("_", c.nickAttempts)
	if c.nickAttempts > 2 { // The server may be cutting the underscores off.
		nick = fmt.Sprint(irctext.Truncate(c.wantedNick(), 5), 1000+rand.N(9000))
	}
	c.nickAttempts++
	c.write("NICK " + nick)
}

func (c *conn) onWelcome(in *incoming) {
	if c.welcomed {
		return
	}
	if c.mechanism != nil && !c.authenticated {
		c.failSASL("the server does not offer it")
		return
	}
	c.welcomed, c.capEnded, c.serverName = true, true, in.Name
	c.replay = newReplayWatch(in.time)
	c.status.Nick, c.status.Support = in.Params[0], irctext.DefaultSupport
	in.event.Changed = c.roster.names()
	c.roster = newRoster(c.status.Support.Casemap)
	c.after(motdTimeout, c.finishRegistration)
}

func (c *conn) onServerInfo(in *incoming) { c.status.ServerInfo = in.Params[1:] }

func (c *conn) onSupport(in *incoming) {
	if len(c.status.Support.Tokens) > maxCaps {
		return
	}
	c.status.Support = c.status.Support.With(in.Params[1 : len(in.Params)-1]...)
	c.roster.setCasemap(c.status.Support.Casemap)
	if c.isConnected() {
		c.publishStatus()
	}
}

func (c *conn) isConnected() bool { return c.session != nil && !c.connectedAt.IsZero() }

// finishRegistration runs at the end of the MOTD, by when ISUPPORT is known.
func (c *conn) finishRegistration() {
	if !c.welcomed || c.isConnected() {
		return
	}
	c.connectedAt = time.Now()
	c.status.State, c.status.Error = link.Connected, ""
	c.publishStatus()
	c.remark(history.Notice, "Connected as %s", c.status.Nick)
	c.host.Log().Info("connected", "server", c.endpoint.String(), "tls", c.endpoint.secure)

	memory := c.host.Memory()
	for _, command := range c.settings.OnConnect {
		c.post(link.Request{Lines: []string{command}})
	}
	if memory.Away != "" {
		c.post(link.Request{Lines: []string{"AWAY :" + memory.Away}})
	}
	c.join(slices.DeleteFunc(memory.Channels, func(saved link.SavedChannel) bool { return !saved.Join }))
	c.fillPrivateGaps()
	// A server that cuts a long nick short has given us all that it will.
	limit := c.status.Support.Limit("NICKLEN", irctext.Unlimited)
	c.regaining = !c.isMe(irctext.Truncate(c.wantedNick(), limit))
	c.after(regainInterval, c.keepRegaining)
	c.after(c.awayInterval(), c.pollAway)
}

func (c *conn) keepRegaining() {
	if c.regaining {
		c.regain()
	}
	c.after(regainInterval, c.keepRegaining)
}

func (c *conn) regain() { c.post(link.Request{Lines: []string{"NICK " + c.wantedNick()}, Quiet: true}) }

// onNickFreed hears of a nick that its holder has given up.
func (c *conn) onNickFreed(nick string) {
	if c.regaining && c.status.Support.Casemap.Equal(nick, c.wantedNick()) {
		c.regain()
	}
}

func (c *conn) onLoggedIn(in *incoming) {
	if c.status.Account = in.Params[2]; !c.isConnected() {
		return
	}
	c.publishStatus()
	if !c.isMe(c.wantedNick()) {
		c.regain()
	}
	memory := c.host.Memory()
	c.join(slices.DeleteFunc(memory.Channels, func(saved link.SavedChannel) bool {
		return !saved.Join || !c.refusedJoins[c.roster.casemap.Fold(saved.Name)]
	}))
	clear(c.refusedJoins)
}

func (c *conn) onLoggedOut(*incoming) {
	c.status.Account = ""
	c.publishStatus()
}

func (c *conn) onError(in *incoming) {
	c.fail(serverError("the server closed the connection: " + in.Trailing()))
}
