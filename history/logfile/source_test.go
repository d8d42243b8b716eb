package logfile_test

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"
	"unicode/utf8"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"lurker/history"
	"lurker/history/logfile"
	"lurker/internal/irctext"
	"lurker/internal/rig"
)

const masked = irctext.Masked

var berlin, _ = time.LoadLocation("Europe/Berlin")

// reading is all that a source gives to wren.
type reading struct {
	networks, lines, skipped []string
	records                  []history.Record
	account                  *logfile.Account
}

func read(format, path string) (got reading, err error) {
	source, err := logfile.Open(format, path, logfile.Options{Zone: berlin, Charset: charmap.Windows1252, Nicks: []string{"wren"},
		Skipped: func(skip logfile.Skip) {
			got.skipped = append(got.skipped, fmt.Sprintf("%s:%d %s", filepath.Base(skip.File), skip.Line, skip.Reason))
		}})
	if err != nil {
		return got, err
	}
	got.networks, got.account = source.Networks(), source.Account
	into := map[string]int64{}
	for _, name := range got.networks {
		into[name] = 1
	}
	batches, err := source.Read(into)
	if err != nil {
		return got, err
	}
	for batch, err := range batches {
		if err != nil {
			return got, err
		}
		for _, r := range batch {
			got.records, got.lines = append(got.records, r), append(got.lines, describe(r))
		}
	}
	return got, nil
}

func mustRead(t *testing.T, format, path string) reading {
	t.Helper()
	got, err := read(format, path)
	rig.Check(t, err)
	return got
}

// describe writes a record with its time in UTC, and without the year 2026.
func describe(r history.Record) string {
	what := r.Type.String() + " " + r.Text
	if !history.Chat.Has(r.Type) {
		what = strings.ReplaceAll((&history.Message{Type: r.Type, Text: r.Text, Extra: r.Extra}).Happening(), irctext.Reset, "")
	}
	line := fmt.Sprintf("%s %s %s %s", strings.TrimPrefix(r.Time.UTC().Format("2006-01-02 15:04:05.999"), "2026-"),
		r.Extra.StatusPrefix+r.Target, strings.TrimSuffix(r.Nick+"!"+r.Userhost, "!"), what)
	if r.Extra.Account != "" {
		line += " as " + r.Extra.Account
	}
	if r.MsgID != "" {
		line += " id=" + r.MsgID
	}
	if flags := (r.Flags &^ history.Unfinished).Names(); flags != nil {
		line += fmt.Sprint(" ", flags)
	}
	return line
}

func gzipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = io.WriteString(w, text)
	w.Close()
	return out.String()
}

func TestFilesAsPeopleHaveThem(t *testing.T) {
	ending := func(with string) func(string) string {
		return func(text string) string { return strings.ReplaceAll(text, "\n", with) }
	}
	encoded := func(encode func(string) (string, error)) func(string) string {
		return func(text string) string {
			text, err := encode(text)
			rig.Check(t, err)
			return text
		}
	}
	for name, change := range map[string]func(string) string{
		"CRLF":         ending("\r\n"),
		"CR":           ending("\r"),
		"CRCRLF":       ending("\r\r\n"),
		"blank lines":  ending("\n \n\n"),
		"BOM":          func(text string) string { return "\ufeff" + text },
		"no last LF":   strings.TrimSpace,
		"zeros":        func(text string) string { return strings.Replace(text, "\n", "\n\x00\x00\x00", 2) + "\x00\x00" },
		"legacy bytes": encoded(charmap.Windows1252.NewEncoder().String),
		"UTF-16":       encoded(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String),
		".1.gz":        gzipped,
		".zst":         func(text string) string { return string(zstd.EncodeTo(nil, []byte(text))) },
	} {
		for _, s := range samples {
			if strings.HasPrefix(name, ".") {
				s.path += name
			}
			got := mustRead(t, s.format, rig.Folder(t, s.path, change(s.text)))
			rig.Equal(t, got.lines, s.want, s.format, name)
			rig.Equal(t, got.skipped, nil, s.format, name)
		}
	}
}

func TestSuffixInCapitalsAndServerNotice(t *testing.T) {
	got := mustRead(t, "irssi", rig.Folder(t, "home/#tea.LOG", "--- Log opened Wed Mar 04 09:00:00 2026\n09:15 !irc.home.test Hello\n09:16 <otto> hi\n"))
	rig.Equal(t, got.lines, []string{"03-04 08:16:00 #tea otto message hi [toTheMinute]"})
	rig.Equal(t, got.skipped, []string{"#tea.LOG:2 it is a status line, and neither chat nor a known event"})
}

func TestSpacesAfterEventsChangeNothing(t *testing.T) {
	for _, s := range samples {
		got := mustRead(t, s.format, rig.Folder(t, s.path, strings.ReplaceAll(s.text, "\n", "  \n")))
		rig.Equal(t, strings.Fields(strings.Join(got.lines, " ")), strings.Fields(strings.Join(s.want, " ")), s.format)
	}
}

func TestBadLinesAreSkippedWithTheirPlace(t *testing.T) {
	got := mustRead(t, "znc", rig.Folder(t, "home/#tea/2026-03-04.log", "[09:15:00] <otto> one\r\n\r\n[09:1\r\n[09:15:02] <\r\n"+
		"[09:15:03] <otto> "+strings.Repeat("x", 200_000)+"\r\n[09:15:04] <otto> two\r\n[09:15:05] <ot",
		"home/#tea/2999-01-01.log", "[09:15:00] <otto> not yet\n"))
	rig.Equal(t, got.lines, []string{"03-04 08:15:00 #tea otto message one", "03-04 08:15:04 #tea otto message two"})
	rig.Equal(t, got.skipped, []string{
		"2026-03-04.log:3 it starts with no time in a known layout",
		"2026-03-04.log:4 it is cut off or malformed",
		"2026-03-04.log:5 it is longer than 64 KiB",
		"2026-03-04.log:7 it is cut off or malformed",
		"2999-01-01.log:1 its time is in the future; is the time zone right?",
	})
}

func TestDamagedGzipIsReadAsFarAsItGoes(t *testing.T) {
	whole := gzipped(samples[0].text)
	got := mustRead(t, "znc", rig.Folder(t, samples[0].path+".gz", whole[:len(whole)-4]))
	rig.Equal(t, got.lines, samples[0].want)
	rig.Equal(t, got.skipped, []string{"2026-03-04.log.gz:12 the file is damaged, and is read only up to there"})
}

func TestBzip2(t *testing.T) {
	packed, err := base64.StdEncoding.DecodeString("QlpoOTFBWSZTWYo/pZYAAAbbgAAQQABiNQAKAGCEACAAMUwAAQmjQ8UyeRC5HYBNKc1d438XckU4UJCKP6WW") // Go cannot write the format.
	rig.Check(t, err)
	got := mustRead(t, "znc", rig.Folder(t, "home/#tea/2026-03-04.log.bz2", string(packed)))
	rig.Equal(t, got.lines, []string{"03-04 08:15:00 #tea otto message hi"})
}

func TestDaylightSaving(t *testing.T) {
	var log string
	for _, wall := range []string{"03-30 01:59", "03-30 03:00", "10-26 01:59", "10-26 02:10", "10-26 02:50", "10-26 02:00", "10-26 02:59", "10-26 03:00"} {
		log += "2025-" + wall + ":00\totto\ttick\n"
	}
	var times []string
	for _, r := range mustRead(t, "weechat", rig.Folder(t, "irc.home.#tea.weechatlog", log)).records {
		times = append(times, r.Time.UTC().Format("15:04"))
	}
	rig.Equal(t, times, []string{"00:59", "01:00", "23:59", "00:10", "00:50", "01:00", "01:59", "02:00"})
}

func TestHexChatYears(t *testing.T) {
	for name, days := range map[string]string{
		"playback":              "2024-03-04 2024-01-10 2024-03-04",
		"playback of last year": "2024-03-04 2023-10-01 2023-12-24 2024-02-29 2024-03-04 2024-03-05",
		"a long silence":        "2024-03-04 2024-08-20 2024-09-15 2024-10-10",
		"a session of a year":   "2024-03-04 2024-04-01 2024-05-01 2024-06-01 2024-07-01 2024-12-20 2025-01-03 2025-02-01",
	} {
		log := "**** BEGIN LOGGING AT Mon Mar  4 09:00:00 2024\n"
		for day := range strings.FieldsSeq(days) {
			date, err := time.Parse(time.DateOnly, day)
			rig.Check(t, err)
			log += date.Format("Jan 02") + " 12:00:00 <otto>\ttick\n"
		}
		var got []string
		for _, r := range mustRead(t, "hexchat", rig.Folder(t, "home/#tea.log", log)).records {
			got = append(got, r.Time.Format(time.DateOnly))
		}
		rig.Equal(t, strings.Join(got, " "), days, name)
	}
}

func TestWeeChatMessagesOfSeveralLines(t *testing.T) {
	got := mustRead(t, "weechat", rig.Folder(t, "irc.home.#tea.weechatlog", tabs(`2026-03-04 09:15:00⇥otto⇥steps:
1. boil
⇥⇥steep
04.03.2026 09:16⇥pia⇥another layout
not otto's
2026-03-04 09:17:00⇥-->⇥una (u@host.test) has joined #tea
not una's
2026-03-04 09:18:00⇥otto⇥done
2026-03-04 09:1
2026-03-04 09:19:00⇥otto⇥bye
20`)))
	rig.Equal(t, got.lines, []string{"03-04 08:15:00 #tea otto message steps:", "03-04 08:15:00 #tea otto message 1. boil",
		"03-04 08:15:00 #tea otto message \t\tsteep", "03-04 08:17:00 #tea una!u@host.test joined",
		"03-04 08:18:00 #tea otto message done", "03-04 08:19:00 #tea otto message bye"})
	rig.Equal(t, len(got.skipped), 5)
}

func TestPasswordsStayOut(t *testing.T) {
	const opened = "--- Log opened Wed Mar 04 09:00:00 2026\n"
	for _, c := range []struct{ format, path, text, kept string }{
		{"znc", "home/nickserv/2026-03-04.log", "[09:15:00] <robin> REGISTER made-up-pw\n[09:15:01] -NickServ- The password is \x02made-up-pw\x02.\n", "is \x02" + masked},
		{"irssi", "home/#tea.log", opened + "09:15 [msg(nickserv)] identify wren made-up-pw\n09:16 -NickServ- wren: made-up-pw is wrong\n", "wren: " + masked},
		{"weechat", "irc.home.*sasl.weechatlog", "2026-03-04 09:15:00\twren\tset wren made-up-pw\n", ""},
		{"weechat", "irc.home.bouncerserv.weechatlog", "2026-03-04 09:15:00\twren\tsasl set-plain wren made-up-pw\n", ""},
		{"irssi", "home/_sasl.log", opened + "09:15 <wren> set wren made-up-pw\n09:15 <*sasl> Password has been set to [made-up-pw]\n", ""},
		{"irssi", "home/#tea.log", opened + "09:15 [msg(*status)] addserver host.test +6697 made-up-pw\n09:16 <*otto> a rank\n", "#tea otto message a rank"},
		{"weechat", "irc.home.#tea.weechatlog", strings.Repeat("2026-03-04 09:15:00\t--\tNotice(*sasl): it is made-up-pw\n", 3), ""},
		{"irssi", "home/#tea.log", opened + "09:15 -*sasl(znc@znc.in)- it is made-up-pw\n09:15 !*status it is made-up-pw\n", ""},
		{"irssi", "home/_wren.log", opened + "09:15 <wren> hello\n09:15 <_wren> a person\n", "_wren _wren message a person"},
	} {
		lines := strings.Join(mustRead(t, c.format, rig.Folder(t, c.path, c.text)).lines, "\n")
		rig.Omits(t, lines, "made-up-pw")
		rig.Equal(t, strings.Contains(lines, c.kept) && (c.kept != "" || lines == ""), true, c.path, "gives", lines)
	}
}

func TestMoreFilesThanCanBeOpen(t *testing.T) {
	var files []string
	for n := range 600 {
		files = append(files, fmt.Sprintf("irc.home.#c%d.weechatlog", n), "2026-03-04 09:00:00\totto\tone\n2026-03-05 09:00:00\totto\ttwo\n")
	}
	rig.Equal(t, len(mustRead(t, "weechat", rig.Folder(t, files...)).lines), 1200)
}

func TestWrongFormatNamesTheRightOne(t *testing.T) {
	for _, s := range samples {
		root := rig.Folder(t, s.path, s.text)
		for _, format := range logfile.Formats() {
			if alike := []string{"znc", "soju"}; format == s.format || slices.Contains(alike, format) && slices.Contains(alike, s.format) {
				continue
			}
			_, err := read(format, root)
			_, hint, _ := strings.Cut(fmt.Sprint(err), "it looks like the format")
			rig.Equal(t, strings.Contains(hint, s.format), true, s.format, "read as", format, "gives", err)
		}
	}
}

func TestRefusals(t *testing.T) {
	whole := zipped(t, "manifest.json", `{"format":"lurker-export","version":99}`)
	for _, c := range []struct{ format, path, text, want string }{
		{"znc", "home/#tea/2026-03-04.log", "[09:15:09 PM] <otto> hi\n", "2026-03-04.log:1: cannot be read as znc: it starts with no time in a known layout"},
		{"weechat", "irc.home.#tea.weechatlog", "04.03.2026 09:15\totto\thi\n", `"04.03.2026 09:15\totto\thi"`},
		{"irssi", "home/#tea.log", "09:15 <otto> hi\n", "no readable header before it gives the date"},
		{"hexchat", "home/#tea.log", "**** 开始记录于 3月 4 09:15:00 2026\n", "unknown language"},
		{"lurker", "ada.zip", whole, "version 99"},
		{"lurker", "ada.zip", whole[:len(whole)/2], "cut off or damaged"},
		{"mirc", "#tea.log", "", "choose one of hexchat, irssi"},
	} {
		_, err := read(c.format, rig.Folder(t, c.path, c.text))
		rig.Contains(t, fmt.Sprint(err), c.want)
	}
}

// checkRecords holds for whatever a source yields.
func checkRecords(t *testing.T, got reading) {
	for _, r := range got.records {
		rig.Check(t, r.Check())
		if line := describe(r); !utf8.ValidString(line) {
			t.Fatalf("%q is not UTF-8", line)
		}
	}
}

func FuzzTextLogs(f *testing.F) {
	for i, s := range samples {
		f.Add(uint8(i), s.text)
	}
	f.Fuzz(func(t *testing.T, which uint8, text string) {
		s := samples[int(which)%len(samples)]
		got, _ := read(s.format, rig.Folder(t, s.path, text))
		checkRecords(t, got)
		if all := strings.Join(got.lines, ""); !irctext.IsOneLine(all) {
			t.Fatalf("a line break in %q", all)
		}
	})
}

func FuzzArchives(f *testing.F) {
	f.Add(`{"format":"lurker-export","version":1,"networks":[{"name":"home","buffers":[{"id":1,"name":"#tea","kind":"channel"}]}]}`,
		`{"id":1,"buffer":1,"time":"2026-03-04T09:15:09Z","type":"mode","nick":"otto","modes":[{"mode":"+o","param":"pia"}]}`)
	f.Add(`{"export_format_version":2,"networks":[{"id":1,"name":"home"}]}`,
		`{"network_id":1,"target":"#tea","time":"2026-03-04T09:15:09Z","type":"kick","nick":"otto","extra":"{\"kicked\":\"pia\"}"}`)
	f.Fuzz(func(t *testing.T, manifest, messages string) {
		got, _ := read("lurker", rig.Folder(t, "a.zip", zipped(t, "manifest.json", manifest, "data.json", manifest, "messages.ndjson", messages)))
		checkRecords(t, got)
	})
}
