package main

import (
	"strings"
	"testing"
	"time"

	"lurker/internal/rig"
)

func TestZNCGoesThroughATrial(t *testing.T) {
	figures, err := measure(t.Context(), contestant{name: "ZNC", start: startZNC(rig.Need(t, "znc"))}, smallScript(t, minLines), sampling{})
	must(t, err)
	const rateCPURelayThreeMemoriesAndDisk = 7
	if len(figures) != rateCPURelayThreeMemoriesAndDisk {
		t.Errorf("got %v", figures)
	}
	checkFigures(t, figures)
}

func checkFigures(t *testing.T, figures []figure) {
	t.Helper()
	for _, f := range figures {
		tooSmallToMeasure := f.unit == cpuUnit || f.unit == shareUnit
		if f.wrong != nil || f.value <= 0 && !tooSmallToMeasure {
			t.Errorf("%s: got %v, %v", f.name, f.value, f.wrong)
		}
	}
}

func TestLurkerAnswersEverythingRightly(t *testing.T) {
	t.Parallel()
	figures, err := measure(t.Context(), contestant{subject, startLurker(rig.Binary(t)), true}, smallScript(t, minLines), sampling{})
	must(t, err)
	checkFigures(t, figures)
}

func TestUsersGoThroughATrial(t *testing.T) {
	t.Parallel()
	figures, err := measureUsers(t.Context(), rig.Binary(t), generateCorpus(1, 2_000), 3, 1_000, 100*time.Millisecond)
	must(t, err)
	checkFigures(t, figures)
}

func TestPeerThatDiesIsReportedWithItsOutput(t *testing.T) {
	_, err := measure(t.Context(), contestant{name: "peer", start: startPeer("echo no config for $BENCH_NICK; exit 3")}, smallScript(t, minLines), sampling{})
	for _, want := range []string{"exit status 3", "no config for " + ownNick} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q in it", err, want)
		}
	}
}
