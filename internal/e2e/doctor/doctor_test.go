// Package doctor breaks an instance in one way at a time, and reads what `lurker doctor` makes of it.
package doctor

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"database/sql"
	"encoding/pem"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	_ "github.com/mattn/go-sqlite3"

	"lurker/internal/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

type patient struct {
	*rig.Product
	t *testing.T
}

func empty(t *testing.T) patient {
	t.Parallel()
	return patient{rig.New(t), t}
}

// instance has the user ada, with a few lines of history.
func instance(t *testing.T) patient {
	p := empty(t)
	p.Run("user", "add", "ada")
	p.Run("network", "add", "ada", "home", "irc://127.0.0.1:"+fmt.Sprint(rig.Port(t)), "--nick", "ada")
	p.Run("import", "weechat", "ada", "home", p.WriteFile("irc.home.#tea.weechatlog", "2026-03-04 09:15:09\totto\tkettle is on\n2026-03-04 09:15:10\totto\toolong\n"))
	return p
}

func (p patient) set(variables ...string) { p.Env = append(p.Env, variables...) }

func (p patient) path(name string) string { return filepath.Join(p.DataDir, name) }

var complaint = regexp.MustCompile(`(?m)^(?:warn|FAIL) .*\n(?: +to mend: +\S.*)?`)

// examine expects exactly these warnings and failures, each with a way to mend it, and returns the report.
func (p patient) examine(patterns ...string) string {
	p.t.Helper()
	report, _, code := p.Try("", "doctor", "--listen", p.Addr)
	complaints := complaint.FindAllString(report+"\n", -1)
	if len(complaints) != len(patterns) {
		p.t.Fatalf("want the complaints %q in:\n%s", patterns, report)
	}
	for i, pattern := range patterns {
		if !regexp.MustCompile("(?s)^"+pattern).MatchString(complaints[i]) || !strings.Contains(complaints[i], "to mend:") {
			p.t.Errorf("want %q and a way to mend it, got:\n%s", pattern, complaints[i])
		}
	}
	rig.Equal(p.t, code == 1, strings.Contains(report, "FAIL"), "the exit code says whether a check failed")
	return report
}

func (p patient) sql(name, statement string) {
	p.t.Helper()
	db, err := sql.Open("sqlite3", p.path(name))
	rig.Check(p.t, err)
	defer db.Close()
	_, err = db.Exec(statement)
	rig.Check(p.t, err)
}

func (p patient) files() map[string]string {
	contents := map[string]string{}
	rig.Check(p.t, fs.WalkDir(os.DirFS(p.DataDir), ".", func(name string, _ fs.DirEntry, err error) error {
		content, _ := os.ReadFile(p.path(name)) // A folder counts by its name.
		contents[name] = string(content)
		return err
	}))
	return contents
}

// certify configures a certificate for localhost that is valid between two days, counted from today.
func (p patient) certify(from, until int) (certFile, keyFile string) {
	public, private, err := ed25519.GenerateKey(rand.Reader)
	rig.Check(p.t, err)
	template := &x509.Certificate{DNSNames: []string{"localhost"}, NotBefore: time.Now().AddDate(0, 0, from), NotAfter: time.Now().AddDate(0, 0, until)}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	rig.Check(p.t, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	rig.Check(p.t, err)
	certFile = p.WriteFile("cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})))
	keyFile = p.WriteFile("key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	p.set("LURKER_TLS_CERT="+certFile, "LURKER_TLS_KEY="+keyFile)
	return certFile, keyFile
}

const history = "users/1/history.db"

func TestASoundInstancePassesAndIsLeftAlone(t *testing.T) {
	p := instance(t)
	p.set(fmt.Sprint("LURKER_IRC_LISTEN=ircs://127.0.0.1:", rig.Port(t)), "PUBLIC_BASE_URL="+p.URL)
	before := p.files()
	rig.Contains(t, p.examine(), "not running", "lurker.db is sound", history+" (ada) is sound", "opens the stored passwords")
	rig.Equal(t, p.files(), before)
	p.Start()
	rig.Contains(t, p.examine(), "running and healthy", "IRC clients can attach", "irc.pem is valid until", "leads to lurker", "(ada) is sound")
}

func TestAMissingFolderIsNotMade(t *testing.T) {
	p := empty(t)
	p.examine(noInstance)
	_, err := os.Stat(p.DataDir)
	rig.Equal(t, os.IsNotExist(err), true)
}

const noInstance = "warn +folder .*holds no instance"

func TestSettings(t *testing.T) {
	p := empty(t)
	file := p.WriteFile("config.yaml", "log_level: warn\n")
	p.set("LURKER_CONFIG=" + file)
	rig.Contains(t, p.examine(noInstance), file)
	p.WriteFile("config.yaml", "lisen: 127.0.0.1:1\n")
	p.examine(`FAIL +settings .*unknown key "lisen"`)
}

func TestItsCommandsMendThePermissions(t *testing.T) {
	p := instance(t)
	mend := func(report string) {
		command := regexp.MustCompile(`to mend: +(?:sudo )?(ch.*)`).FindStringSubmatch(report)[1]
		rig.Check(t, exec.Command("sh", "-c", command).Run())
		p.examine()
	}
	moved := p.DataDir + " of ada's"
	rig.Check(t, os.Rename(p.DataDir, moved))
	p.DataDir = moved
	rig.Check(t, os.Chmod(p.path("secret.key"), 0o644))
	mend(p.examine("warn +permissions .*secret.key"))
	rig.Check(t, os.Chmod(p.path("users"), 0o500))
	mend(p.examine("FAIL +permissions .*cannot read and write"))
	if os.Geteuid() == 0 { // Nobody else can give a file away.
		rig.Check(t, os.Chown(p.path(history), 12345, 0))
		mend(p.examine("FAIL +permissions .*another user .*history.db"))
	}
}

func TestDamageIsFoundAndNamed(t *testing.T) {
	p := instance(t)
	sound, err := os.ReadFile(p.path(history))
	rig.Check(t, err)
	write := func(name string, content []byte) { rig.Check(t, os.WriteFile(p.path(name), content, 0o600)) }
	const damaged = `FAIL +database +users/1/history.db \(ada\) is damaged.*backup`

	p.sql(history, `DELETE FROM search_data WHERE id > 10`)
	p.examine(damaged)
	write(history, sound[:len(sound)/2])
	p.examine(damaged)
	write(history, sound)
	write("lurker.db", []byte(strings.Repeat("not a database", 100)))
	rig.Contains(t, p.examine("FAIL +database +lurker.db is damaged.*lurker restore"), history+" is sound")
	rig.Check(t, os.Remove(p.path("lurker.db")))
	p.examine("FAIL +folder .*has histories, but no lurker.db")
}

func TestANewerFormatIsLeftAlone(t *testing.T) {
	p := instance(t)
	p.sql(history, `INSERT INTO goose_db_version (version_id, is_applied) VALUES (999, true)`)
	before := p.files()
	p.examine("FAIL +database .*history.db.*newer lurker")
	rig.Equal(t, p.files(), before)
}

func TestTheSecretKeyAndStrayHistories(t *testing.T) {
	p := instance(t)
	rig.Check(t, os.Rename(p.path("users/1"), p.path("users/2")))
	rig.Check(t, os.Remove(p.path("secret.key")))
	const stray = "warn +database +users/2/history.db belongs to no account"
	p.examine("FAIL +secret key .*is needed", stray)
	p.set("LURKER_SECRET_KEY=" + strings.Repeat("made-up ", 5))
	p.examine("FAIL +secret key .*is not the one", stray)
}

func TestCertificates(t *testing.T) {
	p := empty(t)
	p.set("PUBLIC_BASE_URL=https://localhost")
	p.certify(-2, 4)
	p.examine(noInstance)
	p.certify(-80, 10)
	p.examine(noInstance, "warn +certificate .*expires on")
	p.certify(-91, -1)
	p.examine(noInstance, "FAIL +certificate .*expired on")
	p.certify(1, 90)
	p.examine(noInstance, "FAIL +certificate .*not valid before.*clock")
	_, key := p.certify(-1, 90)
	rig.Check(t, os.Chmod(key, 0o644))
	p.set("PUBLIC_BASE_URL=https://127.0.0.1")
	p.examine(noInstance, "FAIL +certificate .*127.0.0.1", "warn +certificate +every user can read")
	p.set("LURKER_TLS_KEY=" + rig.NewCertificate(t).KeyFile)
	p.examine(noInstance, "FAIL +certificate .*private key")
}

func TestAddresses(t *testing.T) {
	p := instance(t)
	other := httptest.NewServer(http.NotFoundHandler())
	defer other.Close()
	own := p.Addr
	p.Addr = other.Listener.Addr().String()
	p.examine("FAIL +server .*already in use.*change listen")
	p.Addr = own
	p.set("LURKER_TRUSTED_PROXIES=127.0.0.1")
	p.examine("warn +public URL .*cannot sign in")

	p.Start()
	p.set("PUBLIC_BASE_URL=" + other.URL)
	p.examine("FAIL +public URL .*404.*/.well-known/")
	other.Close()
	p.examine("FAIL +public URL .*refused")
	p.set("PUBLIC_BASE_URL="+p.URL, "LURKER_IRC_LISTEN=irc://"+other.Listener.Addr().String())
	p.examine("FAIL +server +IRC clients cannot attach")
}

func TestThePublicURLOverHTTPS(t *testing.T) {
	p := instance(t)
	certificate, _ := p.certify(-1, 90)
	p.set("PUBLIC_BASE_URL=https://" + strings.Replace(p.Addr, "127.0.0.1", "localhost", 1))
	server := rig.Spawn(t, p.Command("serve", "--listen", p.Addr))
	server.Await("the start", func() bool { return strings.Contains(server.Output(), "lurker is running") })
	p.examine("FAIL +public URL .*unknown authority.*whole chain")
	p.set("SSL_CERT_FILE=" + certificate)
	rig.Contains(t, p.examine(), "leads to lurker", "its certificate is valid until")
}

func TestAServerWithOtherSettings(t *testing.T) {
	p := instance(t)
	p.set("PUBLIC_BASE_URL=http://localhost:1")
	p.Start()
	p.set("PUBLIC_BASE_URL=" + p.URL)
	p.examine(`FAIL +public URL .*calls itself "http://localhost:1".*Restart`)
}
