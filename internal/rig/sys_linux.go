package rig

import (
	"os/exec"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

// Port reserves a loopback port for a child process until the test ends. The socket is bound but never listens:
// Linux then hands the port to nobody else, yet lets a server that asks for it by number listen there.
func Port(t testing.TB) int {
	t.Helper()
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	Check(t, err)
	t.Cleanup(func() { unix.Close(fd) })
	Check(t, unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_REUSEADDR, 1))
	Check(t, unix.Bind(fd, &unix.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}}))
	addr, err := unix.Getsockname(fd)
	Check(t, err)
	return addr.(*unix.SockaddrInet4).Port
}

// FillDisk makes the process's writes to files fail until the returned function is called.
func (p *Process) FillDisk() (free func()) {
	p.t.Helper()
	var usual unix.Rlimit
	pid := p.cmd.Process.Pid
	Check(p.t, unix.Prlimit(pid, unix.RLIMIT_FSIZE, nil, &usual))
	Check(p.t, unix.Prlimit(pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Max: usual.Max}, nil))
	return func() { Check(p.t, unix.Prlimit(pid, unix.RLIMIT_FSIZE, &usual, nil)) }
}

// dieWithParent covers a test binary that crashes or times out, and so runs no clean-up.
func dieWithParent(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
}
