package main

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"time"
)

// A process is a running bouncer. It has a process group of its own, so that
// its children are counted with it and stopped with it.
type process struct {
	pid     int
	exited  chan struct{}
	stopped atomic.Bool
}

// spawn starts cmd with its output in logFile, and calls onExit if it ends by itself.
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
	p := &process{pid: cmd.Process.Pid, exited: make(chan struct{})}
	go func() {
		_ = cmd.Wait()
		close(p.exited)
		if !p.stopped.Load() {
			onExit(fmt.Errorf("it ended (%s)", cmd.ProcessState))
		}
	}()
	return p, nil
}

// stop gives the whole group time to close its files.
func (p *process) stop() {
	if p.stopped.Swap(true) {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
	defer cancel()
	_ = syscall.Kill(-p.pid, syscall.SIGTERM)
	if await(ctx, "the exit", func() (bool, error) { return p.memory("VmRSS") == 0, nil }) != nil {
		_ = syscall.Kill(-p.pid, syscall.SIGKILL)
	}
	<-p.exited
}

// sum adds up what measure makes of each folder in /proc that belongs to the group.
func (p *process) sum(measure func(folder string) float64) (total float64) {
	folders, _ := filepath.Glob("/proc/[0-9]*")
	for _, folder := range folders {
		pid, _ := strconv.Atoi(filepath.Base(folder))
		if group, err := syscall.Getpgid(pid); err == nil && group == p.pid {
			total += measure(folder)
		}
	}
	return total
}

// memory is a field of /proc/PID/status, in MB.
func (p *process) memory(field string) float64 {
	return p.sum(func(folder string) float64 {
		kilobytes, _ := strconv.ParseFloat(strings.TrimSuffix(procField(folder+"/status", field), " kB"), 64)
		return kilobytes / 1024
	})
}

// cpuTime is the time spent so far, in user space and in the kernel.
func (p *process) cpuTime() time.Duration {
	const tick = 10 * time.Millisecond
	return tick * time.Duration(p.sum(func(folder string) (ticks float64) {
		stat, _ := os.ReadFile(folder + "/stat")
		if fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:])); len(fields) > 12 {
			user, _ := strconv.ParseFloat(fields[11], 64)
			kernel, _ := strconv.ParseFloat(fields[12], 64)
			ticks = user + kernel
		}
		return ticks
	}))
}

func (p *process) openFiles() float64 {
	return p.sum(func(folder string) float64 {
		files, _ := os.ReadDir(folder + "/fd")
		return float64(len(files))
	})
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
