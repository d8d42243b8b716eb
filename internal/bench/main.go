// Bench measures IRC bouncers from the outside. It plays an IRC network on
// loopback, pours the same chat into lurker, ZNC and any other bouncer in turn,
// times their reads, and prints Markdown tables. It needs Linux's /proc.
// Run it with -help for the flags and for how to add a bouncer.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"regexp"
	"runtime/debug"
	"strings"
	"syscall"
	"time"
)

func main() {
	log.SetFlags(log.Ltime)
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	var peers []contestant
	how := sampling{duration: time.Second / 2}
	installedZNC, _ := exec.LookPath("znc")
	lurker := flag.String("lurker", "bin/lurker", "lurker's `binary`; empty leaves it out")
	znc := flag.String("znc", installedZNC, "ZNC's `binary`; empty leaves it out")
	corpusFile := flag.String("corpus", "", "`file` of nick TAB text lines, gzipped or not (default: generated chat)")
	lines := flag.Int("lines", 1_000_000, "how many lines to send, with -users to all of them together; the corpus repeats as needed")
	seed := flag.Uint64("seed", 1, "seed of the generated chat and the msgids")
	msgids := flag.Bool("msgid", false, "tag each line with a random msgid")
	wide := flag.Bool("wide", false, "also time lurker's odd searches, other tools, pages and commands, and a crowded account")
	users := flag.Int("users", 0, "instead of all that, time one lurker that holds this `many` users")
	busy := flag.Duration("busy", 30*time.Second, "how long those users chat; they idle for longer first")
	flag.Func("only", "time only the reads whose names match this `regexp`", func(value string) (err error) {
		how.only, err = regexp.Compile(value)
		return err
	})
	flag.Func("peer", "another bouncer, as `NAME=COMMAND`; repeatable\n"+peerHelp, func(value string) error {
		name, command, _ := strings.Cut(value, "=")
		if name == "" || command == "" {
			return errors.New("want NAME=COMMAND")
		}
		if name == subject {
			return fmt.Errorf("%s is the name of the bouncer that the peers are compared with", subject)
		}
		peers = append(peers, contestant{name: name, start: startPeer(command)})
		return nil
	})
	flag.Parse()
	if flag.NArg() > 0 {
		return fmt.Errorf("unexpected argument %q", flag.Arg(0))
	}

	var contestants []contestant
	if *lurker != "" {
		contestants = append(contestants, contestant{name: subject, start: startLurker(*lurker), wide: *wide})
	}
	if *znc != "" {
		contestants = append(contestants, contestant{name: "ZNC", start: startZNC(*znc)})
	}
	contestants = append(contestants, peers...)
	if len(contestants) == 0 {
		return errors.New("nothing to measure: give -lurker, -znc or -peer")
	}

	source, err := openCorpus(*corpusFile, *seed)
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if *users > 0 {
		debug.SetGCPercent(2000) // This program's own collections would be the slowest hundredth of the reads.
		figures, err := measureUsers(ctx, *lurker, source, *users, *lines, *busy)
		fmt.Print(usersHeading(*users, *lines, source.name), report([]result{{subject, figures}}))
		return err
	}
	chat, err := newScript(source, *lines, time.Now())
	if err != nil {
		return err
	}
	chat.msgids, chat.seed = *msgids, *seed

	var results []result
	var failures []error
	for _, c := range contestants {
		figures, err := measure(ctx, c, chat, how)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", c.name, err))
		}
		for _, f := range figures {
			if f.wrong != nil && c.name == subject {
				failures = append(failures, fmt.Errorf("%s: %s: %w", c.name, f.name, f.wrong))
			}
		}
		results = append(results, result{c.name, figures})
	}
	fmt.Print(heading(chat, source.name), report(results))
	return errors.Join(failures...)
}
