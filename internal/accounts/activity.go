package accounts

import (
	"cmp"
	"database/sql"
	"math"
	"time"

	"lurker/internal/sqlite"
)

// WriteState is how far an agent's write has come.
type WriteState string

// The states of a write. All but the first two are final.
const (
	Pending     WriteState = "pending" // waits for the user
	Running     WriteState = "running"
	Done        WriteState = "done"
	Unconfirmed WriteState = "unconfirmed" // was handed to the network, which gave no verdict
	Failed      WriteState = "failed"
	Blocked     WriteState = "blocked" // by a guard rail or the stop switch
	Throttled   WriteState = "throttled"
	Denied      WriteState = "denied"
	Expired     WriteState = "expired"
)

// KeepActivity is how long a write stays on record.
const KeepActivity = 30 * 24 * time.Hour

// Activity is the record of one write by an agent.
type Activity struct {
	ID         int64
	Time       time.Time
	Credential string // tells one token or grant from all others
	Agent      string // the credential's label
	Action     string // the name of the tool
	Network    string // its name; empty for all
	Target     string
	Text       string

	State               WriteState
	Error, ErrorMessage string
}

const selectActivity = `SELECT id, time, credential, agent, action, network, target, text, state, error, error_message FROM activity `

func scanActivity(rows *sql.Rows) (*Activity, error) {
	a := new(Activity)
	return a, rows.Scan(&a.ID, sqlite.Time(&a.Time), &a.Credential, &a.Agent, &a.Action, &a.Network, &a.Target, &a.Text,
		&a.State, &a.Error, &a.ErrorMessage)
}

// AddActivity records a write and gives it its id, unless the credential has made perMinute of them in the
// last minute. Then it returns how long to wait, and records only the first of a run of such attempts.
func (s *Store) AddActivity(user int64, a *Activity, perMinute int) (wait time.Duration, err error) {
	err = s.db.Transact(func(tx *sqlite.Tx) error {
		a.Time = time.Now().UTC()
		oldest, err := sqlite.First(tx, sqlite.Value[int64], `SELECT time FROM activity WHERE credential = ? AND state != 'throttled'
			AND time > ? AND time <= ? ORDER BY time DESC LIMIT 1 OFFSET ?`, a.Credential, a.Time.Add(-time.Minute).UnixMilli(), a.Time.UnixMilli(), perMinute-1)
		if err != nil {
			return err
		}
		if oldest != 0 {
			wait, a.State, a.Error, a.ErrorMessage = time.UnixMilli(oldest).Add(time.Minute).Sub(a.Time), Throttled, "", ""
			repeated, err := sqlite.First(tx, sqlite.Value[bool], `SELECT 1 FROM (SELECT credential, state, time FROM activity
				WHERE user = ? ORDER BY id DESC LIMIT 100) WHERE credential = ? AND state = 'throttled' AND time >= ?`, user, a.Credential, oldest)
			if repeated || err != nil {
				return err
			}
		}
		// Each new record clears away more than one that is too old.
		if _, err := tx.Exec(`DELETE FROM activity WHERE id IN (SELECT id FROM activity ORDER BY id LIMIT 8) AND time < ?`,
			a.Time.Add(-KeepActivity).UnixMilli()); err != nil {
			return err
		}
		a.ID, err = sqlite.First(tx, sqlite.Value[int64], `INSERT INTO activity VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id`,
			user, a.Time.UnixMilli(), a.Credential, a.Agent, a.Action, a.Network, a.Target, a.Text, a.State, a.Error, a.ErrorMessage)
		return err
	})
	return wait, err
}

// SaveActivity stores what has become of a write.
func (s *Store) SaveActivity(a *Activity) error {
	return s.exec(`UPDATE activity SET state = ?, error = ?, error_message = ? WHERE id = ?`, a.State, a.Error, a.ErrorMessage, a.ID)
}

// Activity returns a user's records below an id (0 for the newest), newest first. Those past [KeepActivity] are left out.
func (s *Store) Activity(user, before int64, limit int) ([]*Activity, error) {
	return sqlite.All(s.db.Reader, scanActivity, selectActivity+`WHERE user = ? AND id < ? AND time >= ? ORDER BY id DESC LIMIT ?`,
		user, cmp.Or(before, math.MaxInt64), time.Now().Add(-KeepActivity).UnixMilli(), limit)
}

// ActivityByID returns one of a user's records, or nil.
func (s *Store) ActivityByID(user, id int64) (*Activity, error) {
	return sqlite.First(s.db.Reader, scanActivity, selectActivity+`WHERE user = ? AND id = ?`, user, id)
}

// AgentsStopped reports whether a user has stopped all agents' writes.
func (s *Store) AgentsStopped(user int64) (bool, error) {
	return sqlite.First(s.db.Reader, sqlite.Value[bool], `SELECT 1 FROM agent_stops WHERE user = ?`, user)
}

// SetAgentsStopped sets that switch.
func (s *Store) SetAgentsStopped(user int64, stopped bool) error {
	if stopped {
		return s.exec(`INSERT OR IGNORE INTO agent_stops VALUES (?)`, user)
	}
	return s.exec(`DELETE FROM agent_stops WHERE user = ?`, user)
}
