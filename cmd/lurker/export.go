package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"lurker/bouncer"
	"lurker/internal/control"
)

var export = control.DefineStream("export", func(ctx context.Context, c *bouncer.Caller, only string, download io.ReadWriter) (none, error) {
	if only == "" {
		return none{}, c.Export(ctx, download)
	}
	buffer, err := bufferAt(c, only)
	if err != nil {
		return none{}, err
	}
	return none{}, c.ExportText(ctx, buffer, download)
})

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
