package main

import (
	"crypto/rand"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"lurker/internal/rig"
)

var (
	importLines  = flag.Int("import.lines", 1_000_000, "how many lines BenchmarkImport takes; the corpus repeats as needed")
	importCorpus = flag.String("import.corpus", "", "`file` of nick TAB text lines, gzipped or not (default: generated chat)")
)

// BenchmarkImport gives the same chat to a running server live, as ZNC's and WeeChat's logs, and as an export.
// It reports the rate, the peak memory of the server and of the command, and how long a live line waited at most.
//
//	make build && LURKER_BIN=$PWD/bin/lurker go test ./internal/bench -tags sqlite_fts5 -run '^$' -bench Import -benchtime 1x
func BenchmarkImport(b *testing.B) {
	source, err := openCorpus(*importCorpus, 1)
	rig.Check(b, err)
	chat := pastChat{source.remarks, *importLines}
	znc := chat.write(b, "home/%s/%s.log", "[15:04:05] ", "<%s> %s\n")
	weechat := chat.write(b, "irc.home.%s.weechatlog%.0s", time.DateTime+"\t", "%s\t%s\n")
	archive := filepath.Join(b.TempDir(), "export.zip")
	imported, known := fmt.Sprintf("Imported %d lines", chat.lines), fmt.Sprintf("; %d there already", chat.lines)

	b.Run("live", func(b *testing.B) {
		s := newImportStage(b)
		s.measure(b, func() { chat.say(s) })
	})
	b.Run("znc", func(b *testing.B) {
		newImportStage(b).command(b, imported, "import", "znc", "ada", "net", znc, "--timezone=UTC")
	})
	b.Run("weechat", func(b *testing.B) {
		s := newImportStage(b)
		args := []string{"import", "weechat", "ada", "net", weechat, "--timezone=UTC"}
		b.Run("first", func(b *testing.B) { s.command(b, imported, args...) })
		b.Run("again", func(b *testing.B) { s.command(b, known, args...) })
		b.Run("export", func(b *testing.B) { s.command(b, "", "export", "ada", archive) })
		b.Run("retention", func(b *testing.B) { s.command(b, "Deleted", "retention", "set", "ada", "net", "1d") })
	})
	b.Run("archive", func(b *testing.B) {
		newImportStage(b).command(b, "Imported", "import", "lurker", "ada", "net", archive)
	})
}

// pastChat is a line every ten seconds until yesterday, in the busy channels by turns.
type pastChat struct {
	remarks []remark
	lines   int
}

func (c pastChat) each(visit func(at time.Time, channel string, said remark)) {
	const step = 10 * time.Second
	start := time.Now().UTC().Truncate(24 * time.Hour).Add(-step * time.Duration(c.lines))
	for i := range c.lines {
		visit(start.Add(step*time.Duration(i)), fmt.Sprintf("#chat%02d", i%busyChannels), c.remarks[i%len(c.remarks)])
	}
}

// write logs the chat into a new folder. The formats take the channel and the date, and the nick and the text.
func (c pastChat) write(b *testing.B, nameFormat, timeLayout, lineFormat string) string {
	dir, today, logs := b.TempDir(), "", map[string][]byte{}
	flush := func() {
		for channel, log := range logs {
			path := filepath.Join(dir, fmt.Sprintf(nameFormat, channel, today))
			rig.Check(b, os.MkdirAll(filepath.Dir(path), 0o700))
			file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
			rig.Check(b, err)
			_, err = file.Write(log)
			rig.Check(b, err)
			rig.Check(b, file.Close())
		}
		clear(logs)
	}
	c.each(func(at time.Time, channel string, said remark) {
		if day := at.Format(time.DateOnly); day != today {
			flush()
			today = day
		}
		logs[channel] = fmt.Appendf(at.AppendFormat(logs[channel], timeLayout), lineFormat, said.nick, said.text)
	})
	flush()
	return dir
}

// say sends the chat from the network, and waits until it is stored.
func (c pastChat) say(s *importStage) {
	var lines []byte
	c.each(func(_ time.Time, channel string, said remark) {
		if lines = fmt.Appendf(lines, ":%s!u@h PRIVMSG %s :%s\r\n", said.nick, channel, said.text); len(lines) > 64<<10 {
			s.irc.Write(string(lines))
			lines = lines[:0]
		}
	})
	s.irc.Write(string(lines) + ":otto!u@h PRIVMSG wren :done\r\n")
	s.AwaitText("otto", "done")
}

// importStage is a running server with no history.
type importStage struct {
	*rig.Bouncer
	irc    *rig.Server
	server *exec.Cmd
}

func newImportStage(b *testing.B) *importStage {
	var channels []string
	for i := range busyChannels {
		channels = append(channels, fmt.Sprintf("#chat%02d", i))
	}
	irc := rig.NewServer(b, rig.ServerConfig{})
	s := &importStage{Bouncer: rig.Prepare(b, irc.URL, "--join", strings.Join(channels, ",")), irc: irc}
	s.Env = append(s.Env, "LURKER_LOG_LEVEL=info")
	s.server = s.Command("serve", "--listen", s.Addr)
	s.AwaitHealthy(rig.Spawn(b, s.server))
	s.AwaitJoined(channels[len(channels)-1])
	return s
}

func (s *importStage) measure(b *testing.B, work func()) {
	if b.N > 1 {
		b.Fatal("each step changes the history, so run it with -benchtime 1x")
	}
	b.ResetTimer()
	work()
	b.StopTimer()
	b.ReportMetric(float64(*importLines)/b.Elapsed().Seconds(), "lines/s")
	b.ReportMetric(peakMemory(s.server), "server-MB")
}

// command measures a command, whose output must hold want.
func (s *importStage) command(b *testing.B, want string, args ...string) {
	s.measure(b, func() {
		cmd, peak, wait := s.Command(args...), 0.0, time.Duration(0)
		process := rig.Spawn(b, cmd)
		// The exit status has a peak too, but Linux starts it at this process's own.
		for tick := 1; !process.Exited(); tick++ {
			time.Sleep(10 * time.Millisecond)
			if peak = max(peak, peakMemory(cmd)); tick%25 == 0 {
				wait = max(wait, s.timeLiveLine())
			}
		}
		rig.Equal(b, process.Wait(), 0, process.Output())
		rig.Contains(b, process.Output(), want)
		b.ReportMetric(peak, "command-MB")
		b.ReportMetric(float64(wait.Milliseconds()), "wait-ms")
	})
}

func (s *importStage) timeLiveLine() time.Duration {
	sent, text := time.Now(), rand.Text()
	s.irc.Send(":pia PRIVMSG wren :" + text)
	for !slices.Contains(s.Call("recent_messages", "target", "pia", "limit", 1).Texts(), text) {
		time.Sleep(5 * time.Millisecond)
	}
	return time.Since(sent)
}

func peakMemory(cmd *exec.Cmd) (megabytes float64) {
	field := procField(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid), "VmHWM")
	kilobytes, _ := strconv.ParseFloat(strings.TrimSuffix(field, " kB"), 64)
	return kilobytes / 1024
}
