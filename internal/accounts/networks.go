package accounts

import (
	"database/sql"
	"errors"

	"lurker/bouncer/link"
	"lurker/internal/fault"
	"lurker/internal/sqlite"
)

// Network is a user's network as it is stored.
type Network struct {
	ID, UserID int64
	Name       string
	// Trusted is set if an admin chose its address, which may then be a private one.
	Trusted  bool
	Settings link.Settings
	Memory   link.Memory
}

// Networks returns every user's networks, oldest first.
func (s *Store) Networks() ([]*Network, error) {
	return sqlite.All(s.db.Reader, func(rows *sql.Rows) (*Network, error) {
		n := new(Network)
		var settings, memory []byte
		if err := rows.Scan(&n.ID, &n.UserID, &n.Name, &n.Trusted, &settings, &memory); err != nil {
			return nil, err
		}
		return n, errors.Join(s.open(settings, &n.Settings), s.open(memory, &n.Memory))
	}, `SELECT id, user, name, trusted, settings, memory FROM networks ORDER BY id`)
}

// SaveNetwork stores a network, and gives it an id if it has none.
func (s *Store) SaveNetwork(n *Network) error {
	err := checkName("network", n.Name)
	switch {
	case err != nil:
	case n.ID == 0:
		n.ID, err = s.insert(`INSERT INTO networks (user, name, trusted, settings, memory) VALUES (?, ?, ?, ?, ?)`,
			n.UserID, n.Name, n.Trusted, s.seal(n.Settings), s.seal(n.Memory))
	default:
		err = s.exec(`UPDATE networks SET name = ?, trusted = ?, settings = ?, memory = ? WHERE id = ?`,
			n.Name, n.Trusted, s.seal(n.Settings), s.seal(n.Memory), n.ID)
	}
	if sqlite.IsDuplicate(err) {
		return fault.New(fault.Conflict, "there is a network called %s already", n.Name)
	}
	return err
}

// DeleteNetwork removes a network.
func (s *Store) DeleteNetwork(id int64) error { return s.exec(`DELETE FROM networks WHERE id = ?`, id) }

// NetworkValue reads what [Store.SetNetworkValue] has stored. It leaves value alone if there is nothing.
func (s *Store) NetworkValue(network int64, key string, value any) error {
	return s.readSealed(value, `SELECT value FROM network_values WHERE network = ? AND key = ?`, network, key)
}

// SetNetworkValue stores a value for a network's driver, encrypted.
func (s *Store) SetNetworkValue(network int64, key string, value any) error {
	return s.exec(`INSERT OR REPLACE INTO network_values VALUES (?, ?, ?)`, network, key, s.seal(value))
}
