// Package manual holds the pages under docs to the code, and to each other.
package manual

import (
	"go/ast"
	"go/constant"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"lurker/internal/rig"
)

var project = os.DirFS("../..")

func read(t *testing.T, name string) string {
	t.Helper()
	text, err := fs.ReadFile(project, name)
	rig.Check(t, err)
	return string(text)
}

// files returns the project's own files with an extension.
func files(t *testing.T, extension string) (names []string) {
	t.Helper()
	rig.Check(t, fs.WalkDir(project, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && slices.Contains([]string{".git", "bin", "dist", "node_modules", "testdata"}, entry.Name()) {
			return fs.SkipDir
		} else if path.Ext(name) == extension {
			names = append(names, name)
		}
		return err
	}))
	return names
}

// constants maps "folder.name" to its definitions. Functions may each have a constant of the same name.
type constants map[string][]ast.Expr

func readConstants(t *testing.T) constants {
	all := constants{}
	for _, name := range files(t, ".go") {
		if strings.HasSuffix(name, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, read(t, name), parser.SkipObjectResolution)
		rig.Check(t, err)
		for node := range ast.Preorder(file) {
			if declaration, ok := node.(*ast.GenDecl); ok && declaration.Tok == token.CONST {
				for _, spec := range declaration.Specs {
					for i, value := range spec.(*ast.ValueSpec).Values {
						key := path.Base(path.Dir(name)) + "." + spec.(*ast.ValueSpec).Names[i].Name
						all[key] = append(all[key], value)
					}
				}
			}
		}
	}
	return all
}

var units = map[string]int64{
	"": 1, "KiB": 1 << 10, "MiB": 1 << 20,
	"s": int64(time.Second), "min": int64(time.Minute), "h": int64(time.Hour), "days": int64(24 * time.Hour),
	"Second": int64(time.Second), "Minute": int64(time.Minute), "Hour": int64(time.Hour),
}

func (all constants) evaluate(folder string, e ast.Expr) constant.Value {
	switch e := ast.Unparen(e).(type) {
	case *ast.BasicLit:
		return constant.MakeFromLiteral(e.Value, e.Kind, 0)
	case *ast.SelectorExpr:
		return constant.MakeInt64(units[e.Sel.Name])
	case *ast.Ident:
		if definitions := all[folder+"."+e.Name]; definitions != nil {
			return all.evaluate(folder, definitions[0])
		}
	case *ast.BinaryExpr:
		x, y := all.evaluate(folder, e.X), all.evaluate(folder, e.Y)
		if e.Op == token.SHL {
			shift, _ := constant.Uint64Val(y)
			return constant.Shift(x, e.Op, uint(shift))
		}
		return constant.BinaryOp(x, e.Op, y)
	}
	return constant.MakeUnknown()
}

var (
	figure       = regexp.MustCompile(`(\d[\d,]*)(?: (KiB|MiB|s|min|h|days)\b)?`)
	constantName = regexp.MustCompile("`((\\w+)\\.\\w+)`")
)

func TestLimitsAreThoseOfTheCode(t *testing.T) {
	all, checked := readConstants(t), 0
	for row := range strings.Lines(read(t, "docs/limits.md")) {
		cells := strings.Split(row, "|")
		if len(cells) != 6 {
			continue
		}
		var stated []string
		for _, match := range figure.FindAllStringSubmatch(cells[2]+cells[3], -1) {
			number, _ := strconv.ParseInt(strings.ReplaceAll(match[1], ",", ""), 10, 64)
			stated = append(stated, strconv.FormatInt(number, 10), strconv.FormatInt(number*units[match[2]], 10))
		}
		for _, name := range constantName.FindAllStringSubmatch(cells[4], -1) {
			checked++
			if !slices.ContainsFunc(all[name[1]], func(e ast.Expr) bool { return slices.Contains(stated, all.evaluate(name[2], e).String()) }) {
				t.Errorf("%s is gone, or has none of the values in: %s", name[1], row)
			}
		}
	}
	if checked < 100 {
		t.Errorf("only %d constants were found in the table", checked)
	}
}
