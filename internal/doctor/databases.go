package doctor

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strconv"

	"lurker/history"
	"lurker/internal/accounts"
	"lurker/internal/config"
	"lurker/internal/sqlite"
)

func checkDatabases(ctx context.Context, s, key subject, settings *config.Config) {
	dir := settings.DataDir
	found, err := accounts.Inspect(ctx, dir, settings.SecretKey)
	reportFile(s, "lurker.db", err, "Stop the server, move the data folder away, and bring a backup back with `lurker restore`.")
	switch {
	case err != nil:
	case len(found.Users) == 0:
		s.warn("Open the link that `lurker serve` prints, or run `lurker user add NAME`.", "there is no account yet")
	case found.KeyErr != nil:
		key.fail("Put back the secret.key of a backup, or set LURKER_SECRET_KEY to what the server had.", "%v", found.KeyErr)
	default:
		key.ok("opens the stored passwords")
	}

	histories, _ := fs.Glob(os.DirFS(dir), "users/*/history.db") // Fails only for a bad pattern.
	for _, name := range histories {
		label := name
		if id, _ := strconv.ParseInt(path.Base(path.Dir(name)), 10, 64); err == nil && found.Users[id] == "" {
			s.warn("Move it out of the data folder, or a new account may get it.", "%s belongs to no account", name)
			continue
		} else if err == nil {
			label += " (" + found.Users[id] + ")"
		}
		reportFile(s, label, history.Inspect(ctx, filepath.Join(dir, name)),
			"Stop the server, and move the file away with its -wal and -shm. Then copy in the one from a backup; without it, the history starts empty.")
	}
}

func reportFile(s subject, name string, err error, mendDamage string) {
	switch {
	case err == nil:
		s.ok("%s is sound", name)
	case errors.Is(err, sqlite.ErrDamaged):
		s.fail(mendDamage, "%s is %v", name, err)
	default:
		s.fail("Run this as the folder's owner, and with a lurker no older than the one that wrote the file.", "%s: %v", name, err)
	}
}
