package rpe2e

import (
	"bytes"
	"crypto/ecdh"
	"crypto/ed25519"
	"crypto/hkdf"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"strings"

	"golang.org/x/crypto/chacha20poly1305"
)

const (
	handshakeTag = "RPEE2E"

	keyRequest  = "KEYREQ"
	keyResponse = "KEYRSP" // wraps a key for the request's ephemeral key
	rekey       = "REKEY"  // wraps a key for the recipient's identity
)

var handshakeBase64 = base64.RawURLEncoding.Strict()

// handshake is a signed request for a channel's key, or that key wrapped for one reader.
type handshake struct {
	kind, channel                                           string
	sender, ephemeral, wrapNonce, wrapped, nonce, signature []byte
}

type handshakeField struct {
	name  string
	size  int
	value *[]byte
}

// binaryFields returns the fields in the order in which they are sent and signed. The signature is last.
func (h *handshake) binaryFields() []handshakeField {
	list := []handshakeField{{"p", keySize, &h.sender}, {"e", keySize, &h.ephemeral}}
	if h.kind != keyRequest {
		list = append(list, handshakeField{"wn", nonceSize, &h.wrapNonce}, handshakeField{"w", keySize + tagSize, &h.wrapped})
	}
	return append(list, handshakeField{"n", 16, &h.nonce}, handshakeField{"s", ed25519.SignatureSize, &h.signature})
}

func (h *handshake) signedData() []byte {
	items, list := [][]byte{[]byte(h.kind), []byte(h.channel)}, h.binaryFields()
	for _, field := range list[:len(list)-1] {
		items = append(items, *field.value)
	}
	return bytes.Join(items, []byte(":"))
}

func (h *handshake) sign(by identity) { h.signature = ed25519.Sign(by.signing, h.signedData()) }

// String returns the text of the NOTICE.
func (h *handshake) String() string {
	words := []string{handshakeTag, h.kind, "v=1", "c=" + h.channel}
	for _, field := range h.binaryFields() {
		words = append(words, field.name+"="+handshakeBase64.EncodeToString(*field.value))
	}
	return "\x01" + strings.Join(words, " ") + "\x01"
}

// parseHandshake reads the text of a NOTICE. It leaves the signature to [handshake.isAuthentic].
func parseHandshake(text string) (*handshake, error) {
	if !strings.HasPrefix(text, "\x01"+handshakeTag) {
		return nil, errMalformed
	}
	words := fields(strings.TrimSuffix(text[1:], "\x01"))
	if len(words) < 2 || words[0] != handshakeTag || words[1] != keyRequest && words[1] != keyResponse && words[1] != rekey {
		return nil, errMalformed
	}
	values := map[string]string{}
	for _, word := range words[2:] {
		if name, value, isField := strings.Cut(word, "="); isField {
			if _, twice := values[name]; twice {
				return nil, errMalformed
			}
			values[name] = value
		}
	}
	h := &handshake{kind: words[1], channel: values["c"]}
	if values["v"] != "1" || h.channel == "" {
		return nil, errMalformed
	}
	for _, field := range h.binaryFields() {
		value, err := handshakeBase64.DecodeString(values[field.name])
		if err != nil || len(value) != field.size {
			return nil, errMalformed
		}
		*field.value = value
	}
	return h, nil
}

// isAuthentic checks the signature, and that both public keys are fit to wrap a secret for.
func (h *handshake) isAuthentic(us identity) bool {
	converted, err := PublicKey(h.sender).montgomery()
	if err != nil || !ed25519.Verify(h.sender, h.signedData(), h.signature) {
		return false
	}
	_, identityErr := agree(us.agreement, converted)
	_, ephemeralErr := agree(us.agreement, h.ephemeral)
	return errors.Join(identityErr, ephemeralErr) == nil
}

// newHandshake returns one that is yet to be signed, and its ephemeral secret.
func newHandshake(kind, channel string, from identity) (*handshake, *ecdh.PrivateKey) {
	secret := agreementKey(random(keySize))
	return &handshake{kind: kind, channel: channel, sender: from.public, ephemeral: secret.PublicKey().Bytes(),
		wrapNonce: random(nonceSize), nonce: random(16)}, secret
}

func (h *handshake) wrapInfo() string {
	if h.kind == rekey {
		return "RPE2E01-REKEY:" + h.channel
	}
	return "RPE2E01-WRAP:" + h.channel
}

func (h *handshake) wrapKey(shared []byte) []byte {
	return must(hkdf.Key(sha256.New, shared, []byte("RPE2E01-WRAP"), h.wrapInfo(), keySize))
}

func (h *handshake) wrap(key []byte, secret *ecdh.PrivateKey, recipient []byte) error {
	shared, err := agree(secret, recipient)
	if err == nil {
		h.wrapped = must(chacha20poly1305.NewX(h.wrapKey(shared))).Seal(nil, h.wrapNonce, key, []byte(h.wrapInfo()))
	}
	return err
}

func (h *handshake) unwrap(secret *ecdh.PrivateKey) ([]byte, error) {
	shared, err := agree(secret, h.ephemeral)
	if err != nil {
		return nil, err
	}
	return must(chacha20poly1305.NewX(h.wrapKey(shared))).Open(nil, h.wrapNonce, h.wrapped, []byte(h.wrapInfo()))
}
