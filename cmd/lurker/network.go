package main

import (
	"context"
	"encoding/json"
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"lurker/bouncer"
	"lurker/internal/control"
)

// specPatch holds the fields of a [bouncer.NetworkSpec] that flags have set, by their JSON names.
type specPatch map[string]any

func (p specPatch) apply(spec *bouncer.NetworkSpec) error {
	text, err := json.Marshal(p)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, spec)
}

type networkEdit struct {
	Network string
	Patch   specPatch
}

type networkRow struct {
	ID                            int64
	Name, URL, Nick, State, Error string
}

var (
	addNetwork = control.Define("network add", func(_ context.Context, c *bouncer.Caller, patch specPatch) (int64, error) {
		var spec bouncer.NetworkSpec
		if err := patch.apply(&spec); err != nil {
			return 0, err
		}
		return c.AddNetwork(spec)
	})
	editNetwork = control.Define("network edit", func(ctx context.Context, c *bouncer.Caller, in networkEdit) (none, error) {
		id, err := c.FindNetwork(in.Network)
		if err == nil {
			err = c.EditNetwork(ctx, id, in.Patch.apply)
		}
		return none{}, err
	})
	removeNetwork = control.Define("network remove", func(ctx context.Context, c *bouncer.Caller, name string) (none, error) {
		id, err := c.FindNetwork(name)
		if err == nil {
			err = c.RemoveNetwork(ctx, id)
		}
		return none{}, err
	})
	listNetworks = control.Define("network list", func(_ context.Context, c *bouncer.Caller, _ none) (rows []networkRow, err error) {
		networks, err := c.Networks()
		for _, n := range networks {
			rows = append(rows, networkRow{n.ID, n.Name, n.Scheme + "://" + n.Host, n.Nick, string(n.State), n.Error})
		}
		return rows, err
	})
)

func (a *app) networkCommand() *cobra.Command {
	add := &cobra.Command{
		Use: "add USER NETWORK URL", Short: "Add a network, connect to it, and print its id",
		Long:    "Add a network, connect to it, and print its id.\n\nThe URL is ircs://HOST[:6697] for TLS, or irc://HOST[:6667] for plain text. With both passwords on\nstandard input, the server's comes first.",
		Example: "  lurker network add ada home ircs://irc.example.org --nick ada --join '#tea,#den key' \\\n    --sasl-user ada --sasl-password-stdin",
		Args:    arguments(3, 3), ValidArgsFunction: a.completeUser,
		RunE: func(cmd *cobra.Command, args []string) error {
			patch, err := patchOf(cmd.Flags())
			if err != nil {
				return err
			}
			patch["name"], patch["url"] = args[1], args[2]
			return printResult(addNetwork.Call(cmd.Context(), a.as(args[0]), patch))
		},
	}
	edit := &cobra.Command{
		Use: "edit USER NETWORK", Short: "Change a network",
		Long: "Change the settings that the flags name; an empty value clears one. The network reconnects unless only its\nname or channels change.",
		Args: arguments(2, 2), ValidArgsFunction: a.completeNetwork,
		RunE: func(cmd *cobra.Command, args []string) error {
			patch, err := patchOf(cmd.Flags())
			if err != nil {
				return err
			}
			return errOnly(editNetwork.Call(cmd.Context(), a.as(args[0]), networkEdit{args[1], patch}))
		},
	}
	declareNetworkFlags(add)
	declareNetworkFlags(edit)
	cobra.CheckErr(add.MarkFlagRequired("nick"))
	edit.Flags().String("name", "", "the network's new `name`")
	edit.Flags().String("url", "", "the server's `URL`")
	edit.Flags().Bool("no-password", false, "stop sending a server password")
	edit.Flags().Bool("no-sasl", false, "stop logging in with SASL")

	return group("network", "Manage a user's networks", add, edit,
		&cobra.Command{Use: "list USER", Short: "List a user's networks, with their state", Args: arguments(1, 1),
			ValidArgsFunction: a.completeUser, RunE: a.printNetworks},
		&cobra.Command{Use: "remove USER NETWORK", Short: "Delete a network with all its history, for good", Args: arguments(2, 2),
			ValidArgsFunction: a.completeNetwork, RunE: func(cmd *cobra.Command, args []string) error {
				return errOnly(removeNetwork.Call(cmd.Context(), a.as(args[0]), args[1]))
			}},
	)
}

func declareNetworkFlags(cmd *cobra.Command) {
	f := cmd.Flags()
	f.SortFlags = false
	f.String("nick", "", "the `nick` to use")
	f.String("join", "", "the `channels` to be in, as '#one,#two key'")
	f.String("username", "", "the `name` before the @ (default: the nick)")
	f.String("realname", "", "the `name` that WHOIS shows (default: the nick)")
	f.Bool("password-stdin", false, "read the server password from standard input")
	f.String("sasl-user", "", "the `account` to log in to (default: the nick)")
	f.Bool("sasl-password-stdin", false, "read that account's password from standard input")
	f.String("sasl-mechanism", "", "`name` of the mechanism: plain (default), scram-sha-256 or external")
	f.String("client-cert", "", "PEM `file` with a client certificate and its key; it is copied")
	f.String("fingerprint", "", "trust only the certificate with this `SHA-256`, whoever signed it")
	f.String("proxy", "", "connect through this `URL`: socks5://[USER:PASSWORD@]HOST:PORT")
	f.StringArray("on-connect", nil, "an IRC `line` to send before joining; repeat for more")
	f.String("charset", "", "`name` of the charset of lines that are not UTF-8 (default windows-1252)")
	f.Int("send-burst", 0, "how many `lines` may go out at once (default 10)")
	f.Float64("send-rate", 0, "how many `lines` a second may follow (default 2)")
	completeFlag(cmd, "sasl-mechanism", "plain", "scram-sha-256", "external")
}

func patchOf(flags *pflag.FlagSet) (patch specPatch, err error) {
	patch = specPatch{}
	text := func(flag string) (any, error) { return flags.GetString(flag) }
	secret := func(what string) func(string) (any, error) {
		return func(string) (any, error) { return readSecret(what) }
	}
	blank := func(string) (any, error) { return "", nil }
	for _, option := range []struct {
		flag, field string
		value       func(flag string) (any, error)
	}{
		{"no-password", "password", blank},
		{"no-sasl", "saslUser", blank}, {"no-sasl", "saslPassword", blank}, {"no-sasl", "saslMechanism", blank},
		{"name", "name", text}, {"url", "url", text}, {"nick", "nick", text}, {"join", "join", text},
		{"username", "username", text}, {"realname", "realname", text},
		{"password-stdin", "password", secret("server password")},
		{"sasl-password-stdin", "saslPassword", secret("SASL password")},
		{"sasl-user", "saslUser", text}, {"sasl-mechanism", "saslMechanism", text},
		{"fingerprint", "fingerprint", text}, {"proxy", "proxy", text}, {"charset", "charset", text},
		{"on-connect", "onConnect", func(flag string) (any, error) { return flags.GetStringArray(flag) }},
		{"send-burst", "sendBurst", func(flag string) (any, error) { return flags.GetInt(flag) }},
		{"send-rate", "sendRate", func(flag string) (any, error) { return flags.GetFloat64(flag) }},
		{"client-cert", "clientCert", func(flag string) (any, error) { return readOptionalFile(flags.Lookup(flag).Value.String()) }},
	} {
		if flags.Changed(option.flag) && err == nil {
			patch[option.field], err = option.value(option.flag)
		}
	}
	return patch, err
}

func readOptionalFile(path string) (string, error) {
	if path == "" {
		return "", nil
	}
	text, err := os.ReadFile(path)
	return string(text), err
}

func (a *app) printNetworks(cmd *cobra.Command, args []string) error {
	networks, err := listNetworks.Call(cmd.Context(), a.as(args[0]), none{})
	if err != nil {
		return err
	}
	return printTable("ID\tNAME\tURL\tNICK\tSTATE\tERROR", networks, func(n networkRow) []any {
		return []any{n.ID, n.Name, n.URL, n.Nick, n.State, n.Error}
	})
}
