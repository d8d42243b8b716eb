package history

import "lurker/internal/sqlite"

// RefuseNewer returns an error if a later version has written the file at path.
func RefuseNewer(path string) error { return sqlite.RefuseNewer(path, migrations) }
