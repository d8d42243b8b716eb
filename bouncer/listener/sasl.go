package listener

import (
	"encoding/base64"
	"maps"
	"slices"
	"strings"

	"lurker/bouncer"
	"lurker/internal/fault"
)

const (
	saslChunk  = 400
	maxSASL    = 20 * saslChunk
	saslDenial = `{"status":"invalid_token"}`
)

// exchange is the state of SASL.
type exchange struct {
	mechanism *mechanism // nil unless one is under way
	encoded   string     // so far
	denied    bool       // the client has been told why, and has yet to acknowledge it
	err       error      // of the last attempt
}

type mechanism struct {
	check  func(c *client, payload string) error
	denial string // a challenge that comes before the failure
}

var mechanisms = map[string]*mechanism{
	"PLAIN":       {check: (*client).checkPlain},
	"OAUTHBEARER": {check: (*client).checkBearer, denial: saslDenial},
}

func (c *client) onAuthenticate(r *request) error {
	switch chunk := r.Params[0]; {
	case c.caller != nil:
		c.numeric("907", "You have logged in to lurker already")
	case !c.caps.has(capSASL):
		c.numeric("904", "Request the capability sasl first")
	case chunk == "*":
		c.abortSASL()
	case c.sasl.denied:
		c.failSASL(c.sasl.err)
	case c.sasl.mechanism == nil:
		c.startSASL(chunk)
	case len(chunk) > saslChunk || chunk != "+" && len(c.sasl.encoded)+len(chunk) > maxSASL:
		c.sasl = exchange{err: fault.Invalid("the SASL message is too long")}
		c.numeric("905", "SASL message too long")
	default:
		if chunk != "+" {
			c.sasl.encoded += chunk
		}
		if len(chunk) < saslChunk {
			c.endSASL()
		}
	}
	return nil
}

func (c *client) startSASL(name string) {
	if c.sasl.mechanism = mechanisms[strings.ToUpper(name)]; c.sasl.mechanism != nil {
		c.send(line{command: "AUTHENTICATE", params: []string{"+"}})
		return
	}
	c.numeric("908", strings.Join(slices.Sorted(maps.Keys(mechanisms)), ","), "are the available SASL mechanisms")
	c.failSASL(fault.Invalid("that SASL mechanism is not offered"))
}

var errBadSASL = fault.Invalid("the SASL message is malformed")

func (c *client) endSASL() {
	payload, err := base64.StdEncoding.DecodeString(c.sasl.encoded)
	if err != nil {
		c.failSASL(errBadSASL)
		return
	}
	switch err, denial := c.sasl.mechanism.check(c, string(payload)), c.sasl.mechanism.denial; {
	case err == nil:
		c.sasl = exchange{}
		account := c.caller.Account().Name
		c.numeric("900", c.nick+"!"+account+"@"+serverName, account, "You are now logged in as "+account)
		c.numeric("903", "SASL authentication successful")
	case denial != "":
		c.sasl.denied, c.sasl.err = true, err
		c.send(line{command: "AUTHENTICATE", params: []string{base64.StdEncoding.EncodeToString([]byte(denial))}})
	default:
		c.failSASL(err)
	}
}

func (c *client) failSASL(err error) {
	c.sasl = exchange{err: err}
	c.numeric("904", loginFailure(err))
}

func (c *client) abortSASL() {
	c.sasl = exchange{err: c.sasl.err}
	c.numeric("906", "SASL authentication aborted")
}

func (c *client) checkPlain(payload string) error {
	claim, ok := parsePlain(payload)
	if !ok {
		return errBadSASL
	}
	return c.logIn(claim)
}

// parsePlain reads RFC 4616. Nobody can ask to act as another user.
func parsePlain(payload string) (claim, bool) {
	fields := strings.Split(payload, "\x00")
	if len(fields) != 3 {
		return claim{}, false
	}
	as, id := parseIdentity(fields[0]), parseIdentity(fields[1])
	return claim{id.or(as), fields[2]}, as.user == "" || strings.EqualFold(as.user, id.user)
}

func (c *client) checkBearer(payload string) error {
	claim, ok := parseBearer(payload)
	if !ok {
		return errBadSASL
	}
	return c.prove(claim.identity, func() (*bouncer.Caller, error) {
		return c.server.Bouncer.GrantCaller(claim.user, claim.secret, c.seat.from)
	})
}

// parseBearer reads RFC 7628, as in "n,a=ada/net,\x01auth=Bearer TOKEN\x01\x01". The name is optional.
func parseBearer(payload string) (result claim, ok bool) {
	header, pairs, _ := strings.Cut(payload, "\x01")
	fields := strings.Split(header, ",")
	if len(fields) != 3 || fields[0] != "n" && fields[0] != "y" {
		return result, false
	}
	result.identity = parseIdentity(strings.TrimPrefix(fields[1], "a="))
	for pair := range strings.SplitSeq(pairs, "\x01") {
		if scheme, token, _ := strings.Cut(pair, " "); strings.EqualFold(scheme, "auth=Bearer") {
			result.secret = strings.TrimSpace(token)
		}
	}
	return result, result.secret != ""
}
