package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"lurker/bouncer"
	"lurker/internal/accounts"
	"lurker/internal/control"
)

type newUser struct {
	Name, Password string
	Admin          bool
}

var (
	addUser = control.Define("user add", func(_ context.Context, c *bouncer.Caller, in newUser) (*accounts.User, error) {
		return c.AddUser(in.Name, in.Password, in.Admin)
	})
	listUsers = control.Define("user list", func(_ context.Context, c *bouncer.Caller, _ none) ([]*accounts.User, error) {
		return c.Users()
	})
	setPassword = control.Define("user passwd", func(_ context.Context, c *bouncer.Caller, password string) (none, error) {
		return none{}, c.SetPassword(password)
	})
	setPaused = control.Define("user pause", func(_ context.Context, c *bouncer.Caller, paused bool) (none, error) {
		return none{}, c.SetPaused(c.Account().Name, paused)
	})
	deleteUser = control.Define("user delete", func(_ context.Context, c *bouncer.Caller, _ none) (none, error) {
		return none{}, c.DeleteUser(c.Account().Name)
	})
	highlights = control.Define("user highlights", func(_ context.Context, c *bouncer.Caller, words []string) (_ []string, err error) {
		if len(words) > 0 {
			err = c.ChangePreferences(func(p *accounts.Preferences) { p.Highlights = words })
		}
		return c.Account().Preferences.Highlights, err
	})
)

func (a *app) userCommand() *cobra.Command {
	onUser := func(use, short string, run func(context.Context, control.Client) error) *cobra.Command {
		return &cobra.Command{Use: use + " NAME", Short: short, Args: arguments(1, 1), ValidArgsFunction: a.completeUser,
			RunE: func(cmd *cobra.Command, args []string) error { return run(cmd.Context(), a.as(args[0])) }}
	}
	return group("user", "Manage accounts",
		a.userAddCommand(),
		a.userPasswdCommand(),
		&cobra.Command{Use: "list", Short: "List the accounts", Args: arguments(0, 0), RunE: a.printUsers},
		onUser("pause", "Disconnect a user, and let them only read", func(ctx context.Context, user control.Client) error {
			return errOnly(setPaused.Call(ctx, user, true))
		}),
		onUser("resume", "Undo a pause, and reconnect", func(ctx context.Context, user control.Client) error {
			return errOnly(setPaused.Call(ctx, user, false))
		}),
		onUser("delete", "Delete an account with all its history, for good", func(ctx context.Context, user control.Client) error {
			return errOnly(deleteUser.Call(ctx, user, none{}))
		}),
		&cobra.Command{
			Use: "highlights NAME [WORD...]", Short: "Show or replace the words that count as mentions, besides the nick",
			Example: "  lurker user highlights ada deploy 'on call'\n  lurker user highlights ada ''    # none",
			Args:    arguments(1, -1), ValidArgsFunction: a.completeUser,
			RunE: func(cmd *cobra.Command, args []string) error {
				words, err := highlights.Call(cmd.Context(), a.as(args[0]), args[1:])
				for _, word := range words {
					fmt.Println(word)
				}
				return err
			},
		},
	)
}

func (a *app) userAddCommand() *cobra.Command {
	var user newUser
	var fromStdin bool
	cmd := &cobra.Command{
		Use: "add NAME", Short: "Add an account", Args: arguments(1, 1), ValidArgsFunction: cobra.NoFileCompletions,
		Long: "Add an account. The first is an admin.\n\nOn a terminal it asks for the password. Elsewhere, without --password-stdin, the account has none\nand works through tokens alone.",
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if user.Name = args[0]; fromStdin || isTerminal() {
				if user.Password, err = readNewPassword(); err != nil {
					return err
				}
			}
			return errOnly(addUser.Call(cmd.Context(), a.operator(), user))
		},
	}
	cmd.Flags().BoolVar(&fromStdin, "password-stdin", false, "read the password from standard input")
	cmd.Flags().BoolVar(&user.Admin, "admin", false, "let the user manage the instance")
	return cmd
}

func (a *app) userPasswdCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "passwd NAME", Short: "Set a user's password", Args: arguments(1, 1), ValidArgsFunction: a.completeUser,
		RunE: func(cmd *cobra.Command, args []string) error {
			password, err := readNewPassword()
			if err != nil {
				return err
			}
			return errOnly(setPassword.Call(cmd.Context(), a.as(args[0]), password))
		},
	}
	cmd.Flags().Bool("password-stdin", false, "read the password from standard input, as it does when that is no terminal")
	return cmd
}

func readNewPassword() (string, error) {
	password, err := readSecret("password")
	if err != nil || !isTerminal() {
		return password, err
	}
	if again, err := readSecret("password again"); err != nil || again != password {
		return "", errors.Join(errors.New("the passwords differ"), err)
	}
	return password, nil
}

func (a *app) printUsers(cmd *cobra.Command, _ []string) error {
	users, err := listUsers.Call(cmd.Context(), a.operator(), none{})
	if err != nil {
		return err
	}
	return printTable("NAME\tROLE\tSTATE\tCREATED", users, func(u *accounts.User) []any {
		role, state := "user", "active"
		if u.Admin {
			role = "admin"
		}
		if u.Paused {
			state = "paused"
		}
		return []any{u.Name, role, state, u.Created}
	})
}
