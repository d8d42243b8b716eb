package archive

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"lurker/internal/rig"
)

func TestOldAndClearedLinesLeaveSearchAndTheFile(t *testing.T) {
	t.Parallel()
	b, irc := boot(t)
	b.Run("import", "weechat", "ada", "net", rig.Folder(t,
		"irc.home.#tea.weechatlog", chatter("zebrawood", daysAgo(100), 3000)+chatter("quincejam", daysAgo(10), 600),
		"irc.home.#den.weechatlog", chatter("xylophone", daysAgo(100), 2)))
	size := func() (bytes int) {
		for _, content := range contents(t, filepath.Join(b.DataDir, "users")) {
			bytes += len(content)
		}
		return bytes
	}
	rig.Equal(t, b.Run("retention", "set", "ada", "net/#den", "forever"), "Deleted 0 lines.")
	full := size()

	rig.Equal(t, b.Run("retention", "set", "ada", "net", "30d"), "Deleted 3000 lines.")
	rig.Equal(t, b.Search("zebrawood"), nil)
	rig.Equal(t, len(b.Search("xylophone")), 2)
	rig.Equal(t, b.Search("quincejam 599"), []string{"quincejam number 599"})
	rig.Omits(t, fmt.Sprint(contents(t, b.DataDir)), "ebrawood")
	rig.Equal(t, size() < full*2/3, true, "bytes before and after:", full, size())
	rig.Equal(t, strings.Join(strings.Fields(b.Run("retention", "list", "ada")), " "), "NETWORK BUFFER KEPT net (all) 30 days net #den forever")

	rig.Equal(t, b.Run("retention", "unset", "ada", "net/#den"), "Deleted 2 lines.")
	irc.Send(":otto PRIVMSG #tea :marmalade")
	b.AwaitText("#tea", "marmalade")
	rig.Equal(t, b.Run("clear", "ada", "net/#tea"), "Deleted 602 lines.") // With wren's join.
	rig.Equal(t, b.Search("number OR marmalade"), nil)
	rig.Omits(t, fmt.Sprint(contents(t, b.DataDir)), "ylophone", "uincejam", "armalade")
	irc.Send(":otto PRIVMSG #tea :afterwards")
	b.AwaitText("#tea", "afterwards")
	rig.Equal(t, b.Texts("#tea"), []string{"afterwards"})

	rig.Contains(t, b.Fails("retention", "set", "ada", "net", "30"), "is not an age")
	rig.Contains(t, b.Fails("clear", "ada", "net"), "name a buffer")
	rig.Contains(t, b.Fails("clear", "ada", "net/#tae"), "#tea")
}

func TestServerDeletesWhatHasGrownOld(t *testing.T) {
	t.Parallel()
	b := rig.Prepare(t, rig.NewServer(t, rig.ServerConfig{}).URL)
	b.Run("retention", "set", "ada", "net", "1w")
	log := chatter("stale", daysAgo(8), 1) + chatter("fresh", daysAgo(6), 1)
	rig.Contains(t, b.Run("import", "weechat", "ada", "net", rig.Folder(t, "irc.home.#tea.weechatlog", log)), "Imported 2 lines")
	b.Start()
	rig.Becomes(t, func() []string { return b.Search("number") }, []string{"fresh number 0"})
}
