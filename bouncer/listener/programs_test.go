package listener

import (
	"html"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"lurker/internal/rig"
)

// program is a real IRC client that is running. It logs each window to a file in its folder logs.
type program struct {
	*rig.Process
	keyboard func(line string)
}

// A starter runs a client with its settings in home.
type starter func(t *testing.T, home string) program

func startWeeChat(t *testing.T, home string) program {
	cmd := exec.Command(rig.Need(t, "weechat-headless"), "--dir", home, "--plugins", "irc,logger,fifo", "--run-command",
		"/set logger.file.flush_delay 0;/set irc.server_default.anti_flood_prio_high 0;/set fifo.file.path "+filepath.Join(home, "keys"))
	cmd.Env = []string{"HOME=" + home, "TZ=UTC", "LANG=C.UTF-8"}
	p := rig.Spawn(t, cmd)
	var keys *os.File
	p.Await("its FIFO", func() bool {
		keys, _ = os.OpenFile(filepath.Join(home, "keys"), os.O_WRONLY, 0)
		return keys != nil
	})
	t.Cleanup(func() { keys.Close() })
	return program{p, func(line string) {
		_, err := io.WriteString(keys, "core.weechat *"+strings.Replace(line, "/msg ", "/msg -server lurker-net ", 1)+"\n")
		rig.Check(t, err)
	}}
}

const irssiConfig = `settings = {
	core = { real_name = "Ada"; user_name = "ada"; nick = "ada"; log_timestamp = "%H:%M:%S "; };
	"fe-common/core" = { autolog = "yes"; autolog_path = "~/logs/$0"; };
	"fe-text" = { paste_detect_time = "0"; };
	"irc/core" = { cmd_queue_speed = "0"; };
};
servers = ( );`

func startIrssi(t *testing.T, home string) program {
	config := filepath.Join(home, "config")
	if _, err := os.Stat(config); err != nil {
		rig.Check(t, os.WriteFile(config, []byte(irssiConfig), 0o600))
	}
	cmd := exec.Command(rig.Need(t, "irssi"), "--home", home)
	cmd.Env = []string{"HOME=" + home, "TZ=UTC", "LANG=C.UTF-8", "TERM=xterm"}
	keys, err := cmd.StdinPipe()
	rig.Check(t, err)
	return program{rig.Spawn(t, cmd), func(line string) {
		_, err := io.WriteString(keys, strings.Replace(line, "/msg ", "/msg -lurker-net ", 1)+"\r")
		rig.Check(t, err)
	}}
}

func logsIn(home string) string {
	var all strings.Builder
	files, _ := filepath.Glob(filepath.Join(home, "logs", "*"))
	for _, file := range files {
		text, _ := os.ReadFile(file)
		all.Write(text)
	}
	return all.String()
}

// linesToPaste returns what the page in Settings shows under a label, with the password filled in.
func linesToPaste(t *testing.T, b *rig.Bouncer, label string) []string {
	page := rig.NewVisitor(t, b.URL).LogIn("ada").Get("/settings/irc-clients").Body
	found := regexp.MustCompile(`(?s)<figcaption>` + label + `.*?<pre>(.*?)</pre>`).FindStringSubmatch(page)
	if found == nil {
		t.Fatalf("the page has no lines for %s:\n%s", label, page)
	}
	return strings.Split(strings.ReplaceAll(html.UnescapeString(found[1]), "PASSWORD", rig.Password), "\n")
}

func TestRealClients(t *testing.T) {
	t.Parallel()
	for name, start := range map[string]starter{"WeeChat": startWeeChat, "irssi": startIrssi} {
		for _, scheme := range []string{"irc", "ircs"} {
			t.Run(name+" by "+scheme, func(t *testing.T) {
				t.Parallel()
				ircd, home := rig.InspIRCd(t), t.TempDir()
				otto := rig.Connect(t, ircd.Addr, "otto")
				otto.Do("JOIN #tea", "TOPIC #tea :Oolong only")
				b := rig.Prepare(t, ircd.URL)
				listen(t, b, scheme)
				b.Start()
				b.AwaitMembers("#tea", "otto+o wren")

				t.Cleanup(func() {
					if t.Failed() {
						t.Logf("the client's logs:\n%s", logsIn(home))
					}
				})
				client := start(t, home)
				awaitLog := func(text string) {
					t.Helper()
					client.Await(text+" in its logs", func() bool { return strings.Contains(logsIn(home), text) })
				}
				for _, line := range linesToPaste(t, b, name) {
					client.keyboard(line)
				}
				awaitLog("has joined #tea")
				otto.Send("PRIVMSG #tea :päivää, wren")
				awaitLog("päivää, wren")
				client.keyboard("/msg #tea hello from a client")
				otto.Await(":wren PRIVMSG #tea :hello from a client")
				b.OK("send_message", "target", "otto", "text", "hello from an agent")
				awaitLog("hello from an agent")
				client.keyboard("/msg *lurker status")
				awaitLog("you are ada")
				otto.Send("PRIVMSG wren :\x01VERSION\x01")
				otto.Await(":wren NOTICE otto")

				client.keyboard("/quit")
				client.Wait()
				otto.Send("PRIVMSG #tea :missed in the channel", "PRIVMSG wren :missed in private")
				b.AwaitText("otto", "missed in private")
				sent := b.AwaitText("#tea", "missed in the channel").Get("time").Time()
				rig.Eventually(t, "the clock to move on", func() bool { return time.Now().Unix() > sent.Unix() })

				client = start(t, home)
				awaitLog("missed in private")
				awaitLog("missed in the channel")
				client.keyboard("/msg #tea back again")
				otto.Await(":wren PRIVMSG #tea :back again")
				awaitLog("back again")

				logs := logsIn(home)
				for _, text := range []string{"päivää", "from a client", "from an agent", "missed in the channel", "missed in private", "back again"} {
					rig.Equal(t, strings.Count(logs, text), 1, "copies of", text)
				}
				rig.Contains(t, regexp.MustCompile(`.*missed in the channel`).FindString(logs), sent.UTC().Format(time.TimeOnly))
				rig.Equal(t, len(otto.Lines(":wren NOTICE otto")), 1, "answers to the CTCP")
				want(t, otto.Seen(":wren QUIT"))
			})
		}
	}
}
