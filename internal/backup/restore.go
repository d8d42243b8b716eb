package backup

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Restore copies a backup into a data folder that holds no instance, and whose lock the caller has.
// Nothing is put in place until all files have proved whole, and check has accepted the copy.
func Restore(dir, dataDir string, check func(copyDir string) error) error {
	// A WAL that was left behind would be applied to the restored file.
	for _, name := range []string{accountsFile, accountsFile + "-wal", "users", "secret.key", "irc.pem"} {
		if _, err := os.Lstat(filepath.Join(dataDir, name)); !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("%s holds an instance already (%s), and restore overwrites nothing; move it away, or choose another --data-dir", dataDir, name)
		}
	}
	sums, err := os.ReadFile(filepath.Join(dir, sumsFile))
	if errors.Is(err, fs.ErrNotExist) || err == nil && !strings.Contains(string(sums), "  "+accountsFile) {
		return fmt.Errorf("%s is not a whole backup: it has no %s that lists %s", dir, sumsFile, accountsFile)
	} else if err != nil {
		return err
	}
	staging := filepath.Join(dataDir, "restore.tmp")
	if err := os.RemoveAll(staging); err != nil {
		return err
	}
	defer os.RemoveAll(staging)
	for line := range strings.Lines(strings.TrimSpace(string(sums))) {
		sum, name, _ := strings.Cut(strings.TrimSpace(line), "  ")
		if !isPart(name) {
			return fmt.Errorf("%s lists %q, which is no part of a backup", sumsFile, name)
		} else if err := copyChecked(filepath.Join(dir, name), filepath.Join(staging, name), sum); err != nil {
			return err
		}
	}
	if err := check(staging); err != nil {
		return fmt.Errorf("the backup does not open: %w", err)
	}
	for _, pattern := range contents {
		top, _, _ := strings.Cut(pattern, "/")
		if err := os.Rename(filepath.Join(staging, top), filepath.Join(dataDir, top)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// HasHistory reports whether a folder holds a user's history. A backup lacks one that was damaged.
func HasHistory(dir string, user int64) bool {
	_, err := os.Stat(filepath.Join(dir, "users", fmt.Sprint(user), "history.db"))
	return err == nil
}

func copyChecked(from, to, wantedSum string) error {
	file, err := os.Open(from)
	if err != nil {
		return err
	}
	defer file.Close()
	sum := sha256.New()
	if err := create(to, io.TeeReader(file, sum)); err != nil {
		return err
	} else if hex.EncodeToString(sum.Sum(nil)) != wantedSum {
		return fmt.Errorf("%s has changed or is damaged: its checksum is not the one in %s", from, sumsFile)
	}
	return nil
}
