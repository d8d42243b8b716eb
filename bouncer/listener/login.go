package listener

import (
	"cmp"
	"log/slog"
	"slices"
	"strings"
	"time"

	"lurker/bouncer"
	"lurker/internal/fault"
	"lurker/internal/irctext"
)

const (
	howToLogIn = "Set the server password to USER/NETWORK:SECRET, or use SASL PLAIN as USER/NETWORK. " +
		"The secret is your lurker password or a read-write API token."
	maxClientName = 64
)

// login is what a client says on its way in.
type login struct {
	password, username string
	linesRead          int
	negotiating        bool
	version302         bool
	withdrawn          capSet
	sasl               exchange
	identity           identity // that it has proved
	bound              string   // the network id of BOUNCER BIND
}

// identity is a login name: user/network@client as soju has it, or user@client/network as ZNC does.
type identity struct{ user, network, client string }

func parseIdentity(text string) (id identity) {
	rest, network, _ := strings.Cut(text, "/")
	id.user, id.client, _ = strings.Cut(rest, "@")
	network, client, _ := strings.Cut(network, "@")
	id.network, id.client = network, cmp.Or(id.client, client)
	return id
}

// or fills in what an identity leaves out.
func (id identity) or(other identity) identity {
	return identity{cmp.Or(id.user, other.user), cmp.Or(id.network, other.network), cmp.Or(id.client, other.client)}
}

// claim is an identity with its secret.
type claim struct {
	identity
	secret string
}

// claims returns the ways to read PASS and USER, the likeliest first. A password may itself hold a colon.
func claims(password, username string) []claim {
	asUser := claim{parseIdentity(username), password}
	name, secret, found := strings.Cut(password, ":")
	if !found {
		return []claim{asUser}
	}
	inPass := claim{parseIdentity(name).or(asUser.identity), secret}
	switch {
	case strings.EqualFold(inPass.user, asUser.user):
		return []claim{inPass}
	case strings.Contains(username, "/"):
		return []claim{asUser, inPass}
	}
	return []claim{inPass, asUser}
}

func (c *client) onPass(r *request) error {
	c.password = strings.Join(r.Params, " ") // Some clients leave the colon out before a passphrase.
	return nil
}

func (c *client) onUser(r *request) error {
	c.username = r.Params[0]
	return nil
}

// logIn checks claims until one holds, and returns the error of the first if none does.
func (c *client) logIn(claims ...claim) (err error) {
	for _, claim := range claims {
		claimErr := c.prove(claim.identity, func() (*bouncer.Caller, error) {
			return c.server.Bouncer.SecretCaller(claim.user, claim.secret, c.seat.from)
		})
		if claimErr == nil || fault.Is(claimErr, fault.Forbidden) {
			return claimErr
		}
		err = cmp.Or(err, claimErr)
	}
	return err
}

// prove takes the caller that check returns. It subscribes at once, so that a credential that is revoked
// before the registration is complete still ends the connection.
func (c *client) prove(id identity, check func() (*bouncer.Caller, error)) error {
	c.seat.turn.Lock()
	defer c.seat.turn.Unlock()
	if err := c.ctx.Err(); err != nil {
		return err
	}
	caller, err := check()
	if err == nil {
		err = caller.MayAttach()
	}
	if err == nil {
		c.events, err = caller.Subscribe()
	}
	if err != nil {
		// No name is logged, since people type their password there.
		slog.Warn("IRC login failed", "from", c.seat.from, "error", err)
		return err
	}
	c.caller, c.identity = caller, id
	return nil
}

// register ends the registration, one way or the other.
func (c *client) register() {
	var err error
	if c.sasl.mechanism != nil {
		c.abortSASL()
	}
	if c.caller == nil && c.password != "" {
		err = c.logIn(claims(c.password, c.username)...)
	} else if c.caller == nil {
		err = cmp.Or(c.sasl.err, error(fault.New(fault.Unauthorized, "no password was given")))
	}
	if c.password = ""; err == nil {
		err = c.attach(c.identity.or(parseIdentity(c.username)))
	}
	if err != nil {
		c.numeric("464", loginFailure(err))
		c.hangUp(loginFailure(err))
	}
}

func loginFailure(err error) string {
	return "Login failed: " + irctext.Truncate(fault.Public(err).Message, 250) + ". " + howToLogIn
}

func (c *client) attach(id identity) (err error) {
	if len(id.client) > maxClientName {
		return fault.Invalid("a client's name can have %d bytes", maxClientName)
	}
	if c.network, err = c.chooseNetwork(id.network); err != nil {
		return err
	}
	c.user, c.name = c.caller.Account().ID, strings.ToLower(id.client)
	c.address, c.since = c.seat.from.String(), time.Now()
	if _, err := c.events.Take(); err != nil { // The welcome tells of all that has happened so far.
		return err
	}
	if err := c.server.add(c); err != nil {
		return err
	}
	if c.detach = func() {}; c.network != 0 {
		c.detach = c.caller.Attend(c.network)
	}
	c.server.lobby.leave(c.seat)
	_ = c.conn.SetReadDeadline(time.Time{})
	c.log().Info("IRC client attached")
	if err := c.welcome(); err != nil {
		c.hangUpOn(err)
	}
	return nil
}

// chooseNetwork returns the network to attach to, or 0 for the bouncer alone.
func (c *client) chooseNetwork(name string) (int64, error) {
	if c.bound != "" {
		id, err := c.networkID("BIND", c.bound)
		if f, ok := err.(failure); ok { //nolint:errorlint // networkID wraps nothing.
			c.reply("FAIL", slices.Insert(f, 0, "BOUNCER")...)
			return 0, fault.New(fault.UnknownNetwork, "there is no network with that id")
		}
		return id, err
	}
	if name != "" {
		return c.caller.FindNetwork(name)
	}
	networks, err := c.caller.Networks()
	if len(networks) == 1 && !c.caps.has(capNetworks) {
		return networks[0].ID, nil
	}
	return 0, err
}
