// Package api is a client of Uproar's bot API: its reads, actions, event stream and MCP tools, within its
// rate limits. Nothing that it returns, errors included, holds a token.
package api

import (
	"net/netip"
	"net/url"
	"regexp"
	"strings"

	"lurker/internal/fault"
)

// Bot is where a bot lives, and its credentials.
type Bot struct {
	Host      string
	Plain     bool // HTTP without TLS
	ID, Token string
	ReadToken string // optional
}

var (
	botPath   = regexp.MustCompile(`^/api/bots/([\w-]+)/([^/]+)/?$`)
	botID     = regexp.MustCompile(`^[\w-]{1,100}$`)
	tokenForm = regexp.MustCompile(`^[\w.~+=-]{8,512}$`)

	errBotURL = fault.Invalid("a bot URL looks like https://uproar.chat/api/bots/ID/TOKEN; Uproar shows it when a bot is made or its token is regenerated")
)

// ParseBotURL splits the URL that Uproar issues for a bot.
func ParseBotURL(text string) (Bot, error) {
	address, err := url.Parse(strings.Trim(text, " \t\r\n\"'<>"))
	if err != nil || address.Scheme != "https" && address.Scheme != "http" || address.User != nil {
		return Bot{}, errBotURL
	}
	parts := botPath.FindStringSubmatch(address.Path)
	if parts == nil {
		return Bot{}, errBotURL
	}
	bot := Bot{Host: address.Host, Plain: address.Scheme == "http", ID: parts[1], Token: parts[2]}
	return bot, bot.Check()
}

// Check returns what is wrong with a bot's address or the form of its tokens.
func (b Bot) Check() error {
	host := (&url.URL{Host: b.Host}).Hostname()
	address, _ := netip.ParseAddr(host)
	switch {
	case host == "" || !botID.MatchString(b.ID) || !tokenForm.MatchString(b.Token):
		return errBotURL
	case b.Plain && host != "localhost" && !address.IsLoopback():
		return fault.Invalid("the bot URL must start with https://, or its token would travel in the clear")
	case b.ReadToken != "" && !tokenForm.MatchString(b.ReadToken):
		return fault.Invalid("the read token must be the token alone, as Uproar issued it")
	case b.ReadToken == b.Token:
		return fault.Invalid("the read token must be a second token, with the scope read")
	}
	return nil
}

// Resolve makes the URL of an upload absolute.
func (b Bot) Resolve(reference string) string {
	if !strings.HasPrefix(reference, "/") {
		return reference
	} else if b.Plain {
		return "http://" + b.Host + reference
	}
	return "https://" + b.Host + reference
}

func (b Bot) url(path string) string { return b.Resolve("/api/bots/" + b.ID + "/" + path) }

// redact is applied to all that Uproar sends, since its answer to an unknown route quotes the path.
func (b Bot) redact(text string) string {
	for _, token := range []string{b.Token, b.ReadToken} {
		if token != "" {
			text = strings.ReplaceAll(text, token, "[token]")
		}
	}
	return text
}
