package main

import (
	"context"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"lurker/bouncer"
	"lurker/internal/accounts"
	"lurker/internal/control"
)

var (
	listGrants = control.Define("grant list", func(_ context.Context, c *bouncer.Caller, _ none) ([]*accounts.Grant, error) {
		return c.Grants()
	})
	revokeGrant = control.Define("grant revoke", func(_ context.Context, c *bouncer.Caller, id int64) (none, error) {
		return none{}, c.RevokeGrant(id)
	})
)

func (a *app) grantCommand() *cobra.Command {
	return group("grant", "Manage the apps that a user has signed in with OAuth",
		&cobra.Command{Use: "list USER", Short: "List a user's authorized apps", Args: arguments(1, 1),
			ValidArgsFunction: a.completeUser, RunE: a.printGrants},
		&cobra.Command{Use: "revoke USER ID", Short: "End an app's access at once", Args: arguments(2, 2),
			ValidArgsFunction: a.completeUser, RunE: a.revokeGrant},
	)
}

func (a *app) printGrants(cmd *cobra.Command, args []string) error {
	grants, err := listGrants.Call(cmd.Context(), a.as(args[0]), none{})
	if err != nil {
		return err
	}
	return printTable("ID\tAPP\tSCOPE\tREDIRECT\tCREATED\tLAST USED", grants, func(g *accounts.Grant) []any {
		return []any{g.ID, g.AppName, g.Scope, g.Destination, g.Created, g.LastUsed}
	})
}

func (a *app) revokeGrant(cmd *cobra.Command, args []string) error {
	id, err := strconv.ParseInt(args[1], 10, 64)
	if err != nil {
		return fmt.Errorf("%q is not an id from lurker grant list", args[1])
	}
	return errOnly(revokeGrant.Call(cmd.Context(), a.as(args[0]), id))
}
