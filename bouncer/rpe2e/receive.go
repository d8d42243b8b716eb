package rpe2e

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"lurker/internal/irctext"
)

// holdTime is how long a line waits for its key.
const holdTime = 10 * time.Minute

// Line is an encrypted line that has arrived.
type Line struct {
	From          Person
	Channel, Text string
	// Playback is set if the server is repeating the past, so that the line may rightly have come before.
	Playback bool
	Source   any // the link's own, for [Link.Recover]
}

type heldLine struct {
	Line
	envelope *envelope
	arrived  time.Time
}

// Open decrypts a line. If it cannot, it tells the user why, and asks for the key if that may help.
func (k *Keyring) Open(link Link, line Line) (text string, ok bool) {
	k.react(link, func(t *turn) {
		ch, err := t.channel(line.Channel)
		if err != nil {
			return
		}
		from, peer := line.From, t.state.peerAt(line.From.Handle)
		switch e, err := parseEnvelope(line.Text); {
		case err != nil:
			t.complain(ch, from, "Dropped a malformed encrypted line from %s.", from.Nick)
		case !e.isTimely(t.now):
			t.complain(ch, from, "Dropped an encrypted line from %s: it came over 5 minutes late, or a clock is wrong.", from.Nick)
		case peer != nil && peer.Revoked:
			t.complain(ch, from, "Dropped an encrypted line from %s, whom you have revoked.", from.Nick)
		default:
			text, ok = t.openOrHold(ch, ch.peek(peer).TheirKey, &heldLine{line, e, t.now})
		}
	})
	return text, ok
}

func (t *turn) openOrHold(ch *channel, key []byte, line *heldLine) (text string, ok bool) {
	from := line.From
	if key == nil {
		t.complain(ch, from, "Cannot read %s yet: waiting for them to share their key.", from.Nick)
	} else if text, ok = line.envelope.open(key, line.Channel); ok {
		return t.admit(ch, line, text)
	} else {
		t.complain(ch, from, "Could not decrypt a line from %s: it is forged, or they have a new key.", from.Nick)
	}
	t.held = newest(append(t.held, line), maxHeldLines)
	t.askPolitely(ch, from)
	return "", false
}

// admit lets an authentic line through, once.
func (t *turn) admit(ch *channel, line *heldLine, text string) (string, bool) {
	e := line.envelope
	token := fmt.Sprintf("line %s %s %x %d", fold(ch.Name), strings.ToLower(line.From.Handle), e.id, e.part)
	if t.store.IsNew(token, time.Unix(e.sent+1, 0).Add(clockTolerance+holdTime)) {
		return sanitize(text), true
	}
	if !line.Playback {
		t.complain(ch, line.From, "Dropped a replay of an encrypted line from %s.", line.From.Nick)
	}
	return "", false
}

// sanitize keeps decrypted text from ending an IRC line, or from being any CTCP but an action.
func sanitize(text string) string {
	text = irctext.OneLine(text)
	if command, argument, _ := irctext.CTCP(text); command == "ACTION" {
		return irctext.Action(strings.ReplaceAll(argument, "\x01", ""))
	}
	return strings.ReplaceAll(text, "\x01", "")
}

// takeKey stores a peer's key, and shows the lines that have waited for it.
func (t *turn) takeKey(ch *channel, peer *Peer, key []byte) {
	ch.shareWith(peer).TheirKey, t.unsaved = key, true
	t.held = slices.DeleteFunc(t.held, func(line *heldLine) bool {
		if t.now.Sub(line.arrived) > holdTime {
			return true
		} else if fold(line.Channel) != fold(ch.Name) || t.state.peerAt(line.From.Handle) != peer {
			return false
		}
		text, opens := line.envelope.open(key, line.Channel)
		if !opens {
			return false
		}
		if text, ok := t.admit(ch, line, text); ok {
			t.later(func() { t.link.Recover(line.Line, text) })
		}
		return true
	})
}
