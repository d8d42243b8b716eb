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
		source:  func() (*history.Buffer, error) { return r.host.Buffer(r.UproarID) },
		await:   r.awaitChannel,
		deliver: func(rows []*history.Message) (int, error) { return r.sayOnIRC(rows[0]) },
	}
}

// awaitChannel holds messages back while the IRC network reconnects and rejoins.
func (r *relay) awaitChannel() error {
	_, err := r.caller.Channel(r.ctx, r.Network, r.Channel)
	return err
}

func (r *relay) sayOnIRC(row *history.Message) (int, error) {
	network, err := r.caller.Network(r.Network)
	if err != nil {
		return 0, err
	}
	text := row.Text
	if row.Type == history.Action {
		text = irctext.Italic + text
	}
	if parent, _ := r.host.Stored(r.UproarID, row.ReplyTo); parent != nil && row.ReplyTo != "" {
		text = parent.Nick + ": " + text
	}
	room := network.Support.LineLength() - network.PrefixLength() - len("PRIVMSG "+r.Channel+" :")
	ctx, done := r.lingering()
	defer done()
	outcome, err := r.caller.Say(ctx, r.Network, link.Speech{Type: history.Privmsg, Target: r.Channel, Text: ircLines(row.Nick, text, room)})
	switch {
	case errors.Is(err, context.Canceled): // The lines are in the IRC network's queue, which goes on without us.
		return 1, nil
	case err == nil || outcome.LinesSent > 0 || fault.Is(err, "refused"):
		return 1, err
	}
	return 0, err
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
