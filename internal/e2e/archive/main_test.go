// Package archive drives import, export, backup and retention through the built binary.
package archive

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"lurker/internal/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

// nowhere is the address of a network that a test never connects.
const nowhere = "irc://127.0.0.1:1"

// boot starts the usual cast on a scripted server.
func boot(t *testing.T, flags ...string) (*rig.Bouncer, *rig.Server) {
	t.Helper()
	irc := rig.NewServer(t, rig.ServerConfig{Caps: "server-time message-tags"})
	return rig.Boot(t, irc.URL, flags...), irc
}

// chatter returns a WeeChat log, in UTC, in which otto says "WORD number N" once a second.
func chatter(word string, start time.Time, count int) string {
	var log strings.Builder
	for n := range count {
		fmt.Fprintf(&log, "%sZ\totto\t%s number %d\n", start.Add(time.Duration(n)*time.Second).UTC().Format(time.DateTime), word, n)
	}
	return log.String()
}

func daysAgo(days int) time.Time { return time.Now().AddDate(0, 0, -days) }

var stamp = regexp.MustCompile(`(?m)^\[.*?\] `)

// transcript returns the lines of ada's buffer at NETWORK/TARGET, without their times.
func transcript(p *rig.Product, place string) []string {
	return strings.Split(stamp.ReplaceAllString(p.Run("export", "ada", "-", "--text", place), ""), "\n")
}

// contents returns the bytes of each file under a folder.
func contents(t *testing.T, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	rig.Check(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			var content []byte
			content, err = os.ReadFile(path)
			files[path] = string(content)
		}
		return err
	}))
	return files
}
