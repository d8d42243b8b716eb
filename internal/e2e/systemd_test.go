package e2e

import (
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"lurker/internal/rig"
)

// The unit is of Type=notify: without this message, `systemctl start` never returns.
func TestSystemdIsToldWhenTheServerIsReady(t *testing.T) {
	t.Parallel()
	dir, err := os.MkdirTemp("", "notify") // The test's own folder is too long for a socket's path.
	rig.Check(t, err)
	defer os.RemoveAll(dir)
	systemd, err := net.ListenPacket("unixgram", filepath.Join(dir, "socket"))
	rig.Check(t, err)
	defer systemd.Close()

	p := rig.New(t)
	p.Env = append(p.Env, "NOTIFY_SOCKET="+systemd.LocalAddr().String())
	rig.Spawn(t, p.Command("serve", "--listen", p.Addr))
	rig.Check(t, systemd.SetReadDeadline(time.Now().Add(rig.Patience)))
	message := make([]byte, 100)
	n, _, err := systemd.ReadFrom(message)
	rig.Check(t, err)
	rig.Equal(t, string(message[:n]), "READY=1")
	rig.Contains(t, p.Run("doctor", "--listen", p.Addr), "running and healthy")
}
