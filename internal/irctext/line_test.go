package irctext

import (
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"time"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"gopkg.in/irc.v4"

	"lurker/internal/rig"
)

func TestParse(t *testing.T) {
	line, err := Parse(` @a=x\sy\:;b  :otto!o@h  privmsg  #tea  :one` + "\rQUIT :two")
	rig.Check(t, err)
	rig.Equal(t, line, &irc.Message{
		Tags: irc.Tags{"a": "x y;", "b": ""}, Prefix: &irc.Prefix{Name: "otto", User: "o", Host: "h"},
		Command: "PRIVMSG", Params: []string{"#tea", "one QUIT :two"},
	})
	for _, bad := range []string{"", " ", "@", "@a=b ", "@a=b :x", ":x", ":x ", "\x00",
		"@a @b PRIVMSG #tea :x", ":x :y PRIVMSG #tea :x", "PRIVMSG\t#tea :x"} {
		_, err := Parse(bad)
		rig.Equal(t, errors.Is(err, ErrMalformed), true, bad)
	}
}

func TestDecode(t *testing.T) {
	for raw, want := range map[string]string{
		"päivä":                     "päivä",
		"p\xe4iv\xe4 \x80":          "päivä €",
		"caf\xe9":                   "café",
		"PRIVMSG #a :語\xe8\xaa":     "PRIVMSG #a :語",
		"PRIVMSG #sää :caf\xe9":     "PRIVMSG #sää :café",
		"PRIVMSG #s\xe4\xe4 :語 :-)": "PRIVMSG #sää :語 :-)",
	} {
		rig.Equal(t, Decode([]byte(raw), charmap.Windows1252), want)
	}
}

// readAll returns each line's command, or its error.
func readAll(source io.Reader, limit int) (results []string) {
	for reader := NewReader(source, limit, charmap.Windows1252); ; {
		switch line, err := reader.Next(); {
		case errors.Is(err, io.EOF):
			return results
		case err != nil:
			results = append(results, err.Error())
		default:
			results = append(results, strings.Join(append([]string{line.Command}, line.Params...), "|"))
		}
	}
}

func TestReaderGoesOnAfterABadLine(t *testing.T) {
	input := "ONE\r\n\r\n" + strings.Repeat("x", 100) + " QUIT\r\nTWO a\n@a=b \nTHREE\r\nCUT SHO"
	rig.Equal(t, readAll(strings.NewReader(input), 32), []string{"ONE", "line too long", "TWO|a", "malformed line", "THREE"})
}

func TestReaderTakesLinesUpToItsLimit(t *testing.T) {
	for size := 1; size <= 200; size++ {
		word, want := strings.Repeat("X", size), ErrTooLong.Error()
		if size < 128 {
			want = word
		}
		rig.Equal(t, readAll(strings.NewReader("ONE\n"+word+"\nTWO\n"), 128), []string{"ONE", want, "TWO"}, size)
	}
}

func FuzzReader(f *testing.F) {
	f.Add("@time=x;+a=\\n :otto!o@h PRIVMSG #tea :hi\r\n@a=b \nPING\n")
	f.Add(":\xff 001 \x00 :a\rb\n" + strings.Repeat("x", 200) + "\n: :\n")
	f.Fuzz(func(t *testing.T, input string) {
		results := readAll(strings.NewReader(input), 64)
		for _, result := range results {
			if !IsOneLine(result) || !utf8.ValidString(result) {
				t.Errorf("read %q", result)
			}
		}
		rig.Equal(t, readAll(iotest.OneByteReader(strings.NewReader(input)), 64), results, "byte by byte")
	})
}

func TestFormatTimeFollowsItsLayout(t *testing.T) {
	for _, at := range []time.Time{{}, time.Unix(1_800_000_000, 7_999_999), time.Unix(-1, 999_999_999).In(time.FixedZone("", 5*3600))} {
		if got, want := FormatTime(at), at.UTC().Format(TimeLayout); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
