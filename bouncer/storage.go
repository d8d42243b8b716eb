package bouncer

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"lurker/bouncer/link"
	"lurker/history"
	"lurker/internal/fault"
	"lurker/internal/irctext"
)

// storageRetry is the pause before trying a file again that could not be opened or written.
const storageRetry = 5 * time.Second

var errDamaged = fault.New(fault.Unavailable, "this account's history does not open; the server's log has the cause")

// refuseNewerHistories keeps an older program off a folder, even if lurker.db has kept its format since.
func refuseNewerHistories(dataDir string) error {
	users, _ := os.ReadDir(filepath.Join(dataDir, "users")) // A new folder has none.
	for _, user := range users {
		if err := history.RefuseNewer(filepath.Join(dataDir, "users", user.Name(), "history.db")); err != nil {
			return err
		}
	}
	return nil
}

// history opens the user's file when it is first needed.
func (u *user) history() (*history.Store, error) {
	if store := u.store.Load(); store != nil {
		return store, nil
	}
	u.opening.Lock()
	defer u.opening.Unlock()
	if store := u.store.Load(); store != nil {
		return store, nil
	} else if u.closed.Load() {
		return nil, errSignedOut
	}
	store, err := history.Open(context.Background(), filepath.Join(u.dir(), "history.db"))
	if err != nil {
		if !u.damaged.Swap(true) {
			slog.Error("history does not open", "user", u.account.Load().Name, "error", err)
			time.AfterFunc(storageRetry, u.reopen)
		}
		return nil, errDamaged
	}
	store.Watch(u.onStorageChanged)
	u.markLossAtExit(store)
	u.damaged.Store(false)
	u.store.Store(store)
	return store, nil
}

// reopen connects the user's networks once their history opens: the disk may only have been full.
func (u *user) reopen() {
	defer fault.Survive()
	if _, err := u.history(); err == nil {
		u.reconcile("")
	} else if !u.closed.Load() {
		time.AfterFunc(storageRetry, u.reopen)
	}
}

func (u *user) storageErr() error {
	if u.damaged.Load() {
		return errDamaged
	} else if store := u.store.Load(); store != nil {
		return store.Err()
	}
	return nil
}

// unstoredFlag is a file that exists while lines wait in memory. It is empty, and so fits on a full disk.
func (u *user) unstoredFlag() string { return filepath.Join(u.dir(), "unstored") }

// onStorageChanged tells subscribers directly, since failing storage holds all other events back.
func (u *user) onStorageChanged(failing, dropped bool) {
	if !failing {
		_ = os.Remove(u.unstoredFlag())
	} else if flag, err := os.OpenFile(u.unstoredFlag(), os.O_CREATE, 0o600); err == nil { // An older flag keeps its time.
		flag.Close()
	}
	for _, n := range u.allNetworks() {
		u.hub.publish(&Event{NetworkID: n.id, NetworkChanged: true})
	}
	if dropped { // What they know of channels and members may be wrong by now.
		u.hub.endSubscriptions(ErrBehind)
	}
}

// markLossAtExit notes in history that the last run ended with lines still waiting.
func (u *user) markLossAtExit(store *history.Store) {
	flag, err := os.Stat(u.unstoredFlag())
	if err != nil {
		return
	}
	text := "Lines were lost: history could not be stored from " + irctext.FormatTime(flag.ModTime()) + " until lurker stopped"
	for _, n := range u.allNetworks() {
		newHost(n, store).Emit(&link.Event{Messages: []*history.Message{
			{Kind: history.Server, Time: time.Now(), Type: history.Error, Nick: "lurker", Text: text},
		}})
	}
	store.Append(history.Entry{Then: func() { _ = os.Remove(u.unstoredFlag()) }})
}
