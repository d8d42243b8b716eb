package rpe2e

import (
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/crypto/chacha20poly1305"

	"lurker/internal/fault"
)

const (
	messagePrefix = "+RPE2E01"
	idSize        = 8
	nonceSize     = chacha20poly1305.NonceSizeX
	tagSize       = chacha20poly1305.Overhead
	maxChunk      = 180
	maxChunks     = 16
	// clockTolerance is how far a line's time may be from ours.
	clockTolerance = 300 * time.Second
)

var (
	errMalformed = errors.New("malformed")
	chunkBase64  = base64.StdEncoding.Strict()
)

// IsCiphertext reports whether the text of a PRIVMSG claims to be encrypted.
func IsCiphertext(text string) bool { return strings.HasPrefix(text, messagePrefix) }

// Chunk is a piece of a message. Receivers show each by itself.
type Chunk struct{ Plain, Wire string }

// envelope is a chunk as it travels.
type envelope struct {
	id                []byte
	sent              int64 // Unix seconds
	part, total       byte
	nonce, ciphertext []byte
}

// split cuts text between code points into chunks whose wire form has at most room bytes.
func split(text string, room int) (chunks []string, err error) {
	header := envelope{id: make([]byte, idSize), sent: time.Now().Unix(), part: maxChunks, total: maxChunks, nonce: make([]byte, nonceSize)}
	size := min(maxChunk, (room-len(header.String()))/4*3-tagSize)
	if text == "" || size < utf8.UTFMax {
		return nil, fault.Decline("empty-target-or-text", "there is no text to encrypt, or no room for it")
	}
	for rest := strings.ToValidUTF8(text, "\ufffd"); rest != ""; {
		if len(chunks) == maxChunks {
			return nil, fault.Decline("e2e-text-too-long", "a line of %d bytes is too long to encrypt; the most is %d, so add line breaks",
				len(text), size*maxChunks)
		}
		end := min(size, len(rest))
		for end < len(rest) && !utf8.RuneStart(rest[end]) {
			end--
		}
		chunks, rest = append(chunks, rest[:end]), rest[end:]
	}
	return chunks, nil
}

func seal(key []byte, channel string, pieces []string, now time.Time) (chunks []Chunk) {
	cipher := must(chacha20poly1305.NewX(key))
	e := envelope{id: random(idSize), sent: now.Unix(), total: byte(len(pieces))}
	for _, piece := range pieces {
		e.part, e.nonce = e.part+1, random(nonceSize)
		e.ciphertext = cipher.Seal(nil, e.nonce, []byte(piece), e.associatedData(channel))
		chunks = append(chunks, Chunk{piece, e.String()})
	}
	return chunks
}

func (e *envelope) open(key []byte, channel string) (text string, ok bool) {
	plain, err := must(chacha20poly1305.NewX(key)).Open(nil, e.nonce, e.ciphertext, e.associatedData(channel))
	return string(plain), err == nil && utf8.Valid(plain)
}

func (e *envelope) associatedData(channel string) []byte {
	data := []byte("RPE2E01")
	for _, field := range [][]byte{[]byte(channel), e.id, binary.BigEndian.AppendUint64(nil, uint64(e.sent)), {e.part}, {e.total}} {
		data = append(binary.BigEndian.AppendUint16(data, uint16(len(field))), field...)
	}
	return data
}

func (e *envelope) isTimely(now time.Time) bool {
	return now.Add(-clockTolerance).Unix() <= e.sent && e.sent <= now.Add(clockTolerance).Unix()
}

func (e *envelope) String() string {
	return fmt.Sprintf("%s %x %d %d/%d %s:%s", messagePrefix, e.id, e.sent, e.part, e.total,
		chunkBase64.EncodeToString(e.nonce), chunkBase64.EncodeToString(e.ciphertext))
}

func parseEnvelope(text string) (*envelope, error) {
	words := fields(text)
	if len(words) != 5 || words[0] != messagePrefix {
		return nil, errMalformed
	}
	partText, totalText, _ := strings.Cut(words[3], "/")
	nonceText, cipherText, _ := strings.Cut(words[4], ":")
	id, idErr := hex.DecodeString(words[1])
	sent, sentErr := strconv.ParseInt(words[2], 10, 64)
	part, partErr := strconv.ParseUint(partText, 10, 8)
	total, totalErr := strconv.ParseUint(totalText, 10, 8)
	nonce, nonceErr := chunkBase64.DecodeString(nonceText)
	ciphertext, cipherErr := chunkBase64.DecodeString(cipherText)
	if errors.Join(idErr, sentErr, partErr, totalErr, nonceErr, cipherErr) != nil ||
		len(id) != idSize || len(nonce) != nonceSize || len(ciphertext) < tagSize || part < 1 || part > total || total > maxChunks {
		return nil, errMalformed
	}
	return &envelope{id, sent, byte(part), byte(total), nonce, ciphertext}, nil
}

// fields splits at ASCII blanks only, since a channel's name may hold the others.
func fields(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || r == '\t' })
}
