package accounts

import (
	"database/sql"
	"time"

	"lurker/internal/sqlite"
)

// maxTickets is how many of each kind a grant keeps. Spent ones go first, and then the oldest.
const maxTickets = 200

// AccessPrefix starts every access token and no API token, so that either takes one look-up.
const AccessPrefix = "oauth."

// TicketKind says what a ticket is good for.
type TicketKind string

// The kinds of tickets.
const (
	Code         TicketKind = "code"
	AccessToken  TicketKind = "access"
	RefreshToken TicketKind = "refresh"
)

// Ticket is a code or a token of a grant, without its secret.
type Ticket struct {
	Kind                   TicketKind
	Grant                  Grant
	Resource               string // its audience; empty for none in particular
	RedirectURI, Challenge string // of a code
	Expires, Spent         time.Time
}

// Issue stores a ticket under the hash of its secret.
func (o OAuth) Issue(secret string, t Ticket) error {
	return o.store.db.Transact(func(tx *sqlite.Tx) error {
		if _, err := tx.Exec(`DELETE FROM tickets WHERE hash IN (SELECT hash FROM tickets WHERE grant_id = ? AND kind = ?
			ORDER BY spent = 0 DESC, expires DESC LIMIT -1 OFFSET ?)`, t.Grant.ID, t.Kind, maxTickets-1); err != nil {
			return err
		}
		_, err := tx.Exec(`INSERT INTO tickets VALUES (?, ?, ?, ?, ?, ?, ?, 0)`,
			hashSecret(secret), t.Grant.ID, t.Kind, t.Resource, t.RedirectURI, t.Challenge, t.Expires.UnixMilli())
		return err
	})
}

// Ticket returns the ticket with this secret, spent or not, or nil if there is none or it has expired.
func (o OAuth) Ticket(kind TicketKind, secret string) (*Ticket, error) {
	return sqlite.First(o.store.db.Reader, func(rows *sql.Rows) (*Ticket, error) {
		t := &Ticket{Kind: kind}
		return t, rows.Scan(append(t.Grant.fields(), &t.Resource, &t.RedirectURI, &t.Challenge, sqlite.Time(&t.Expires), sqlite.Time(&t.Spent))...)
	}, `SELECT `+grantColumns+`, tickets.resource, redirect_uri, challenge, expires, spent`+grantTables+
		`JOIN tickets ON grant_id = grants.id WHERE hash = ? AND kind = ? AND expires > ?`, hashSecret(secret), kind, now())
}

// Spend records when a code or a refresh token was first exchanged.
func (o OAuth) Spend(secret string) error {
	return o.store.exec(`UPDATE tickets SET spent = ? WHERE hash = ? AND spent = 0`, now(), hashSecret(secret))
}

// UseAccessToken returns the live access token with this secret, or nil.
func (s *Store) UseAccessToken(secret string) (*Ticket, error) {
	ticket, err := s.OAuth().Ticket(AccessToken, secret)
	if ticket != nil && err == nil {
		s.touch("grants", ticket.Grant.ID, ticket.Grant.LastUsed)
	}
	return ticket, err
}
