package faults

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"lurker/internal/rig"
	"lurker/internal/rig/browser"
)

const cannotStore = "cannot be stored"

func TestLinesWaitForRoomOnAFullDisk(t *testing.T) {
	t.Parallel()
	s := prepare(t, rig.ServerConfig{}).start()
	s.password = rig.Password
	client := s.attach("laptop")
	s.hear("before")
	savedChannels := func() string { return query[string](t, s.DataDir+"/lurker.db", `SELECT hex(memory) FROM networks`)[0] }
	channelsBefore := savedChannels()
	free := s.Process.FillDisk()
	s.irc.Do(numbered(inTea, "waiting", 0, 5000)...)
	s.irc.Do(":wren JOIN #den")

	s.awaitUnhealthy()
	s.AwaitError(cannotStore)
	client.AwaitMention("NOTICE", cannotStore)
	rig.Equal(t, s.Search("before"), []string{"before"})
	rig.Equal(t, s.Search("waiting"), nil, "shown before it is stored")
	rig.Contains(t, s.Error("send_message", "target", "#tea", "text", "off the record").Raw, "disk is full")
	client.Send("PRIVMSG #tea :in person")
	s.irc.Await("PRIVMSG #tea :in person")

	free()
	s.awaitHealth(http.StatusOK)
	s.hear("after")
	rig.Equal(t, stored(t, s.historyFile(1), "waiting"), 5000)
	client.Await("PRIVMSG #tea :after")
	rig.Equal(t, len(client.Lines(":otto PRIVMSG")), 5002, "lines that the client got")
	rig.Equal(t, s.State().Get("error").Str, "")
	rig.Equal(t, len(s.irc.Conns()), 1, "connections")
	client.Await("NOTICE wren :The network is connected")

	rig.Eventually(t, "the channel to be remembered", func() bool { return savedChannels() != channelsBefore })
	s.Restart()
	s.irc.AwaitMention("JOIN", "#den")
	rig.Omits(t, s.History(s.ServerBuffer).Raw+s.History("#tea").Raw, "lost")
}

func TestWhatAFullDiskLosesIsMarked(t *testing.T) {
	t.Parallel()
	const lines, strangers = 20_000, 3000
	s := prepare(t, rig.ServerConfig{}).start()
	client := s.attach("laptop")
	s.hear("before")
	free := s.Process.FillDisk()
	s.irc.Do(numbered(inTea, "flood", 0, lines)...)
	var others []string
	for n := range strangers {
		others = append(others, fmt.Sprintf(":gone%d!g@users.test QUIT :bye", n), fmt.Sprintf(":spam%d!s@users.test PRIVMSG wren :hi", n))
	}
	s.irc.Do(others...)
	free()

	mark := s.AwaitRow("#tea", `type=="error"`).Get("text").Str
	kept := stored(t, s.historyFile(1), "flood")
	rig.Equal(t, mark, fmt.Sprint(lines-kept, " lines of #tea were lost while history could not be stored"))
	s.hear("after")
	marks := query[int](t, s.historyFile(1), `SELECT CAST(text AS INTEGER) FROM messages WHERE text LIKE '%were lost%'`)
	var lost int
	for _, count := range marks {
		lost += count
	}
	if lost < lines-kept+strangers || len(marks) > 300 {
		t.Errorf("%d marks count %d lost lines", len(marks), lost)
	}
	rig.Omits(t, s.History(s.ServerBuffer).Raw, "gone")
	client.AwaitMention("ERROR", "connect again") // It has missed joins and parts too.
	rig.Equal(t, len(s.irc.Conns()), 1, "connections")
	t.Logf("%d of %d lines waited", kept, lines)
}

func TestFullDiskShowsInAnOpenTab(t *testing.T) {
	t.Parallel()
	s := prepare(t, rig.ServerConfig{}).start()
	s.hear("before")
	page := browser.Open(t, s.URL)
	page.Fill("[name=name]", "ada")
	page.Fill("[name=password]", rig.Password)
	page.Press("Enter")
	page.ClickTextIn("#networks", "#tea")
	page.AwaitTextIn("#rows", "before")

	free := s.Process.FillDisk()
	s.irc.Do(inTea + "meanwhile")
	page.AwaitText(cannotStore)
	page.Reload()
	page.AwaitText(cannotStore)
	page.AwaitTextIn("#rows", "before")
	free()
	page.AwaitTextIn("#rows", "meanwhile")
	page.AwaitNoText(cannotStore)
}

func TestEndingOnAFullDiskIsMarked(t *testing.T) {
	t.Parallel()
	for _, signal := range []os.Signal{os.Interrupt, os.Kill} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			s := prepare(t, rig.ServerConfig{}).start()
			client := s.attach("laptop")
			s.Process.FillDisk()
			s.irc.Do(inTea + "doomed")
			client.AwaitMention("NOTICE", cannotStore)
			if s.Process.End(signal) == 0 {
				t.Error("the exit code hides the loss")
			}
			examine(t, s.DataDir)
			s.start().hear("after")
			s.Stop()
			s.start().hear("later")
			rig.Equal(t, strings.Count(s.History(s.ServerBuffer).Raw, "Lines were lost"), 1)
		})
	}
}

func TestADamagedFileStopsNoOtherUser(t *testing.T) {
	t.Parallel()
	for name, damage := range map[string]func(string) string{
		"header":  func(file string) string { return strings.Repeat("x", 100) + file[100:] },
		"pages":   func(file string) string { return file[:4096] + strings.Repeat("x", len(file)-4096) },
		"cut off": func(file string) string { return file[:len(file)/2] },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ada := prepare(t, rig.ServerConfig{})
			kit := ada.addUser("kit", rig.ServerConfig{})
			ada.start().hear("before")
			ada.Stop()
			const path = "users/1/history.db"
			sound := files(t, ada.DataDir)[path]
			writeFile(t, ada.historyFile(1), damage(sound))
			kit.irc.Drop()
			ada.Launch()

			ada.awaitUnhealthy()
			kit.AwaitJoined("#tea")
			kit.hear("unharmed")
			kit.OK("send_message", "target", "#tea", "text", "so it seems")
			ada.AwaitError("history does not open")
			rig.Contains(t, ada.Error("recent_messages", "target", "#tea").Raw, "history does not open")
			rig.Equal(t, strings.Count(ada.Log(), ada.historyFile(1)), 1, "how often the log names the file")
			rig.Equal(t, files(t, ada.DataDir)[path] == damage(sound), true, "the file is left as it was")

			saved, restored := t.TempDir(), rig.New(t)
			rig.Contains(t, ada.Fails("backup", saved), "everything but what is damaged: "+path)
			_, warning, code := restored.Try("", "restore", saved)
			rig.Equal(t, code, 0, "exit code")
			rig.Equal(t, warning, "The backup has no history for ada, who starts with an empty one.\n")
			rig.Contains(t, restored.Fails("export", "ada", "-", "--text", "net/#tea"), "no history for #tea")
			rig.Contains(t, restored.Run("export", "kit", "-", "--text", "net/#tea"), "unharmed")

			writeFile(t, ada.historyFile(1)+".new", sound)
			rig.Check(t, os.Rename(ada.historyFile(1)+".new", ada.historyFile(1)))
			ada.AwaitJoined("#tea") // With no restart.
			ada.hear("after")
			rig.Equal(t, ada.Texts("#tea"), []string{"before", "after"})
			ada.awaitHealth(http.StatusOK)
		})
	}
}

func TestDamageThatShowsOnlyOnWritingStopsNoOtherUser(t *testing.T) {
	t.Parallel()
	ada := prepare(t, rig.ServerConfig{})
	kit := ada.addUser("kit", rig.ServerConfig{})
	ada.start().hear("before")
	ada.Stop()
	end := query[int](t, ada.historyFile(1), `SELECT rootpage * page_size FROM sqlite_schema, pragma_page_size WHERE name = 'hours'`)[0]
	content := []byte(files(t, ada.DataDir)["users/1/history.db"])
	copy(content[end-4096:], slices.Repeat([]byte{'x'}, 4096))
	writeFile(t, ada.historyFile(1), string(content))
	ada.Launch()

	ada.awaitUnhealthy()
	ada.AwaitError("malformed")
	ada.AwaitJoined("#tea")
	kit.AwaitJoined("#tea")
	kit.hear("unharmed")
	rig.Equal(t, kit.State().Get("error").Str, "")
}
