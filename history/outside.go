package history

// BufferByOutsideKey returns the buffer that a network knows by this key, whatever its name, or nil.
func (s *Store) BufferByOutsideKey(network int64, key string) (*Buffer, error) {
	return bufferByKey(s.db.Reader, network, key)
}

// adopt gives a message's outside key to a buffer that was opened by its name alone, if there is one.
func (t *txn) adopt(m *Message) (*Buffer, error) {
	buffer, err := t.buffer(m.NetworkID, m.Target)
	if buffer == nil || buffer.OutsideKey != "" {
		return nil, err
	}
	buffer.OutsideKey = m.OutsideKey
	_, err = t.Exec(`UPDATE buffers SET outside_key = ? WHERE id = ?`, m.OutsideKey, buffer.ID)
	return buffer, err
}
