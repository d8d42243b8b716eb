// Package backup copies a data folder while it is in use, and brings such a copy back.
//
// A backup is a folder laid out like a data folder, with a file of checksums that is written last.
package backup

import (
	"archive/tar"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"lurker/history"
	"lurker/internal/sqlite"
)

const (
	accountsFile = "lurker.db"
	sumsFile     = "SHA256SUMS"
)

// contents are the files of an instance. The accounts come last: they then know every id that a history
// uses, so that after a restore no new user or network can inherit another's lines.
var contents = []string{"users/*/history.db", "secret.key", "irc.pem", accountsFile}

func listContents(dir string) (names []string) {
	for _, pattern := range contents {
		matches, _ := fs.Glob(os.DirFS(dir), pattern) // Fails only for a bad pattern.
		names = append(names, matches...)
	}
	return names
}

// One at a time, so that each can take the scratch file of one that a crash has cut short.
var writing sync.Mutex

// Write sends a backup of a data folder as a tar stream, for [Save]. A damaged history must not cost the other users
// their backup, so the stream is then whole without it, and the error names it.
func Write(ctx context.Context, dataDir string, w io.Writer) error {
	writing.Lock()
	defer writing.Unlock()
	stream := tar.NewWriter(w)
	var sums strings.Builder
	var damaged []string
	for _, name := range listContents(dataDir) {
		sum, err := writeFile(ctx, stream, dataDir, name)
		if err != nil && path.Base(name) == "history.db" && errors.Is(history.Inspect(ctx, filepath.Join(dataDir, name)), sqlite.ErrDamaged) {
			damaged = append(damaged, name)
			continue
		} else if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		fmt.Fprintf(&sums, "%x  %s\n", sum, name)
	}
	if err := stream.WriteHeader(&tar.Header{Name: sumsFile, Mode: 0o600, Size: int64(sums.Len())}); err != nil {
		return err
	}
	_, err := io.WriteString(stream, sums.String())
	if err = errors.Join(err, stream.Close()); err != nil || damaged == nil {
		return err
	}
	return fmt.Errorf("the backup has everything but what is damaged: %s; keep an older backup for that, and see lurker doctor", strings.Join(damaged, ", "))
}

func writeFile(ctx context.Context, stream *tar.Writer, dataDir, name string) ([]byte, error) {
	source := filepath.Join(dataDir, name)
	if path.Ext(name) == ".db" {
		scratch := filepath.Join(dataDir, "backup.tmp")
		clean := func() { _, _ = os.Remove(scratch), os.Remove(scratch+"-journal") }
		clean()
		defer clean()
		if err := sqlite.Snapshot(ctx, source, scratch); err != nil {
			return nil, err
		}
		source = scratch
	}
	file, err := os.Open(source)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err == nil {
		err = stream.WriteHeader(&tar.Header{Name: name, Mode: 0o600, Size: info.Size()})
	}
	if err != nil {
		return nil, err
	}
	sum := sha256.New()
	_, err = io.Copy(io.MultiWriter(stream, sum), file)
	return sum.Sum(nil), err
}

// Prepare makes the folder for a backup, or checks that it is empty.
func Prepare(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	entries, err := os.ReadDir(dir)
	if len(entries) > 0 {
		return fmt.Errorf("%s is not empty; give each backup a new folder", dir)
	}
	return err
}

// Save unpacks what [Write] has sent into a prepared folder, and returns its size. If that fails, it
// leaves the folder empty.
func Save(r io.Reader, dir string) (size int64, err error) {
	var written []string
	defer func() {
		for _, name := range written {
			if top, _, _ := strings.Cut(name, "/"); err != nil {
				_ = os.RemoveAll(filepath.Join(dir, top))
			}
		}
	}()
	for stream := tar.NewReader(r); !slices.Contains(written, sumsFile); {
		header, err := stream.Next()
		if err == nil && !isPart(header.Name) && header.Name != sumsFile {
			err = fmt.Errorf("%q is no part of a backup", header.Name)
		}
		if err != nil {
			return 0, err
		}
		written, size = append(written, header.Name), size+header.Size
		if err := create(filepath.Join(dir, header.Name), stream); err != nil {
			return 0, err
		}
	}
	return size, nil
}

func isPart(name string) bool {
	return filepath.IsLocal(name) && slices.ContainsFunc(contents, func(pattern string) bool {
		fits, _ := path.Match(pattern, name)
		return fits
	})
}

// create writes a new private file through to the disk.
func create(path string, content io.Reader) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Sync(), file.Close())
}
