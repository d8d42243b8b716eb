package oauth_test

import (
	"context"
	"fmt"
	"net/http"
	"testing"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"lurker/internal/rig"
)

func bearer(token string) http.Header { return http.Header{"Authorization": {"Bearer " + token}} }

func TestOnlyFullChatAccessOpensTheSocket(t *testing.T) {
	t.Parallel()
	s := boot(t)
	grant := func(scope string, fields ...string) tokens {
		return granted(s.app.Exchange(s.ada.Allow(s.app.ConsentURL(), scope, fields...).Query().Get("code")))
	}
	full := grant("read-write")
	for status, bearers := range map[int]map[string]string{
		http.StatusNoContent: {
			"full chat access": full.access,
			"with a toolset":   grant("read-write", "toolset", "assistant").access,
		},
		http.StatusForbidden: {
			"an API token":     s.MCP("ada", "read-write").Token,
			"for /mcp":         s.signIn("read-write").access,
			"narrowed to /mcp": granted(s.app.Refresh(full.refresh, "resource", s.URL+"/mcp")).access,
			"read-only":        grant("read").access,
			"asks first":       grant("read-write", "ask", "on").access,
			"no raw commands":  grant("read-write", "no-raw", "on").access,
			"expires":          grant("read-write", "expires", "1d").access,
			"few writes":       grant("read-write", "writes-per-minute", "5").access,
		},
		http.StatusUnauthorized: {"unknown": "unknown", "a refresh token": full.refresh},
	} {
		for what, token := range bearers {
			app := rig.NewVisitor(t, s.URL)
			app.Header = bearer(token)
			rig.Equal(t, app.Get("/socket").Status, status, what)
		}
	}
}

func TestGrantChatsOverItsSocketUntilRevoked(t *testing.T) {
	t.Parallel()
	server := rig.NewServer(t, rig.ServerConfig{})
	b := rig.Boot(t, server.URL)
	ctx, cancel := context.WithTimeout(t.Context(), rig.Patience)
	defer cancel()
	options := &websocket.DialOptions{HTTPHeader: bearer(b.OAuthToken("ada", "read-write", ""))}
	conn, _, err := websocket.Dial(ctx, b.URL+"/socket", options) //nolint:bodyclose // The connection owns it.
	rig.Check(t, err)
	defer conn.CloseNow() //nolint:errcheck // The server has closed it.
	call := func(op string, args ...any) rig.JSON {
		rig.Check(t, wsjson.Write(ctx, conn, rig.Object("id", 1, "op", op, "args", rig.Object(args...))))
		for {
			_, text, err := conn.Read(ctx)
			rig.Check(t, err)
			if answer := rig.ParseJSON(t, op, string(text)); answer.Get("id").Exists() {
				return answer
			}
		}
	}
	buffer := call("server", "network", fmt.Sprint(b.ID)).Get("result.id").String()
	call("input", "buffer", buffer, "text", "/msg #tea hello").Lacks("error")
	server.Await("PRIVMSG #tea hello")
	for _, setting := range []string{"/ignore otto", "/e2e fingerprint"} {
		call("input", "buffer", buffer, "text", setting).Want(`{"error":{"code":"forbidden"}}`)
	}

	b.Run("grant", "revoke", "ada", "1")
	for err == nil {
		_, _, err = conn.Read(ctx)
	}
	rig.Check(t, ctx.Err())
}
