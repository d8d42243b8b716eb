package main

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"lurker/bouncer"
	"lurker/internal/control"
)

type retentionRule struct {
	Place string // NETWORK or NETWORK/TARGET
	Days  *int   // nil removes the rule
}

var (
	listRetentions = control.Define("retention list", func(_ context.Context, c *bouncer.Caller, _ none) ([]bouncer.Retention, error) {
		return c.Retentions()
	})
	setRetention = control.Define("retention set", func(ctx context.Context, c *bouncer.Caller, in retentionRule) (int, error) {
		places, err := c.ParsePlaces([]string{in.Place})
		if err != nil {
			return 0, err
		}
		return c.SetRetention(ctx, places[0].NetworkID, places[0].Target, in.Days)
	})
	clearBuffer = control.Define("clear", func(ctx context.Context, c *bouncer.Caller, place string) (int, error) {
		buffer, err := bufferAt(c, place)
		if err != nil {
			return 0, err
		}
		return c.ClearBuffer(ctx, buffer)
	})
)

// bufferAt returns the id of the buffer at NETWORK/TARGET.
func bufferAt(c *bouncer.Caller, place string) (int64, error) {
	places, err := c.ParsePlaces([]string{place})
	if err != nil {
		return 0, err
	} else if places[0].Target == "" {
		return 0, fmt.Errorf("name a buffer, as in '%s/#channel' or %[1]s/nick", place)
	}
	buffer, err := c.NeedBuffer(places[0].NetworkID, places[0].Target)
	if err != nil {
		return 0, err
	}
	return buffer.ID, nil
}

func printDeleted(count int, err error) error {
	return printResult("Deleted "+counted(count, "line")+".", err)
}

func (a *app) retentionCommand() *cobra.Command {
	return group("retention", "Set how long a user's lines are kept",
		&cobra.Command{
			Use: "set USER NETWORK[/TARGET] AGE", Short: "Delete the lines that are older than an age, now and from now on",
			Long:    "AGE is days, weeks or years, or forever. A buffer's rule overrides its network's. Bookmarked lines stay.",
			Example: "  lurker retention set ada libera 2y\n  lurker retention set ada 'libera/#tea' forever",
			Args:    arguments(3, 3), ValidArgsFunction: a.completeNetwork,
			RunE: func(cmd *cobra.Command, args []string) error {
				days, err := bouncer.ParseAge(args[2])
				if err != nil {
					return err
				}
				return printDeleted(setRetention.Call(cmd.Context(), a.as(args[0]), retentionRule{args[1], &days}))
			},
		},
		&cobra.Command{
			Use: "unset USER NETWORK[/TARGET]", Short: "Remove a rule; a buffer then follows its network's",
			Args: arguments(2, 2), ValidArgsFunction: a.completeNetwork,
			RunE: func(cmd *cobra.Command, args []string) error {
				return printDeleted(setRetention.Call(cmd.Context(), a.as(args[0]), retentionRule{Place: args[1]}))
			},
		},
		&cobra.Command{
			Use: "list USER", Short: "List the rules; without one, everything is kept", Args: arguments(1, 1), ValidArgsFunction: a.completeUser,
			RunE: func(cmd *cobra.Command, args []string) error {
				rules, err := listRetentions.Call(cmd.Context(), a.as(args[0]), none{})
				if err != nil {
					return err
				}
				return printTable("NETWORK\tBUFFER\tKEPT", rules, func(r bouncer.Retention) []any {
					return []any{r.Network, cmp.Or(r.Target, "(all)"), bouncer.FormatAge(r.Days)}
				})
			},
		},
	)
}

func (a *app) clearCommand() *cobra.Command {
	return &cobra.Command{
		Use: "clear USER NETWORK/TARGET", Short: "Delete all lines of a buffer, for good", Example: "  lurker clear ada 'libera/#tea'",
		Args: arguments(2, 2), ValidArgsFunction: a.completeNetwork,
		RunE: func(cmd *cobra.Command, args []string) error {
			return printDeleted(clearBuffer.Call(cmd.Context(), a.as(args[0]), args[1]))
		},
	}
}
