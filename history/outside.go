package history

import "lurker/internal/sqlite"

// BufferByOutsideKey returns the buffer that a network knows by this key, whatever its name, or nil.
func (s *Store) BufferByOutsideKey(network int64, key string) (*Buffer, error) {
	return sqlite.First(s.db.Reader, scanBuffer, selectBuffers+`WHERE network = ? AND outside_key = ? AND outside_key != ''`, network, key)
}
