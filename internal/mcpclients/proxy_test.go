package mcpclients_test

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"lurker/internal/rig"
	"lurker/internal/rig/browser"
)

// fromManual returns the manual's first example in a language.
func fromManual(t *testing.T, language string) string {
	t.Helper()
	manual, err := os.ReadFile("../../docs/connecting.md")
	rig.Check(t, err)
	return string(regexp.MustCompile("(?s)```" + language + "\n(.*?)```").FindSubmatch(manual)[1])
}

// startNginx runs the set-up that the manual gives, with only its addresses and files changed.
func startNginx(t *testing.T, p *rig.Product, cert *rig.Certificate) (origin string) {
	t.Helper()
	port := fmt.Sprint(rig.Port(t))
	const live = "/etc/letsencrypt/live/irc.example.org/"
	site := strings.NewReplacer("listen 443", "listen 127.0.0.1:"+port, "127.0.0.1:8015", p.Addr,
		live+"fullchain.pem", cert.CertFile, live+"privkey.pem", cert.KeyFile,
	).Replace(fromManual(t, "nginx"))
	for _, want := range []string{"listen 127.0.0.1:", "proxy_pass http://" + p.Addr} {
		if !strings.Contains(site, want) {
			t.Fatalf("the manual's set-up has changed, and would not stay on this test's addresses: no %q", want)
		}
	}
	for _, kind := range []string{"client_body", "proxy", "fastcgi", "uwsgi", "scgi"} {
		site += kind + "_temp_path .;"
	}
	config := p.WriteFile("nginx.conf", "daemon off; master_process off; pid nginx.pid; events {} http { access_log off; "+site+"}")
	nginx := rig.Spawn(t, exec.Command(rig.Need(t, "nginx"), "-e", "stderr", "-p", filepath.Dir(config), "-c", config))
	nginx.Await("its port", func() bool {
		conn, err := net.Dial("tcp", "127.0.0.1:"+port)
		return err == nil && conn.Close() == nil
	})
	return "https://localhost:" + port
}

func TestSignInBehindNginxWithTLS(t *testing.T) {
	t.Parallel()
	p, cert := prepare(t), rig.NewCertificate(t)
	origin := startNginx(t, p, cert)
	settings := strings.Replace(fromManual(t, "yaml"), "https://irc.example.org", origin, 1)
	p.Flags = append(p.Flags, "--config", p.WriteFile("lurker.yaml", settings))
	p.Start()
	trusting := func() *desktop {
		d := newDesktop(t)
		d.env = append(d.env, "NODE_EXTRA_CA_CERTS="+cert.CertFile)
		return d
	}
	var page *browser.Page
	approve := func(address string) {
		rig.Contains(t, address, origin+"/oauth/authorize")
		page = browser.New(t)
		page.IgnoreCertificateErrors()
		consentIn(page, address)
	}

	d := trusting()
	process, finish := d.bridge(origin + "/mcp")
	approve(d.awaitBrowser(process))
	finish()
	trusting().runSDK("2", origin, approve)

	page.Go(origin + "/settings/authorized-apps")
	rig.Equal(t, page.Eval(`new Promise(done => {
		const socket = new WebSocket("/socket");
		socket.onopen = socket.onerror = event => done(event.type);
	})`).Str, "open", "the chat socket")
}
