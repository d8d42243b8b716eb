package webui_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"lurker/internal/rig"
	"lurker/internal/rig/browser"
)

var benchLines = flag.Int("lines", 1_000_000, "stored lines of the benchmark's large account")

// Each time ends when the frame that shows the result has been drawn.
const probes = `
	window.drawn = () => new Promise(done => requestAnimationFrame(() => setTimeout(() => done(performance.now()))));
	window.rowsDrawn = () => new Promise(done => new MutationObserver((_, observer) => {
		if (!document.querySelector("#rows .row")) return;
		observer.disconnect();
		done(drawn());
	}).observe(document, {childList: true, subtree: true}));
	window.opened = rowsDrawn();
	window.keyTimes = [];
	addEventListener("keydown", async event => keyTimes.push(await drawn() - event.timeStamp), true);`

type benchAccount struct {
	irc  *rig.Server
	page *browser.Page
}

func chatter(channel string) string {
	words := strings.Fields("the a kettle is on and I think green tea needs cooler water than you would expect https://tea.example/table so try again")
	start := rand.IntN(len(words) - 3)
	return fmt.Sprintf(":member%d!u@h PRIVMSG %s :%s\r\n", rand.IntN(2000), channel, strings.Join(words[start:], " "))
}

func newBenchAccount(b *testing.B, lines, buffers, members int) benchAccount {
	channels := []string{"#tea"}
	for len(channels) < buffers {
		channels = append(channels, fmt.Sprint("#room", len(channels)))
	}
	irc := rig.NewServer(b, rig.ServerConfig{Caps: modernCaps})
	bouncer := rig.Boot(b, irc.URL, "--join", strings.Join(channels, ","))
	bouncer.AwaitJoined(channels[buffers-1])
	var flood strings.Builder
	for i := range members {
		fmt.Fprintf(&flood, ":member%d!u@h JOIN #tea\r\n", i)
	}
	for i := range lines {
		if flood.WriteString(chatter(channels[i%buffers])); flood.Len() > 1<<20 {
			irc.Write(flood.String())
			flood.Reset()
		}
	}
	irc.Write(flood.String() + ":otto!u@h PRIVMSG #tea :the end\r\n")
	bouncer.AwaitText("#tea", "the end")
	page := signIn(b, bouncer.Product, "ada", "/")
	must(page.Rod().EvalOnNewDocument(probes))
	page.Go(bouncer.URL + page.AwaitJS(entryOf("#tea")+".pathname").String())
	return benchAccount{irc, page}
}

func (a benchAccount) open() float64 {
	a.page.Reload()
	return a.page.Eval("opened").Float()
}

func (a benchAccount) switchTo(buffer string) float64 {
	return a.page.Eval(`(async () => {
		await new Promise(requestIdleCallback);
		const start = performance.now();
		` + entryOf(buffer) + `.click();
		return await rowsDrawn() - start;
	})()`).Float()
}

// typeAmid returns the times from a key to its frame, while lines arrive at this rate.
func (a benchAccount) typeAmid(linesPerSecond int) (times []float64) {
	a.page.Fill("#entry", "")
	a.page.Eval("keyTimes.length = 0")
	done := make(chan struct{})
	go func() {
		for tick := time.Tick(time.Second / time.Duration(linesPerSecond)); ; {
			select {
			case <-done:
				return
			case <-tick:
				a.irc.Write(chatter("#tea"))
			}
		}
	}()
	for range 150 {
		a.page.Type("x")
		time.Sleep(time.Duration(40+rand.IntN(80)) * time.Millisecond) // A fast typist.
	}
	close(done)
	for _, value := range a.page.Eval("keyTimes").Array() {
		times = append(times, value.Float())
	}
	return times
}

func percentile(times []float64, p int) float64 {
	return slices.Sorted(slices.Values(times))[(len(times)-1)*p/100]
}

// BenchmarkBrowser compares a nearly empty account with a large one, in Chromium.
func BenchmarkBrowser(b *testing.B) {
	accounts := map[string]benchAccount{"small": newBenchAccount(b, 60, 2, 10), "large": newBenchAccount(b, *benchLines, 200, 2000)}
	times := map[string][]float64{}
	for b.Loop() {
		for name, account := range accounts {
			times["open-"+name] = append(times["open-"+name], account.open())
			account.switchTo("#room1")
			times["switch-"+name] = append(times["switch-"+name], account.switchTo("#tea"))
		}
	}
	times["key-quiet"], times["key-flood"] = accounts["large"].typeAmid(1), accounts["large"].typeAmid(200)
	for name, all := range times {
		if b.ReportMetric(percentile(all, 50), name+"-ms"); strings.HasPrefix(name, "key") {
			b.ReportMetric(percentile(all, 99), name+"-p99-ms")
		}
	}
	size := accounts["large"].page.Eval(`performance.getEntriesByType("resource").filter(r => /\.(js|css)$/.test(r.name)).reduce((sum, r) => sum + r.encodedBodySize, 0)`)
	b.ReportMetric(size.Float()/1000, "gzipped-KB")
	b.ReportMetric(0, "ns/op")
}
