package link

import (
	"context"
	"strings"

	"lurker/bouncer/rpe2e"
	"lurker/internal/irctext"
)

// KeyringNick signs the keyring's remarks. No server allows it, so nobody can fake them.
const KeyringNick = "*e2e"

// Encrypter is a link that can encrypt channels, with the keys of [Host.Keyring].
type Encrypter interface {
	// Exchange runs work between two lines, so that the keys which it sends keep their order with messages.
	Exchange(ctx context.Context, work func(rpe2e.Link) error) error
}

// EncryptedChannel returns the encrypted channel that one target reaches, or "". It sees through any rank
// before the name, since servers take more of them than STATUSMSG says.
func EncryptedChannel(keys *rpe2e.Keyring, support *irctext.Support, target string) string {
	target = strings.TrimSpace(target)
	for target != "" && !keys.IsOn(target) {
		if !strings.Contains("~&@%+!="+support.StatusMsg+support.RankSymbols, target[:1]) {
			return ""
		}
		target = target[1:]
	}
	return target
}
