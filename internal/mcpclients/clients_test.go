package mcpclients_test

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"lurker/internal/rig"
	"lurker/internal/rig/browser"
)

// keepInputOpen returns the other end of a command's standard input.
func keepInputOpen(t *testing.T, cmd *exec.Cmd) io.Writer {
	input, err := cmd.StdinPipe()
	rig.Check(t, err)
	return input
}

// bridge starts mcp-remote and talks to it as a desktop app does. finish calls a tool and ends it.
func (d *desktop) bridge(endpoint string, flags ...string) (process *rig.Process, finish func()) {
	d.t.Helper()
	cmd := d.command(d.npm("mcp-remote"), append([]string{endpoint, fmt.Sprint(d.port)}, flags...)...)
	input := keepInputOpen(d.t, cmd)
	process = rig.Spawn(d.t, cmd)
	ask := func(id int, method, params string) rig.JSON {
		fmt.Fprintf(input, `{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`+"\n", id, method, params)
		answer := regexp.MustCompile(fmt.Sprintf(`(?m)^\{.*"id":%d,.*\n`, id))
		process.Await(method, func() bool { return answer.MatchString(process.Output()) })
		return rig.ParseJSON(d.t, method, answer.FindString(process.Output()))
	}
	return process, func() {
		ask(101, "initialize", `{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"desktop","version":"1"}}`).
			Want(`{"result":{"serverInfo":{"name":"lurker"}}}`)
		fmt.Fprintln(input, `{"jsonrpc":"2.0","method":"notifications/initialized"}`)
		rig.Contains(d.t, ask(102, "tools/call", `{"name":"list_networks","arguments":{}}`).Get("result.content.0.text").Str, "teanet")
		process.End(os.Interrupt)
	}
}

// consentIn logs ada in on the page that an app has opened, and allows it.
func consentIn(page *browser.Page, address string) {
	page.Go(address)
	page.Fill("[name=name]", "ada")
	page.Fill("[name=password]", rig.Password)
	page.Press("Enter")
	page.AwaitText("a program on your own computer")
	page.Click("[name=scope][value=read-write]")
	page.ClickText("Allow")
	page.AwaitURL("code=")
}

func TestMCPRemoteAsksOnceInChromium(t *testing.T) {
	t.Parallel()
	d, p := newDesktop(t), prepare(t)
	p.Start()
	process, finish := d.bridge(p.URL + "/mcp")
	consentIn(browser.New(t), d.awaitBrowser(process))
	finish()

	p.Restart()
	expireAccessTokens(t, p)
	_, finish = d.bridge(p.URL + "/mcp")
	finish()
	rig.Equal(t, len(d.opened()), 1, "times asked")
}

// Claude Desktop starts two copies. Each opens a tab, and the user answers the one in front.
func TestOneAnswerSignsInTwoCopiesOfMCPRemote(t *testing.T) {
	t.Parallel()
	d, p := newDesktop(t), prepare(t)
	p.Start()
	first, finishFirst := d.bridge(p.URL + "/mcp")
	first.Await("its callback server", func() bool { return strings.Contains(first.Output(), "Waiting for authorization") })
	second, finishSecond := d.bridge(p.URL + "/mcp")
	second.Await("its tab", func() bool { return len(d.opened()) == 2 && strings.Contains(second.Output(), "Another instance") })
	consent(t, p.URL, d.opened()[1])
	finishSecond()
	finishFirst()
}

func TestClientsWithAnAPITokenNeverAsk(t *testing.T) {
	t.Parallel()
	d, p := newDesktop(t), prepare(t)
	p.Start()
	bearer := "Bearer " + p.MCP("ada", "read").Token
	d.env = append(d.env, "LURKER_AUTH="+bearer)
	_, finish := d.bridge(p.URL+"/mcp", "--header", "Authorization:${LURKER_AUTH}")
	finish()
	d.claude("add", "--transport", "http", "lurker", p.URL+"/mcp", "--header", "Authorization: "+bearer)
	rig.Contains(t, d.claude("list"), "Connected")
	rig.Equal(t, len(d.opened()), 0, "times asked")
}

func (d *desktop) runSDK(generation, origin string, approve func(address string)) rig.JSON {
	d.t.Helper()
	process := d.start("node", d.path("sdk.js"), generation, origin+"/mcp")
	approve(d.awaitBrowser(process))
	printed := rig.ParseJSON(d.t, "sdk.js", d.finish(process))
	rig.Contains(d.t, printed.Get("result.content.0.text").Str, "teanet")
	rig.Equal(d.t, len(d.opened()), 1, "times asked")
	return printed
}

func TestTypeScriptSDK(t *testing.T) {
	t.Parallel()
	p := prepare(t)
	p.Start()
	origin := strings.Replace(p.URL, "127.0.0.1", "localhost", 1)
	for generation, revision := range map[string]string{"1": "2025-11-25", "2": "2026-07-28"} {
		newDesktop(t).runSDK(generation, origin, func(address string) { consent(t, origin, address) }).Want(`{"revision":%q}`, revision)
	}
}

// claude runs `claude mcp ARGS…`.
func (d *desktop) claude(args ...string) string {
	d.t.Helper()
	return d.finish(d.start(d.npm("claude"), append([]string{"mcp"}, args...)...))
}

func TestClaudeCode(t *testing.T) {
	t.Parallel()
	d, p := newDesktop(t), prepare(t)
	p.Start()
	d.claude("add", "--transport", "http", "lurker", p.URL+"/mcp")

	// The login wants a terminal.
	d.env = append(d.env, "CLAUDE="+d.npm("claude"))
	cmd := d.command(rig.Need(t, "script"), "-qec", `"$CLAUDE" mcp login lurker`, os.DevNull)
	keepInputOpen(t, cmd)
	login := rig.Spawn(t, cmd)
	consent(t, p.URL, d.awaitBrowser(login))
	d.finish(login)

	p.Restart()
	rig.Contains(t, d.claude("list"), "lurker", "Connected")
	rig.Contains(t, p.Run("grant", "list", "ada"), "Claude Code", "read-write")

	expireAccessTokens(t, p)
	for _, instance := range []*rig.Process{d.start(d.npm("claude"), "mcp", "list"), d.start(d.npm("claude"), "mcp", "list")} {
		rig.Contains(t, d.finish(instance), "Connected")
	}
	p.Run("grant", "revoke", "ada", "1")
	rig.Contains(t, d.claude("list"), "Needs authentication")
	rig.Equal(t, len(d.opened()), 1, "times asked")
}
