package uproar

import (
	"fmt"
	"net/http"
	"strings"
	"time"

	"lurker/bouncer/link"
	"lurker/history"
	"lurker/integrations/uproar/api"
	"lurker/integrations/uproar/markdown"
	"lurker/internal/irctext"
)

// toUproar returns the lane from the IRC channel.
func (r *relay) toUproar() *lane {
	var refusedNames recent
	return &lane{
		relay: r, side: uproarSide, network: r.Network,
		source: func() (*history.Buffer, error) { return r.caller.FindBuffer(r.Network, r.Channel) },
		await: func() error {
			if !r.isConnected() {
				return link.NotConnected()
			} else if err := r.pace.Wait(r.ctx); err != nil {
				return err
			}
			const spare = 2 // When the user is busy too, the relay is the one to wait.
			return r.api.Reserve(r.ctx, r.api.Write, spare, time.Time{})
		},
		deliver: func(rows []*history.Message) (int, error) {
			turns := turnsOf(rows)
			persona := ""
			if nick := rows[0].Nick; float64(len(turns)) <= 1+max(0, r.pace.Tokens()) && !refusedNames.has(nick) {
				rows, persona = turns[0], nick
			}
			content, count := r.compose(rows, persona == "")
			err := r.post(post{Action: api.Action{ChannelID: r.UproarID, Content: content, DisplayName: persona}, origin: &link.Origin{Caller: r.caller}})
			switch failure := api.Failure(err); {
			case err == nil:
				return count, nil
			case failure.IsUncertain():
				return count, fmt.Errorf("they may have arrived all the same, so they are not sent again (%w)", err)
			case failure.Status == http.StatusBadRequest && persona != "": // What names Uproar takes is not documented.
				refusedNames.add(persona)
				return 0, errResplit
			case failure.Status == 0 || failure.RetryAfter > 0 || failure.IsRevoked() || failure.IsPaused():
				return 0, err
			}
			return count, err
		},
	}
}

// turnsOf groups rows into the runs of one speaker each.
func turnsOf(rows []*history.Message) (turns [][]*history.Message) {
	for i, row := range rows {
		if i == 0 || row.Nick != rows[i-1].Nick {
			turns = append(turns, nil)
		}
		turns[len(turns)-1] = append(turns[len(turns)-1], row)
	}
	return turns
}

// compose makes one post of as many rows as fit.
func (r *relay) compose(rows []*history.Message, withNicks bool) (content string, count int) {
	var lines []string
	size := 0
	for _, row := range rows {
		text := irctext.OneLine(row.Text)
		switch {
		case withNicks && row.Type == history.Action:
			text = "* " + row.Nick + " " + text
		case withNicks:
			text = "<" + row.Nick + "> " + text
		case row.Type == history.Action:
			text = irctext.Italic + text
		}
		line := markdown.Defuse(markdown.Quote(text), r.directory.isUsername)
		if strings.HasPrefix(line, "* ") { // That would be a list.
			line = `\` + line
		}
		if piece, rest := cut(line, r.postLength()-len(" …")); rest != "" {
			line = piece + " …"
		}
		if size += len(line); size+len(lines) > r.postLength() {
			break
		}
		lines = append(lines, line)
	}
	return strings.TrimSpace(strings.Join(lines, "\n")), len(lines)
}
