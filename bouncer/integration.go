package bouncer

import (
	"context"

	"lurker/bouncer/link"
	"lurker/history"
	"lurker/internal/accounts"
	"lurker/internal/dialer"
)

// IntegrationHost is what every [link.Host] also offers, to drivers that live outside this package.
type IntegrationHost interface {
	link.Host
	NetworkID() int64
	// Caller acts for the network's user. What it says carries the label.
	Caller(label string) *Caller
	// Load reads what Save has stored, and leaves value alone if there is nothing.
	Load(key string, value any) error
	Save(key string, value any) error
	// Sync waits until all that was emitted is stored.
	Sync(context.Context) error
	// Buffer returns the network's buffer with an outside key, or nil.
	Buffer(outsideKey string) (*history.Buffer, error)
	// Stored returns the message that such a buffer has under a msgid, or nil.
	Stored(outsideKey, msgid string) (*history.Message, error)
	// Reactions returns the rows that react to a stored message.
	Reactions(*history.Message) ([]*history.Message, error)
}

var _ IntegrationHost = (*host)(nil)

func (h *host) NetworkID() int64 { return h.network.id }

func (h *host) Caller(label string) *Caller {
	u := h.network.user
	return &Caller{bouncer: u.bouncer, user: u, credential: Credential{Kind: ByIntegration, ID: h.network.id, Label: label},
		rights: accounts.Rights{Scope: accounts.Manage}}
}

func (h *host) Load(key string, value any) error {
	return h.network.user.bouncer.accounts.NetworkValue(h.network.id, key, value)
}

func (h *host) Save(key string, value any) error {
	return h.network.user.bouncer.accounts.SetNetworkValue(h.network.id, key, value)
}

func (h *host) Sync(ctx context.Context) error { return h.store.Sync(ctx) }

func (h *host) Buffer(outsideKey string) (*history.Buffer, error) {
	return h.store.BufferByOutsideKey(h.network.id, outsideKey)
}

func (h *host) Stored(outsideKey, msgid string) (*history.Message, error) {
	buffer, err := h.Buffer(outsideKey)
	if buffer == nil {
		return nil, err
	}
	return h.store.MessageByMsgID(buffer.ID, msgid)
}

func (h *host) Reactions(to *history.Message) ([]*history.Message, error) {
	return h.store.Reactions(to)
}

// DriverValue reads what a network's driver keeps under a key.
func (c *Caller) DriverValue(network int64, key string, value any) error {
	if _, err := c.network(accounts.Manage, network); err != nil {
		return err
	}
	return c.bouncer.accounts.NetworkValue(network, key, value)
}

// ChangeDriverValue reads such a value, stores what change makes of it, and reopens the link to take it in.
func (c *Caller) ChangeDriverValue(id int64, key string, value any, change func() error) error {
	return c.changeNetwork(accounts.Manage, id, func(n *network) error {
		if err := c.bouncer.accounts.NetworkValue(id, key, value); err != nil {
			return err
		}
		if err := change(); err != nil {
			return err
		}
		n.disconnect("Reconnecting")
		defer n.reconcile("")
		return c.bouncer.accounts.SetNetworkValue(id, key, value)
	})
}

// TrialDialer returns the dialer that a network with these settings would get, to try them before they are saved.
func (c *Caller) TrialDialer(settings link.Settings) (dialer.Dialer, error) {
	err := c.Require(accounts.Manage)
	if err == nil {
		err = c.bouncer.lockdown.Load().check(settings)
	}
	return c.Dialer(), err
}
