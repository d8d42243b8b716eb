// Package logfile reads the logs of other programs, and reads and writes lurker's own exports.
// It never changes a file that it reads.
package logfile

import (
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/encoding"

	"lurker/history"
)

// format is how one program keeps its logs.
type format struct {
	layout string // for people
	// Each of these may be nil.
	name      func(path string) (textFile, bool) // recognizes a text log by its path
	parser    func(*textFile, *clock) parser
	container func(s *Source, path string) (bool, error) // adds a database or an archive, if path is one
}

var formats = map[string]format{
	"znc":       {"NETWORK/WINDOW/YYYY-MM-DD.log", zncName, zncParser, nil},
	"weechat":   {"irc.SERVER.TARGET.weechatlog", weechatName, weechatParser, nil},
	"irssi":     {"NETWORK/TARGET.log", irssiName, irssiParser, nil},
	"hexchat":   {"NETWORK/TARGET.log", hexchatName, hexchatParser, nil},
	"thelounge": {"USER/NETWORK/TARGET.log, or USER.sqlite3", loungeName, loungeParser, (*Source).addLoungeDatabase},
	"soju":      {"NETWORK/TARGET/YYYY-MM-DD.log, or the SQLite database", zncName, zncParser, (*Source).addSojuDatabase},
	"lurker":    {"the zip file of an export", nil, nil, (*Source).addArchive},
}

// Formats returns the names of the formats that [Open] knows.
func Formats() []string { return slices.Sorted(maps.Keys(formats)) }

// Options say what logs leave open.
type Options struct {
	Zone    *time.Location    // of the times that name none
	Charset encoding.Encoding // of the lines that are not UTF-8
	Nicks   []string          // the user's own
	Buffer  string            // replaces the name of the only buffer
	Skipped func(Skip)        // hears of everything that is left out
}

// Skip is a line, or with Line 0 a file, that is not imported. In a database, Line is the row's id.
type Skip struct {
	File   string
	Line   int64
	Reason string
}

// Source is the logs at one path.
type Source struct {
	// Account is what an export holds beside its lines, and nil for other formats.
	Account *Account

	format  format
	name    string
	path    string
	options Options

	files      []*textFile
	containers []*container
	done, size int64 // in bytes
	latest     int64
	passwords  []password // the latest
}

// container is a file that holds many buffers, of one or more networks.
type container struct {
	networks []string
	size     int64
	read     func(into map[string]int64) iter.Seq2[history.Record, error]
}

// Open finds the logs of a format at a path, which is a file or a folder at any level of its layout.
func Open(name, path string, options Options) (*Source, error) {
	if _, ok := formats[name]; !ok {
		return nil, fmt.Errorf("%q is not a format; choose one of %s", name, strings.Join(Formats(), ", "))
	}
	s, err := find(name, path, options)
	if err == nil && len(s.Networks()) == 0 {
		err = fmt.Errorf("found no %s logs (%s) in %s%s", name, s.format.layout, path, s.otherFormat())
	}
	return s, err
}

func find(name, path string, options Options) (*Source, error) {
	s := &Source{format: formats[name], name: name, path: path, options: options, latest: latestTime()}
	root, err := filepath.Abs(path) // The folders above a log name its network and buffer.
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(root); err != nil {
		return nil, err
	} else if info.IsDir() {
		root += string(filepath.Separator) // Follows it if it is a link.
	}
	return s, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.HasPrefix(entry.Name(), "._") { // macOS leaves those in copies.
			return err
		}
		return s.add(path)
	})
}

func (s *Source) add(path string) error {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		s.options.Skipped(Skip{path, 0, "a link that leads nowhere"})
		return nil
	case err != nil:
		return err
	case info.IsDir():
		s.options.Skipped(Skip{path, 0, "a link to a folder, which must be imported by itself"})
		return nil
	case !info.Mode().IsRegular():
		return nil
	}
	plain, isLog := plainName(filepath.ToSlash(path))
	if isLog && s.format.name != nil {
		if file, ok := s.format.name(plain); ok {
			file.path, file.size = path, info.Size()
			s.files = append(s.files, &file)
			return nil
		}
	} else if s.format.container != nil {
		if added, err := s.format.container(s, path); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		} else if added {
			s.containers[len(s.containers)-1].size = info.Size()
			return nil
		}
	}
	if strings.Contains(filepath.Base(path), ".log") || strings.Contains(filepath.Base(path), ".weechatlog") {
		s.options.Skipped(Skip{path, 0, "not named as the log of a channel or a conversation"})
	}
	return nil
}

// otherFormat returns a hint at the format that does fit the source's path, if any does.
func (s *Source) otherFormat() string {
	quiet := s.options
	quiet.Skipped = func(Skip) {}
	var fitting []string
	for _, name := range Formats() {
		other, err := find(name, s.path, quiet)
		if name == s.name || err != nil {
			continue
		}
		if len(other.containers) > 0 || len(other.files) > 0 && other.probe(other.files[:min(10, len(other.files))]) == nil {
			fitting = append(fitting, name)
		}
	}
	if len(fitting) == 0 {
		return ""
	}
	return "; it looks like the format " + strings.Join(fitting, " or ")
}

// Networks returns the names of the source's networks, each behind "USER/" where the layout has users.
func (s *Source) Networks() []string {
	names := map[string]bool{}
	for _, file := range s.files {
		names[file.network] = true
	}
	for _, c := range s.containers {
		for _, name := range c.networks {
			names[name] = true
		}
	}
	return slices.Sorted(maps.Keys(names))
}

// Find returns the one of [Source.Networks] that has this name, with or without its user.
func (s *Source) Find(name string) (string, error) {
	all := s.Networks()
	if slices.Contains(all, name) {
		return name, nil
	}
	found := slices.DeleteFunc(slices.Clone(all), func(network string) bool {
		return !strings.EqualFold(network, name) && !strings.HasSuffix(strings.ToLower(network), "/"+strings.ToLower(name))
	})
	if len(found) != 1 {
		return "", fmt.Errorf("%s has %d networks called %s; its networks are %s", s.path, len(found), name, strings.Join(all, ", "))
	}
	return found[0], nil
}

// Progress returns how much has been read, from 0 to 1.
func (s *Source) Progress() float64 { return min(1, float64(s.done)/float64(max(1, s.size))) }

// Read returns the lines of some networks in batches, for the networks of lurker that into names for
// them. It first makes sure that every file is of the format. A batch is valid until the next.
func (s *Source) Read(into map[string]int64) (iter.Seq2[[]history.Record, error], error) {
	files := slices.DeleteFunc(slices.Clone(s.files), func(f *textFile) bool { return into[f.network] == 0 })
	if err := s.probe(files); err != nil {
		return nil, fmt.Errorf("%w%s", err, s.otherFormat())
	}
	several := slices.ContainsFunc(files, func(f *textFile) bool { return !f.isNamed(files[0].target) })
	if s.options.Buffer != "" && (several || len(s.containers) > 0) {
		return nil, fmt.Errorf("only the text logs of one buffer can be given another name, and %s holds more", s.path)
	}
	var parts []iter.Seq2[history.Record, error]
	for _, c := range s.containers { // First, since they know more about a line than text logs do.
		if slices.ContainsFunc(c.networks, func(name string) bool { return into[name] != 0 }) {
			parts, s.size = append(parts, c.read(into)), s.size+c.size
		}
	}
	for _, file := range files {
		s.size += file.size
	}
	return inBatches(append(parts, merge(s.chains(files, into)))), nil
}

func inBatches(parts []iter.Seq2[history.Record, error]) iter.Seq2[[]history.Record, error] {
	const mostLines, mostBytes = 8192, 4 << 20
	return func(yield func([]history.Record, error) bool) {
		var batch []history.Record
		bytes := 0
		for _, part := range parts {
			for record, err := range part {
				if err != nil {
					yield(nil, err)
					return
				}
				if batch, bytes = append(batch, record), bytes+len(record.Text); len(batch) == mostLines || bytes > mostBytes {
					if !yield(batch, nil) {
						return
					}
					batch, bytes = batch[:0], 0
				}
			}
		}
		if len(batch) > 0 {
			yield(batch, nil)
		}
	}
}
