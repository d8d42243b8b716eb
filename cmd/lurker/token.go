package main

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"lurker/bouncer"
	"lurker/internal/accounts"
	"lurker/internal/control"
)

type newToken struct {
	Label  string
	Rights accounts.Rights
}

var (
	createToken = control.Define("token create", func(_ context.Context, c *bouncer.Caller, in newToken) (string, error) {
		return c.CreateToken(in.Label, in.Rights)
	})
	listTokens = control.Define("token list", func(_ context.Context, c *bouncer.Caller, _ none) ([]*accounts.Token, error) {
		return c.Tokens()
	})
	revokeToken = control.Define("token revoke", func(_ context.Context, c *bouncer.Caller, id int64) (none, error) {
		return none{}, c.RevokeToken(id)
	})
)

func (a *app) tokenCommand() *cobra.Command {
	return group("token", "Manage a user's API tokens",
		a.tokenCreateCommand(),
		&cobra.Command{Use: "list USER", Short: "List a user's tokens, revoked ones too", Args: arguments(1, 1),
			ValidArgsFunction: a.completeUser, RunE: a.printTokens},
		&cobra.Command{Use: "revoke USER ID|LABEL", Short: "End a token at once", Args: arguments(2, 2),
			ValidArgsFunction: a.completeUser, RunE: a.revokeToken},
	)
}

func (a *app) tokenCreateCommand() *cobra.Command {
	var token newToken
	cmd := &cobra.Command{
		Use: "create USER LABEL", Short: "Make an API token, and print it this once",
		Args: arguments(2, 2), ValidArgsFunction: a.completeUser,
		RunE: func(cmd *cobra.Command, args []string) error {
			token.Label = args[1]
			return printResult(createToken.Call(cmd.Context(), a.as(args[0]), token))
		},
	}
	cmd.Flags().StringVar((*string)(&token.Rights.Scope), "scope", string(accounts.Read), "`scope` of the token: read, or read-write to talk as the user too")
	completeFlag(cmd, "scope", string(accounts.Read), string(accounts.ReadWrite))
	return cmd
}

func (a *app) printTokens(cmd *cobra.Command, args []string) error {
	tokens, err := listTokens.Call(cmd.Context(), a.as(args[0]), none{})
	if err != nil {
		return err
	}
	return printTable("ID\tLABEL\tSCOPE\tSTATE\tCREATED\tLAST USED", tokens, func(t *accounts.Token) []any {
		state := "active"
		if !t.Revoked.IsZero() {
			state = "revoked"
		}
		return []any{t.ID, t.Label, t.Scope, state, t.Created, t.LastUsed}
	})
}

func (a *app) revokeToken(cmd *cobra.Command, args []string) error {
	user, wanted := a.as(args[0]), args[1]
	tokens, err := listTokens.Call(cmd.Context(), user, none{})
	if err != nil {
		return err
	}
	at := slices.IndexFunc(tokens, func(t *accounts.Token) bool { return strconv.FormatInt(t.ID, 10) == wanted })
	if at < 0 {
		tokens, at = slices.DeleteFunc(tokens, func(t *accounts.Token) bool { return t.Label != wanted || !t.Revoked.IsZero() }), 0
		if len(tokens) != 1 {
			return fmt.Errorf("%s has %d live tokens called %q; give an id from lurker token list", args[0], len(tokens), wanted)
		}
	}
	return errOnly(revokeToken.Call(cmd.Context(), user, tokens[at].ID))
}
