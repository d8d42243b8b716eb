package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

// A trial is one contestant's run.
type trial struct {
	contestant
	*arena
	access
	sampling
	chat    *script
	network *network
	process *process
	ids     landmarks
	figures []figure
}

// measure also returns the figures from before a failure.
func measure(ctx context.Context, c contestant, chat *script, how sampling) ([]figure, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	n, err := startNetwork(ctx, chat)
	if err != nil {
		return nil, err
	}
	t := &trial{contestant: c, chat: chat, sampling: how, network: n}
	err = t.inArena(ctx, func(ctx context.Context) (err error) {
		t.networkPort, t.channels = t.network.port, chat.channels
		log.Printf("%s: starting", c.name)
		if t.access, err = c.start(ctx, t.arena); err != nil {
			return err
		}
		return t.run(ctx)
	})
	return t.figures, err
}

// inArena gives work an arena, and afterwards ends what was launched there.
func (t *trial) inArena(ctx context.Context, work func(context.Context) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	folder, err := os.MkdirTemp("", "bench-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	if t.arena, err = newArena(ctx, folder); err != nil {
		return err
	}
	t.launch = func(cmd *exec.Cmd) (err error) {
		t.process, err = spawn(cmd, t.logFile, cancel)
		return err
	}
	err = work(ctx)
	// A bouncer's death says more than the broken connection that it leaves.
	err = cmp.Or(context.Cause(ctx), err)
	if t.process != nil {
		t.process.stop()
	}
	if err != nil {
		output, _ := os.ReadFile(t.logFile)
		return fmt.Errorf("%w\n%s", err, output[max(0, len(output)-1500):])
	}
	return nil
}

func newArena(ctx context.Context, folder string) (*arena, error) {
	a := &arena{dataDir: filepath.Join(folder, "data"), logFile: filepath.Join(folder, "output")}
	for _, free := range []*string{&a.ircPort, &a.httpPort} {
		listener, port, err := listen(ctx)
		if err != nil {
			return nil, err
		}
		defer func() { _ = listener.Close() }()
		*free = port
	}
	// A bouncer that runs as another user must be able to reach its data.
	return a, errors.Join(os.Chmod(folder, 0o711), os.Mkdir(a.dataDir, 0o700))
}

func (t *trial) run(ctx context.Context) error {
	if err := await(ctx, "it to join the channels", t.network.allJoined); err != nil {
		return err
	}
	idle, private := t.process.settledMemory(), t.process.memory("RssAnon")
	if t.wide {
		if err := t.timeStart(ctx, "Start-up until the first read, no history"); err != nil {
			return err
		}
	}
	var intakeTime, intakeCPU time.Duration
	for _, sent := range t.chat.stages() {
		before := t.process.cpuTime()
		took, err := t.intake(ctx, sent)
		if err != nil {
			return err
		}
		intakeTime, intakeCPU = intakeTime+took, intakeCPU+t.process.cpuTime()-before
		log.Printf("%s: %d lines are in, timing reads", t.name, sent)
		t.record("Lines a second, socket to searchable", rateUnit, float64(sent)/intakeTime.Seconds(), nil)
		t.record("CPU time a line", cpuUnit, float64(intakeCPU.Microseconds())/float64(sent), nil)
		if err := t.timeTools(ctx, sent); err != nil {
			return err
		}
		if err := t.timeClient(ctx, sent); err != nil {
			return err
		}
		if t.wide {
			t.timeCommands(ctx)
			if err := t.timePages(ctx); err != nil {
				return err
			}
		}
	}
	t.record("Resident memory, idle", memoryUnit, idle, nil)
	t.record("The same without mapped files, such as the program itself", memoryUnit, private, nil)
	t.record("Resident memory, peak", memoryUnit, t.process.memory("VmHWM"), nil)
	// Only after a clean stop is the size free of write-ahead logs.
	t.process.stop()
	size, err := folderSize(t.dataDir)
	t.record("Disk a line", bytesUnit, float64(size)/float64(len(t.chat.lines)), err)
	if t.wide {
		return t.goWide(ctx)
	}
	return nil
}

// record notes a figure, or why there is none. A second one of the same name is of the second stage.
func (t *trial) record(name string, u unit, value float64, wrong error) {
	if errors.Is(wrong, errCutOff) {
		value, wrong = math.Inf(1), nil
	}
	for i := range t.figures {
		if f := &t.figures[i]; f.name == name {
			f.atTenth, f.value = f.value, value
			if wrong != nil {
				f.wrong = wrong
			}
			return
		}
	}
	t.figures = append(t.figures, figure{name: name, unit: u, value: value, wrong: wrong})
}
