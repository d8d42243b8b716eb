package uproar_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"lurker/internal/rig"
)

// BenchmarkReceive times a message from the socket into history, in bursts.
func BenchmarkReceive(b *testing.B) {
	const burst = 2000
	s := prepareAt(b, time.Minute, quirks{FiltersPull: true}).boot()
	s.awaitSocket()
	for round := 0; b.Loop(); round++ {
		var last *message
		for i := range burst {
			last = s.say(s.alice, s.general, fmt.Sprint("a line with a **bold** word, number ", i, " of round ", round))
		}
		rig.Becomes(b, func() []string {
			return s.Call("recent_messages", "target", general, "limit", 1).Strings("messages.#.msgid")
		}, []string{last.id})
	}
	b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*burst), "µs/message")
}

func BenchmarkToolsList(b *testing.B) {
	s := prepareAt(b, time.Minute, quirks{}).boot()
	for _, c := range []struct {
		name   string
		caller *rig.MCP
		isDown bool
	}{{"plain token", s.MCP("ada", "read-write"), false}, {"uproar up", s.Caller, false}, {"uproar down", s.Caller, true}} {
		s.with(func() { s.Down = c.isDown })
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				rig.Equal(b, c.caller.RPC("tools/list").Status, http.StatusOK)
			}
		})
	}
}
