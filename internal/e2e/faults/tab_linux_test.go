package faults

import (
	"context"
	"crypto/ecdh"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"lurker/internal/rig"
)

// readUntil returns nil once a frame holds a text, and otherwise why the socket has ended.
func readUntil(t *testing.T, tab *websocket.Conn, text string) error {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), rig.Patience)
	defer cancel()
	for {
		_, frame, err := tab.Read(ctx)
		if rig.Check(t, ctx.Err()); err != nil || strings.Contains(string(frame), text) {
			return err
		}
	}
}

func TestAPanicInATabsSocketEndsOnlyThatSocket(t *testing.T) {
	t.Parallel()
	ada := sabotaged(t, rig.ServerConfig{})
	ada.AllowPanics = true
	kit := ada.addUser("kit", rig.ServerConfig{})
	ada.start()
	kit.AwaitJoined("#tea")
	visitor, kitsTab := rig.NewVisitor(t, ada.URL).LogIn("ada"), kit.openTab(rig.NewVisitor(t, ada.URL).LogIn("kit"))
	call := func(tab *websocket.Conn, op string, args ...any) {
		rig.Check(t, wsjson.Write(t.Context(), tab, rig.Object("id", 7, "op", op, "args", rig.Object(args...))))
	}

	for what, provoke := range map[string]func(*websocket.Conn){
		"an update":     func(*websocket.Conn) { ada.hear("BAD-ROW") },
		"a call":        func(tab *websocket.Conn) { call(tab, "ping", "text", "BAD-CALL") },
		"the read loop": func(tab *websocket.Conn) { call(tab, "view", "text", "BAD-CALL") },
	} {
		tab := ada.openTab(visitor)
		provoke(tab)
		rig.Equal(t, readUntil(t, tab, "BAD-ROW") != nil, true, "the socket ends after a panic in", what)
	}

	tab := ada.openTab(visitor)
	call(tab, "page", "buffer", query[string](t, ada.historyFile(1), `SELECT id FROM buffers WHERE name = '#tea'`)[0])
	rig.Check(t, readUntil(t, tab, "Internal error"))
	ada.hear("line 0")
	rig.Check(t, readUntil(t, tab, "line 0"))
	call(kitsTab, "ping")
	rig.Check(t, readUntil(t, kitsTab, `{"id":7}`))
	rig.Equal(t, len(ada.irc.Conns())+len(kit.irc.Conns()), 2, "connections to IRC")
}

func TestNotificationsGoOnAfterAPanic(t *testing.T) {
	t.Parallel()
	s := sabotaged(t, rig.ServerConfig{}).start()
	s.AllowPanics = true
	var pushes atomic.Int32
	service := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { pushes.Add(1) }))
	defer service.Close()
	key, err := ecdh.P256().GenerateKey(rand.Reader)
	rig.Check(t, err)
	encode := base64.RawURLEncoding.EncodeToString
	rig.Equal(t, rig.NewVisitor(t, s.URL).LogIn("ada").Post("/settings/notifications", rig.Form("action", "push-on",
		"endpoint", service.URL, "auth", encode(make([]byte, 16)), "p256dh", encode(key.PublicKey().Bytes()))).Status, http.StatusSeeOther)

	s.hear("BAD-PUSH")
	rig.Eventually(t, "the panic", func() bool { return strings.Contains(s.Log(), "webui.notificationsOf") })
	sent := 0
	rig.Eventually(t, "a notification", func() bool {
		sent++
		s.hear(fmt.Sprint("wren ", sent))
		return pushes.Load() > 0
	})
}
