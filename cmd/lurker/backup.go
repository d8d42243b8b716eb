package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"lurker/bouncer"
	"lurker/internal/accounts"
	"lurker/internal/backup"
	"lurker/internal/control"
)

var takeBackup = control.DefineStream("backup", func(ctx context.Context, c *bouncer.Caller, _ none, download io.ReadWriter) (none, error) {
	return none{}, c.Backup(ctx, download)
})

func (a *app) backupCommand() *cobra.Command {
	return &cobra.Command{Use: "backup DIR", Short: "Copy the whole instance, secrets included, into a new folder", Args: arguments(1, 1), RunE: a.backup}
}

func (a *app) backup(cmd *cobra.Command, args []string) error {
	dir, operator := args[0], a.operator()
	// A mistyped folder would become a new instance, and its backup a success.
	if _, err := os.Stat(filepath.Join(a.config.DataDir, "lurker.db")); errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s holds no instance; name the right folder with --data-dir", a.config.DataDir)
	}
	if err := backup.Prepare(dir); err != nil {
		return err
	}
	var size int64
	operator.Download = func(r io.Reader) (err error) {
		size, err = backup.Save(r, dir)
		return err
	}
	if _, err := takeBackup.Call(cmd.Context(), operator, none{}); err != nil {
		return err
	}
	if _, err := os.Stat(filepath.Join(dir, "secret.key")); err != nil {
		fmt.Fprintln(os.Stderr, "The secret key is not in the backup. Keep LURKER_SECRET_KEY too: nothing can be restored without it.")
	}
	printLine("Backed up %.1f MB to %s.", float64(size)/1e6, dir)
	return nil
}

func (a *app) restoreCommand() *cobra.Command {
	return &cobra.Command{Use: "restore DIR", Short: "Bring a backup back into a data folder that holds no instance", Args: arguments(1, 1), RunE: a.restore}
}

func (a *app) restore(cmd *cobra.Command, args []string) (err error) {
	folder, err := control.Claim(cmd.Context(), a.config.DataDir)
	if errors.Is(err, control.ErrRunning) {
		return fmt.Errorf("restore overwrites nothing, and needs a data folder of its own: %w", err)
	} else if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, folder.Release()) }()
	var users []*accounts.User
	if err := backup.Restore(args[0], a.config.DataDir, func(copyDir string) error {
		options := a.options()
		options.DataDir = copyDir
		b, err := bouncer.Open(cmd.Context(), options)
		if err != nil {
			return err
		}
		users, err = b.Operator().Users()
		return errors.Join(err, b.Close())
	}); err != nil {
		return err
	}
	for _, user := range users {
		if !backup.HasHistory(a.config.DataDir, user.ID) {
			fmt.Fprintf(os.Stderr, "The backup has no history for %s, who starts with an empty one.\n", user.Name)
		}
	}
	printLine("Restored %s to %s.", args[0], a.config.DataDir)
	return nil
}
