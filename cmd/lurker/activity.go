package main

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"lurker/bouncer"
	"lurker/internal/accounts"
	"lurker/internal/control"
)

var (
	listActivity = control.Define("token activity", func(_ context.Context, c *bouncer.Caller, limit int) ([]*accounts.Activity, error) {
		return c.Activity(0, limit)
	})
	stopAgents = control.Define("token stop", func(_ context.Context, c *bouncer.Caller, stopped bool) (none, error) {
		return none{}, c.StopAgents(stopped)
	})
)

func (a *app) activityCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "activity USER", Short: "List the latest writes by the user's tokens and apps",
		Args: arguments(1, 1), ValidArgsFunction: a.completeUser}
	limit := cmd.Flags().Uint16("limit", 50, "how many writes to list")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		records, err := listActivity.Call(cmd.Context(), a.as(args[0]), int(*limit))
		if err != nil {
			return err
		}
		slices.Reverse(records)
		return printTable("ID\tTIME\tTOKEN\tACTION\tWHERE\tOUTCOME\tTEXT", records, func(r *accounts.Activity) []any {
			return []any{r.ID, r.Time, r.Agent, r.Action, cmp.Or(strings.TrimSuffix(r.Network+"/"+r.Target, "/"), "-"), r.State, r.Text}
		})
	}
	return cmd
}

func (a *app) stopCommand(name, short string, stopped bool) *cobra.Command {
	return &cobra.Command{Use: name + " USER", Short: short, Args: arguments(1, 1), ValidArgsFunction: a.completeUser,
		RunE: func(cmd *cobra.Command, args []string) error {
			return errOnly(stopAgents.Call(cmd.Context(), a.as(args[0]), stopped))
		}}
}
