package config

import (
	"os"
	"regexp"
	"testing"

	"github.com/spf13/pflag"

	"lurker/internal/rig"
)

const examplePath = "../../config.example.yaml"

func TestExampleExplainsEverySetting(t *testing.T) {
	example, err := os.ReadFile(examplePath)
	rig.Check(t, err)
	new(Config).settings().VisitAll(func(setting *pflag.Flag) {
		// A comment may cover several keys in a row.
		if !regexp.MustCompile(`(?m)^# .+\n(\w+:.*\n)*#?` + setting.Name + `:`).Match(example) {
			t.Errorf("config.example.yaml has no %s under a comment", setting.Name)
		}
	})
}

func TestExampleHoldsTheDefaults(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_DATA_HOME", t.TempDir()) // Copying the example must not move an instance's folder.
	example, err := os.ReadFile(examplePath)
	rig.Check(t, err)
	got, want := load(t, string(example)), load(t, "")
	want.File = got.File
	rig.Equal(t, got, want)
}
