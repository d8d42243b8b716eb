package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"lurker/internal/config"
	"lurker/internal/doctor"
)

func doctorCommand() *cobra.Command {
	return withAddressFlags(&cobra.Command{
		Use: "doctor", Short: "Check this instance, and say how to mend what is wrong", Args: arguments(0, 0),
		Long: `Check the settings, permissions, databases, addresses, public URL and certificates. It changes nothing, and
works whether or not the server is running. Give it the server's flags and variables.
The exit code is 1 if a check fails; warnings leave it 0.`,
		PersistentPreRun: func(*cobra.Command, []string) {}, // Bad settings are a finding here.
		RunE: func(cmd *cobra.Command, _ []string) error {
			var failures int
			settings, err := config.Load(cmd.Flags())
			doctor.Examine(cmd.Context(), settings, err, func(f doctor.Finding) {
				if cmd.Context().Err() != nil {
					return // An interrupted check has found nothing.
				}
				fmt.Printf("%-4s  %-11s  %s\n", f.Level, f.Subject, strings.Map(printable, f.Text))
				if f.Mend != "" {
					fmt.Printf("%17s  %s\n", "to mend:", f.Mend)
				}
				if f.Level == doctor.Failure {
					failures++
				}
			})
			if failures > 0 {
				return fmt.Errorf("%d of the checks failed", failures)
			}
			return cmd.Context().Err()
		},
	})
}
