package accounts

import (
	"database/sql"
	"time"

	"lurker/internal/sqlite"
)

const (
	sessionIdleLimit = 90 * 24 * time.Hour
	maxSessions      = 50 // for each user; another ends the one that has been unused longest
)

// Session is a browser that is signed in.
type Session struct {
	ID, UserID        int64
	Device, Address   string
	Push              *PushTarget // nil if it takes no notifications
	Created, LastUsed time.Time
}

// PushTarget is a browser's Web Push subscription.
type PushTarget struct {
	Endpoint string `json:"endpoint"`
	Origin   string `json:"origin"` // of the page that subscribed, which the push service takes as our address
	Auth     string `json:"auth"`
	P256dh   string `json:"p256dh"`
}

func (s *Store) sessions(condition string, args ...any) ([]*Session, error) {
	return sqlite.All(s.db.Reader, func(rows *sql.Rows) (*Session, error) {
		session := new(Session)
		var push []byte
		err := rows.Scan(&session.ID, &session.UserID, &session.Device, &session.Address, &push,
			sqlite.Time(&session.Created), sqlite.Time(&session.LastUsed))
		if push != nil && err == nil {
			err = s.open(push, &session.Push)
		}
		return session, err
	}, `SELECT id, user, device, address, push, created, last_used FROM sessions
		WHERE `+condition+` AND last_used > ? ORDER BY last_used DESC`, append(args, now()-sessionIdleLimit.Milliseconds())...)
}

// CreateSession returns the secret of a new session. Only its hash is kept.
func (s *Store) CreateSession(user int64, device, address string) (secret string, err error) {
	secret = NewSecret()
	return secret, s.exec(`INSERT INTO sessions (user, hash, device, address, created, last_used) VALUES (?, ?, ?, ?, ?, ?);
		DELETE FROM sessions WHERE id IN (SELECT id FROM sessions WHERE user = ? ORDER BY last_used DESC, id DESC LIMIT -1 OFFSET ?)`,
		user, hashSecret(secret), device, address, now(), now(), user, maxSessions)
}

// UseSession returns the live session with this secret, or nil.
func (s *Store) UseSession(secret string) (*Session, error) {
	found, err := s.sessions(`hash = ?`, hashSecret(secret))
	if len(found) == 0 || err != nil {
		return nil, err
	}
	s.touch("sessions", found[0].ID, found[0].LastUsed)
	return found[0], nil
}

// Sessions returns a user's sessions, the last used first.
func (s *Store) Sessions(user int64) ([]*Session, error) { return s.sessions(`user = ?`, user) }

// PushSessions returns everybody's sessions that take notifications.
func (s *Store) PushSessions() ([]*Session, error) { return s.sessions(`push IS NOT NULL`) }

// SetPush says where a session's notifications go, or with nil that it takes none.
func (s *Store) SetPush(id int64, target *PushTarget) error {
	var sealed any
	if target != nil {
		sealed = s.seal(target)
	}
	return s.exec(`UPDATE sessions SET push = ? WHERE id = ?`, sealed, id)
}

// DeleteSession ends one of a user's sessions.
func (s *Store) DeleteSession(user, id int64) error {
	return s.exec(`DELETE FROM sessions WHERE user = ? AND id = ?`, user, id)
}
