package archive

import (
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"lurker/internal/rig"
)

// Each of these joins #tea under its own name, and logs in its default format under dir.
var programs = map[string]func(t *testing.T, dir, host, port string) *exec.Cmd{
	"znc": func(t *testing.T, dir, host, port string) *exec.Cmd {
		config := filepath.Join(dir, "configs", "znc.conf")
		rig.Check(t, os.Mkdir(filepath.Dir(config), 0o700))
		rig.Check(t, os.WriteFile(config, fmt.Appendf(nil, `Version = 1.8
<Listener l>
	Host = %[1]s
	Port = %[3]d
	IPv6 = false
</Listener>
<User ada>
	Pass = plain#unused
	Nick = znc
	<Network home>
		LoadModule = log
		Server = %[1]s %[2]s
		<Chan #tea>
		</Chan>
	</Network>
</User>
`, host, port, rig.Port(t)), 0o600))
		cmd := exec.Command(rig.Need(t, "znc"), "--foreground", "--datadir", dir)
		if os.Geteuid() == 0 { // ZNC refuses to run as root.
			const nobody = 65534
			cmd = exec.Command(rig.Need(t, "setpriv"), append([]string{fmt.Sprint("--reuid=", nobody), "--pdeathsig=keep"}, cmd.Args...)...)
			for _, path := range []string{filepath.Dir(dir), dir, filepath.Dir(config), config} {
				rig.Check(t, os.Chown(path, nobody, nobody))
			}
		}
		return cmd
	},
	"weechat": func(t *testing.T, dir, host, port string) *exec.Cmd {
		return exec.Command(rig.Need(t, "weechat-headless"), "--dir", dir, "--plugins", "irc,logger", "--run-command",
			"/set logger.file.flush_delay 0; /server add home "+host+"/"+port+" -nicks=weechat -autojoin=#tea;"+
				"/set irc.server.home.ssl off; /set irc.server.home.tls off; /connect home")
	},
	"irssi": func(t *testing.T, dir, host, port string) *exec.Cmd {
		rig.Check(t, os.WriteFile(filepath.Join(dir, "config"), fmt.Appendf(nil, `
servers = ({ address = "%s"; port = "%s"; chatnet = "home"; autoconnect = "yes"; });
chatnets = { home = { type = "IRC"; }; };
channels = ({ name = "#tea"; chatnet = "home"; autojoin = "yes"; });
settings = { core = { nick = "irssi"; }; "fe-common/core" = { autolog = "yes"; }; "irc/core" = { cmd_queue_speed = "0"; }; };
`, host, port), 0o600))
		cmd := exec.Command(rig.Need(t, "irssi"), "--home", dir)
		_, err := cmd.StdinPipe() // It quits at the end of its input.
		rig.Check(t, err)
		cmd.Stdout = io.Discard
		return cmd
	},
}

// The programs and lurker all hear one conversation. Their logs must give what lurker logged, and add nothing to it.
func TestLogsOfRealPrograms(t *testing.T) {
	t.Parallel()
	ircd := rig.NgIRCd(t)
	host, port, _ := net.SplitHostPort(ircd.Addr)
	otto := rig.Connect(t, ircd.Addr, "otto")
	otto.Do("JOIN #tea")
	b := rig.Boot(t, ircd.URL)
	dirs := map[string]string{}
	for name, command := range programs {
		dirs[name] = t.TempDir()
		cmd := command(t, dirs[name], host, port)
		cmd.Env = []string{"HOME=" + dirs[name], "TZ=Asia/Kolkata", "LC_ALL=C.UTF-8", "TERM=xterm"}
		rig.Spawn(t, cmd)
	}
	b.AwaitMembers("#tea", "irssi otto+o weechat wren znc")

	pia := rig.Connect(t, ircd.Addr, "pia")
	otto.Do("PRIVMSG #tea :start", "PRIVMSG #tea :same", "PRIVMSG #tea :same", "PRIVMSG #tea :\x0304red\x03 and \x02bold\x02 café 茶",
		"PRIVMSG #tea :<pia> -!- quoted [x] (y)", "NOTICE #tea :a notice", "TOPIC #tea :it's \"tea\" time", "TOPIC #tea :second topic")
	pia.Do("JOIN #tea", "PRIVMSG #tea :\x01ACTION waves\x01", "NICK pia|away", "PART #tea :back (soon)", "JOIN #tea")
	otto.Do("MODE #tea +v pia|away")
	pia.Do("PRIVMSG #tea :voiced", "PART #tea", "JOIN #tea")
	otto.Do("KICK #tea pia|away :out (now)", "TOPIC #tea :")
	pia.Do("JOIN #tea", "PRIVMSG znc,weechat,irssi :in private", "PRIVMSG znc,weechat,irssi :\x01ACTION whispers\x01", "NOTICE znc,weechat,irssi :psst")
	pia.Send("QUIT :bye [all]")
	otto.Await(":pia|away QUIT")
	otto.Do("PRIVMSG #tea :the end")
	b.AwaitText("#tea", "the end")

	conversation := func(network string) []string {
		lines := transcript(b.Product, network+"/#tea")
		return lines[max(0, slices.Index(lines, "<otto> start")):]
	}
	logged := conversation("net")
	for name, dir := range dirs {
		rig.Eventually(t, name+" to log the end", func() bool { return strings.Contains(fmt.Sprint(contents(t, dir)), "the end\n") })
		b.AddNetwork("ada", name, nowhere)
		b.Run("import", name, "ada", name, dir, "--timezone", "Asia/Kolkata")
		rig.Equal(t, conversation(name), logged, name)
		rig.Equal(t, transcript(b.Product, name+"/pia|away")[:3], []string{"<pia|away> in private", "* pia|away whispers", "-pia|away- psst"}, name)
		b.Run("import", name, "ada", "net", dir, "--timezone", "Asia/Kolkata")
		rig.Equal(t, conversation("net"), logged, "after importing", name)
	}
}
