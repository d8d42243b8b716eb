package main

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"lurker/bouncer"
	"lurker/internal/control"
)

type e2eWords struct {
	Network string
	Words   []string
}

var runE2E = control.Define("e2e", func(ctx context.Context, c *bouncer.Caller, in e2eWords) ([]string, error) {
	id, err := c.FindNetwork(in.Network)
	if err != nil {
		return nil, err
	}
	return c.E2E(ctx, id, "", in.Words)
})

func (a *app) e2eCommand() *cobra.Command {
	e2e := group("e2e", "Encrypt channels end to end, and decide who may read them")
	e2e.Example = "  lurker e2e on ada home '#tea'\n  lurker e2e status ada home\n  lurker e2e accept ada home '#tea' otto"
	for _, command := range bouncer.E2ECommands() {
		if command.Name == "help" {
			continue
		}
		e2e.AddCommand(&cobra.Command{
			Use: strings.TrimSpace(command.Name + " USER NETWORK " + command.Usage), Short: command.Help,
			Args: arguments(2, -1), ValidArgsFunction: a.completeNetwork,
			RunE: func(cmd *cobra.Command, args []string) error {
				lines, err := runE2E.Call(cmd.Context(), a.as(args[0]), e2eWords{args[1], append([]string{command.Name}, args[2:]...)})
				for _, line := range lines {
					printLine("%s", line)
				}
				return err
			},
		})
	}
	return e2e
}
