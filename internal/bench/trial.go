package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

// A trial is one contestant's run.
type trial struct {
	*arena
	access
	name    string
	chat    *script
	network *network
	process *process
	ids     landmarks
	figures []figure
}

// measure also returns the figures from before a failure.
func measure(ctx context.Context, c contestant, chat *script) (figures []figure, err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	t := &trial{name: c.name, chat: chat}
	if t.network, err = startNetwork(ctx, chat); err != nil {
		return nil, err
	}
	folder, err := os.MkdirTemp("", "bench-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	if t.arena, err = newArena(ctx, folder, t.network); err != nil {
		return nil, err
	}
	t.launch = func(cmd *exec.Cmd) (err error) {
		t.process, err = spawn(cmd, t.logFile, cancel)
		return err
	}

	log.Printf("%s: starting", c.name)
	if t.access, err = c.start(ctx, t.arena); err == nil {
		err = t.run(ctx)
	}
	// A bouncer's death says more than the broken connection that it leaves.
	err = cmp.Or(context.Cause(ctx), err)
	if t.process != nil {
		t.process.stop()
	}
	if err != nil {
		output, _ := os.ReadFile(t.logFile)
		return t.figures, fmt.Errorf("%w\n%s", err, output[max(0, len(output)-1500):])
	}
	// Only after a clean stop is the size free of write-ahead logs.
	size, err := folderSize(t.dataDir)
	t.record("Disk a line", bytesUnit, float64(size)/float64(len(chat.lines)), err)
	return t.figures, nil
}

func newArena(ctx context.Context, folder string, n *network) (*arena, error) {
	a := &arena{
		dataDir:     filepath.Join(folder, "data"),
		logFile:     filepath.Join(folder, "output"),
		networkPort: n.port,
		channels:    n.chat.channels,
	}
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
	idle := t.process.settledMemory()
	var intakeTime time.Duration
	for _, sent := range t.chat.stages() {
		took, err := t.intake(ctx, sent)
		if err != nil {
			return err
		}
		intakeTime += took
		log.Printf("%s: %d lines are in, timing reads", t.name, sent)
		t.record("Lines a second, socket to searchable", rateUnit, float64(sent)/intakeTime.Seconds(), nil)
		if err := t.timeTools(ctx, sent); err != nil {
			return err
		}
		if err := t.timeClient(ctx, sent); err != nil {
			return err
		}
	}
	t.record("Resident memory, idle", memoryUnit, idle, nil)
	t.record("Resident memory, peak", memoryUnit, t.process.memory("VmHWM"), nil)
	return nil
}

// record notes a figure, or why there is none. A second one of the same name is of the second stage.
func (t *trial) record(name string, u unit, value float64, wrong error) {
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
