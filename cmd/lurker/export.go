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
	"lurker/internal/backup"
	"lurker/internal/control"
)

var (
	export = control.DefineStream("export", func(ctx context.Context, c *bouncer.Caller, only string, download io.ReadWriter) (none, error) {
		if only == "" {
			return none{}, c.Export(ctx, download)
		}
		buffer, err := bufferAt(c, only)
		if err != nil {
			return none{}, err
		}
		return none{}, c.ExportText(ctx, buffer, download)
	})
	takeBackup = control.DefineStream("backup", func(ctx context.Context, c *bouncer.Caller, _ none, download io.ReadWriter) (none, error) {
		return none{}, c.Backup(ctx, download)
	})
)

// archiveCommands are the commands that move history in and out, or delete it.
func (a *app) archiveCommands() []*cobra.Command {
	return []*cobra.Command{
		a.importCommand(),
		a.exportCommand(),
		{Use: "backup DIR", Short: "Copy the whole instance, secrets included, into a new folder", Args: arguments(1, 1), RunE: a.backup},
		{Use: "restore DIR", Short: "Bring a backup back into a data folder that holds no instance", Args: arguments(1, 1), RunE: a.restore},
		a.retentionCommand(),
		a.clearCommand(),
	}
}

func (a *app) exportCommand() *cobra.Command {
	var only string
	cmd := &cobra.Command{
		Use: "export USER FILE", Short: "Write a user's history, notes and settings to a zip file, without secrets",
		Long:    "Write an archive that `lurker import lurker` reads. FILE must be new, or - for standard output.",
		Example: "  lurker export ada ada.zip\n  lurker export ada tea.txt --text 'libera/#tea'",
		Args:    arguments(2, 2),
		ValidArgsFunction: func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
			if len(args) == 1 {
				return nil, cobra.ShellCompDirectiveDefault
			}
			return a.completeUser(cmd, args, typed)
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			return writeWhole(args[1], func(w io.Writer) error {
				user := a.as(args[0])
				user.Download = func(r io.Reader) error { return errOnly(io.Copy(w, r)) }
				return errOnly(export.Call(cmd.Context(), user, only))
			})
		},
	}
	cmd.Flags().StringVar(&only, "text", "", "write only the buffer `NETWORK/TARGET`, as plain text")
	return cmd
}

// writeWhole makes a new private file, which has its name only once it is complete.
func writeWhole(path string, write func(io.Writer) error) error {
	if path == "-" {
		return write(os.Stdout)
	}
	if _, err := os.Lstat(path); err == nil {
		return fmt.Errorf("%s exists already; name a new file", path)
	}
	file, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".*.tmp")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	if err := errors.Join(write(file), file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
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

func (a *app) restore(cmd *cobra.Command, args []string) (err error) {
	folder, err := control.Claim(cmd.Context(), a.config.DataDir)
	if err != nil {
		return fmt.Errorf("restore overwrites nothing, and needs a data folder of its own: %w", err)
	}
	defer func() { err = errors.Join(err, folder.Release()) }()
	if err := backup.Restore(args[0], a.config.DataDir, func(copyDir string) error {
		options := a.options()
		options.DataDir = copyDir
		b, err := bouncer.Open(cmd.Context(), options)
		if err != nil {
			return err
		}
		return b.Close()
	}); err != nil {
		return err
	}
	printLine("Restored %s to %s.", args[0], a.config.DataDir)
	return nil
}
