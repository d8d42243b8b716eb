package rig

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
)

var buildDir string

// Main runs a suite, and then removes the binary that was built for it.
func Main(m *testing.M) {
	// These tests mostly wait, so the default of one for each core would leave the machine idle.
	MainWith(m, max(12, runtime.NumCPU()))
}

// MainWith is [Main] with so many tests at a time.
func MainWith(m *testing.M, parallel int) {
	err := flag.Set("test.parallel", strconv.Itoa(parallel))
	if err == nil {
		buildDir, err = os.MkdirTemp("", "lurker-rig-")
	}
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(buildDir)
	m.Run()
}

// Binary returns the program under test: LURKER_BIN, or else one built on first use.
func Binary(t testing.TB) string {
	t.Helper()
	path, err := buildOnce()
	Check(t, err)
	return path
}

var buildOnce = sync.OnceValues(func() (string, error) {
	if path := os.Getenv("LURKER_BIN"); path != "" {
		return filepath.Abs(path)
	}
	return Build("lurker")
})

// Build builds the program with further flags for `go build`, under a name, and returns its path.
func Build(name string, flags ...string) (string, error) {
	if buildDir == "" {
		return "", errors.New("call rig.Main from TestMain")
	}
	path := filepath.Join(buildDir, name)
	info, _ := debug.ReadBuildInfo()
	race := slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
	flags = append([]string{"build", "-tags=sqlite_fts5", fmt.Sprint("-race=", race), "-o", path}, flags...)
	build := exec.Command("go", append(flags, "lurker/cmd/lurker")...)
	if out, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building lurker: %w\n%s", err, out)
	}
	return path, watchSource()
}

// watchSource lists the module's folders. `go test` notes what a test reads, and would otherwise reuse a cached
// result after the program has changed.
func watchSource() error {
	root, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}").Output()
	if err != nil {
		return err
	}
	return filepath.WalkDir(strings.TrimSpace(string(root)), func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && entry.Name() == ".git" {
			return fs.SkipDir
		}
		return err
	})
}
