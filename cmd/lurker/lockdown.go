package main

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"lurker/bouncer"
	"lurker/internal/control"
)

// lockdown sets the list unless it is given nil, and returns it.
var lockdown = control.Define("lockdown", func(_ context.Context, c *bouncer.Caller, next *bouncer.Lockdown) (_ bouncer.Lockdown, err error) {
	if next != nil {
		err = c.SetLockdown(*next)
	}
	return c.Lockdown(), err
})

func (a *app) lockdownCommand() *cobra.Command {
	set := func(on bool) func(*cobra.Command, []string) error {
		return func(cmd *cobra.Command, hosts []string) error {
			return errOnly(lockdown.Call(cmd.Context(), a.operator(), &bouncer.Lockdown{On: on, Hosts: hosts}))
		}
	}
	return group("lockdown", "Limit the hosts that users may connect to",
		&cobra.Command{Use: "on HOST...", Short: "Allow only these hosts, on any port; connections that are up stay up",
			Args: arguments(1, -1), RunE: set(true)},
		&cobra.Command{Use: "off", Short: "Allow every host", Args: arguments(0, 0), RunE: set(false)},
		&cobra.Command{Use: "show", Short: "Print off, or on and the hosts", Args: arguments(0, 0), RunE: func(cmd *cobra.Command, _ []string) error {
			current, err := lockdown.Call(cmd.Context(), a.operator(), nil)
			if !current.On {
				return printResult("off", err)
			}
			return printResult("on "+strings.Join(current.Hosts, " "), err)
		}},
	)
}
