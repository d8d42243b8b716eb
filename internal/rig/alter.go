package rig

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// Alteration replaces a text that stands once in a source file.
type Alteration struct {
	File     string // relative to the test's folder
	Old, New string
}

// PanicAfter has the statements after a text panic when a condition holds.
func PanicAfter(file, text, condition string) Alteration {
	return Alteration{file, text, text + "\nif " + condition + ` { panic("sabotage") }`}
}

// BuildAltered is [Build] from changed source, so that the program needs no hooks for tests. It also adds files, each
// named by where it would stand.
func BuildAltered(name string, added map[string]string, alterations []Alteration, flags ...string) (string, error) {
	dir, err := os.MkdirTemp(buildDir, "overlay-")
	if err != nil {
		return "", err
	}
	overlay := map[string]string{}
	for place, source := range added {
		overlay[place] = source
	}
	for i, a := range alterations {
		from, isAltered := overlay[a.File]
		if !isAltered {
			from = a.File
		}
		source, err := os.ReadFile(from)
		if err != nil {
			return "", err
		} else if strings.Count(string(source), a.Old) != 1 {
			return "", fmt.Errorf("%s must have %q exactly once", a.File, a.Old)
		}
		overlay[a.File] = filepath.Join(dir, fmt.Sprint(i, ".go"))
		if err := os.WriteFile(overlay[a.File], []byte(strings.Replace(string(source), a.Old, a.New, 1)), 0o600); err != nil {
			return "", err
		}
	}
	index, _ := json.Marshal(Object("Replace", overlay)) // Strings always marshal.
	if err := os.WriteFile(filepath.Join(dir, "index.json"), index, 0o600); err != nil {
		return "", err
	}
	return Build(name, append(flags, "-overlay", filepath.Join(dir, "index.json"))...)
}
