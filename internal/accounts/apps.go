package accounts

import (
	"crypto/rand"
	"database/sql"
	"net/netip"
	"time"

	"lurker/internal/fault"
	"lurker/internal/inbound"
	"lurker/internal/sqlite"
)

// Limits on the apps that have registered and that nobody has approved.
const (
	pendingLifetime   = time.Hour
	maxPending        = 1000
	maxPendingNearby  = 10
	RegistrationPause = 10 * time.Minute // the span in which one address may register maxPendingNearby
)

// OAuth is the part of the store that apps reach before they act for any user.
type OAuth struct{ store *Store }

// OAuth returns that part.
func (s *Store) OAuth() OAuth { return OAuth{s} }

// App is an OAuth client. All but its id is its own word.
type App struct {
	ID, Name, Site string
	RedirectURIs   []string
	SecretHash     []byte // nil for a public client
}

// HashAppSecret returns the form in which an app's secret is kept.
func HashAppSecret(secret string) []byte { return hashSecret(secret) }

// Register stores an app under a new id. It is dropped unless a user approves it soon.
func (o OAuth) Register(app *App, from netip.Addr) error {
	block := inbound.Block(from)
	return o.store.db.Transact(func(tx *sqlite.Tx) error {
		if err := sweepOAuth(tx); err != nil {
			return err
		}
		var pending, nearby int
		if err := tx.QueryRow(`SELECT count(*), count(*) FILTER (WHERE registrant = ? AND created > ?) FROM apps WHERE registrant != ''`,
			block.String(), now()-RegistrationPause.Milliseconds()).Scan(&pending, &nearby); err != nil {
			return err
		}
		if pending >= maxPending || nearby >= maxPendingNearby {
			return fault.New(fault.Throttled, "too many apps have registered and wait for approval; try again later")
		}
		app.ID = rand.Text()
		return saveApp(tx, app, block.String())
	})
}

func saveApp(tx *sqlite.Tx, app *App, registrant string) error {
	_, err := tx.Exec(`INSERT INTO apps VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)
		ON CONFLICT DO UPDATE SET name = ?2, site = ?3, redirect_uris = ?4, registrant = ?6`,
		app.ID, app.Name, app.Site, asJSON(app.RedirectURIs), app.SecretHash, registrant, now())
	return err
}

// App returns the app with this id, or nil.
func (o OAuth) App(id string) (*App, error) {
	return sqlite.First(o.store.db.Reader, func(rows *sql.Rows) (*App, error) {
		a := new(App)
		return a, rows.Scan(&a.ID, &a.Name, &a.Site, fromJSON{&a.RedirectURIs}, &a.SecretHash)
	}, `SELECT id, name, site, redirect_uris, secret_hash FROM apps WHERE id = ? AND (registrant = '' OR created > ?)`,
		id, now()-pendingLifetime.Milliseconds())
}

// sweepOAuth drops what has run out. An approved app outlives its grants, since it remembers its id.
func sweepOAuth(tx *sqlite.Tx) error {
	stale := now() - pendingLifetime.Milliseconds()
	_, err := tx.Exec(`DELETE FROM tickets WHERE expires <= ?;
		DELETE FROM grants WHERE created <= ? AND NOT EXISTS (SELECT 1 FROM tickets WHERE grant_id = grants.id);
		DELETE FROM apps WHERE created <= ? AND registrant != ''`, now(), stale, stale)
	return err
}
