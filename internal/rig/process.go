package rig

import (
	"bytes"
	"os"
	"os/exec"
	"sync"
	"testing"
	"time"
)

// Process is a child process that ends with its test.
type Process struct {
	t      testing.TB
	cmd    *exec.Cmd
	output syncBuffer
	exited chan struct{}
}

// Spawn starts cmd and collects whatever output it has no other place for.
func Spawn(t testing.TB, cmd *exec.Cmd) *Process {
	t.Helper()
	p := &Process{t: t, cmd: cmd, exited: make(chan struct{})}
	if cmd.Stdout == nil {
		cmd.Stdout = &p.output
	}
	cmd.Stderr = &p.output
	cmd.WaitDelay = time.Second // A grandchild may hold the output open.
	dieWithParent(cmd)
	Check(t, cmd.Start())
	go func() {
		_ = cmd.Wait() // Wait reports the exit code.
		close(p.exited)
	}()
	t.Cleanup(func() { p.End(os.Kill) })
	return p
}

// Output returns what the process has printed so far.
func (p *Process) Output() string { return p.output.String() }

// Await waits for a condition, and fails at once if the process exits first.
func (p *Process) Await(what string, holds func() bool) {
	p.t.Helper()
	var held bool
	if poll(func() bool { held = holds(); return held || p.Exited() }); !held {
		p.t.Fatalf("%s: gave up waiting for %s (exited: %v):\n%s", p.cmd, what, p.Exited(), tail(p.Output()))
	}
}

// Exited reports whether the process has ended.
func (p *Process) Exited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// Wait returns the exit code.
func (p *Process) Wait() int {
	p.t.Helper()
	select {
	case <-p.exited:
	case <-time.After(Patience):
		p.t.Fatalf("%s did not exit:\n%s", p.cmd, tail(p.Output()))
	}
	return p.cmd.ProcessState.ExitCode()
}

// End sends a signal and returns the exit code.
func (p *Process) End(signal os.Signal) int {
	p.t.Helper()
	_ = p.cmd.Process.Signal(signal) // Fails only if the process has already ended.
	return p.Wait()
}

type syncBuffer struct {
	mu  sync.Mutex
	buf bytes.Buffer
}

func (b *syncBuffer) Write(data []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buf.Write(data)
}

func (b *syncBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buf.String()
}
