package uproar_test

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"lurker/internal/rig"
)

type socket struct {
	frames       chan object
	isSubscribed bool
	types        []string
	drop         func()
}

func (s *socket) send(kind string, data any) { s.frames <- object{"type": kind, "data": data} }

func (f *fake) broadcast(kind string, data object) {
	if f.Paused || f.FiltersSocket && !f.mentionsBot(text(data["content"])) {
		return
	}
	for _, s := range f.sockets {
		if f.IgnoresSubscribe || slices.Contains(s.types, kind) || !s.isSubscribed && !f.SilentAtFirst {
			s.send(kind, data)
		}
	}
}

func (f *fake) dropSockets() {
	f.with(func() {
		for _, s := range f.sockets {
			s.drop()
		}
		f.sockets = nil
	})
}

func (f *fake) awaitSocket() {
	f.t.Helper()
	rig.Eventually(f.t, "a subscription", func() (found bool) {
		f.with(func() { found = slices.ContainsFunc(f.sockets, func(s *socket) bool { return s.isSubscribed }) })
		return found
	})
}

func (f *fake) admit(r *http.Request, s *socket) (answer, quirks) {
	f.mu.Lock()
	defer f.mu.Unlock()
	switch {
	case cmp.Or(bearer(r), r.URL.Query().Get("token")) != f.Token:
		return refusal(http.StatusUnauthorized, "invalid token"), f.quirks
	case f.SocketCap != 0 && len(f.sockets) >= f.SocketCap:
		return refusal(http.StatusTooManyRequests, "too many connections"), f.quirks
	case f.Paused:
		return refusal(http.StatusForbidden, "bot is paused"), f.quirks
	case f.AcksSubscribe:
		s.send("subscribed", nil)
	}
	s.send("ready", object{"bot_id": f.botID, "user_id": f.bot.id})
	f.sockets = append(f.sockets, s)
	return ok(nil), f.quirks
}

func (f *fake) serveStream(w http.ResponseWriter, r *http.Request) {
	dropped, drop := context.WithCancel(context.Background())
	defer drop()
	s := &socket{frames: make(chan object, 10_000), drop: drop}
	verdict, q := f.admit(r, s)
	if verdict.status != http.StatusOK {
		verdict.write(w)
		return
	}
	defer f.with(func() { f.sockets = slices.DeleteFunc(f.sockets, func(other *socket) bool { return other == s }) })
	conn, err := websocket.Accept(w, r, nil)
	if err != nil {
		return
	}
	defer conn.CloseNow() //nolint:errcheck // The client may have left.
	go f.listen(conn, s, cmp.Or(q.IdleTimeout, time.Hour))
	for err == nil {
		select {
		case frame := <-s.frames:
			err = wsjson.Write(context.Background(), conn, frame)
		case <-dropped.Done():
			if err = dropped.Err(); q.CloseCode != 0 {
				conn.Close(websocket.StatusCode(q.CloseCode), "")
			}
		}
	}
}

func (f *fake) listen(conn *websocket.Conn, s *socket, idleTimeout time.Duration) {
	defer s.drop()
	idle := time.AfterFunc(idleTimeout, s.drop)
	defer idle.Stop()
	for {
		var frame struct {
			Type string
			Data struct{ Events []string }
		}
		if wsjson.Read(context.Background(), conn, &frame) != nil {
			return
		}
		idle.Reset(idleTimeout)
		f.with(func() {
			if frame.Type == "subscribe" {
				s.isSubscribed, s.types = true, frame.Data.Events
			}
		})
	}
}
