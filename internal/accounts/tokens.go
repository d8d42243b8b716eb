package accounts

import (
	"database/sql"
	"log/slog"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"lurker/internal/fault"
	"lurker/internal/sqlite"
)

// Token is an API token, without its secret.
type Token struct {
	ID, UserID int64
	Label      string
	Rights
	Created, LastUsed, Revoked time.Time
}

const (
	maxLabel     = 64
	selectTokens = `SELECT id, user, label, rights, created, last_used, revoked FROM tokens `
)

func scanToken(rows *sql.Rows) (*Token, error) {
	t := new(Token)
	return t, rows.Scan(&t.ID, &t.UserID, &t.Label, fromJSON{&t.Rights},
		sqlite.Time(&t.Created), sqlite.Time(&t.LastUsed), sqlite.Time(&t.Revoked))
}

// CreateToken returns the secret of a new token. Only its hash is kept.
func (s *Store) CreateToken(user int64, label string, rights Rights) (secret string, err error) {
	label = strings.TrimSpace(label)
	if label == "" || utf8.RuneCountInString(label) > maxLabel || strings.ContainsFunc(label, unicode.IsControl) {
		return "", fault.Invalid("a token's label is one line of 1 to %d characters", maxLabel)
	}
	if err := rights.Check(); err != nil {
		return "", err
	}
	secret = NewSecret()
	return secret, s.exec(`INSERT INTO tokens (user, label, hash, rights, created) VALUES (?, ?, ?, ?, ?)`,
		user, label, hashSecret(secret), asJSON(rights), now())
}

// Tokens returns a user's tokens, revoked ones included, oldest first.
func (s *Store) Tokens(user int64) ([]*Token, error) {
	return sqlite.All(s.db.Reader, scanToken, selectTokens+`WHERE user = ? ORDER BY id`, user)
}

// RevokeToken ends a token, and keeps its row.
func (s *Store) RevokeToken(user, id int64) error {
	return s.exec(`UPDATE tokens SET revoked = ? WHERE user = ? AND id = ? AND revoked = 0`, now(), user, id)
}

// SetTokenRights replaces what a token may do.
func (s *Store) SetTokenRights(user, id int64, rights Rights) error {
	if err := rights.Check(); err != nil {
		return err
	}
	return s.exec(`UPDATE tokens SET rights = ? WHERE user = ? AND id = ?`, asJSON(rights), user, id)
}

// UseToken returns the live token with this secret, or nil.
func (s *Store) UseToken(secret string) (*Token, error) {
	token, err := sqlite.First(s.db.Reader, scanToken, selectTokens+`WHERE hash = ? AND revoked = 0`, hashSecret(secret))
	if token == nil || err != nil {
		return nil, err
	} else if token.Expired() {
		return nil, fault.New(fault.Unauthorized, "the token has expired")
	}
	s.touch("tokens", token.ID, token.LastUsed)
	return token, nil
}

// touch records the use of a credential, at most once a minute. A full disk must not lock readers out.
func (s *Store) touch(table string, id int64, lastUsed time.Time) {
	if time.Since(lastUsed).Abs() < time.Minute {
		return
	}
	if err := s.exec(`UPDATE `+table+` SET last_used = ? WHERE id = ?`, now(), id); err != nil {
		slog.Debug("could not record the use of a credential", "error", err)
	}
}
