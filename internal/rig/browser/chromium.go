package browser

import (
	"bufio"
	"bytes"
	"os"
	"os/exec"
	"sync"
	"testing"
	"time"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/cdp"
	"github.com/go-rod/rod/lib/proto"

	"lurker/internal/rig"
)

var flags = []string{
	"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--no-startup-window", "--no-proxy-server",
	"--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-extensions",
	"--disable-dev-shm-usage", "--password-store=basic", "--mute-audio", "--lang=en-US",
	"--disable-background-timer-throttling", "--disable-renderer-backgrounding", "--disable-smooth-scrolling",
	// No page can leave the machine. Names under .test stand in for other sites.
	"--host-resolver-rules=MAP *.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1, EXCLUDE ::1",
	// Chromium exits when the pipe closes, so it outlives no test binary, however that ends.
	"--remote-debugging-pipe",
}

// shared is the one process of all the tests that run at a time.
var shared struct {
	sync.Mutex
	users   int
	browser *rod.Browser
	stop    func()
}

func chromium(t testing.TB) *rod.Browser {
	t.Helper()
	shared.Lock()
	defer shared.Unlock()
	if shared.users == 0 {
		shared.browser, shared.stop = launch(t)
	}
	shared.users++
	t.Cleanup(func() {
		shared.Lock()
		defer shared.Unlock()
		if shared.users--; shared.users == 0 {
			shared.stop()
		}
	})
	return shared.browser
}

func launch(t testing.TB) (browser *rod.Browser, stop func()) {
	t.Helper()
	cmd := exec.Command(rig.Need(t, "chromium"), flags...)
	profile, err := os.MkdirTemp("", "lurker-chromium-")
	rig.Check(t, err)
	cmd.Args = append(cmd.Args, "--user-data-dir="+profile)
	if os.Geteuid() == 0 {
		cmd.Args = append(cmd.Args, "--no-sandbox") // It refuses to start as root otherwise.
	}
	itsInput, requests, err := os.Pipe()
	rig.Check(t, err)
	replies, itsOutput, err := os.Pipe()
	rig.Check(t, err)
	var log bytes.Buffer
	cmd.ExtraFiles, cmd.Stderr, cmd.WaitDelay = []*os.File{itsInput, itsOutput}, &log, time.Second
	rig.Check(t, cmd.Start())
	itsInput.Close()
	itsOutput.Close()

	stop = func() {
		requests.Close()
		defer time.AfterFunc(rig.Patience, func() { _ = cmd.Process.Kill() }).Stop()
		_ = cmd.Wait() // A crash has already failed the tests that it touched.
		replies.Close()
		os.RemoveAll(profile)
	}
	browser = rod.New().Client(cdp.New().Start(pipe{requests, bufio.NewReader(replies)})).NoDefaultDevice()
	if err = browser.Connect(); err == nil {
		_, err = proto.BrowserGetVersion{}.Call(browser)
	}
	if err != nil {
		stop()
		t.Fatalf("starting Chromium: %v\n%s", err, &log)
	}
	return browser, stop
}

// pipe carries DevTools messages, each ended by a NUL.
type pipe struct {
	requests *os.File
	replies  *bufio.Reader
}

func (p pipe) Send(message []byte) error {
	_, err := p.requests.Write(append(message, 0))
	return err
}

func (p pipe) Read() ([]byte, error) {
	message, err := p.replies.ReadBytes(0)
	return bytes.TrimSuffix(message, []byte{0}), err
}
