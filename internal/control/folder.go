// Package control carries the command line's operations to the one process that owns a data folder:
// the server over its socket while it runs, and otherwise the command itself under the folder's lock.
package control

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

const (
	socketName = "control.sock"
	lockName   = "lurker.lock"
	// How long to wait for a folder that another command holds, or a server that is starting or stopping.
	patience = 30 * time.Second
)

// Folder is a data folder that this process owns.
type Folder struct {
	dir  string
	lock *flock.Flock
}

// reach returns either the folder, or a connection to the server that has it.
func reach(ctx context.Context, dir string) (*Folder, net.Conn, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, nil, fmt.Errorf("data folder: %w", err)
	}
	lock, foreign := flock.New(filepath.Join(dir, lockName)), checkOwner(dir)
	if _, err := os.Stat(lock.Path()); err != nil && foreign != nil {
		return nil, nil, foreign
	}
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); {
		if locked, err := lock.TryLock(); err != nil {
			return nil, nil, fmt.Errorf("data folder: %w", err)
		} else if locked && foreign != nil {
			return nil, nil, errors.Join(foreign, lock.Unlock())
		} else if locked {
			return &Folder{dir, lock}, nil, nil
		}
		if conn, err := inDir(dir, net.Dial); err == nil {
			return nil, conn, nil
		}
		select {
		case <-ctx.Done():
			return nil, nil, ctx.Err()
		case <-time.After(20 * time.Millisecond):
		}
	}
	return nil, nil, fmt.Errorf("another lurker command is busy with %s", dir)
}

// inDir names the socket from inside its folder, because a socket's path may have only about 100 bytes.
func inDir[T any](dir string, open func(network, address string) (T, error)) (socket T, err error) {
	previous, _ := os.Getwd()
	if err := os.Chdir(dir); err != nil {
		return socket, err
	}
	defer func() { _ = os.Chdir(previous) }() // Under sudo it may never have been ours to enter.
	return open("unix", socketName)
}

// Running reports whether a server has the folder. It changes nothing.
func Running(dir string) bool {
	conn, err := inDir(dir, net.Dial)
	if err == nil {
		conn.Close()
	}
	return err == nil
}

// ErrRunning is the cause of a [Claim] on a folder that a server has.
var ErrRunning = errors.New("another lurker server is already running")

// Claim takes a data folder for a server.
func Claim(ctx context.Context, dir string) (*Folder, error) {
	folder, conn, err := reach(ctx, dir)
	if conn != nil {
		conn.Close()
		return nil, fmt.Errorf("%w on %s", ErrRunning, dir)
	}
	return folder, err
}

// Listen opens the folder's socket.
func (f *Folder) Listen() (net.Listener, error) {
	path := filepath.Join(f.dir, socketName)
	_ = os.Remove(path) // One that a crash has left.
	listener, err := inDir(f.dir, net.Listen)
	if err != nil {
		return nil, err
	}
	listener.(*net.UnixListener).SetUnlinkOnClose(false) // It knows only the relative name.
	return listener, os.Chmod(path, 0o600)
}

// Release gives the folder up.
func (f *Folder) Release() error {
	if err := os.Remove(filepath.Join(f.dir, socketName)); !errors.Is(err, os.ErrNotExist) && err != nil {
		return errors.Join(err, f.lock.Unlock())
	}
	return f.lock.Unlock()
}
