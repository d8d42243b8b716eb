package main

import (
	"net"
	"testing"

	"lurker/internal/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

func TestTheScriptedNetworkFillsHistoryAndAnswers(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	rig.Check(t, err)
	defer listener.Close()
	go serve(listener)

	b := rig.Boot(t, "irc://"+listener.Addr().String())
	b.AwaitText("#tea", "told you")
	b.OK("send_message", "target", "heron", "text", "hello").Want(`{"confirmed":true}`)
	b.AwaitRow("heron", `nick=="heron"`)
}
