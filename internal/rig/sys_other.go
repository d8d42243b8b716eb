//go:build !linux

package rig

import (
	"net"
	"os/exec"
	"testing"
)

// Port returns a loopback port that was free a moment ago. Only Linux can hold one for another process.
func Port(t testing.TB) int {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Check(t, err)
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port
}

// FillDisk skips the test.
func (p *Process) FillDisk() (free func()) {
	p.t.Skip("limiting another process's writes needs Linux")
	return nil
}

func dieWithParent(*exec.Cmd) {}
