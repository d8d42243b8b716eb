package bouncer

import (
	"context"
	"encoding/json"
	"iter"
	"slices"
	"strings"

	"lurker/bouncer/link"
	"lurker/history"
	"lurker/history/logfile"
	"lurker/internal/accounts"
	"lurker/internal/fault"
	"lurker/internal/irctext"
)

// Import adds the lines that history lacks to the user's networks, or with dryRun only counts them.
// A dry run may give ids below 0 to networks that do not exist yet.
func (c *Caller) Import(ctx context.Context, batches iter.Seq2[[]history.Record, error], dryRun bool) ([]*history.Tally, error) {
	store, err := c.history(accounts.Manage, 0)
	if err != nil {
		return nil, err
	}
	tallies, err := store.Import(ctx, func(yield func([]history.Record, error) bool) {
		for batch, err := range batches {
			checked := map[int64]bool{} // For each batch anew, since a network can be removed meanwhile.
			for i := 0; i < len(batch) && err == nil; i++ {
				if id := batch[i].NetworkID; !checked[id] && (id >= 0 || !dryRun) {
					_, err = c.network(accounts.Manage, id)
					checked[id] = true
				}
			}
			if !yield(batch, err) {
				return
			}
		}
	}, dryRun)
	for _, tally := range tallies {
		if tally.Added > 0 && !dryRun {
			c.user.announceCounts(store, tally.BufferID)
		}
	}
	return tallies, err
}

// ImportNetwork adds a network of an export. It stays disconnected, since its passwords are missing.
func (c *Caller) ImportNetwork(n *logfile.Network) (int64, error) {
	return c.addNetwork(NetworkSpec{Name: n.Name, Join: strings.Join(n.Channels, ","), Settings: link.Settings{
		URL: n.URL, Proxy: n.Proxy, Nick: n.Nick, Username: n.Username, Realname: n.Realname,
		Fingerprint: n.Fingerprint, Charset: n.Charset, SendBurst: n.SendBurst, SendRate: n.SendRate,
	}}, true)
}

// ImportState adds the buffers, notes and relay marks of an export that a network lacks.
func (c *Caller) ImportState(ctx context.Context, network int64, state history.State) error {
	store, err := c.networkHistory(accounts.Manage, network)
	if err != nil {
		return err
	}
	for i := range state.Nicks {
		n := &state.Nicks[i]
		n.Nick, n.Note, n.RelayPattern = irctext.Truncate(n.Nick, maxNick), irctext.Truncate(n.Note, MaxNote), irctext.Truncate(n.RelayPattern, MaxRelayPattern)
	}
	if err := store.ImportState(ctx, network, state); err != nil {
		return err
	}
	c.user.hub.publish(&Event{NetworkID: network, NetworkChanged: true})
	return nil
}

// ImportPreferences adds the rules of an export to the user's, and takes the choices that they have not made.
func (c *Caller) ImportPreferences(exported json.RawMessage) error {
	var theirs accounts.Preferences
	if err := json.Unmarshal(exported, &theirs); err != nil {
		return fault.Invalid("the export's preferences are malformed: %v", err)
	}
	return c.ChangePreferences(func(ours *accounts.Preferences) {
		highlights, ignores := slices.Concat(ours.Highlights, theirs.Highlights), slices.Concat(ours.Ignores, theirs.Ignores)
		made, _ := json.Marshal(ours) // What is unset is left out.
		_ = json.Unmarshal(made, &theirs)
		*ours = theirs
		ours.Highlights, ours.Ignores = highlights, ignores
	})
}
