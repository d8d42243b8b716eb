package control

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// checkOwner keeps root from leaving files in another user's data folder that its server could not open.
func checkOwner(dir string) error {
	var stat unix.Stat_t
	if os.Geteuid() == 0 && unix.Stat(dir, &stat) == nil && stat.Uid != 0 {
		return fmt.Errorf("%s belongs to the user with the id %d, and its server is not running; start it, or run this as that user", dir, stat.Uid)
	}
	return nil
}
