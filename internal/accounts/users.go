package accounts

import (
	"database/sql"
	"regexp"
	"time"
	"unicode/utf8"

	"lurker/internal/fault"
	"lurker/internal/sqlite"
)

// User is an account.
type User struct {
	ID          int64
	Name        string
	Admin       bool
	Paused      bool
	Preferences Preferences
	Created     time.Time
}

// Preferences are a user's own settings.
type Preferences struct {
	Highlights []string `json:"highlights,omitempty"` // words that count as mentions
	Ignores    []string `json:"ignores,omitempty"`    // masks of nick!user@host
	AutoAway   AutoAway `json:"autoAway,omitzero"`
	// Browser holds the choices of the browser client, which alone knows their meaning.
	Browser map[string]string `json:"browser,omitempty"`
}

// AutoAway marks the user as away while nobody is attached. It is off without a message.
type AutoAway struct {
	Message string        `json:"message"`
	After   time.Duration `json:"after"`
}

// Names leave out the characters that IRC logins use as separators. Their length is checked apart:
// in the pattern it would take a megabyte.
var validName = regexp.MustCompile(`^[\pL\pN_][\pL\pN_.-]*$`)

func checkName(what, name string) error {
	if !validName.MatchString(name) || utf8.RuneCountInString(name) > 32 {
		return fault.Invalid("a %s name is 1 to 32 letters, digits, dots, dashes or underscores, and %q is not", what, name)
	}
	return nil
}

const selectUsers = `SELECT id, name, admin, paused, preferences, created FROM users `

func scanUser(rows *sql.Rows) (*User, error) {
	u := new(User)
	return u, rows.Scan(&u.ID, &u.Name, &u.Admin, &u.Paused, fromJSON{&u.Preferences}, sqlite.Time(&u.Created))
}

// Users returns every account, oldest first.
func (s *Store) Users() ([]*User, error) {
	return sqlite.All(s.db.Reader, scanUser, selectUsers+`ORDER BY id`)
}

// UserID returns the id of the user with this name, or 0.
func (s *Store) UserID(name string) (int64, error) {
	return sqlite.First(s.db.Reader, sqlite.Value[int64], `SELECT id FROM users WHERE name = ?`, name)
}

// AddUser makes an account. The first is an admin. One without a password can use tokens only.
func (s *Store) AddUser(name, password string, admin bool) (*User, error) {
	var hash string
	err := checkName("user", name)
	if err == nil && password != "" {
		hash, err = hashPassword(password)
	}
	if err != nil {
		return nil, err
	}
	id, err := s.insert(`INSERT INTO users (name, password, admin, created)
		VALUES (?, ?, ? OR NOT EXISTS (SELECT 1 FROM users), ?)`, name, hash, admin, now())
	if sqlite.IsDuplicate(err) {
		return nil, fault.New(fault.Conflict, "there is a user called %s already", name)
	} else if err != nil {
		return nil, err
	}
	return sqlite.First(s.db.Reader, scanUser, selectUsers+`WHERE id = ?`, id)
}

// SaveUser stores an account's standing and preferences.
func (s *Store) SaveUser(u *User) error {
	return s.exec(`UPDATE users SET admin = ?, paused = ?, preferences = ? WHERE id = ?`, u.Admin, u.Paused, asJSON(u.Preferences), u.ID)
}

// DeleteUser removes an account with its networks and credentials.
func (s *Store) DeleteUser(id int64) error { return s.exec(`DELETE FROM users WHERE id = ?`, id) }

// SetPassword replaces a user's password, and ends all their sessions but one, which may be 0.
func (s *Store) SetPassword(id int64, password string, keepSession int64) error {
	hash, err := hashPassword(password)
	if err != nil {
		return err
	}
	return s.db.Transact(func(tx *sqlite.Tx) error {
		_, err := tx.Exec(`UPDATE users SET password = ? WHERE id = ?; DELETE FROM sessions WHERE user = ? AND id != ?`,
			hash, id, id, keepSession)
		return err
	})
}

// PasswordFits reports whether password is the user's.
func (s *Store) PasswordFits(id int64, password string) (bool, error) {
	hash, err := sqlite.First(s.db.Reader, sqlite.Value[string], `SELECT password FROM users WHERE id = ?`, id)
	return err == nil && passwordFits(hash, password), err
}
