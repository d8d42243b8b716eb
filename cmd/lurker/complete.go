package main

import (
	"github.com/spf13/cobra"
)

// completeUser completes a first argument with the names of users.
func (a *app) completeUser(cmd *cobra.Command, args []string, _ string) (names []string, _ cobra.ShellCompDirective) {
	if len(args) == 0 && a.configure(cmd) == nil {
		users, _ := listUsers.Call(cmd.Context(), a.operator(), none{})
		for _, user := range users {
			names = append(names, user.Name)
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

// completeNetwork completes a user, and then one of their networks.
func (a *app) completeNetwork(cmd *cobra.Command, args []string, typed string) (names []string, _ cobra.ShellCompDirective) {
	if len(args) != 1 || a.configure(cmd) != nil {
		return a.completeUser(cmd, args, typed)
	}
	networks, _ := listNetworks.Call(cmd.Context(), a.as(args[0]), none{})
	for _, network := range networks {
		names = append(names, network.Name)
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

func completeFlag(cmd *cobra.Command, flag string, choices ...string) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)))
}
