package accounts

import (
	"time"

	"lurker/bouncer/rpe2e"
	"lurker/internal/sqlite"
)

// IdentitySeed returns the secret of a user's identity on encrypted channels, and makes it the first time.
func (s *Store) IdentitySeed(user int64) (seed []byte, err error) {
	if err = s.readSealed(&seed, `SELECT seed FROM e2e_identities WHERE user = ?`, user); seed != nil || err != nil {
		return seed, err
	}
	// Another of the user's networks may get there first.
	if err := s.exec(`INSERT OR IGNORE INTO e2e_identities VALUES (?, ?)`, user, s.seal(rpe2e.NewSeed())); err != nil {
		return nil, err
	}
	return s.IdentitySeed(user)
}

// Keyring returns what [Store.SaveKeyring] has stored, or an empty state.
func (s *Store) Keyring(network int64) (*rpe2e.State, error) {
	state := new(rpe2e.State)
	return state, s.readSealed(state, `SELECT state FROM e2e_keyrings WHERE network = ?`, network)
}

// SaveKeyring stores the keys of a network's encrypted channels.
func (s *Store) SaveKeyring(network int64, state *rpe2e.State) error {
	return s.exec(`INSERT OR REPLACE INTO e2e_keyrings VALUES (?, ?)`, network, s.seal(state))
}

// MarkSeen records a token until some time, and reports whether it was on record already.
func (s *Store) MarkSeen(network int64, token string, until time.Time) (seen bool, err error) {
	err = s.db.Transact(func(tx *sqlite.Tx) error {
		if _, err := tx.Exec(`DELETE FROM e2e_seen WHERE expires < ?`, now()); err != nil {
			return err
		}
		added, err := sqlite.First(tx, sqlite.Value[bool], `INSERT OR IGNORE INTO e2e_seen VALUES (?, ?, ?) RETURNING true`,
			network, hashSecret(token), until.UnixMilli())
		seen = !added && err == nil
		return err
	})
	return seen, err
}
