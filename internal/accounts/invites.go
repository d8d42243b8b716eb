package accounts

import (
	"database/sql"
	"time"

	"lurker/internal/sqlite"
)

const inviteLifetime = 7 * 24 * time.Hour

// Invite lets whoever holds its secret make one account.
type Invite struct {
	ID      int64
	Label   string
	Admin   bool
	Expires time.Time
}

const selectInvites = `SELECT id, label, admin, expires FROM invites WHERE expires > ? `

func scanInvite(rows *sql.Rows) (*Invite, error) {
	i := new(Invite)
	return i, rows.Scan(&i.ID, &i.Label, &i.Admin, sqlite.Time(&i.Expires))
}

// CreateInvite returns the secret of a new invite. Only its hash is kept.
func (s *Store) CreateInvite(inviter int64, label string, admin bool) (secret string, err error) {
	secret = NewSecret()
	return secret, s.exec(`DELETE FROM invites WHERE expires <= ?;
		INSERT INTO invites (inviter, hash, label, admin, expires) VALUES (?, ?, ?, ?, ?)`,
		now(), inviter, hashSecret(secret), label, admin, now()+inviteLifetime.Milliseconds())
}

// Invites returns the open invites, oldest first.
func (s *Store) Invites() ([]*Invite, error) {
	return sqlite.All(s.db.Reader, scanInvite, selectInvites+`ORDER BY id`, now())
}

// Invite returns the open invite with this secret, or nil.
func (s *Store) Invite(secret string) (*Invite, error) {
	return sqlite.First(s.db.Reader, scanInvite, selectInvites+`AND hash = ?`, now(), hashSecret(secret))
}

// DeleteInvite ends an invite.
func (s *Store) DeleteInvite(id int64) error { return s.exec(`DELETE FROM invites WHERE id = ?`, id) }
