package logfile

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"lurker/history"
	"lurker/internal/irctext"
)

const maxLine = 64 << 10

// textFile is a text log of one buffer.
type textFile struct {
	path    string
	size    int64
	network string
	target  string
	day     time.Time // if its name has one
	start   time.Time // of its first line, once it has been probed
}

// parser reads the lines of one file, in order, each into a blank record.
type parser func(line string, r *history.Record) error

var logSuffix = regexp.MustCompile(`((?i)\.(?:weechat)?log)(?:[.-][\d-]+)?(?:\.gz|\.zst|\.bz2)?$`)

// plainName returns the path of a log without what rotation and compression have added to it.
func plainName(path string) (plain string, isLog bool) {
	name := filepath.Base(path)
	match := logSuffix.FindStringSubmatch(name)
	if match == nil {
		return path, false
	}
	return path[:len(path)-len(match[0])] + strings.ToLower(match[1]), true
}

func decompress(path string, file io.Reader) (io.ReadCloser, error) {
	switch filepath.Ext(path) {
	case ".gz":
		return gzip.NewReader(file)
	case ".bz2":
		return io.NopCloser(bzip2.NewReader(file)), nil
	case ".zst":
		decoder, err := zstd.NewReader(file, zstd.WithDecoderConcurrency(1))
		return decoder.IOReadCloser(), err
	}
	return io.NopCloser(file), nil
}

// counter adds what is read through it to a total.
type counter struct {
	io.Reader
	total *int64
}

func (c counter) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	*c.total += int64(n)
	return n, err
}

// textLine is a line of a file.
type textLine struct {
	number     int64
	text       []byte // nil if it is too long
	unfinished bool   // the file ends before it does
}

// eachLine calls visit for each line that is not blank.
func eachLine(text io.Reader, limit int, visit func(textLine) bool) error {
	lines := bufio.NewScanner(transform.NewReader(text, unicode.BOMOverride(transform.Nop)))
	lines.Buffer(nil, 2*limit)
	var tooLong, unfinished bool
	lines.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		size, line, err := bufio.ScanLines(data, atEOF)
		if size == 0 {
			line = data
		}
		if cr := bytes.IndexByte(bytes.TrimRight(line, "\r"), '\r'); cr >= 0 { // A line ending too.
			return cr + 1, line[:cr], nil
		} else if size > 0 {
			unfinished = size == len(line)
			return size, line, err
		} else if len(data) > limit {
			tooLong = true
			return len(data) - 1, nil, nil
		}
		return 0, nil, nil
	})
	for number := int64(1); lines.Scan(); number++ {
		// A crash leaves zeros, and joining files leaves their byte order marks.
		line := bytes.TrimPrefix(bytes.Trim(lines.Bytes(), "\x00\r\x1a"), []byte("\ufeff"))
		if tooLong || len(line) > limit {
			line, tooLong = nil, false
		} else if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		if !visit(textLine{number, line, unfinished}) {
			return nil
		}
	}
	return lines.Err()
}

// errDamaged is a compressed file that breaks off. The lines before that are good.
var errDamaged = errors.New("the file is damaged, and is read only up to there")

// parse calls visit with each line of a file, or with why it cannot be read. The record is reused.
func (s *Source) parse(f *textFile, done *int64, visit func(number int64, line string, r *history.Record, err error) bool) error {
	file, err := os.Open(f.path)
	if err != nil {
		return err
	}
	defer file.Close()
	var last int64
	text, err := decompress(f.path, counter{file, done})
	if err == nil {
		defer text.Close()
		parse, record := s.format.parser(f, &clock{zone: s.options.Zone}), new(history.Record)
		err = eachLine(text, maxLine, func(raw textLine) bool {
			if last, *record = raw.number, (history.Record{}); raw.text == nil {
				return visit(last, "", record, errTooLong)
			} else if raw.unfinished {
				record.Flags = history.Unfinished
			}
			line := irctext.Decode(raw.text, s.options.Charset)
			if !irctext.IsOneLine(line) {
				line = irctext.OneLine(line)
			}
			return visit(last, line, record, parse(line, record))
		})
	}
	if _, unreadable := errors.AsType[*os.PathError](err); err != nil && !unreadable {
		visit(last+1, "", nil, errDamaged)
		return nil
	}
	return err
}

// probe reads the start of each file, and fails if one is not of the format. One or two bad lines alone in
// a file prove nothing, as long as some other file is good.
func (s *Source) probe(files []*textFile) error {
	const giveUp, proof = 500, 3
	var doubt error
	anyGood := false
	for _, f := range files {
		var first error
		good, bad := 0, 0
		if err := s.parse(f, new(int64), func(number int64, line string, r *history.Record, err error) bool {
			switch {
			case err == nil:
				if good++; good == 1 {
					f.start = r.Time
				}
				return !f.learnTarget(r.Nick, line) && good < 20
			case errors.Is(err, errRemark) || errors.Is(err, errConsole):
				anyGood = true
			case !errors.Is(err, errNothing):
				if bad++; bad == 1 {
					first = fmt.Errorf("%s:%d: cannot be read as %s: %w: %.60q", f.path, number, s.name, err, line)
				}
			}
			return bad < giveUp
		}); err != nil {
			return err
		}
		if anyGood = anyGood || good > 0; good == 0 && bad >= proof {
			return first
		} else if doubt == nil {
			doubt = first
		}
	}
	if anyGood {
		return nil
	}
	return doubt
}

// Programs replace these in the names of files.
var withoutUnsafe = strings.NewReplacer(`/`, "_", `\`, "_", `|`, "_", `-`, "_", `*`, "_", `?`, "_", `:`, "_").Replace

func (f *textFile) isNamed(target string) bool {
	return strings.EqualFold(withoutUnsafe(target), withoutUnsafe(f.target))
}

// learnTarget takes the spelling of a conversation's name from its peer, and reports whether it is known.
func (f *textFile) learnTarget(nick, line string) bool {
	if module := "*" + nick; (f.isNamed(module) || f.isNamed(nick)) && strings.Contains(line, "<"+module+">") {
		f.target = module // of ZNC's. Its star is not in the file's name, and has been taken for a rank.
		return true
	}
	if f.isNamed(nick) {
		f.target = nick
		return true
	}
	return kindOf(f.target) == history.Channel
}

// readText yields the records of a file, and reports whether more are wanted.
func (s *Source) readText(f *textFile, log history.Log, yield func(history.Record, error) bool) bool {
	more, own := true, ""
	if len(s.options.Nicks) > 0 {
		own = s.options.Nicks[0]
	}
	err := s.parse(f, &s.done, func(number int64, _ string, r *history.Record, err error) bool {
		if err == nil {
			elsewhere := r.Target
			if r.Log = log; elsewhere != "" && !f.isNamed(elsewhere) {
				r.Target = elsewhere
			}
			own = nameSelf(r, own)
			err = s.complete(r)
		}
		if s.accept(err, f.path, number) {
			more = yield(*r, nil)
		}
		return more
	})
	if err != nil && more {
		yield(history.Record{}, err)
	}
	return more && err == nil
}

// nameSelf puts the user's nick where a client wrote "you", and returns their nick from here on.
func nameSelf(r *history.Record, own string) string {
	if r.Extra.Kicked == "" && r.Type == history.Kick {
		r.Extra.Kicked = own
	}
	if r.Nick == "" {
		if r.Nick = own; r.Type == history.Nick {
			return r.Extra.NewNick
		}
	}
	if r.Nick == own && history.Chat.Has(r.Type) {
		r.Flags |= history.Self
	}
	return own
}
