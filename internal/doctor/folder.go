package doctor

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// Below this much free space, a busy week or one import fills the disk.
const lowSpace = 200e6

// checkFolder reports whether dir holds an instance that can be read.
func checkFolder(s subject, dir string) bool {
	_, err := os.Stat(filepath.Join(dir, "lurker.db"))
	_, usersErr := os.Stat(filepath.Join(dir, "users"))
	switch {
	case err == nil:
		s.ok("%s", dir)
	case errors.Is(err, fs.ErrNotExist) && usersErr == nil:
		s.fail("Put lurker.db back from a backup. A new one would give these histories to new accounts.", "%s has histories, but no lurker.db", dir)
	case errors.Is(err, fs.ErrNotExist):
		s.warn("`lurker serve` starts one. If yours is elsewhere, name it with --data-dir.", "%s holds no instance", dir)
	default:
		s.fail("Run this as the user who owns the folder, or name another with --data-dir.", "%v", err)
	}
	return err == nil
}

func checkPermissions(s subject, dir string) {
	var owner uint32
	var exposed, foreign, locked []string
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if name == "lost+found" { // The folder is a file system of its own.
			return fs.SkipDir
		} else if errors.Is(err, fs.ErrPermission) {
			return nil // The folder has been noted, on the visit before it was read.
		}
		path := filepath.Join(dir, name)
		info, statErr := os.Stat(path)
		if err != nil || statErr != nil {
			return ignoreMissing(errors.Join(err, statErr)) // A WAL can go at any moment.
		}
		if uid := info.Sys().(*syscall.Stat_t).Uid; name == "." {
			owner = uid
		} else if uid != owner {
			foreign = append(foreign, path)
		}
		if info.Mode()&0o077 != 0 {
			exposed = append(exposed, path)
		}
		if entry.IsDir() && info.Mode()&0o700 != 0o700 || filepath.Ext(name) == ".db" && info.Mode()&0o600 != 0o600 {
			locked = append(locked, path)
		}
		return nil
	})
	if err != nil {
		s.fail("Run this as the user who owns the folder.", "%v", err)
	}
	if foreign != nil {
		s.fail(fmt.Sprintf("sudo chown -R %d %s", owner, quote(dir)), "another user than the folder's owns %s", some(foreign))
	}
	if locked != nil {
		s.fail("chmod -R u+rwX "+quote(dir), "the owner cannot read and write %s", some(locked))
	}
	if exposed != nil {
		s.warn("chmod -R go= "+quote(dir), "other users have access to %s", some(exposed))
	}
	if err == nil && foreign == nil && locked == nil && exposed == nil {
		s.ok("only the owner has access")
	}
}

func ignoreMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func some(paths []string) string {
	if len(paths) == 1 {
		return paths[0]
	}
	return fmt.Sprintf("%s and %d more", paths[0], len(paths)-1)
}

// quote makes a path one word of a shell command.
func quote(path string) string { return "'" + strings.ReplaceAll(path, "'", `'\''`) + "'" }

func checkDisk(s subject, dir string) {
	var disk unix.Statfs_t
	if err := errors.Join(unix.Access(dir, unix.W_OK), unix.Statfs(dir, &disk)); err != nil {
		s.fail("Mount it for writing, and run this as the user who owns it.", "%s cannot be written: %v", dir, err)
	} else if free := float64(disk.Bavail) * float64(disk.Bsize); free < lowSpace {
		s.warn("Make room, or let old lines expire with `lurker retention set`.", "only %.0f MB are free", free/1e6)
	} else {
		s.ok("%.1f GB free", free/1e9)
	}
}
