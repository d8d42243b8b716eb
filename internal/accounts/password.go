package accounts

import (
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"fmt"
	"runtime/debug"
	"runtime/metrics"
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/crypto/argon2"

	"lurker/internal/fault"
)

// Passwords have this many characters at least, and bytes at most.
const (
	MinPassword = 8
	maxPassword = 1024
)

// cost is argon2id's, in the notation of its hashes.
const (
	costFormat  = "m=%d,t=%d,p=1"
	memoryKiB   = 19 << 10
	passes      = 2
	hashVersion = "$argon2id$v=19$"
)

// One hash at a time, since each takes memoryKiB.
var hashing struct {
	sync.Mutex
	uncollected uint64 // bytes
}

func derive(password string, salt []byte, memory, passes uint32) string {
	hashing.Lock()
	defer hashing.Unlock()
	// Left to the collector, a few logins would double the heap. A large heap takes far longer to collect than a
	// hash does, so there several hashes share the cost.
	if hashing.uncollected += uint64(memory) << 10; hashing.uncollected > liveHeap()/2 {
		hashing.uncollected = 0
		debug.FreeOSMemory()
		defer debug.FreeOSMemory()
	}
	key := argon2.IDKey([]byte(password), salt, passes, memory, 1, 32)
	encode := base64.RawStdEncoding.EncodeToString
	return hashVersion + fmt.Sprintf(costFormat, memory, passes) + "$" + encode(salt) + "$" + encode(key)
}

func liveHeap() (bytes uint64) {
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

func hashPassword(password string) (string, error) {
	if utf8.RuneCountInString(password) < MinPassword || len(password) > maxPassword {
		return "", fault.Invalid("a password must have at least %d characters and at most %d bytes", MinPassword, maxPassword)
	}
	return derive(password, []byte(rand.Text()), memoryKiB, passes), nil
}

// passwordFits takes as long for an empty hash as for a real one, so that timing shows no user names.
func passwordFits(hash, password string) bool {
	var salt []byte
	memory, rounds := uint32(memoryKiB), uint32(passes)
	if parts := strings.Split(strings.TrimPrefix(hash, hashVersion), "$"); len(parts) == 3 {
		_, _ = fmt.Sscanf(parts[0], costFormat, &memory, &rounds) // A damaged hash fits nothing.
		salt, _ = base64.RawStdEncoding.DecodeString(parts[1])
	}
	return subtle.ConstantTimeCompare([]byte(hash), []byte(derive(password, salt, memory, max(rounds, 1)))) == 1
}
