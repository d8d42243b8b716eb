package history

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"lurker/internal/irctext"
)

// maxRelays is how many bots, one behind the other, a line is followed through.
const maxRelays = 4

var (
	placeholders = strings.NewReplacer(
		`\{source\}`, `(?P<source>.+?)`, `\{nick\}`, `[~&@%+]*(?P<nick>\S+?)`, `\{message\}`, `(?P<message>.*)`)
	usualEnvelopes = []*regexp.Regexp{envelope("[{source}] <{nick}> {message}"), envelope("<{nick}> {message}")}
	// Bridges put these into nicks so that people are not alerted by their own lines.
	withoutInvisibles = strings.NewReplacer("\u200b", "", "\u200c", "", "\u200d", "", "\ufeff", "").Replace
)

type relayBot struct {
	nick      string
	envelopes []*regexp.Regexp
}

func newRelayBot(info *NickInfo) relayBot {
	bot := relayBot{nick: info.Nick}
	if info.RelayPattern == "" {
		bot.envelopes = usualEnvelopes
	} else if UsablePattern(info.RelayPattern) {
		bot.envelopes = []*regexp.Regexp{envelope(info.RelayPattern)}
	}
	return bot
}

// UsablePattern reports whether a relay pattern can match anything.
func UsablePattern(pattern string) bool {
	return strings.Contains(pattern, "{nick}") && strings.Contains(pattern, "{message}")
}

func envelope(pattern string) *regexp.Regexp {
	return regexp.MustCompile("^" + placeholders.Replace(regexp.QuoteMeta(strings.ToValidUTF8(pattern, ""))) + "$")
}

// Unwrap returns a relay bot's line as said by the speaker inside it, and any other message as it is.
// Rows keep the envelope, so that marking a bot also applies to its old lines.
func (s *Store) Unwrap(m *Message) *Message {
	names := s.naming.Load()
	bots := names.relays[m.NetworkID]
	for range maxRelays {
		at := slices.IndexFunc(bots, func(bot relayBot) bool { return names.casemaps[m.NetworkID].Equal(bot.nick, m.Nick) })
		if at < 0 || !Chat.Has(m.Type) {
			break
		}
		inner := bots[at].open(m)
		if inner == nil {
			break
		}
		m = inner
	}
	return m
}

// AsSent returns a line that [Store.Unwrap] has opened as the bot sent it, and any other as it is.
func (m *Message) AsSent() *Message { return cmp.Or(m.envelope, m) }

func (bot relayBot) open(m *Message) *Message {
	plain := irctext.Strip(m.Text)
	for _, pattern := range bot.envelopes {
		match := pattern.FindStringSubmatchIndex(plain)
		if match == nil {
			continue
		}
		part := func(name string) string { return string(pattern.ExpandString(nil, "$"+name, plain, match)) }
		inner := *m
		inner.envelope = m.AsSent()
		inner.Nick, inner.Text = withoutInvisibles(part("nick")), part("message")
		inner.RelayedBy, inner.Source = cmp.Or(m.RelayedBy, m.Nick), cmp.Or(part("source"), m.Source)
		if text := match[2*pattern.SubexpIndex("message"):]; text[1] == len(plain) {
			inner.Text = irctext.Drop(m.Text, text[0])
		}
		return &inner
	}
	return nil
}
