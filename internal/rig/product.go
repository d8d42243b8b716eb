package rig

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// Password is what [Product.Run] types when a command reads its standard input.
const Password = "made-up-password-1"

// Product is a data folder and the lurker processes that use it.
type Product struct {
	DataDir string
	Addr    string   // where the server listens, the same after a restart
	URL     string   // http://Addr
	Flags   []string // added to `lurker serve`
	Env     []string // of every command; the last value of a name wins
	Process *Process // the server that was started last

	Program     string // takes the place of [Binary]
	AllowPanics bool   // those that the program recovers from

	t       testing.TB
	servers []*Process
}

// New returns a product with an empty data folder, shielded from the developer's own settings.
func New(t testing.TB) *Product {
	t.Helper()
	home := t.TempDir()
	p := &Product{t: t, DataDir: filepath.Join(home, "data"), Addr: loopback(Port(t))}
	p.URL = "http://" + p.Addr
	p.Env = []string{
		"HOME=" + home, "TMPDIR=" + os.TempDir(),
		"GORACE=atexit_sleep_ms=0", // The default adds a second to every command.
		"LURKER_LOG_LEVEL=debug", "LURKER_DIAL_INTERVAL=10ms",
	}
	t.Cleanup(func() {
		p.checkHealth(p.Log())
		if t.Failed() && p.Process != nil {
			t.Logf("the end of lurker's log:\n%s", tail(p.Log()))
		}
	})
	return p
}

func loopback(port int) string { return fmt.Sprint("127.0.0.1:", port) }

var crash = regexp.MustCompile(`WARNING: DATA RACE|(?m:^fatal error: )|\bpanic\b|goroutine \d+ \[running\]`)

var recovered = regexp.MustCompile(`.*msg="recovered from a panic".*`)

func (p *Product) checkHealth(log string) {
	p.t.Helper()
	if p.AllowPanics {
		log = recovered.ReplaceAllString(log, "")
	}
	if at := crash.FindStringIndex(log); at != nil {
		p.t.Errorf("lurker raced or panicked:\n%.8000s", log[at[0]:])
	}
}

// Command prepares `lurker ARGS…` on the data folder, for [Spawn].
func (p *Product) Command(args ...string) *exec.Cmd {
	p.t.Helper()
	if p.Program == "" {
		p.Program = Binary(p.t)
	}
	cmd := exec.Command(p.Program, slices.Concat(args, []string{"--data-dir=" + p.DataDir})...)
	cmd.Env = p.Env
	cmd.Dir = filepath.Dir(p.DataDir)
	return cmd
}

// Try runs a command to its end with stdin as its one line of input.
func (p *Product) Try(stdin string, args ...string) (stdout, stderr string, code int) {
	p.t.Helper()
	var out strings.Builder
	cmd := p.Command(args...)
	cmd.Stdin, cmd.Stdout = strings.NewReader(stdin+"\n"), &out
	process := Spawn(p.t, cmd)
	code = process.Wait()
	p.checkHealth(process.Output())
	return strings.TrimSpace(out.String()), process.Output(), code
}

// Pipe runs a command that must succeed, and returns its standard output.
func (p *Product) Pipe(stdin string, args ...string) string {
	p.t.Helper()
	stdout, stderr, code := p.Try(stdin, args...)
	if code != 0 {
		p.t.Fatalf("lurker %q: exit code %d: %s", args, code, stderr)
	}
	return stdout
}

// Run is [Product.Pipe] with [Password] as the input.
func (p *Product) Run(args ...string) string {
	p.t.Helper()
	return p.Pipe(Password, args...)
}

// Fails runs a command that must fail and print no result, and returns its standard error.
func (p *Product) Fails(args ...string) string {
	p.t.Helper()
	stdout, stderr, code := p.Try(Password, args...)
	if code == 0 || stdout != "" {
		p.t.Errorf("lurker %q: exit code %d and output %q, want a failure and no output", args, code, stdout)
	}
	return stderr
}

// AddUser adds a user with [Password], and returns a caller with a read-write token.
func (p *Product) AddUser(name string) *MCP {
	p.t.Helper()
	p.Run("user", "add", name, "--password-stdin")
	return p.MCP(name, "read-write")
}

// AddNetwork adds a network on which the user is wren, and returns its id.
func (p *Product) AddNetwork(user, name, url string, flags ...string) int64 {
	p.t.Helper()
	id, err := strconv.ParseInt(p.Run(append([]string{"network", "add", user, name, url, "--nick", "wren"}, flags...)...), 10, 64)
	Check(p.t, err)
	return id
}

// MCP returns a caller with a new token.
func (p *Product) MCP(user, scope string, flags ...string) *MCP {
	p.t.Helper()
	return NewMCP(p.t, p.URL, p.Run(append([]string{"token", "create", user, rand.Text(), "--scope", scope}, flags...)...))
}

// Trust makes cert the only root that the next server trusts.
func (p *Product) Trust(cert *Certificate) {
	p.t.Helper()
	if runtime.GOOS == "darwin" {
		p.t.Skip("macOS takes its roots from the keychain alone")
	}
	p.Env = append(p.Env, "SSL_CERT_FILE="+cert.CertFile)
}

// Start runs `lurker serve` and waits until it is healthy.
func (p *Product) Start() {
	p.t.Helper()
	p.Launch()
	p.AwaitHealthy(p.Process)
}

// Launch runs `lurker serve` and waits for nothing.
func (p *Product) Launch() {
	p.t.Helper()
	p.Process = Spawn(p.t, p.Command(append([]string{"serve", "--listen", p.Addr}, p.Flags...)...))
	p.servers = append(p.servers, p.Process)
}

// AwaitHealthy waits until a server answers at the product's address.
func (p *Product) AwaitHealthy(server *Process) {
	p.t.Helper()
	server.Await("/healthz", func() bool { return p.Health() == http.StatusOK })
}

// Health returns the HTTP status of /healthz, or 0 if nothing answers.
func (p *Product) Health() int {
	response, err := httpClient.Get(p.URL + "/healthz")
	if err != nil {
		return 0
	}
	response.Body.Close()
	return response.StatusCode
}

// Stop sends SIGTERM and expects a clean exit.
func (p *Product) Stop() {
	p.t.Helper()
	Equal(p.t, p.Process.End(syscall.SIGTERM), 0, "exit code after SIGTERM")
}

// Kill ends the server with no warning.
func (p *Product) Kill() { p.Process.End(os.Kill) }

// Restart stops the server and starts it again.
func (p *Product) Restart() {
	p.t.Helper()
	p.Stop()
	p.Start()
}

// Log returns what the server has printed, in all its runs.
func (p *Product) Log() string {
	var log strings.Builder
	for _, server := range p.servers {
		log.WriteString(server.Output())
	}
	return log.String()
}

// WriteFile puts a file beside the data folder and returns its path.
func (p *Product) WriteFile(name, content string) string {
	p.t.Helper()
	path := filepath.Join(filepath.Dir(p.DataDir), name)
	Check(p.t, os.WriteFile(path, []byte(content), 0o600))
	return path
}
