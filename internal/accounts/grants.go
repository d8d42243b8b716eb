package accounts

import (
	"database/sql"
	"time"

	"lurker/internal/fault"
	"lurker/internal/sqlite"
)

const maxGrants = 200

// Grant is a user's approval of an app.
type Grant struct {
	ID, UserID              int64
	AppID, AppName, AppSite string
	Rights
	Resource          string // what it was asked for; empty for nothing in particular
	Destination       string // the redirect URI that the user approved
	Created, LastUsed time.Time
}

// FullChat reports whether the app may be a chat client, and not only use MCP. Guard rails are made for MCP.
func (g *Grant) FullChat() bool { return g.Resource == "" && g.Scope == ReadWrite && !g.HasLimits() }

const (
	grantColumns = `grants.id, user, app, name, site, rights, grants.resource, destination, grants.created, last_used`
	grantTables  = ` FROM grants JOIN apps ON apps.id = app `
)

func (g *Grant) fields() []any {
	return []any{&g.ID, &g.UserID, &g.AppID, &g.AppName, &g.AppSite, fromJSON{&g.Rights}, &g.Resource, &g.Destination,
		sqlite.Time(&g.Created), sqlite.Time(&g.LastUsed)}
}

// AddGrant stores a grant along with its app, and sets its id.
func (s *Store) AddGrant(g *Grant, app *App) error {
	return s.db.Transact(func(tx *sqlite.Tx) error {
		if err := sweepOAuth(tx); err != nil {
			return err
		}
		if count, err := sqlite.First(tx, sqlite.Value[int], `SELECT count(*) FROM grants WHERE user = ?`, g.UserID); err != nil {
			return err
		} else if count >= maxGrants {
			return fault.Invalid("an account can have %d authorized apps; revoke one first", maxGrants)
		}
		if err := saveApp(tx, app, ""); err != nil {
			return err
		}
		return tx.QueryRow(`INSERT INTO grants (user, app, rights, resource, destination, created) VALUES (?, ?, ?, ?, ?, ?) RETURNING id`,
			g.UserID, app.ID, asJSON(g.Rights), g.Resource, g.Destination, now()).Scan(&g.ID)
	})
}

// Grants returns those of a user's grants that an app can still use, newest first.
func (s *Store) Grants(user int64) ([]*Grant, error) {
	return sqlite.All(s.db.Reader, func(rows *sql.Rows) (*Grant, error) {
		g := new(Grant)
		return g, rows.Scan(g.fields()...)
	}, `SELECT `+grantColumns+grantTables+`WHERE user = ?
		AND EXISTS (SELECT 1 FROM tickets WHERE grant_id = grants.id AND expires > ?) ORDER BY grants.id DESC`, user, now())
}

// SetGrantRights changes what all the tokens of a grant may do.
func (s *Store) SetGrantRights(user, id int64, rights Rights) error {
	return s.exec(`UPDATE grants SET rights = ? WHERE user = ? AND id = ?`, asJSON(rights), user, id)
}

// DeleteGrant removes a grant with its codes and tokens.
func (s *Store) DeleteGrant(user, id int64) error {
	return s.exec(`DELETE FROM grants WHERE user = ? AND id = ?`, user, id)
}
