package bouncer

import (
	"context"
	"encoding/json"
	"io"
	"net/url"

	"lurker/history"
	"lurker/history/logfile"
	"lurker/internal/accounts"
	"lurker/internal/backup"
	"lurker/internal/fault"
)

// ownHistory returns the history as it is now, and its last id. Even a paused user may take it with them.
func (c *Caller) ownHistory(ctx context.Context) (*history.Store, int64, error) {
	if err := c.requireInPerson(); err != nil {
		return nil, 0, err
	}
	store, err := c.user.history()
	if err != nil {
		return nil, 0, err
	}
	_ = store.Sync(ctx) // While nothing can be stored, what is there is worth all the more.
	last, err := store.LastID()
	return store, last, err
}

// Export writes the user's history, notes and settings as one archive, without any secret.
func (c *Caller) Export(ctx context.Context, w io.Writer) error {
	store, last, err := c.ownHistory(ctx)
	if err != nil {
		return err
	}
	account := &logfile.Account{User: c.Account().Name, Networks: []logfile.Network{}}
	if account.Preferences, err = json.Marshal(c.Account().Preferences); err != nil {
		return err
	}
	for _, n := range c.user.allNetworks() {
		network := exportable(n.stored.Load())
		if network.State, err = store.State(n.id); err != nil {
			return err
		}
		account.Networks = append(account.Networks, network)
	}
	return logfile.WriteArchive(w, account, store.Stored(0, last))
}

// exportable names each setting that it takes, so that a new secret cannot slip in.
func exportable(stored *accounts.Network) logfile.Network {
	s := stored.Settings
	network := logfile.Network{Name: stored.Name, URL: hostOnly(s.URL), Proxy: hostOnly(s.Proxy), Nick: s.Nick, Username: s.Username,
		Realname: s.Realname, Fingerprint: s.Fingerprint, Charset: s.Charset, SendBurst: s.SendBurst, SendRate: s.SendRate}
	for _, channel := range stored.Memory.Channels {
		if channel.Join {
			network.Channels = append(network.Channels, channel.Name)
		}
	}
	return network
}

func hostOnly(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return (&url.URL{Scheme: parsed.Scheme, Host: parsed.Host}).String()
}

// ExportText writes a buffer as plain text.
func (c *Caller) ExportText(ctx context.Context, buffer int64, w io.Writer) error {
	store, last, err := c.ownHistory(ctx)
	if err == nil {
		_, err = store.BufferByID(buffer)
	}
	if err != nil {
		return err
	}
	return logfile.WriteText(w, store.Stored(buffer, last))
}

// Backup writes a copy of the whole instance, secrets included, for [backup.Save].
func (c *Caller) Backup(ctx context.Context, w io.Writer) error {
	if c.credential.Kind != ByOperator {
		return fault.New(fault.Forbidden, "only the operator can take a backup")
	}
	for _, u := range c.bouncer.allUsers() {
		if store := u.store.Load(); store != nil {
			_ = store.Sync(ctx) // As in ownHistory.
		}
	}
	return backup.Write(ctx, c.bouncer.options.DataDir, w)
}
