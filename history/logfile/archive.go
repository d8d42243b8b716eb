package logfile

import (
	"archive/zip"
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"time"

	"github.com/klauspost/compress/flate"

	"lurker/history"
)

const (
	archiveFormat  = "lurker-export"
	archiveVersion = 1
	manifestFile   = "manifest.json"
	messagesFile   = "messages.ndjson"
	// Bounds on what is read into memory of a file that was made elsewhere.
	maxJSONFile, maxJSONLine = 256 << 20, 1 << 20
)

// Account is what an export holds beside the lines. It has no field for a secret.
type Account struct {
	User        string          `json:"user"`
	Preferences json.RawMessage `json:"preferences,omitempty"`
	Networks    []Network       `json:"networks"`
}

// Network is a network in an export.
type Network struct {
	Name        string   `json:"name"`
	URL         string   `json:"url"` // the scheme, host and port only
	Nick        string   `json:"nick,omitempty"`
	Username    string   `json:"username,omitempty"`
	Realname    string   `json:"realname,omitempty"`
	Proxy       string   `json:"proxy,omitempty"` // without its login
	Fingerprint string   `json:"fingerprint,omitempty"`
	Charset     string   `json:"charset,omitempty"`
	SendBurst   int      `json:"sendBurst,omitempty"`
	SendRate    float64  `json:"sendRate,omitempty"`
	Channels    []string `json:"channels,omitempty"` // to join
	history.State
}

type manifest struct {
	Format   string    `json:"format"`
	Version  int       `json:"version"`
	Exported time.Time `json:"exported"`
	Account

	OriginalVersion int `json:"export_format_version,omitempty"`
}

type archivedMessage struct {
	ID       int64     `json:"id"`
	Buffer   int64     `json:"buffer"`
	Time     time.Time `json:"time"`
	Type     string    `json:"type"`
	Flags    []string  `json:"flags,omitempty"`
	Nick     string    `json:"nick,omitempty"`
	Userhost string    `json:"userhost,omitempty"`
	Text     string    `json:"text,omitempty"`
	MsgID    string    `json:"msgid,omitempty"`
	history.Extra
}

// WriteArchive writes an export. It leaves out the messages of buffers that the account does not list.
func WriteArchive(w io.Writer, account *Account, messages iter.Seq2[*history.Message, error]) error {
	archive, now := zip.NewWriter(w), time.Now().UTC().Truncate(time.Second)
	archive.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) { return flate.NewWriter(w, flate.DefaultCompression) })
	add := func(name string, write func(*json.Encoder) error) error {
		file, err := archive.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Deflate, Modified: now})
		if err != nil {
			return err
		}
		buffered := bufio.NewWriterSize(file, 64<<10)
		encoder := json.NewEncoder(buffered)
		encoder.SetEscapeHTML(false)
		return cmp.Or(write(encoder), buffered.Flush())
	}
	listed := map[int64]bool{}
	for _, network := range account.Networks {
		for _, buffer := range network.Buffers {
			listed[buffer.ID] = true
		}
	}
	if err := add(manifestFile, func(encoder *json.Encoder) error {
		encoder.SetIndent("", "  ")
		return encoder.Encode(manifest{Format: archiveFormat, Version: archiveVersion, Exported: now, Account: *account})
	}); err != nil {
		return err
	}
	if err := add(messagesFile, func(encoder *json.Encoder) error {
		for m, err := range messages {
			if err == nil && listed[m.BufferID] {
				err = encoder.Encode(&archivedMessage{m.ID, m.BufferID, m.Time, m.Type.String(), m.Flags.Names(), m.Nick, m.Userhost, m.Text, m.MsgID, m.Extra})
			}
			if err != nil {
				return err
			}
		}
		return nil
	}); err != nil {
		return err // Without its directory, what was written cannot pass for a whole export.
	}
	return archive.Close()
}

// lineReader turns a line of an archive into a record.
type lineReader func(line []byte, into map[string]int64, r *history.Record) error

func (s *Source) addArchive(path string) (bool, error) {
	if head, err := readHead(path, 4); !bytes.Equal(head, []byte("PK\x03\x04")) {
		return false, err
	}
	archive, err := zip.OpenReader(path)
	if err != nil {
		return false, fmt.Errorf("it is cut off or damaged: %w", err)
	}
	defer archive.Close()
	var m manifest
	var read lineReader
	switch err := readJSON(archive, manifestFile, &m); {
	case errors.Is(err, fs.ErrNotExist):
		return false, nil
	case err != nil:
		return false, err
	case m.Format != archiveFormat && m.OriginalVersion == 0:
		return false, nil
	case s.Account != nil:
		return false, errors.New("this is a second export; import them one at a time")
	case m.Version > archiveVersion || m.OriginalVersion > originalVersion:
		return false, fmt.Errorf("its format (version %d) is newer than this program knows", max(m.Version, m.OriginalVersion))
	case m.Format == archiveFormat:
		s.Account, read = &m.Account, ownLines(&m.Account)
	default:
		if s.Account, read, err = s.readOriginal(archive); err != nil {
			return false, err
		}
	}
	c := new(container)
	for _, network := range s.Account.Networks {
		c.networks = append(c.networks, network.Name)
	}
	c.read = func(into map[string]int64) iter.Seq2[history.Record, error] {
		return func(yield func(history.Record, error) bool) {
			if err := s.eachArchived(path, func(line textLine) bool {
				var r history.Record
				err := errMalformed
				if line.text != nil {
					err = read(line.text, into, &r)
				}
				if !s.accept(err, path, line.number) {
					return true
				} else if m.Format != archiveFormat {
					return yieldLines(r, yield)
				}
				return yield(r, nil)
			}); err != nil {
				yield(history.Record{}, fmt.Errorf("%s: %w", path, err))
			}
		}
	}
	s.containers = append(s.containers, c)
	return true, nil
}

func readJSON(archive fs.FS, name string, value any) error {
	file, err := archive.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := json.NewDecoder(io.LimitReader(file, maxJSONFile)).Decode(value); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

func (s *Source) eachArchived(path string, visit func(textLine) bool) error {
	archive, err := zip.OpenReader(path)
	if err != nil {
		return err
	}
	defer archive.Close()
	file, err := archive.Open(messagesFile)
	if errors.Is(err, fs.ErrNotExist) { // An export of settings alone.
		return nil
	} else if err != nil {
		return err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil {
		s.size = info.Size()
	}
	return eachLine(counter{file, &s.done}, maxJSONLine, visit)
}

func ownLines(account *Account) lineReader {
	type place struct {
		network string
		buffer  *history.BufferState
	}
	places := map[int64]place{}
	for _, network := range account.Networks {
		for i, buffer := range network.Buffers {
			places[buffer.ID] = place{network.Name, &network.Buffers[i]}
		}
	}
	return func(line []byte, into map[string]int64, r *history.Record) error {
		var m archivedMessage
		err := json.Unmarshal(line, &m)
		kind, known := history.ParseType(m.Type)
		where, listed := places[m.Buffer]
		if err != nil || !known || !listed {
			return errMalformed
		} else if into[where.network] == 0 {
			return errNothing
		}
		*r = history.Record{Log: where.buffer.Log(into[where.network]), ID: m.ID, Time: m.Time, Type: kind,
			Flags: history.ParseFlags(m.Flags), Nick: m.Nick, Userhost: m.Userhost, Text: m.Text, MsgID: m.MsgID, Extra: m.Extra}
		return r.Check()
	}
}
