package accounts

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"lurker/internal/sqlite"
)

const (
	minKeyLength = 32
	keyCheck     = "key check"
)

// NewSecret returns 32 random bytes as 43 characters. None starts with a dash, which commands would
// take for a flag.
func NewSecret() string {
	for {
		random := make([]byte, 32)
		rand.Read(random)
		if secret := base64.RawURLEncoding.EncodeToString(random); secret[0] != '-' {
			return secret
		}
	}
}

// hashSecret needs no salt or stretching, since secrets are random.
func hashSecret(secret string) []byte {
	sum := sha256.Sum256([]byte(secret))
	return sum[:]
}

// unlock sets up the cipher, and makes sure that its key is the one that the database was written with.
func (s *Store) unlock(keyFile, key string) error {
	used, err := sqlite.First(s.db.Reader, sqlite.Value[bool], `SELECT true FROM instance WHERE key = ?`, keyCheck)
	if err != nil {
		return err
	}
	if key == "" {
		text, err := os.ReadFile(keyFile)
		if errors.Is(err, fs.ErrNotExist) && !used {
			text = []byte(NewSecret() + "\n")
			err = writeDurably(keyFile, text)
		}
		if err != nil {
			return fmt.Errorf("the secret key is needed; restore it, or set LURKER_SECRET_KEY: %w", err)
		}
		key = string(text)
	}
	if key = strings.TrimSpace(key); len(key) < minKeyLength {
		return fmt.Errorf("the secret key must have at least %d random characters", minKeyLength)
	}
	block, err := aes.NewCipher(hashSecret(key))
	if err != nil {
		return err
	}
	if s.cipher, err = cipher.NewGCMWithRandomNonce(block); err != nil {
		return err
	}
	if !used {
		return s.SetValue(keyCheck, true)
	}
	return s.Value(keyCheck, &used)
}

func writeDurably(path string, data []byte) error {
	file, err := os.OpenFile(path+".new", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

func (s *Store) seal(value any) []byte { return s.cipher.Seal(nil, nil, []byte(asJSON(value)), nil) }

func (s *Store) open(sealed []byte, value any) error {
	text, err := s.cipher.Open(nil, nil, sealed, nil)
	if err != nil {
		return errors.New("the secret key (secret.key or LURKER_SECRET_KEY) is not the one that this data was encrypted with")
	}
	return json.Unmarshal(text, value)
}

// readSealed opens the one column of a query. It leaves value alone if there is no row.
func (s *Store) readSealed(value any, query string, args ...any) error {
	sealed, err := sqlite.First(s.db.Reader, sqlite.Value[[]byte], query, args...)
	if sealed == nil || err != nil {
		return err
	}
	return s.open(sealed, value)
}
