package upstream

import (
	"cmp"
	"encoding/base64"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/xdg-go/scram"

	"lurker/bouncer/link"
	"lurker/internal/fault"
)

const saslChunk = 400

// mechanism is one attempt to log in.
type mechanism interface {
	name() string
	// Step answers a challenge.
	Step(challenge string) (response string, err error)
	// Valid reports whether the server has proved itself, where the mechanism lets it.
	Valid() bool
}

// oneStep is a mechanism that has a single thing to say.
type oneStep struct{ mechanism, response string }

func (m oneStep) name() string                { return m.mechanism }
func (m oneStep) Step(string) (string, error) { return m.response, nil }
func (m oneStep) Valid() bool                 { return true }

type scramSHA256 struct{ *scram.ClientConversation }

func (scramSHA256) name() string { return "SCRAM-SHA-256" }

// Step refuses ten million rounds or more, with which a server could keep a core busy for minutes.
func (m scramSHA256) Step(challenge string) (string, error) {
	if endlessRounds.MatchString(challenge) {
		return "", errors.New("the server asks for too many SCRAM iterations")
	}
	return m.ClientConversation.Step(challenge)
}

var endlessRounds = regexp.MustCompile(`,i=[^,]{8}`)

// newMechanism returns nil if the settings ask for no SASL.
func newMechanism(s link.Settings) (mechanism, error) {
	name, user := strings.ToUpper(s.SASLMechanism), cmp.Or(s.SASLUser, s.Nick)
	switch {
	case name == "" && s.SASLUser == "" && s.SASLPassword == "":
		return nil, nil
	case name == "EXTERNAL" && s.ClientCert == "":
		return nil, fault.Invalid("SASL EXTERNAL needs a client certificate")
	case name == "EXTERNAL":
		return oneStep{name, ""}, nil
	case name != "" && name != "PLAIN" && name != "SCRAM-SHA-256":
		return nil, fault.Invalid("the SASL mechanism must be plain, external or scram-sha-256, not %q", s.SASLMechanism)
	case s.SASLPassword == "":
		return nil, fault.Invalid("SASL needs a password")
	case name != "SCRAM-SHA-256":
		return oneStep{"PLAIN", "\x00" + user + "\x00" + s.SASLPassword}, nil
	}
	client, err := scram.SHA256.NewClient(user, s.SASLPassword, "")
	if err != nil { // Its text would quote the password.
		return nil, fault.Invalid("the SASL account or password has characters that SCRAM does not allow")
	}
	return scramSHA256{client.NewConversation()}, nil
}

// failSASL ends the connection rather than go on unidentified.
func (c *conn) failSASL(reason string) {
	c.write("QUIT")
	c.fail(serverError("SASL authentication failed: " + reason))
}

func (c *conn) startSASL() {
	offered := c.offered["sasl"]
	switch {
	case c.saslStarted:
	case !c.status.Caps["sasl"]:
		c.failSASL("the server does not offer it")
	case offered != "" && !slices.Contains(strings.Split(strings.ToUpper(offered), ","), c.mechanism.name()):
		c.failSASL("the server offers " + offered + " but not " + c.mechanism.name())
	default:
		c.saslStarted = true
		c.write("AUTHENTICATE " + c.mechanism.name())
	}
}

func (c *conn) isAuthenticating() bool { return c.saslStarted && !c.authenticated }

func (c *conn) onAuthenticate(in *incoming) {
	if !c.isAuthenticating() {
		return
	}
	if piece := in.Params[0]; piece != "+" {
		if c.challenge += piece; len(piece) == saslChunk && len(c.challenge) < 16*saslChunk {
			return
		}
	}
	challenge, err := base64.StdEncoding.DecodeString(c.challenge)
	c.challenge = ""
	var response string
	if err == nil {
		response, err = c.mechanism.Step(string(challenge))
	}
	if err != nil {
		c.failSASL(err.Error())
		return
	}
	encoded := base64.StdEncoding.EncodeToString([]byte(response))
	for ; len(encoded) >= saslChunk; encoded = encoded[saslChunk:] {
		c.write("AUTHENTICATE " + encoded[:saslChunk])
	}
	c.write("AUTHENTICATE " + cmp.Or(encoded, "+"))
}

func (c *conn) onSASLSuccess(*incoming) {
	if !c.isAuthenticating() {
		return
	}
	if !c.mechanism.Valid() {
		c.failSASL("the server did not prove that it knows the password")
		return
	}
	c.authenticated = true
	c.advanceNegotiation()
}

func (c *conn) onSASLFailure(in *incoming) {
	if c.isAuthenticating() {
		c.failSASL(in.Trailing())
	}
}
