package browser

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
)

var axeSource = sync.OnceValues(func() ([]byte, error) {
	root, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}").Output()
	if err != nil {
		return nil, err
	}
	return os.ReadFile(filepath.Join(strings.TrimSpace(string(root)), "webui/node_modules/axe-core/axe.min.js"))
})

// Preloading would fetch the style sheets again, which a strict policy forbids.
const runAxe = `axe.run({preload: false, resultTypes: ["violations"]}).then(({violations}) => violations
	.filter(v => v.impact === "serious" || v.impact === "critical")
	.flatMap(v => v.nodes.map(node => v.id + " at " + node.html + "\n" + node.failureSummary)))`

// CheckAccessibility reports each serious or critical finding of axe-core in the page as it is now.
func (p *Page) CheckAccessibility() {
	p.t.Helper()
	source, err := axeSource()
	if err != nil {
		stop := p.t.Skipf
		if os.Getenv("CI") != "" {
			stop = p.t.Fatalf
		}
		stop("axe-core is not installed (run `npm ci` in webui): %v", err)
	}
	// Colours are misjudged in the middle of a transition.
	p.AwaitJS("document.getAnimations().every(a => a.playState !== 'running' || a.effect.getTiming().iterations === Infinity)")
	for _, finding := range p.Eval(string(source) + "\n;" + runAxe).Array() {
		p.t.Errorf("%s: %s", p.URL(), finding)
	}
}

// CheckFits reports a page that is wider than the screen.
func (p *Page) CheckFits() {
	p.t.Helper()
	if excess := p.Eval("document.documentElement.scrollWidth - document.documentElement.clientWidth").Int(); excess > 0 {
		p.t.Errorf("%s is %d px wider than the screen", p.URL(), excess)
	}
}
