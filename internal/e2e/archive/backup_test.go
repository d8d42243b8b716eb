package archive

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"lurker/internal/rig"
)

func TestBackupUnderLoadAndRestore(t *testing.T) {
	t.Parallel()
	irc := rig.NewServer(t, rig.ServerConfig{Caps: "sasl=PLAIN"})
	b := rig.Boot(t, irc.URL, "--sasl-user", "wren", "--sasl-password-stdin")
	irc.Send(":otto PRIVMSG wren :before")
	b.AwaitText("otto", "before")
	var enough atomic.Bool
	var talker sync.WaitGroup
	talker.Go(func() {
		for n := 0; !enough.Load() && irc.Write(fmt.Sprintf(":otto!o@h PRIVMSG #tea :oolong %d\r\n", n)); n++ {
			time.Sleep(200 * time.Microsecond)
		}
	})
	rig.Eventually(t, "the load", func() bool { return len(b.Search("oolong")) > 0 })
	dir := filepath.Join(t.TempDir(), "backup")
	b.Run("backup", dir)
	enough.Store(true)
	talker.Wait()
	rig.Contains(t, b.Fails("backup", dir), "not empty")
	rig.Contains(t, b.Fails("restore", dir), "overwrites nothing")
	b.Stop()
	before := contents(t, b.DataDir)
	rig.Contains(t, b.Fails("restore", dir), "overwrites nothing")
	rig.Equal(t, contents(t, b.DataDir), before)

	restored := rig.New(t)
	restored.Run("restore", dir)
	copied, all := transcript(restored, "net/#tea"), transcript(b.Product, "net/#tea")
	if len(copied) < 2 || !slices.Equal(copied, all[:len(copied)]) {
		t.Fatalf("the copy's %d lines are not the first of the %d", len(copied), len(all))
	}
	irc.Drop()
	restored.Start()
	network := rig.NewMCP(t, restored.URL, b.Caller.Token).On(b.ID)
	network.AwaitJoined("#tea") // So the SASL password has come along, and its key.
	rig.Equal(t, network.Texts("otto"), []string{"before"})
	rig.Equal(t, "<otto> "+network.Search("oolong")[0], copied[len(copied)-1])
}

func TestRestoreRefusesWhatIsNotWhole(t *testing.T) {
	t.Parallel()
	p, empty := rig.Prepare(t, nowhere).Product, rig.New(t)
	dir := t.TempDir()
	rig.Contains(t, empty.Fails("backup", dir), "holds no instance")
	rig.Contains(t, empty.Fails("restore", dir), "not a whole backup")
	p.Run("backup", dir)
	accounts := filepath.Join(dir, "lurker.db")
	whole := contents(t, dir)[accounts]
	rig.Check(t, os.Truncate(accounts, 4096))
	rig.Contains(t, empty.Fails("restore", dir), "lurker.db has changed or is damaged")
	rig.Check(t, os.WriteFile(accounts, []byte(whole), 0o600))
	empty.Run("restore", dir)
	rig.Contains(t, empty.Run("user", "list"), "ada")
}
