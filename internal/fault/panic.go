package fault

import (
	"log/slog"
	"runtime/debug"
)

// ErrPanicked is what [Contain] makes of a panic.
var ErrPanicked = New(Internal, "internal error; the server's log has the cause")

// Contain runs work, and logs a panic in it instead of ending the process. It belongs at the top of each
// goroutine that works for one user, so that a bug which their data sets off harms no other.
func Contain(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			logPanic(cause)
			err = ErrPanicked
		}
	}()
	return work()
}

// Survive is [Contain] for a function that has nobody to return an error to: `defer fault.Survive()`.
func Survive() {
	if cause := recover(); cause != nil {
		logPanic(cause)
	}
}

func logPanic(cause any) {
	slog.Error("recovered from a panic", "cause", cause, "stack", string(debug.Stack()))
}
