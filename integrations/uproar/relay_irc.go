package uproar

import (
	"context"
	"errors"
	"strings"

	"lurker/bouncer/link"
	"lurker/history"
	"lurker/internal/fault"
	"lurker/internal/irctext"
)

const maxRelayedLines = 4

// toIRC returns the lane from the Uproar channel.
func (r *relay) toIRC() *lane {
	return &lane{
		relay: r, side: ircSide, network: r.host.NetworkID(),
		source: func() (*history.Buffer, error) { return r.host.Buffer(r.UproarID) },
		await:  r.awaitChannel, pack: r.packForIRC, send: r.sayOnIRC,
	}
}

// awaitChannel holds messages back while the IRC network reconnects and rejoins.
func (r *relay) awaitChannel() error {
	if network, _ := r.caller.Network(r.Network); network.State != link.Connected {
		return link.NotConnected()
	}
	_, err := r.caller.Channel(r.ctx, r.Network, r.Channel)
	return err
}

func (r *relay) packForIRC(rows []*history.Message) parcel {
	row, text := rows[0], rows[0].Text
	if row.Type == history.Action {
		text = irctext.Italic + text
	}
	if parent, _ := r.host.Stored(r.UproarID, row.ReplyTo); parent != nil && row.ReplyTo != "" {
		text = parent.Nick + ": " + text
	}
	return parcel{Rows: 1, Text: text, Persona: row.Nick}
}

func (r *relay) sayOnIRC(p parcel) (done bool, err error) {
	network, err := r.caller.Network(r.Network)
	if err != nil {
		return false, err
	}
	room := network.Support.LineLength() - network.PrefixLength() - len("PRIVMSG "+r.Channel+" :")
	ctx, release := r.lingering()
	defer release()
	outcome, err := r.caller.Say(ctx, r.Network, link.Speech{Type: history.Privmsg, Target: r.Channel, Text: ircLines(p.Persona, p.Text, room)})
	if errors.Is(err, context.Canceled) { // The lines are in the IRC network's queue, which goes on without us.
		return true, nil
	}
	return err == nil || outcome.LinesSent > 0 || fault.Is(err, "refused"), err
}

// ircLines puts the speaker's name before every line, so that none can start a bot's command or a CTCP.
func ircLines(nick, text string, room int) string {
	const mark = irctext.Reset + " […]"
	head := "<" + nick + "> "
	lines := irctext.Split(text, room-len(head)-len(mark))
	if len(lines) > maxRelayedLines {
		lines = lines[:maxRelayedLines]
		lines[maxRelayedLines-1] += mark
	}
	return head + strings.Join(lines, "\n"+head)
}
