package manual

import (
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	link        = regexp.MustCompile(`\]\(([^):#\s]*)(?:#([^)\s]+))?\)`)
	code        = regexp.MustCompile("(?s)```.*?```")
	anchor      = regexp.MustCompile(`(?m)^#+ (.+)|<a id="([^"]+)">`)
	punctuation = regexp.MustCompile(`[^\pL\pN _-]`)
)

func anchors(page string) (names []string) {
	for _, match := range anchor.FindAllStringSubmatch(page, -1) {
		names = append(names, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(match[1]+match[2]), ""), " ", "-"))
	}
	return names
}

func TestLinksLeadSomewhere(t *testing.T) {
	for _, name := range files(t, ".md") {
		for _, match := range link.FindAllStringSubmatch(code.ReplaceAllString(read(t, name), ""), -1) {
			target := name
			if match[1] != "" {
				target = path.Join(path.Dir(name), match[1])
			}
			if _, err := fs.Stat(project, target); err != nil {
				t.Errorf("%s links to %s, which is not there", name, target)
			} else if match[2] != "" && !slices.Contains(anchors(read(t, target)), match[2]) {
				t.Errorf("%s links to #%s in %s, which has no such heading", name, match[2], target)
			}
		}
	}
}

func TestTheReadmeListsEveryPage(t *testing.T) {
	for _, name := range files(t, ".md") {
		if path.Dir(name) == "docs" && !strings.Contains(read(t, "README.md"), "]("+name+")") {
			t.Errorf("README.md does not link to %s", name)
		}
	}
}
