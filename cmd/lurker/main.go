// Command lurker is a personal IRC bouncer that is also an MCP server.
package main

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"lurker/bouncer"
	"lurker/bouncer/link"
	"lurker/bouncer/upstream"
	"lurker/integrations/uproar"
	"lurker/internal/config"
	"lurker/internal/control"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // A second signal ends the process at once.
	if err := newRoot().ExecuteContext(ctx); err != nil {
		fmt.Fprintln(os.Stderr, "lurker:", err)
		os.Exit(1)
	}
}

// app is what every command shares.
type app struct {
	config *config.Config
}

func newRoot() *cobra.Command {
	a := new(app)
	root := &cobra.Command{
		Use:   "lurker",
		Short: "A personal IRC bouncer that is also an MCP server",
		Long: `lurker stays connected to your IRC networks, keeps all that is said in searchable history, and lets
agents and scripts read and talk through MCP.

Every command works whether or not the server is running, and takes effect at once.`,
		Example: `  lurker user add ada
  lurker network add ada home ircs://irc.example.org --nick ada --join '#tea'
  lurker token create ada laptop --scope read-write
  lurker serve`,
		SilenceUsage: true, SilenceErrors: true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error { return a.configure(cmd) },
	}
	root.PersistentFlags().String("config", "", "YAML `file` of settings (default ~/.config/lurker/config.yaml)")
	root.PersistentFlags().String("data-dir", "", "`folder` of accounts and history (default ~/.local/share/lurker)")
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error { return usageError(cmd, err) })
	root.AddCommand(
		a.serveCommand(),
		a.userCommand(),
		a.networkCommand(),
		a.tokenCommand(),
		a.grantCommand(),
		a.lockdownCommand(),
		a.e2eCommand(),
		a.uproarCommand(),
		a.importCommand(),
		a.exportCommand(),
		a.backupCommand(),
		a.restoreCommand(),
		a.retentionCommand(),
		a.clearCommand(),
		doctorCommand(),
		&cobra.Command{Use: "version", Short: "Print the version", Args: arguments(0, 0), Run: func(*cobra.Command, []string) {
			fmt.Println("lurker", version())
		}},
	)
	return root
}

func (a *app) configure(cmd *cobra.Command) (err error) {
	if a.config, err = config.Load(cmd.Flags()); err == nil {
		slog.SetDefault(slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: a.config.LogLevel})))
	}
	return err
}

func (a *app) options() bouncer.Options {
	irc := &upstream.Driver{Version: version(), DialInterval: a.config.DialInterval, PingInterval: a.config.PingInterval}
	return bouncer.Options{
		DataDir: a.config.DataDir, SecretKey: a.config.SecretKey, AllowPrivateHosts: a.config.AllowPrivateHosts,
		Drivers: map[string]link.Driver{"irc": irc, "ircs": irc, uproar.Scheme: uproarDriver},
	}
}

// operator returns the client of the operations on the whole instance.
func (a *app) operator() control.Client { return control.Client{Options: a.options()} }

// as returns the client of the operations on one user.
func (a *app) as(user string) control.Client {
	return control.Client{Options: a.options(), User: &user}
}

// stamp is set by the Makefile.
var stamp string

func version() string { return cmp.Or(stamp, "devel") }
