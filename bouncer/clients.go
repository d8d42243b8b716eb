package bouncer

import (
	"lurker/internal/accounts"
	"lurker/internal/fault"
)

// MayAttach returns why the caller cannot, or can no longer, be an IRC client.
func (c *Caller) MayAttach() error {
	if err := c.Require(accounts.ReadWrite); err != nil {
		return err
	} else if c.HasLimits() {
		return fault.New(fault.Forbidden, "a token with limits works only through MCP")
	}
	return nil
}

// Delivered returns the message id up to which the IRC client of this name has had a network's lines, or 0.
func (c *Caller) Delivered(network int64, client string) (int64, error) {
	if _, err := c.network(accounts.Read, network); err != nil {
		return 0, err
	}
	return c.bouncer.accounts.Delivered(network, client)
}

// SetDelivered moves that id forward. It is a record of reading, and so works for a paused user too.
func (c *Caller) SetDelivered(network int64, client string, id int64) error {
	if _, err := c.network(accounts.Read, network); err != nil {
		return err
	}
	return c.bouncer.accounts.SetDelivered(network, client, id)
}
