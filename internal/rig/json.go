package rig

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	"github.com/tidwall/gjson"
)

// JSON is a value to make assertions on. Paths are gjson's, such as `messages.#.text`.
type JSON struct {
	gjson.Result
	t      testing.TB
	origin string // names the value in a failure
}

// ParseJSON wraps text, which origin describes.
func ParseJSON(t testing.TB, origin, text string) JSON {
	t.Helper()
	if !gjson.Valid(text) {
		t.Fatalf("%s: not JSON: %s", clip(origin), clip(text))
	}
	return JSON{gjson.Parse(text), t, clip(origin)}
}

// At returns a part of the value.
func (j JSON) At(path string) JSON { return JSON{j.Get(path), j.t, j.origin + ": " + path} }

// Strings returns the array at path.
func (j JSON) Strings(path string) (values []string) {
	for _, value := range j.Get(path).Array() {
		values = append(values, value.String())
	}
	return values
}

// Texts returns the text of each message in a page.
func (j JSON) Texts() []string { return j.Strings("messages.#.text") }

// Want checks the value against a JSON pattern, made as by Sprintf. Objects may have more members than the pattern.
func (j JSON) Want(format string, args ...any) JSON {
	j.t.Helper()
	var pattern any
	text := fmt.Sprintf(format, args...)
	Check(j.t, json.Unmarshal([]byte(text), &pattern))
	if !j.Exists() || !matches(j.Value(), pattern) {
		j.t.Errorf("%s\n got %s\nwant %s", j.origin, clip(j.Raw), clip(text))
	}
	return j
}

// Lacks checks that nothing is at any of the paths.
func (j JSON) Lacks(paths ...string) JSON {
	j.t.Helper()
	for _, path := range paths {
		if j.Get(path).Exists() {
			j.t.Errorf("%s: unwanted %s in %s", j.origin, path, clip(j.Raw))
		}
	}
	return j
}

func matches(value, pattern any) bool {
	switch pattern := pattern.(type) {
	case map[string]any:
		object, ok := value.(map[string]any)
		for key, want := range pattern {
			if got, present := object[key]; !present || !matches(got, want) {
				return false
			}
		}
		return ok
	case []any:
		array, ok := value.([]any)
		return ok && slices.EqualFunc(array, pattern, matches)
	default:
		return value == pattern
	}
}
