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

// nickOf names people by their username, which nobody else can take. A bot's is a mere number, so it goes by the
// name that Uproar shows. It may choose that freely, and is marked so that it cannot pass for a person.
func nickOf(user api.User) string {
	if user.IsBot || strings.HasPrefix(user.Username, "bot.") {
		return shownName(user) + "[bot]"
	}
	return cmp.Or(word(user.Username), shownName(user))
}

func shownName(user api.User) string {
	return cmp.Or(word(user.DisplayName), word(user.Username), "someone")
}

// userhostOf carries the user's id, for ignore masks and for Uproar's tools.
func userhostOf(user api.User) string {
	return cmp.Or(word(user.Username), "user") + "@" + cmp.Or(word(user.UserID), "uproar")
}
