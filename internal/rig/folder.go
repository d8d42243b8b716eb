package rig

import (
	"os"
	"path/filepath"
	"testing"
)

// Folder writes files, given as name, content, name, content, and returns where they are.
func Folder(t testing.TB, files ...string) string {
	t.Helper()
	dir := t.TempDir()
	for i := 0; i < len(files); i += 2 {
		path := filepath.Join(dir, files[i])
		Check(t, os.MkdirAll(filepath.Dir(path), 0o700))
		Check(t, os.WriteFile(path, []byte(files[i+1]), 0o600))
	}
	return dir
}
