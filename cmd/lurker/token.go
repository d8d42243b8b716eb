package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"lurker/bouncer"
	"lurker/internal/accounts"
	"lurker/internal/control"
)

// tokenSpec is a token as the command line puts it. A nil field leaves what is there.
type tokenSpec struct {
	ID              int64
	Label           string
	Scope           *string
	Toolsets, Only  *[]string
	NoRaw, Ask      *bool
	Expires         *time.Time
	WritesPerMinute *int
}

func (s *tokenSpec) apply(c *bouncer.Caller, rights accounts.Rights) (_ accounts.Rights, err error) {
	if s.Toolsets != nil {
		rights.Toolsets = nil
		for _, name := range slices.Compact(slices.Sorted(slices.Values(*s.Toolsets))) {
			rights.Toolsets = append(rights.Toolsets, accounts.Toolset(name))
		}
	}
	if s.Only != nil {
		rights.Only, err = c.ParsePlaces(*s.Only)
	}
	rights.Scope = accounts.Scope(*cmp.Or(s.Scope, new(string(rights.Scope))))
	rights.NoRaw, rights.Ask = *cmp.Or(s.NoRaw, &rights.NoRaw), *cmp.Or(s.Ask, &rights.Ask)
	rights.Expires, rights.WritesPerMinute = *cmp.Or(s.Expires, &rights.Expires), *cmp.Or(s.WritesPerMinute, &rights.WritesPerMinute)
	return rights, err
}

type listedToken struct {
	Token   *accounts.Token
	Options []string
}

var (
	createToken = control.Define("token create", func(_ context.Context, c *bouncer.Caller, in tokenSpec) (string, error) {
		rights, err := in.apply(c, accounts.Rights{Scope: accounts.Read})
		if err != nil {
			return "", err
		}
		return c.CreateToken(in.Label, rights)
	})
	editToken = control.Define("token edit", func(_ context.Context, c *bouncer.Caller, in tokenSpec) (none, error) {
		token, err := c.Token(in.ID)
		if err != nil {
			return none{}, err
		}
		rights, err := in.apply(c, token.Rights)
		if err != nil {
			return none{}, err
		}
		return none{}, c.EditToken(in.ID, rights)
	})
	listTokens = control.Define("token list", func(_ context.Context, c *bouncer.Caller, _ none) (listed []listedToken, err error) {
		tokens, err := c.Tokens()
		for _, token := range tokens {
			listed = append(listed, listedToken{token, c.DescribeRights(token.Rights)})
		}
		return listed, err
	})
	revokeToken = control.Define("token revoke", func(_ context.Context, c *bouncer.Caller, id int64) (none, error) {
		return none{}, c.RevokeToken(id)
	})
)

func (a *app) tokenCommand() *cobra.Command {
	return group("token", "Manage a user's API tokens",
		a.tokenCreateCommand(), a.tokenEditCommand(), a.activityCommand(),
		a.stopCommand("stop", "Refuse every write by the user's tokens and apps", true),
		a.stopCommand("resume", "Let them write again", false),
		&cobra.Command{Use: "list USER", Short: "List a user's tokens, revoked ones too", Args: arguments(1, 1),
			ValidArgsFunction: a.completeUser, RunE: a.printTokens},
		&cobra.Command{Use: "revoke USER ID|LABEL", Short: "End a token at once", Args: arguments(2, 2),
			ValidArgsFunction: a.completeUser, RunE: a.revokeToken},
	)
}

func (a *app) tokenCreateCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "create USER LABEL", Short: "Make an API token, and print it this once",
		Args: arguments(2, 2), ValidArgsFunction: a.completeUser}
	readSpec := rightsFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		spec, err := readSpec()
		if err != nil {
			return err
		}
		spec.Label = args[1]
		return printResult(createToken.Call(cmd.Context(), a.as(args[0]), spec))
	}
	return cmd
}

func (a *app) tokenEditCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "edit USER ID|LABEL", Short: "Change what a token may do",
		Long: "Change what a token may do. A flag that is not given leaves its setting as it is.\n" +
			"To lift one: --toolset '', --everywhere, --no-raw=false, --ask=false, --expires never.",
		Args: arguments(2, 2), ValidArgsFunction: a.completeUser}
	readSpec := rightsFlags(cmd)
	everywhere := cmd.Flags().Bool("everywhere", false, "lift --only")
	cmd.MarkFlagsMutuallyExclusive("only", "everywhere")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		spec, err := readSpec()
		if err == nil {
			spec.ID, err = a.findToken(cmd, args[0], args[1])
		}
		if err != nil {
			return err
		} else if *everywhere {
			spec.Only = &[]string{}
		}
		return errOnly(editToken.Call(cmd.Context(), a.as(args[0]), spec))
	}
	return cmd
}

// rightsFlags adds the flags that say what a token may do, and returns the function that reads those given.
func rightsFlags(cmd *cobra.Command) func() (tokenSpec, error) {
	flags := cmd.Flags()
	scope := flags.String("scope", string(accounts.Read), "`scope` of the token: read, or read-write to talk as the user too")
	toolsets := flags.StringSlice("toolset", nil, "add the tools of a `set`: assistant or uproar; can be repeated")
	only := flags.StringArray("only", nil, "see and touch just `NETWORK[/TARGET]`; can be repeated; implies --no-raw")
	noRaw := flags.Bool("no-raw", false, "send no raw lines, mode changes, CTCP or messages to services")
	ask := flags.Bool("ask", false, "hold every write until the user approves it in the browser")
	expires := flags.String("expires", "", "end the token after a `span` (720h, 30d) or a date")
	writes := flags.Int("writes-per-minute", accounts.DefaultWritesPerMinute, "refuse writes beyond this `number` in a minute")
	completeFlag(cmd, "scope", string(accounts.Read), string(accounts.ReadWrite))
	completeFlag(cmd, "toolset", string(accounts.Assistant), string(accounts.Uproar))
	return func() (tokenSpec, error) {
		expiry, err := bouncer.ParseExpiry(*expires, time.Now())
		if *writes < 1 {
			err = errors.New("--writes-per-minute must be 1 or more; for none, use --scope read")
		}
		return tokenSpec{Scope: ifGiven(cmd, "scope", scope), Toolsets: ifGiven(cmd, "toolset", toolsets), Only: ifGiven(cmd, "only", only),
			NoRaw: ifGiven(cmd, "no-raw", noRaw), Ask: ifGiven(cmd, "ask", ask), Expires: ifGiven(cmd, "expires", &expiry),
			WritesPerMinute: ifGiven(cmd, "writes-per-minute", writes)}, err
	}
}

func ifGiven[T any](cmd *cobra.Command, flag string, value *T) *T {
	if !cmd.Flags().Changed(flag) {
		return nil
	}
	return value
}

func (a *app) printTokens(cmd *cobra.Command, args []string) error {
	tokens, err := listTokens.Call(cmd.Context(), a.as(args[0]), none{})
	if err != nil {
		return err
	}
	return printTable("ID\tLABEL\tSCOPE\tSTATE\tCREATED\tLAST USED\tEXPIRES\tOPTIONS", tokens, func(listed listedToken) []any {
		t, state := listed.Token, "active"
		if !t.Revoked.IsZero() {
			state = "revoked"
		} else if t.Expired() {
			state = "expired"
		}
		return []any{t.ID, t.Label, t.Scope, state, t.Created, t.LastUsed, t.Expires, cmp.Or(strings.Join(listed.Options, ", "), "-")}
	})
}

func (a *app) revokeToken(cmd *cobra.Command, args []string) error {
	id, err := a.findToken(cmd, args[0], args[1])
	if err != nil {
		return err
	}
	return errOnly(revokeToken.Call(cmd.Context(), a.as(args[0]), id))
}

// findToken returns the id of the token with this id, or else of the one live token with this label.
func (a *app) findToken(cmd *cobra.Command, user, wanted string) (int64, error) {
	tokens, err := listTokens.Call(cmd.Context(), a.as(user), none{})
	if err != nil {
		return 0, err
	}
	at := slices.IndexFunc(tokens, func(t listedToken) bool { return strconv.FormatInt(t.Token.ID, 10) == wanted })
	if at < 0 {
		tokens, at = slices.DeleteFunc(tokens, func(t listedToken) bool { return t.Token.Label != wanted || !t.Token.Revoked.IsZero() }), 0
		if len(tokens) != 1 {
			return 0, fmt.Errorf("%s has %d live tokens called %q; give an id from lurker token list", user, len(tokens), wanted)
		}
	}
	return tokens[at].Token.ID, nil
}
