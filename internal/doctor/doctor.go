// Package doctor examines an instance, running or not, and says how to mend what is wrong. It mends nothing.
package doctor

import (
	"context"
	"fmt"

	"lurker/internal/config"
	"lurker/internal/control"
)

// Level is how bad a finding is.
type Level string

// A warning is something that works, but is unsafe or will stop working.
const (
	OK      Level = "ok"
	Warning Level = "warn"
	Failure Level = "FAIL"
)

// Finding is the outcome of one check.
type Finding struct {
	Level   Level
	Subject string
	Text    string
	Mend    string // empty if all is well
}

// Examine runs every check on what [config.Load] has returned. It reports each finding at once, since a
// large history takes minutes.
func Examine(ctx context.Context, settings *config.Config, loadErr error, report func(Finding)) {
	of := func(name string) subject { return subject{name, report} }
	if loadErr != nil {
		of("settings").fail("Correct it in the file, variable or flag that sets it. The other checks need the settings.", "%v", loadErr)
		return
	} else if settings.File == "" {
		of("settings").ok("no file; defaults, variables and flags")
	} else {
		of("settings").ok("%s", settings.File)
	}
	running := control.Running(settings.DataDir)
	hasInstance := checkFolder(of("folder"), settings.DataDir)
	checkCertificates(of("certificate"), settings)
	if running {
		checkServer(ctx, of("server"), settings)
	} else {
		checkAddressesAreFree(of("server"), settings)
	}
	checkExposure(of("server"), settings)
	checkPublicURL(ctx, of("public URL"), settings, running)
	if hasInstance {
		checkPermissions(of("permissions"), settings.DataDir)
		checkDisk(of("disk"), settings.DataDir)
		checkDatabases(ctx, of("database"), of("secret key"), settings)
	}
}

// subject reports the findings on one thing.
type subject struct {
	name   string
	report func(Finding)
}

func (s subject) ok(format string, args ...any) {
	s.report(Finding{OK, s.name, fmt.Sprintf(format, args...), ""})
}

func (s subject) warn(mend, format string, args ...any) {
	s.report(Finding{Warning, s.name, fmt.Sprintf(format, args...), mend})
}

func (s subject) fail(mend, format string, args ...any) {
	s.report(Finding{Failure, s.name, fmt.Sprintf(format, args...), mend})
}
