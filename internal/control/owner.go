package control

import (
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// checkOwner keeps root from leaving files in another user's instance that its server could not open.
func checkOwner(dir string) error {
	var stat unix.Stat_t
	if os.Geteuid() == 0 && unix.Stat(filepath.Join(dir, "lurker.db"), &stat) == nil && stat.Uid != 0 {
		return fmt.Errorf("%s belongs to the user with the id %d, and its server is not running; start it, or run this as that user", dir, stat.Uid)
	}
	return nil
}
