package main

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"lurker/integrations/uproar"
	"lurker/internal/control"
)

// uproarDriver is one for the process, since it counts each bot's requests.
var (
	uproarDriver = new(uproar.Driver)
	linkUproar   = control.Define("uproar link", uproarDriver.Link)
)

// noBotURL comes before the errors that would repeat an argument, and with it a token.
func noBotURL(_ *cobra.Command, args []string) error {
	if strings.Contains(strings.Join(args, " "), "/api/bots/") {
		return errors.New("the bot URL holds a secret, so it goes on standard input: use --bot-url-stdin")
	}
	return nil
}

func (a *app) uproarCommand() *cobra.Command {
	link := &cobra.Command{
		Use: "link USER NETWORK", Short: "Make an Uproar bot one of a user's networks, and print its id",
		Long: `Try an Uproar bot's URL, add the bot as a network, and print its id. For a bot that is linked already, change
what the flags name, and keep its history. With both secrets on standard input, the URL comes first.`,
		Example: "  lurker uproar link ada uproar --bot-url-stdin",
		Args:    cobra.MatchAll(noBotURL, arguments(2, 2)), ValidArgsFunction: a.completeUser,
	}
	f := link.Flags()
	withURL := f.Bool("bot-url-stdin", false, "read the URL https://uproar.chat/api/bots/ID/TOKEN from standard input")
	withToken := f.Bool("read-token-stdin", false, "read a second token with the scope read, which opens all of Uproar's reads to agents")
	noToken := f.Bool("no-read-token", false, "forget that token")
	allWrites := f.Bool("all-writes", false, "let agents use Uproar's writes beyond the core, such as bans; --all-writes=false undoes it")
	link.MarkFlagsOneRequired("bot-url-stdin", "read-token-stdin", "no-read-token", "all-writes")
	link.MarkFlagsMutuallyExclusive("read-token-stdin", "no-read-token")
	link.RunE = func(cmd *cobra.Command, args []string) (err error) {
		linking := uproar.Linking{Network: args[1]}
		if *withURL {
			linking.BotURL, err = readSecret("bot URL")
		}
		if *withToken || *noToken {
			linking.ReadToken = new(string)
		}
		if *withToken && err == nil {
			*linking.ReadToken, err = readSecret("read token")
		}
		if f.Changed("all-writes") {
			linking.AllWrites = allWrites
		}
		if err != nil {
			return err
		}
		return printResult(linkUproar.Call(cmd.Context(), a.as(args[0]), linking))
	}
	return group("uproar", "Link Uproar bots", link)
}
