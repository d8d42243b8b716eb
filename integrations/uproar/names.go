package uproar

import (
	"cmp"
	"strings"
	"unicode"

	"lurker/integrations/uproar/api"
	"lurker/internal/irctext"
)

// word makes one IRC token of a name, without the characters that mean something in a prefix or a target.
func word(name string) string {
	const longest = 40
	parts := strings.FieldsFunc(name, func(r rune) bool {
		return !unicode.IsGraphic(r) || unicode.IsSpace(r) || strings.ContainsRune(`,:;!@*?#&$%+~<>/"'`, r)
	})
	return irctext.Truncate(strings.Join(parts, "-"), longest)
}

func channelName(server, channel string) string {
	return strings.ToLower("#" + cmp.Or(word(server), "server") + "/" + cmp.Or(word(channel), "channel"))
}

func shortID(id string) string { return irctext.Truncate(word(id), 8) }

// nickOf names people by their username, which nobody else can take. A bot's is a mere number, and a masked
// speaker's says nothing, so those go by the name that Uproar shows.
func nickOf(user api.User, masked bool) string {
	if masked || user.IsBot || strings.HasPrefix(user.Username, "bot.") {
		return cmp.Or(word(user.DisplayName), word(user.Username), "someone")
	}
	return cmp.Or(word(user.Username), word(user.DisplayName), "someone")
}

// userhostOf carries the user's id, for ignore masks and for Uproar's tools.
func userhostOf(user api.User) string {
	return cmp.Or(word(user.Username), "user") + "@" + cmp.Or(word(user.UserID), "uproar")
}
