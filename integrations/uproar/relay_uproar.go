package uproar

import (
	"errors"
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

// poster is the end of a lane that leads to Uproar.
type poster struct {
	*relay
	refusedNames recent
	notBefore    time.Time // by slow mode, or a timeout of the bot
}

// toUproar returns the lane from the IRC channel.
func (r *relay) toUproar() *lane {
	p := &poster{relay: r}
	return &lane{
		relay: r, side: uproarSide, network: r.Network,
		source: func() (*history.Buffer, error) { return r.caller.FindBuffer(r.Network, r.Channel) },
		await:  p.await, pack: p.pack, send: p.send,
	}
}

func (p *poster) await() error {
	const spare = 2 // When the user is busy too, the relay is the one to wait.
	if !p.isConnected() {
		return link.NotConnected()
	} else if wait := time.Until(p.notBefore); wait > 0 {
		return api.Limited(wait)
	} else if err := p.pace.Wait(p.ctx); err != nil {
		return err
	}
	return p.api.AwaitWrite(p.ctx, spare, time.Time{})
}

// pack gives a speaker a post under their own name while the pace has one left for each who waits.
func (p *poster) pack(rows []*history.Message) (next parcel) {
	turns := turnsOf(rows)
	if nick := rows[0].Nick; float64(len(turns)) <= 1+max(0, p.pace.Tokens()) && !p.refusedNames.has(nick) {
		rows, next.Persona = turns[0], nick
	}
	next.Text, next.Rows = p.compose(rows, next.Persona == "")
	return next
}

func (p *poster) send(next parcel) (done bool, err error) {
	err = p.post(p.postOf(next))
	switch failure := api.Failure(err); {
	case err == nil:
		return true, nil
	case errors.Is(err, errResplit):
		return false, nil
	case failure.IsUncertain():
		return true, fmt.Errorf("%w; %s", err, notRepeated)
	case failure.Status == http.StatusBadRequest && next.Persona != "": // What names Uproar takes is not documented.
		p.refusedNames.add(next.Persona)
		return false, nil
	default:
		p.notBefore = time.Now().Add(failure.RetryAfter)
		return failure.Status != 0 && failure.RetryAfter == 0 && !failure.IsShutOut(), err
	}
}

func (r *relay) postOf(p parcel) post {
	return post{Action: api.Action{ChannelID: r.UproarID, Content: p.Text, DisplayName: p.Persona}, origin: &link.Origin{Caller: r.caller}}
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
