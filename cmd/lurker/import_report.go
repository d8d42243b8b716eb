package main

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/term"

	"lurker/history"
	"lurker/history/logfile"
)

// importReport gathers what an import has to say at its end.
type importReport struct {
	verbose  bool
	zone     *time.Location
	networks map[int64]string

	notes                      []string
	skippedLines, skippedFiles int
	byReason                   map[string]*skips
}

type skips struct {
	count int
	first []string
}

func printLine(format string, args ...any) {
	fmt.Println(strings.Map(printable, fmt.Sprintf(format, args...)))
}

func (r *importReport) note(format string, args ...any) {
	r.notes = append(r.notes, fmt.Sprintf(format, args...))
}

func (r *importReport) skip(skip logfile.Skip) {
	const shown = 5
	place := skip.File
	if skip.Line == 0 {
		r.skippedFiles++
	} else {
		place = fmt.Sprint(place, ":", skip.Line)
		r.skippedLines++
	}
	if r.verbose { // At once, so that memory stays flat.
		printLine("%s: %s", place, skip.Reason)
		return
	}
	if r.byReason == nil {
		r.byReason = map[string]*skips{}
	}
	group := cmp.Or(r.byReason[skip.Reason], new(skips))
	if r.byReason[skip.Reason], group.count = group, group.count+1; group.count <= shown {
		group.first = append(group.first, place)
	}
}

func (r *importReport) print(tallies []*history.Tally, dryRun bool) error {
	slices.SortFunc(tallies, func(a, b *history.Tally) int {
		return cmp.Or(strings.Compare(r.networks[a.NetworkID], r.networks[b.NetworkID]), strings.Compare(a.Target, b.Target))
	})
	added, known := 0, 0
	const minute = "2006-01-02 15:04 MST"
	if err := printTable("NETWORK\tBUFFER\tFIRST\tLAST\tNEW\tTHERE ALREADY", tallies, func(t *history.Tally) []any {
		added, known = added+t.Added, known+t.Known
		return []any{r.networks[t.NetworkID], t.Target, t.First.In(r.zone).Format(minute), t.Last.In(r.zone).Format(minute), t.Added, t.Known}
	}); err != nil {
		return err
	}
	for _, reason := range slices.Sorted(maps.Keys(r.byReason)) {
		group := r.byReason[reason]
		printLine("")
		printLine("Skipped %d: %s", group.count, reason)
		for _, place := range group.first {
			printLine("  %s", place)
		}
		if more := group.count - len(group.first); more > 0 {
			printLine("  and %d more; --verbose lists them", more)
		}
	}
	printLine("")
	for _, note := range r.notes {
		printLine("%s", note)
	}
	verb := "Imported"
	if dryRun {
		verb = "Dry run: would import"
	}
	printLine("%s %s into %s; %d there already; skipped %s and %s.", verb, counted(added, "line"), counted(len(tallies), "buffer"),
		known, counted(r.skippedLines, "line"), counted(r.skippedFiles, "file"))
	return nil
}

func counted(count int, noun string) string {
	if count != 1 {
		noun += "s"
	}
	return fmt.Sprint(count, " ", noun)
}

// progressBar redraws one line of a terminal. Anywhere else it draws nothing.
type progressBar struct {
	terminal *os.File
	start    time.Time
}

func newProgressBar(file *os.File) progressBar {
	if !term.IsTerminal(int(file.Fd())) {
		return progressBar{}
	}
	bar := progressBar{file, time.Now()}
	bar.show(0)
	return bar
}

func (b progressBar) show(done float64) {
	const width = 30
	if b.clear(); b.terminal == nil {
		return
	}
	fmt.Fprintf(b.terminal, "[%-*s] %3.0f%%", width, strings.Repeat("=", int(done*width)), 100*done)
	if spent := time.Since(b.start); spent > 2*time.Second && done > 0 {
		fmt.Fprintf(b.terminal, "  %v left", time.Duration(float64(spent)*(1-done)/done).Round(time.Second))
	}
	fmt.Fprint(b.terminal, "\r")
}

func (b progressBar) clear() {
	if b.terminal != nil {
		fmt.Fprint(b.terminal, "\x1b[K")
	}
}
