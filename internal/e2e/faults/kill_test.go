package faults

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/pressly/goose/v3"

	"lurker/internal/rig"
)

// inRounds plays the rounds of a test, a few to a data folder, so that each also meets what the last has left.
func inRounds(t *testing.T, setUp func(*testing.T) (play func(word string, random *rand.Rand))) {
	const perFolder = 10
	for first := 0; first < *kills && !t.Failed(); first += perFolder {
		t.Run(fmt.Sprint("from round ", first), func(t *testing.T) {
			play := setUp(t)
			for round := first; round < min(first+perFolder, *kills); round++ {
				play(fmt.Sprint("round", round), rand.New(rand.NewPCG(uint64(round), 0)))
			}
		})
	}
}

// flood sends numbered lines until the connection breaks.
func (s *stage) flood(word string) {
	const most, step = 100_000, 50
	for n := 0; n < most && s.irc.Write(strings.Join(numbered(inTea, word, n, n+step), "\r\n")+"\r\n"); n += step {
		time.Sleep(time.Millisecond) // Commits of all sizes are to be hit.
	}
}

func TestKillDuringAFlood(t *testing.T) {
	t.Parallel()
	var allShown, allStored int
	inRounds(t, func(t *testing.T) func(string, *rand.Rand) {
		s := prepare(t, rig.ServerConfig{}).start()
		visitor := rig.NewVisitor(t, s.URL).LogIn("ada")
		return func(word string, random *rand.Rand) {
			client, tab := s.attach(word), s.openTab(visitor)
			client.Forget()
			var seen strings.Builder
			var running sync.WaitGroup
			running.Go(func() { s.flood(word) })
			running.Go(func() {
				for _, frame, err := tab.Read(t.Context()); err == nil; _, frame, err = tab.Read(t.Context()) {
					seen.Write(frame)
				}
			})
			client.AwaitN(1+random.IntN(1000), "PRIVMSG")
			polled := s.Call("recent_messages", "target", "#tea", "limit", 1).Raw
			s.Kill()
			running.Wait()

			count := stored(t, examine(t, s.DataDir), word)
			s.start() // By now the client has read all that was on its way.
			shown := countIn(polled+seen.String()+strings.Join(client.Seen("PRIVMSG"), "\n"), word)
			if shown == 0 || shown > count {
				t.Fatalf("%s: %d lines were shown, and %d are stored", word, shown, count)
			}
			rig.Equal(t, s.Search(word, "limit", 1), numbered("", word, count-1, count), "the last line that search finds")
			allShown, allStored = allShown+shown, allStored+count
		}
	})
	t.Logf("%d kills: %d lines shown, %d stored", *kills, allShown, allStored)
}

// awaitGrowth waits until a database's WAL has a size, or the process has ended. It polls far more often than
// the rig does, so as to catch a write in the act.
func awaitGrowth(process *rig.Process, file string, size int64) {
	for deadline := time.Now().Add(rig.Patience); !process.Exited() && time.Now().Before(deadline); time.Sleep(100 * time.Microsecond) {
		if info, err := os.Stat(file + "-wal"); err == nil && info.Size() >= size {
			return
		}
	}
}

func TestKillDuringAnImport(t *testing.T) {
	t.Parallel()
	const lines = 12_000
	var round, cutShort int
	inRounds(t, func(t *testing.T) func(string, *rand.Rand) {
		s := prepare(t, rig.ServerConfig{})
		return func(word string, random *rand.Rand) {
			round++
			var log strings.Builder
			for n, text := range numbered("", word, 0, lines) {
				fmt.Fprintf(&log, "%s\totto\t%s\n", time.Unix(int64(1e9+round*lines+n), 0).UTC().Format(time.DateTime), text)
			}
			command := []string{"import", "weechat", "ada", "net", s.WriteFile("irc.net.#tea.weechatlog", log.String()), "--timezone=UTC"}
			served := round%2 == 0 // Otherwise the command itself is the writer.
			if served {
				s.start()
			}
			importing := rig.Spawn(t, s.Command(command...))
			awaitGrowth(importing, s.historyFile(1), random.Int64N(1<<20))
			if served {
				s.Kill()
			}
			importing.End(os.Kill)

			if stored(t, examine(t, s.DataDir), word) < lines {
				cutShort++
			}
			s.Run(command...)
			rig.Equal(t, stored(t, s.historyFile(1), word), lines, "lines after importing again")
		}
	})
	t.Logf("%d kills: %d cut an import short", *kills, cutShort)
}

const (
	formatQuery  = `SELECT max(version_id) FROM goose_db_version`
	indexedQuery = `SELECT count(*) FROM search WHERE search MATCH 'old'`
)

// writeOldestHistory writes a history in the first format, with numbered lines in #tea.
func writeOldestHistory(t *testing.T, file string, lines int) {
	writeFile(t, file, "")
	db := open(t, file)
	defer db.Close()
	provider, err := goose.NewProvider(goose.DialectSQLite3, db, os.DirFS("../../../history/migrations"))
	rig.Check(t, err)
	_, err = provider.UpTo(t.Context(), 1)
	rig.Check(t, err)
	_, err = db.Exec(`INSERT INTO buffers (network, name, fold, kind, last_id) VALUES (1, '#tea', '#tea', 'channel', ?);
		WITH RECURSIVE series(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM series LIMIT ?)
		INSERT INTO messages (id, buffer, time, type, flags, nick, userhost, text, msgid, extra)
		SELECT n, 1, n, 0, 0, 'otto', '', 'old ' || (n - 1), '', '' FROM series`, lines, lines)
	rig.Check(t, err)
}

// awaitIndexing returns once some of the old lines are in the index.
func awaitIndexing(t *testing.T, file string) {
	db := open(t, file)
	defer db.Close()
	for count, deadline := 0, time.Now().Add(rig.Patience); count == 0 && time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		_ = db.QueryRow(indexedQuery).Scan(&count) // A migration may be in the way.
	}
}

func TestKillDuringAMigration(t *testing.T) {
	t.Parallel()
	const lines = 20_000
	var cutShort, halfIndexed int
	inRounds(t, func(t *testing.T) func(string, *rand.Rand) {
		s := prepare(t, rig.ServerConfig{})
		file := s.historyFile(1)
		return func(_ string, random *rand.Rand) {
			rig.Check(t, os.RemoveAll(filepath.Dir(file)))
			writeOldestHistory(t, file, lines)
			size := int64(len(files(t, filepath.Dir(file))["history.db"]))
			s.Launch()
			awaitGrowth(s.Process, file, random.Int64N(size)) // One migration rewrites the whole file.
			if random.IntN(2) == 0 {
				awaitIndexing(t, file)
			}
			s.Kill()

			left := examine(t, s.DataDir)
			rig.Equal(t, stored(t, left, "old"), lines)
			s.start()
			s.hear("new")
			rig.Equal(t, s.Search("new"), []string{"new"})
			s.Stop()
			migrated := examine(t, s.DataDir)
			rig.Equal(t, stored(t, migrated, "old"), lines)
			rig.Equal(t, query[int](t, migrated, indexedQuery), []int{lines}, "lines in the index")
			if query[int](t, left, formatQuery)[0] < query[int](t, migrated, formatQuery)[0] {
				cutShort++
			} else if query[int](t, left, indexedQuery)[0] < lines {
				halfIndexed++
			}
		}
	})
	t.Logf("%d kills: %d cut a migration short, and %d the indexing after it", *kills, cutShort, halfIndexed)
}

func TestKillWhileAFolderIsMade(t *testing.T) {
	t.Parallel()
	var cutShort int
	inRounds(t, func(t *testing.T) func(string, *rand.Rand) {
		return func(_ string, random *rand.Rand) {
			p := rig.New(t)
			first := rig.Spawn(t, p.Command("user", "list"))
			awaitGrowth(first, filepath.Join(p.DataDir, "lurker.db"), random.Int64N(200<<10))
			first.End(os.Kill)
			if _, err := os.Stat(filepath.Join(p.DataDir, "secret.key")); err != nil {
				cutShort++
			}
			examine(t, p.DataDir)
			p.Run("user", "list")
			examine(t, p.DataDir)
		}
	})
	t.Logf("%d kills: %d came before the folder was complete", *kills, cutShort)
}
