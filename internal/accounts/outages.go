package accounts

import (
	"database/sql"
	"time"

	"lurker/internal/sqlite"
)

const keptOutages = 100 // for each network

// Outage is a time in which a network was not connected.
type Outage struct {
	NetworkID    int64
	Began, Ended time.Time // Ended is zero while it lasts
}

// BeginOutage opens an outage unless one is open. It begins no earlier than the last one ended.
func (s *Store) BeginOutage(network int64, began time.Time) error {
	return s.exec(`INSERT INTO outages (network, began)
		SELECT id, max(?, (SELECT coalesce(max(ended), 0) FROM outages WHERE network = networks.id)) FROM networks
		WHERE id = ? AND NOT EXISTS (SELECT 1 FROM outages WHERE network = networks.id AND ended = 0)`, began.UnixMilli(), network)
}

// EndOutage closes the open outage, if there is one, and forgets the oldest: a link can flap for months.
func (s *Store) EndOutage(network int64) error {
	return s.exec(`UPDATE outages SET ended = ? WHERE network = ? AND ended = 0;
		DELETE FROM outages WHERE rowid IN (SELECT rowid FROM outages WHERE network = ? ORDER BY ended DESC LIMIT -1 OFFSET ?)`,
		now(), network, network, keptOutages)
}

// Outages returns those of a network that had not ended by a time, oldest first.
func (s *Store) Outages(network int64, since time.Time) ([]Outage, error) {
	return sqlite.All(s.db.Reader, func(rows *sql.Rows) (o Outage, err error) {
		err = rows.Scan(&o.NetworkID, sqlite.Time(&o.Began), sqlite.Time(&o.Ended))
		return o, err
	}, `SELECT network, began, ended FROM outages WHERE network = ? AND (ended = 0 OR ended > ?) ORDER BY began`, network, since.UnixMilli())
}
