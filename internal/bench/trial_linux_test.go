package main

import (
	"strings"
	"testing"

	"lurker/internal/rig"
)

func TestZNCGoesThroughATrial(t *testing.T) {
	figures, err := measure(t.Context(), contestant{name: "ZNC", start: startZNC(rig.Need(t, "znc"))}, smallScript(t, minLines), nil)
	must(t, err)
	const rateCPURelayThreeMemoriesAndDisk = 7
	if len(figures) != rateCPURelayThreeMemoriesAndDisk {
		t.Errorf("got %v", figures)
	}
	for _, f := range figures {
		if f.wrong != nil || f.value <= 0 {
			t.Errorf("%s: got %v, %v", f.name, f.value, f.wrong)
		}
	}
}

func TestPeerThatDiesIsReportedWithItsOutput(t *testing.T) {
	_, err := measure(t.Context(), contestant{name: "peer", start: startPeer("echo no config for $BENCH_NICK; exit 3")}, smallScript(t, minLines), nil)
	for _, want := range []string{"exit status 3", "no config for " + ownNick} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q in it", err, want)
		}
	}
}
