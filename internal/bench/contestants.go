package main

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
)

// subject is the contestant that the others are compared with.
const subject = "lurker"

// A contestant is a bouncer to measure.
type contestant struct {
	name  string
	start starter
	wide  bool // it also goes through what only lurker offers
}

// A starter sets a bouncer up in an arena, launches it there and says how to reach it.
type starter func(context.Context, *arena) (access, error)

// An arena is what a contestant is given.
type arena struct {
	dataDir, logFile               string
	networkPort, ircPort, httpPort string
	channels                       []string
	launch                         func(*exec.Cmd) error
}

// access holds the ways into a bouncer; those that it doesn't offer are empty.
type access struct {
	mcpToken         string
	ircUser, ircPass string
	quietLogs        string // a glob of the quiet channel's text logs

	// Only lurker has these.
	password string
	command  func(args ...string) *exec.Cmd
	serve    func(context.Context) error
}

func startLurker(binary string) starter {
	return func(ctx context.Context, a *arena) (way access, err error) {
		way = lurkerAccess(binary, a)
		// Pacing and the limit on writes are lifted, since they would be all that a write's time shows.
		for _, args := range [][]string{
			{"user", "add", "bench", "--password-stdin"},
			{"network", "add", "bench", "bench", "irc://" + loopback + ":" + a.networkPort, "--nick", ownNick,
				"--join", strings.Join(a.channels, ","), "--send-rate", "1000000"},
			{"token", "create", "bench", "bench", "--scope", "read-write", "--toolset", "assistant", "--writes-per-minute", "1000000"},
		} {
			if way.mcpToken, err = way.run(args...); err != nil {
				return way, err
			}
		}
		return way, way.serve(ctx)
	}
}

func lurkerAccess(binary string, a *arena) access {
	password := rand.Text()
	command := func(args ...string) *exec.Cmd {
		cmd := exec.Command(binary, append(args, "--data-dir", a.dataDir)...)
		cmd.Env = append(os.Environ(), "LURKER_DIAL_INTERVAL=0s")
		return cmd
	}
	serve := func(ctx context.Context) error {
		if err := a.launch(command("serve", "--listen", loopback+":"+a.httpPort, "--irc-listen", "irc://"+loopback+":"+a.ircPort)); err != nil {
			return err
		}
		return await(ctx, "its HTTP port", func() (bool, error) {
			conn, err := dial(ctx, a.httpPort)
			return err == nil && conn.Close() == nil, nil
		})
	}
	return access{ircUser: "bench", ircPass: "bench/bench:" + password, password: password, command: command, serve: serve}
}

// run gives the output of one of lurker's commands, which finds the password on its input.
func (way access) run(args ...string) (string, error) {
	var complaints strings.Builder
	cmd := way.command(args...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(way.password+"\n"), &complaints
	output, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", cmd, err, &complaints)
	}
	return strings.TrimSpace(string(output)), nil
}

const zncConfig = `Version = 1.8
<Listener bench>
	Host = %[1]s
	Port = %[2]s
	IPv6 = false
	AllowWeb = false
</Listener>
<User bench>
	Pass = sha256#%[3]x#
	Nick = %[4]s
	<Network bench>
		LoadModule = log
		Server = %[1]s %[5]s
%[6]s	</Network>
</User>
`

func startZNC(binary string) starter {
	return func(_ context.Context, a *arena) (access, error) {
		password := rand.Text()
		var channels string
		for _, channel := range a.channels {
			channels += "\t\t<Chan " + channel + ">\n\t\t</Chan>\n"
		}
		config := fmt.Appendf(nil, zncConfig, loopback, a.ircPort, sha256.Sum256([]byte(password)), ownNick, a.networkPort, channels)
		configFile := filepath.Join(a.dataDir, "configs", "znc.conf")
		if err := os.Mkdir(filepath.Dir(configFile), 0o700); err != nil {
			return access{}, err
		}
		if err := os.WriteFile(configFile, config, 0o600); err != nil {
			return access{}, err
		}
		cmd := exec.Command(binary, "--foreground", "--no-color", "--datadir", a.dataDir)
		if os.Geteuid() == 0 { // ZNC refuses to run as root.
			const nobody = 65534
			cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
			for _, path := range []string{a.dataDir, filepath.Dir(configFile), configFile} {
				if err := os.Chown(path, nobody, nobody); err != nil {
					return access{}, err
				}
			}
		}
		return access{
			ircUser:   "bench",
			ircPass:   "bench/bench:" + password,
			quietLogs: filepath.Join(a.dataDir, "users/bench/networks/bench/moddata/log", quietChannel, "*.log"),
		}, a.launch(cmd)
	}
}

const peerHelp = `COMMAND runs in sh and stays in the foreground until its process group gets SIGTERM.
It is told, in the environment:
  BENCH_HOST          the address of the network, and the one to listen on
  BENCH_NETWORK_PORT  the network's port, plain text
  BENCH_NICK          the nick to use there
  BENCH_CHANNELS      the channels to join, separated by commas
  BENCH_DATA_DIR      an empty folder for all that it stores
  BENCH_IRC_PORT      where to take IRC clients, plain text
  BENCH_HTTP_PORT     where to serve /mcp
Once it listens it prints one line, leaving out what it doesn't offer:
  bench-ready irc-user=USER irc-pass=PASS mcp-token=TOKEN
It must offer a search, through MCP or soju.im/search, or else add quiet-logs=GLOB
to name its text logs of ` + quietChannel + "."

var readyLine = regexp.MustCompile(`(?m)^bench-ready (.*)\n`)

func startPeer(command string) starter {
	return func(ctx context.Context, a *arena) (way access, err error) {
		cmd := exec.Command("sh", "-c", command)
		cmd.Env = append(os.Environ(),
			"BENCH_HOST="+loopback,
			"BENCH_NETWORK_PORT="+a.networkPort,
			"BENCH_NICK="+ownNick,
			"BENCH_CHANNELS="+strings.Join(a.channels, ","),
			"BENCH_DATA_DIR="+a.dataDir,
			"BENCH_IRC_PORT="+a.ircPort,
			"BENCH_HTTP_PORT="+a.httpPort,
		)
		if err := a.launch(cmd); err != nil {
			return access{}, err
		}
		err = await(ctx, "its bench-ready line", func() (bool, error) {
			output, err := os.ReadFile(a.logFile)
			ready := readyLine.FindSubmatch(output)
			if ready == nil {
				return false, err
			}
			way, err = parseAccess(string(ready[1]))
			return err == nil, err
		})
		return way, err
	}
}

func parseAccess(pairs string) (way access, err error) {
	fields := map[string]*string{
		"mcp-token": &way.mcpToken, "irc-user": &way.ircUser, "irc-pass": &way.ircPass, "quiet-logs": &way.quietLogs,
	}
	for pair := range strings.FieldsSeq(pairs) {
		key, value, _ := strings.Cut(pair, "=")
		if fields[key] == nil || value == "" {
			return access{}, fmt.Errorf("%q is unknown or has no value", key)
		}
		*fields[key] = value
	}
	return way, nil
}
