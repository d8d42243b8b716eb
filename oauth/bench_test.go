package oauth_test

import (
	"testing"

	"lurker/internal/rig"
)

func BenchmarkToolCall(b *testing.B) {
	s := boot(b)
	for name, caller := range map[string]*rig.MCP{"api-token": s.MCP("ada", "read"), "oauth": s.mcp(s.signIn("read").access)} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				caller.Call("list_networks")
			}
		})
	}
}

func BenchmarkRefresh(b *testing.B) {
	s := boot(b)
	held := s.signIn("read")
	for b.Loop() {
		held = granted(s.app.Refresh(held.refresh))
	}
}

func BenchmarkCodeExchange(b *testing.B) {
	s := boot(b)
	for b.Loop() {
		b.StopTimer()
		code := s.code("read")
		b.StartTimer()
		held := granted(s.app.Exchange(code))
		b.StopTimer()
		s.app.Post("/oauth/revoke", rig.Form("client_id", s.app.ID, "token", held.access)) // Grants are capped.
		b.StartTimer()
	}
}
