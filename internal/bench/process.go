package main

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// A process is a running bouncer. It has a process group of its own, so that
// its children are counted with it and stopped with it.
type process struct {
	pid    int
	exited chan struct{}
}

// spawn starts cmd with its output in logFile, and calls onExit when it ends.
func spawn(cmd *exec.Cmd, logFile string, onExit func(error)) (*process, error) {
	output, err := os.Create(logFile)
	if err != nil {
		return nil, err
	}
	defer func() { _ = output.Close() }()
	cmd.Stdout, cmd.Stderr = output, output
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Setpgid = true
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p := &process{cmd.Process.Pid, make(chan struct{})}
	go func() {
		_ = cmd.Wait()
		close(p.exited)
		onExit(fmt.Errorf("it ended (%s)", cmd.ProcessState))
	}()
	return p, nil
}

// stop gives the whole group time to close its files.
func (p *process) stop() {
	ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
	defer cancel()
	_ = syscall.Kill(-p.pid, syscall.SIGTERM)
	if await(ctx, "the exit", func() (bool, error) { return p.memory("VmRSS") == 0, nil }) != nil {
		_ = syscall.Kill(-p.pid, syscall.SIGKILL)
	}
	<-p.exited
}

// memory adds up a field of /proc/PID/status over the group, in MB.
func (p *process) memory(field string) float64 {
	var kilobytes float64
	statuses, _ := filepath.Glob("/proc/[0-9]*/status")
	for _, status := range statuses {
		pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(status)))
		if group, err := syscall.Getpgid(pid); err == nil && group == p.pid {
			size, _ := strconv.ParseFloat(strings.TrimSuffix(procField(status, field), " kB"), 64)
			kilobytes += size
		}
	}
	return kilobytes / 1024
}

// settledMemory is the resident size once it has stood still for a moment, or after 5 s.
func (p *process) settledMemory() float64 {
	size := p.memory("VmRSS")
	for range 10 {
		time.Sleep(500 * time.Millisecond)
		before := size
		if size = p.memory("VmRSS"); size == before {
			break
		}
	}
	return size
}

// procField reads the first "name: value" line of that name from a file in /proc.
func procField(path, name string) string {
	text, _ := os.ReadFile(path)
	for row := range strings.Lines(string(text)) {
		if key, value, _ := strings.Cut(row, ":"); strings.TrimSpace(key) == name {
			return strings.TrimSpace(value)
		}
	}
	return ""
}

func folderSize(folder string) (size int64, err error) {
	err = filepath.Walk(folder, func(_ string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().IsRegular() {
			size += info.Size()
		}
		return err
	})
	return size, err
}
