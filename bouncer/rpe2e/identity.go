// Package rpe2e speaks RPE2E v1, the end-to-end encryption of IRC channels that Lurker and repartee use.
//
// Each sender has a key of their own for each channel, and hands it to readers in signed NOTICEs.
// identity.go, message.go and handshake.go are the wire format. A [Keyring] decides who gets a key.
package rpe2e

import (
	"crypto/ecdh"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"errors"
	"math/big"
	"slices"
	"strings"

	"github.com/cosmos/go-bip39"
)

// keySize is that of seeds, channel keys, and public keys on both curves.
const keySize = 32

// NewSeed returns the secret of a new identity.
func NewSeed() []byte { return random(keySize) }

func random(size int) []byte {
	data := make([]byte, size)
	rand.Read(data)
	return data
}

// must takes the result of a call that fails only for a key of the wrong size.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// identity is our own key, in its forms for signing and for key agreement.
type identity struct {
	public    PublicKey
	signing   ed25519.PrivateKey
	agreement *ecdh.PrivateKey
}

func newIdentity(seed []byte) identity {
	signing, hash := ed25519.NewKeyFromSeed(seed), sha512.Sum512(seed)
	return identity{PublicKey(signing.Public().(ed25519.PublicKey)), signing, agreementKey(hash[:keySize])}
}

// agreementKey leaves the clamping to X25519.
func agreementKey(secret []byte) *ecdh.PrivateKey { return must(ecdh.X25519().NewPrivateKey(secret)) }

// agree fails for a point of low order, whose result anybody could compute.
func agree(ours *ecdh.PrivateKey, theirs []byte) ([]byte, error) {
	return ours.ECDH(must(ecdh.X25519().NewPublicKey(theirs)))
}

// PublicKey is somebody's Ed25519 identity.
type PublicKey []byte

func (p PublicKey) digest() []byte {
	sum := sha256.Sum256(append([]byte("RPE2E01-FP:"), p...))
	return sum[:16]
}

// Fingerprint returns 32 hex digits that stand for the key.
func (p PublicKey) Fingerprint() string { return hex.EncodeToString(p.digest()) }

// Words returns the start of the fingerprint as six words, for two people to compare.
func (p PublicKey) Words() string {
	const wordBits = 11
	digest, words := p.digest(), make([]string, 6)
	for i := range words {
		index := new(big.Int).Rsh(new(big.Int).SetBytes(digest), uint(8*len(digest)-wordBits*(i+1)))
		words[i] = bip39.EnglishWordList[index.Mod(index, big.NewInt(1<<wordBits)).Int64()]
	}
	return strings.Join(words, " ")
}

var fieldOrder = new(big.Int).Sub(new(big.Int).Lsh(big.NewInt(1), 255), big.NewInt(19))

// montgomery returns the key for X25519: u = (1+y)/(1-y). It is public, so the time taken may vary.
func (p PublicKey) montgomery() ([]byte, error) {
	one, y := big.NewInt(1), new(big.Int).SetBytes(reversed(p))
	y.SetBit(y, 255, 0)
	u := new(big.Int).ModInverse(new(big.Int).Sub(one, y), fieldOrder)
	if u == nil {
		return nil, errors.New("the identity is the neutral point")
	}
	u.Mul(u, y.Add(y, one)).Mod(u, fieldOrder)
	return reversed(u.FillBytes(make([]byte, keySize))), nil
}

func reversed(data []byte) []byte {
	data = slices.Clone(data)
	slices.Reverse(data)
	return data
}
