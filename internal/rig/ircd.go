package rig

import (
	"embed"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"text/template"
)

// The configurations listen on loopback alone, look nothing up and throttle nobody.
//
//go:embed ircd/*.conf
var configFiles embed.FS

var configs = template.Must(template.ParseFS(configFiles, "ircd/*.conf"))

// IRCd is a real IRC server. `OPER oper operpassword` works on it.
type IRCd struct {
	Addr string // the plain-text port
	URL  string // irc://Addr

	// InspIRCd only:
	TLSURL string
	Cert   *Certificate

	t testing.TB
}

// ircdSettings fill in the configurations.
type ircdSettings struct {
	Dir                     string
	Port, TLSPort, LinkPort int
	Cert                    *Certificate
	STS                     bool
}

// NgIRCd starts ngIRCd, which has no services and no capability but multi-prefix.
func NgIRCd(t testing.TB) *IRCd {
	t.Helper()
	s := ircdSettings{Dir: t.TempDir(), Port: Port(t)}
	return s.launch(t, exec.Command(Need(t, "ngircd"), "--nodaemon", "--config", s.render(t, "ngircd.conf")))
}

// InspIRCd starts InspIRCd with TLS and most of IRCv3, and Atheme for NickServ, ChanServ and SASL.
func InspIRCd(t testing.TB) *IRCd {
	t.Helper()
	return startInspIRCd(t, false)
}

// InspIRCdWithSTS is [InspIRCd] with an STS policy for the name localhost.
func InspIRCdWithSTS(t testing.TB) *IRCd {
	t.Helper()
	return startInspIRCd(t, true)
}

func startInspIRCd(t testing.TB, sts bool) *IRCd {
	t.Helper()
	inspircd, atheme := Need(t, "inspircd"), Need(t, "atheme-services")
	s := ircdSettings{t.TempDir(), Port(t), Port(t), Port(t), NewCertificate(t), sts}
	args := []string{"--nofork", "--nopid", "--config", s.render(t, "inspircd.conf")}
	if os.Geteuid() == 0 {
		args = append(args, "--runasroot")
	}
	d := s.launch(t, exec.Command(inspircd, args...))
	d.TLSURL, d.Cert = "ircs://"+loopback(s.TLSPort), s.Cert

	services := Spawn(t, exec.Command(atheme, "-n", "-c", s.render(t, "atheme.conf"), "-D", s.Dir,
		"-l", filepath.Join(s.Dir, "atheme.log"), "-p", filepath.Join(s.Dir, "atheme.pid")))
	services.Await("the link to InspIRCd", func() bool { return strings.Contains(services.Output(), "finished synching") })
	return d
}

func (s ircdSettings) render(t testing.TB, name string) string {
	t.Helper()
	file, err := os.Create(filepath.Join(s.Dir, name))
	Check(t, err)
	defer file.Close()
	Check(t, configs.ExecuteTemplate(file, name, s))
	return file.Name()
}

func (s ircdSettings) launch(t testing.TB, cmd *exec.Cmd) *IRCd {
	t.Helper()
	addr := loopback(s.Port)
	Spawn(t, cmd).Await("its port to open", func() bool {
		conn, err := net.Dial("tcp", addr)
		return err == nil && conn.Close() == nil
	})
	return &IRCd{Addr: addr, URL: "irc://" + addr, t: t}
}

// Register makes a NickServ account with [Password] and any client certificates. The nick is free afterwards.
func (d *IRCd) Register(nick string, certs ...*Certificate) {
	d.t.Helper()
	c := Connect(d.t, d.Addr, nick)
	c.Send("PRIVMSG NickServ :REGISTER " + Password + " " + nick + "@example.invalid")
	c.Await("900")
	for _, cert := range certs {
		c.Send("PRIVMSG NickServ :CERT ADD " + cert.Fingerprint)
		c.AwaitMention(":NickServ NOTICE", "Added")
	}
	c.Send("QUIT")
	c.Await("ERROR")
}
