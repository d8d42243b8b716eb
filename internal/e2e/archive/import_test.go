package archive

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"lurker/internal/rig"
)

func TestImportWhileServing(t *testing.T) {
	t.Parallel()
	b, irc := boot(t)
	irc.Send(":otto PRIVMSG #tea :kettle live")
	b.AwaitText("#tea", "kettle live")
	before := b.Call("list_buffers").At(`#(target=="#tea")`).Raw
	dir := rig.Folder(t,
		"home/#tea/2021-03-04.log", "[09:15:09] <otto> kettle 2021, wren\n[09:15:09] <otto> kettle 2021, wren\n[09:1\n",
		"home/pia/2021-03-04.log", "[10:00:00] <Pia> kettle in private\n",
		"home/nickserv/2021-03-04.log", "[10:00:00] <wren> IDENTIFY made-up-pw\n")
	sources := contents(t, dir)
	run := func(dir string, flags ...string) string {
		return b.Run(append([]string{"import", "znc", "ada", "net", dir, "--timezone", "Europe/Berlin"}, flags...)...)
	}

	rig.Contains(t, run(dir, "--dry-run"), "Dry run: would import 4 lines into 3 buffers")
	rig.Equal(t, b.Search("kettle"), []string{"kettle live"})
	rig.Contains(t, strings.Join(strings.Fields(run(dir)), " "),
		"net #tea 2021-03-04 09:15 CET 2021-03-04 09:15 CET 2 0",
		"Skipped 1: it starts with no time in a known layout "+filepath.Join(dir, "home/#tea/2021-03-04.log:3"),
		"Imported 4 lines into 3 buffers; 0 there already; skipped 1 line and 0 files.")
	rig.Contains(t, run(dir), "Imported 0 lines into 3 buffers; 4 there already")
	run(rig.Folder(t, "home/#tea/2019-01-01.log", "[00:00:00] <otto> kettle 2019\n", "home/#tea/2023-01-01.log", "[00:00:00] <otto> kettle 2023\n"))

	rig.Equal(t, b.Texts("#tea"), []string{"kettle 2019", "kettle 2021, wren", "kettle 2021, wren", "kettle 2023", "kettle live"})
	rig.Equal(t, b.Search("kettle"), []string{"kettle live", "kettle 2023", "kettle in private", "kettle 2021, wren", "kettle 2021, wren", "kettle 2019"})
	rig.Equal(t, b.Search("kettle after:2022-01-01 before:2024-01-01"), []string{"kettle 2023"})
	b.AwaitText("pia", "kettle in private").Want(`{"time":"2021-03-04T09:00:00.000Z"}`)
	rig.Equal(t, b.Call("list_buffers").At(`#(target=="#tea")`).Raw, before)
	rig.Equal(t, contents(t, dir), sources)
	rig.Omits(t, fmt.Sprint(contents(t, b.DataDir)), "made-up-pw")
}

func TestImportResumesAfterAnInterruption(t *testing.T) {
	t.Parallel()
	const count = 30_000
	dir := rig.Folder(t, "irc.home.#old.weechatlog", chatter("oolong", daysAgo(9), count))
	b, irc := boot(t)
	args := []string{"import", "weechat", "ada", "net", dir}
	command := rig.Spawn(t, b.Command(args...))
	rig.Eventually(t, "the first lines", func() bool { return len(b.Search("oolong")) > 0 })
	irc.Send(":otto PRIVMSG #tea :meanwhile")
	b.AwaitText("#tea", "meanwhile")
	b.Kill()
	command.End(os.Interrupt)

	b.Run(args...)
	lines := transcript(b.Product, "net/#old")
	rig.Equal(t, len(lines), count)
	for n, line := range lines {
		if line != fmt.Sprint("<otto> oolong number ", n) {
			t.Fatalf("line %d is %q", n, line)
		}
	}
}

func TestImportChoosesNetworksAndRefusesMistakes(t *testing.T) {
	t.Parallel()
	p := rig.Prepare(t, nowhere).Product
	log := chatter("oolong", time.Date(2021, 3, 4, 9, 0, 0, 0, time.UTC), 3)
	dir := rig.Folder(t, "irc.home.#tea.weechatlog", log, "irc.work.#desk.weechatlog", log)
	mixed := rig.Folder(t, "irc.home.#good.weechatlog", log, "irc.home.#odd.weechatlog", strings.ReplaceAll(log, "2021-03-04", "04/03/21"))
	for want, args := range map[string][]string{
		"its networks are home, work; choose with --from": {"weechat", "ada", "net", dir},
		"it looks like the format weechat":                {"irssi", "ada", "net", dir},
		"#odd.weechatlog:1: cannot be read as weechat":    {"weechat", "ada", "net", mixed},
		"is not a time zone":                              {"weechat", "ada", "net", dir, "--timezone", "Berlin"},
		"no such file":                                    {"weechat", "ada", "net", dir + "/missing"},
		"only the format lurker":                          {"weechat", "ada", "*", dir},
		"logs of one buffer":                              {"weechat", "ada", "net", dir, "--from=home", "--from=work", "--buffer=#den"},
	} {
		rig.Contains(t, p.Fails(append([]string{"import"}, args...)...), want)
	}
	p.Fails("export", "ada", "-", "--text", "net/#good")

	p.Run("retention", "set", "ada", "net", "50y")
	rig.Contains(t, p.Run("import", "weechat", "ada", "net", dir, "--from", "work", "--buffer", "#den"),
		"The network home is left out", "has a retention rule", "Imported 3 lines into 1 buffer")
	rig.Equal(t, len(transcript(p, "net/#den")), 3)
}

func TestImportKnowsAConversationThatHasFollowedANick(t *testing.T) {
	t.Parallel()
	irc := rig.NewServer(t, rig.ServerConfig{})
	b := rig.Boot(t, irc.URL, "--join", "#tea")
	logs := rig.Folder(t, "irc.home.otto.weechatlog", "2020-03-04 09:15:00\totto\tlong ago\n")
	rig.Contains(t, b.Run("import", "weechat", "ada", "net", logs), "Imported 1 line")
	irc.Send(":otto PRIVMSG wren :back", ":otto NICK otto2", ":otto2 PRIVMSG wren :renamed")
	b.AwaitText("otto2", "renamed")
	rig.Contains(t, b.History("otto2").Raw, "long ago")
	rig.Contains(t, b.Run("import", "weechat", "ada", "net", logs), "Imported 0 lines")

	irc.Send(":otto PRIVMSG wren :somebody else")
	b.AwaitText("otto", "somebody else")
	rig.Contains(t, b.Run("import", "weechat", "ada", "net", logs), "Imported 0 lines")
}
