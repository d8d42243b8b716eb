package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"github.com/spf13/cobra"
	"golang.org/x/term"
)

// none is the input or output of an operation that has none.
type none struct{}

func usageError(cmd *cobra.Command, err error) error {
	return fmt.Errorf("%w\nUsage: %s\nSee %s --help", err, cmd.UseLine(), cmd.CommandPath())
}

// arguments accepts this many; a most of -1 is no limit.
func arguments(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least {
			return usageError(cmd, errors.New("too few arguments"))
		} else if most >= 0 && len(args) > most {
			return usageError(cmd, fmt.Errorf("unexpected argument %q", args[most]))
		}
		return nil
	}
}

// group returns a command that only holds others. Left to itself, cobra takes a mistyped one for success.
func group(name, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: name, Short: short, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() }}
	cmd.AddCommand(commands...)
	return cmd
}

var stdin = bufio.NewReader(os.Stdin)

func isTerminal() bool { return term.IsTerminal(int(os.Stdin.Fd())) }

// readSecret reads one line of standard input. On a terminal it asks, and does not echo.
func readSecret(what string) (secret string, err error) {
	if isTerminal() {
		fmt.Fprintf(os.Stderr, "Enter the %s: ", what)
		defer fmt.Fprintln(os.Stderr)
		typed, readErr := term.ReadPassword(int(os.Stdin.Fd()))
		secret, err = string(typed), readErr
	} else if secret, err = stdin.ReadString('\n'); errors.Is(err, io.EOF) {
		err = nil
	}
	if secret = strings.TrimRight(strings.TrimPrefix(secret, "\ufeff"), "\r\n"); secret == "" && err == nil {
		err = fmt.Errorf("the %s on standard input is empty", what)
	}
	return secret, err
}

// printTable prints rows under a heading of tab-separated names.
func printTable[T any](heading string, rows []T, cells func(T) []any) error {
	w := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, heading)
	for _, row := range rows {
		var texts []string
		for _, cell := range cells(row) {
			if t, ok := cell.(time.Time); ok && t.IsZero() {
				cell = "-"
			} else if ok {
				cell = t.Local().Format("2006-01-02 15:04")
			}
			texts = append(texts, strings.Map(printable, fmt.Sprint(cell)))
		}
		fmt.Fprintln(w, strings.Join(texts, "\t"))
	}
	return w.Flush()
}

// printable keeps a server's words from steering the terminal.
func printable(r rune) rune {
	if unicode.IsControl(r) {
		return ' '
	}
	return r
}

// printResult prints what an operation returned, if it succeeded.
func printResult(result any, err error) error {
	if err == nil {
		fmt.Println(result)
	}
	return err
}

func errOnly[T any](_ T, err error) error { return err }
