package rig

import (
	"encoding/base64"
	"errors"
	"strings"

	"github.com/xdg-go/scram"
)

// saslExchange is a login in progress.
type saslExchange struct {
	// step takes the client's message, and returns either a challenge or the account that has logged in.
	step    func(message string) (challenge, account string, err error)
	pending string // base64 whose last piece has yet to come
}

var errWrongPassword = errors.New("wrong password")

func (c *Conn) authenticate(l Line) []string {
	piece := l.Param(0)
	if c.sasl.step == nil {
		switch piece {
		case "PLAIN":
			c.sasl.step = c.plainStep
		case "SCRAM-SHA-256":
			c.sasl.step = c.scramSteps()
		default:
			return c.endSASL(c.numeric(904, ":Unknown mechanism"))
		}
		return []string{"AUTHENTICATE +"}
	}
	if len(piece) > 400 {
		return c.endSASL(c.numeric(905, ":SASL message too long"))
	}
	if piece != "+" {
		c.sasl.pending += piece
	}
	if len(piece) == 400 {
		return nil
	}
	message, err := base64.StdEncoding.DecodeString(c.sasl.pending)
	if err != nil {
		return c.endSASL(c.numeric(906, ":SASL aborted"))
	}
	c.sasl.pending = ""
	challenge, account, err := c.sasl.step(string(message))
	switch {
	case err != nil:
		return c.endSASL(c.numeric(904, ":SASL authentication failed"))
	case account == "":
		return []string{"AUTHENTICATE " + base64.StdEncoding.EncodeToString([]byte(challenge))}
	}
	return c.endSASL(c.numeric(900, c.mask()+" "+account+" :Logged in as "+account), c.numeric(903, ":SASL succeeded"))
}

func (c *Conn) endSASL(answer ...string) []string {
	c.sasl = saslExchange{}
	return answer
}

func (c *Conn) plainStep(message string) (challenge, account string, err error) {
	fields := strings.Split(message, "\x00")
	if len(fields) != 3 || fields[2] != c.config.Password {
		return "", "", errWrongPassword
	}
	return "", fields[1], nil
}

func (c *Conn) scramSteps() func(string) (challenge, account string, err error) {
	server, _ := scram.SHA256.NewServer(func(user string) (scram.StoredCredentials, error) { // Never fails.
		client, err := scram.SHA256.NewClient(user, c.config.Password, "")
		if err != nil {
			return scram.StoredCredentials{}, err
		}
		return client.GetStoredCredentialsWithError(scram.KeyFactors{Salt: "sea salt", Iters: 4096})
	})
	conversation := server.NewConversation()
	return func(message string) (challenge, account string, err error) {
		if conversation.Valid() { // The client has accepted our proof.
			return "", conversation.Username(), nil
		}
		challenge, err = conversation.Step(message)
		return challenge, "", err
	}
}
