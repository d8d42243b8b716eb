package main

import (
	"fmt"
	"math"
	"runtime"
	"slices"
	"strconv"
	"strings"
)

// A unit follows a number in a table.
type unit string

const (
	rateUnit    unit = ""
	latencyUnit unit = " ms"
	memoryUnit  unit = " MB"
	cpuUnit     unit = " µs"
	shareUnit   unit = " %"
	filesUnit   unit = " files"
	bytesUnit   unit = " B"
)

// lead says how many times better a is than b.
func (u unit) lead(a, b float64) float64 {
	if u == rateUnit {
		return a / b
	}
	return b / a
}

func (u unit) show(value float64) string {
	if math.IsInf(value, 1) {
		return errCutOff.Error()
	}
	return number(value) + string(u)
}

// A figure is one measurement of one contestant.
type figure struct {
	name    string
	unit    unit
	value   float64
	atTenth float64 // zero if it was measured only once
	wrong   error
}

type result struct {
	name    string
	figures []figure
}

func (r result) figure(name string) (figure, bool) {
	i := slices.IndexFunc(r.figures, func(f figure) bool { return f.name == name })
	if i < 0 {
		return figure{}, false
	}
	return r.figures[i], true
}

func heading(chat *script, corpusName string) string {
	if chat.msgids {
		corpusName += " with msgids"
	}
	return fmt.Sprintf("%s lines of %s in %d channels, on %s.\n"+
		"Times are medians over loopback. A dash marks what a bouncer doesn't offer.\n"+
		"Searches are for %q (common), %q (rare), %q and %q.\n",
		number(float64(len(chat.lines))), corpusName, len(chat.channels), hardware(),
		chat.terms.common.text, chat.terms.rare.text, chat.terms.phrase.text, chat.terms.prefix.text+"*")
}

func hardware() string {
	return fmt.Sprintf("%d cores of %s", runtime.NumCPU(), procField("/proc/cpuinfo", "model name"))
}

func report(results []result) string {
	var rows []string
	var faults string
	columns := []string{""}
	for _, r := range results {
		columns = append(columns, r.name)
		for _, f := range r.figures {
			if !slices.Contains(rows, f.name) {
				rows = append(rows, f.name)
			}
			if f.wrong != nil {
				faults += fmt.Sprintf("- %s, %s: %v\n", r.name, f.name, f.wrong)
			}
		}
	}

	totals, growth := [][]string{columns}, [][]string{columns}
	var peers []result
	if results[0].name == subject {
		peers = results[1:]
	}
	for _, peer := range peers {
		totals[0] = append(slices.Clip(totals[0]), subject+" against "+peer.name)
	}
	for _, name := range rows {
		total := row(name, results, func(f figure) string { return f.unit.show(f.value) })
		for _, peer := range peers {
			total = append(total, comparison(name, results[0], peer))
		}
		totals = append(totals, total)
		if slices.ContainsFunc(results, func(r result) bool { f, _ := r.figure(name); return f.atTenth > 0 }) {
			growth = append(growth, row(name, results, func(f figure) string {
				if f.atTenth == 0 {
					return "failed"
				} else if math.IsInf(f.value+f.atTenth, 1) {
					return f.unit.show(f.atTenth) + " → " + f.unit.show(f.value)
				}
				return fmt.Sprintf("%s → %s%s (%.2f×)", number(f.atTenth), number(f.value), f.unit, f.value/f.atTenth)
			}))
		}
	}
	text := "\n## With all lines\n\n" + table(totals)
	if len(growth) > 1 {
		text += "\n## From a tenth of the lines to all\n\n" + table(growth)
	}
	if faults != "" {
		text += "\n## Wrong answers\n\n" + faults
	}
	return text
}

func row(name string, results []result, show func(figure) string) []string {
	cells := []string{name}
	for _, r := range results {
		switch f, measured := r.figure(name); {
		case !measured:
			cells = append(cells, "–")
		case f.wrong != nil:
			cells = append(cells, "wrong")
		default:
			cells = append(cells, show(f))
		}
	}
	return cells
}

// comparison is empty unless both gave the right answer.
func comparison(name string, own, peer result) string {
	ours, _ := own.figure(name)
	theirs, _ := peer.figure(name)
	if ours.value == 0 || theirs.value == 0 || ours.wrong != nil || theirs.wrong != nil {
		return ""
	}
	lead := ours.unit.lead(ours.value, theirs.value)
	if lead < 1 {
		return number(1/lead) + "× worse"
	}
	return number(lead) + "× better"
}

func table(rows [][]string) string {
	var text strings.Builder
	for i, cells := range rows {
		text.WriteString("| " + strings.Join(cells, " | ") + " |\n")
		if i == 0 {
			text.WriteString("|---" + strings.Repeat("|--:", len(cells)-1) + "|\n")
		}
	}
	return text.String()
}

// number shows three significant digits, or the whole part with its thousands marked.
func number(value float64) string {
	if value < 99.95 {
		return strconv.FormatFloat(value, 'g', 3, 64)
	}
	digits := strconv.FormatFloat(value, 'f', 0, 64)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}
