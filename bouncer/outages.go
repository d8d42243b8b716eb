package bouncer

import (
	"errors"
	"time"

	"lurker/bouncer/link"
)

// noteOutage records when the network was out of reach. It must run before the state takes effect.
func (h *host) noteOutage(state link.State) (err error) {
	n, store := h.network, h.network.user.bouncer.accounts
	if n.support.Load() == nil {
		// Not connected since the start. After a crash, the last line is all that tells when we went.
		if last := h.LastSeen(""); !last.IsZero() {
			err = store.BeginOutage(n.id, last)
		}
	} else if state != link.Connected {
		err = store.BeginOutage(n.id, time.Now())
	}
	if state == link.Connected {
		err = errors.Join(err, store.EndOutage(n.id))
	}
	return err
}
