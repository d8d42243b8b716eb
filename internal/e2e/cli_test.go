package e2e

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"lurker/internal/rig"
)

func TestHelpAndVersion(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	for command, parts := range map[string][]string{
		"":             {"serve", "user", "network", "token", "lockdown", "version", "completion", "--config", "--data-dir"},
		"serve":        {"--listen", "127.0.0.1:8015"},
		"user":         {"add", "list", "passwd", "pause", "resume", "delete", "highlights"},
		"user add":     {"NAME", "--password-stdin", "--admin"},
		"network":      {"add", "list", "edit", "remove"},
		"network add":  {"USER NETWORK URL", "--nick", "--join", "--sasl-user", "--sasl-password-stdin", "--proxy", "--fingerprint"},
		"token":        {"create", "list", "revoke"},
		"token create": {"USER LABEL", "--scope", "read-write"},
	} {
		rig.Contains(t, p.Run(append(strings.Fields(command), "--help")...), parts...)
	}
	if p.Run("version") == "" {
		t.Error("version printed nothing")
	}
	if _, err := os.Stat(p.DataDir); err == nil {
		t.Error("help and version made a data folder")
	}
}

func TestShellCompletion(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	for _, shell := range []string{"bash", "zsh", "fish"} {
		rig.Contains(t, p.Run("completion", shell), "lurker", "__complete")
	}
	for typed, want := range map[string]string{"net": "network", "token create ada x --scope ": "read-write"} {
		cmd := exec.Command(rig.Binary(t), append([]string{"__complete"}, strings.Split(typed, " ")...)...)
		cmd.Env = p.Env
		out, err := cmd.Output()
		rig.Check(t, err)
		rig.Contains(t, string(out), want)
	}
}

func TestMistakesOnTheCommandLineAreNamed(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	url := rig.NewServer(t, rig.ServerConfig{}).URL
	p.AddUser("ada")
	p.AddNetwork("ada", "net", url)
	before := p.Run("user", "list") + p.Run("network", "list", "ada") + p.Run("token", "list", "ada")

	add := "network add ada two " + url + " --nick wren "
	for command, named := range map[string]string{
		"srve":                          "serve",
		"user lst":                      "lst",
		"user add ada --password-stdin": "ada",
		"user add a/b --password-stdin": "name",
		"user pause nobody":             "nobody",
		"network add nobody net " + url + " --nick wren":     "nobody",
		"network add ada net " + url + " --nick wren":        "net",
		"network add ada two http://127.0.0.1 --nick wren":   "irc",
		"network add ada two " + url:                         "nick",
		"network add ada two " + url + "/#tea --nick wren":   "channel",
		"network add ada two irc://127.0.0.1:+1 --nick wren": "host[:port]",
		add + "--nick a,b":                                   "nick",
		add + "--charset klingon":                            "klingon",
		add + "--fingerprint abc":                            "fingerprint",
		add + "--proxy http://127.0.0.1:1":                   "proxy",
		add + "--sasl-mechanism magic":                       "magic",
		add + "--sasl-mechanism external":                    "cert",
		add + "--sasl-user wren":                             "password",
		add + "--client-cert missing.pem":                    "missing.pem",
		add + "--send-rate -1":                               "rate",
		"network edit ada nowhere --nick robin":              "nowhere",
		"network remove ada nowhere":                         "nowhere",
		"token create ada x --scope admin":                   "scope",
		"token revoke ada missing":                           "missing",
	} {
		rig.Contains(t, strings.ToLower(p.Fails(strings.Fields(command)...)), named)
	}
	for _, flag := range []string{"--nick", "--username", "--realname", "--join", "--on-connect"} {
		p.Fails("network", "edit", "ada", "net", flag, "#x\r\nQUIT")
	}
	rig.Equal(t, p.Run("user", "list")+p.Run("network", "list", "ada")+p.Run("token", "list", "ada"), before)
}

func TestFirstUserIsAnAdmin(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	p.Run("user", "add", "ada", "--password-stdin")
	p.Run("user", "add", "bea", "--password-stdin")
	p.Run("user", "add", "cyd", "--password-stdin", "--admin")
	list := p.Run("user", "list")
	for name, admin := range map[string]bool{"ada": true, "bea": false, "cyd": true} {
		rig.Equal(t, strings.Contains(rowOf(t, list, name), "admin"), admin, name, "in", list)
	}
}

func TestPasswordsAreStoredHashed(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	p.AddUser("ada")
	p.Pipe("another-made-up-password", "user", "passwd", "ada", "--password-stdin")
	stored := onDisk(t, p)
	rig.Contains(t, stored, "$argon2id$")
	rig.Omits(t, stored, rig.Password, "another-made-up-password")
	_, stderr, code := p.Try("", "user", "passwd", "ada", "--password-stdin")
	rig.Equal(t, code, 1, "exit code for an empty password")
	rig.Contains(t, stderr, "password")
}

func TestCommandsTakeEffectWhileServing(t *testing.T) {
	t.Parallel()
	irc, moved := rig.NewServer(t, rig.ServerConfig{}), rig.NewServer(t, rig.ServerConfig{})
	p := rig.New(t)
	p.Start()
	n := p.AddUser("ada").On(p.AddNetwork("ada", "net", irc.URL, "--join", "#tea", "--username", "bird", "--realname", "A Wren"))
	n.AwaitJoined("#tea")
	rig.Equal(t, irc.Seen("USER"), []string{"USER bird 0 * A Wren"})
	rig.Contains(t, rowOf(t, p.Run("network", "list", "ada"), "net"), fmt.Sprint(n.ID), irc.Addr, "connected")
	irc.Send(":otto PRIVMSG #tea :before the move")
	n.AwaitText("#tea", "before the move")

	p.Run("network", "edit", "ada", "net", "--url", moved.URL, "--name", "moved", "--nick", "robin")
	irc.Await("QUIT")
	moved.Await("JOIN #tea")
	n.AwaitJoined("#tea")
	n.State().Want(`{"name":"moved","nick":"robin"}`)
	rig.Equal(t, moved.Seen("USER"), []string{"USER bird 0 * A Wren"}, "what the edit did not name")
	rig.Equal(t, n.Texts("#tea"), []string{"before the move"})

	p.Run("network", "remove", "ada", "moved")
	moved.Await("QUIT")
	n.Caller.Call("list_networks").Want(`[]`)
	n.Error("list_buffers").Want(`{"error":"unknown_network"}`)
	rig.Equal(t, n.Caller.Call("search_messages", "query", "move").Texts(), nil)
	if id := p.AddNetwork("ada", "moved", irc.URL); id == n.ID {
		t.Errorf("network id %d was used again", id)
	}
}

func TestDeletedUserLeavesNothingBehind(t *testing.T) {
	t.Parallel()
	s := boot(t, rig.ServerConfig{})
	s.hear("a private matter")
	s.AddUser("bea")
	s.Run("user", "delete", "ada")
	s.irc.Await("QUIT")
	rig.Equal(t, s.Caller.RPC("tools/list").Status, http.StatusUnauthorized)
	rig.Omits(t, s.Run("user", "list"), "ada")
	rig.Omits(t, onDisk(t, s.Product), "a private matter")

	namesake := s.AddUser("ada")
	namesake.Call("list_networks").Want(`[]`)
	rig.Equal(t, namesake.Call("search_messages", "query", "matter").Texts(), nil)
	rig.Equal(t, s.Caller.RPC("tools/list").Status, http.StatusUnauthorized)
}

func TestDataFolderDefaultsToTheUsersOwn(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	cmd := exec.Command(rig.Binary(t), "user", "add", "ada", "--password-stdin")
	cmd.Env, cmd.Dir = []string{"HOME=" + home, "XDG_DATA_HOME=" + filepath.Join(home, "xdg")}, home
	cmd.Stdin = strings.NewReader(rig.Password)
	rig.Equal(t, rig.Spawn(t, cmd).Wait(), 0)
	_, err := os.Stat(filepath.Join(home, "xdg", "lurker", "lurker.db"))
	rig.Check(t, err)
}

func TestSettingsComeFromFlagsThenVariablesThenTheFile(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	unused := fmt.Sprint("127.0.0.1:", rig.Port(t))
	for _, c := range []struct{ file, variable, flag string }{
		{file: p.Addr},
		{file: unused, variable: p.Addr},
		{file: unused, variable: unused, flag: p.Addr},
	} {
		args := []string{"serve", "--config", p.WriteFile("config.yaml", "listen: "+c.file+"\n")}
		if c.flag != "" {
			args = append(args, "--listen", c.flag)
		}
		cmd := p.Command(args...)
		if c.variable != "" {
			cmd.Env = append(slices.Clone(cmd.Env), "LURKER_LISTEN="+c.variable)
		}
		server := rig.Spawn(t, cmd)
		p.AwaitHealthy(server)
		rig.Equal(t, server.End(os.Interrupt), 0, "exit code after SIGINT")
	}
}

func TestExampleConfigRuns(t *testing.T) {
	t.Parallel()
	example, err := filepath.Abs("../../config.example.yaml")
	rig.Check(t, err)
	p := rig.New(t)
	p.Flags = []string{"--config", example}
	p.Start()
	rig.Equal(t, len(p.AddUser("ada").Tools()), 23)
}

func TestBadSettingsAreNamed(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	p.Env = slices.DeleteFunc(p.Env, func(variable string) bool { return strings.HasPrefix(variable, "LURKER_") })
	for content, named := range map[string]string{
		"lisen: 127.0.0.1:1":         "lisen",
		"listen: nowhere":            "listen",
		"log_level: loud":            "log_level",
		"dial_interval: soon":        "dial_interval",
		"ping_interval: -5s":         "ping_interval",
		"allow_private_hosts: maybe": "allow_private_hosts",
		"public_base_url: lurker":    "public_base_url",
		"trusted_proxies: [nginx]":   "trusted_proxies",
		"listen: [":                  "bad.yaml",
	} {
		rig.Contains(t, p.Fails("user", "list", "--config", p.WriteFile("bad.yaml", content)), named)
	}
	rig.Contains(t, p.Fails("serve", "--listen", p.Addr, "--config", "absent.yaml"), "absent.yaml")
	p.Env = append(p.Env, "LURKER_PING_INTERVAL=often")
	rig.Contains(t, strings.ToLower(p.Fails("serve", "--listen", p.Addr)), "ping_interval")
}

// rowOf returns the line of a listing that has this word.
func rowOf(t *testing.T, listing, word string) string {
	t.Helper()
	row := regexp.MustCompile(`(?m)^.*\b` + word + `\b.*$`).FindString(listing)
	if row == "" {
		t.Fatalf("no %s in:\n%s", word, listing)
	}
	return row
}
