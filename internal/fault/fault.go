// Package fault defines errors that are safe to show to users. Each carries a code, which the
// front doors map to an MCP payload, an HTTP status or an IRC reply.
package fault

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"

	"github.com/mattn/go-sqlite3"
)

// Codes of calls that were wrong in themselves. A declined call has a kebab-case code of its own.
const (
	InvalidInput   = "invalid_input"
	Unauthorized   = "unauthorized"
	Forbidden      = "forbidden"
	UnknownNetwork = "unknown_network"
	NotFound       = "not_found"
	Conflict       = "conflict"
	Throttled      = "throttled"
	Unavailable    = "unavailable"
	Internal       = "error"
)

// Error is a failure with a code for programs and a message for people.
type Error struct {
	Code    string `json:"code"`
	Message string `json:"message"`
	// Declined marks a valid call that could not be carried out, an outcome that callers branch on.
	Declined bool           `json:"declined,omitempty"`
	Details  map[string]any `json:"details,omitempty"`
}

func (e *Error) Error() string { return e.Message }

// New returns an error with one of this package's codes.
func New(code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// Invalid returns an [InvalidInput] error.
func Invalid(format string, args ...any) *Error { return New(InvalidInput, format, args...) }

// Decline returns the error of a valid call that could not be carried out.
func Decline(code, format string, args ...any) *Error {
	e := New(code, format, args...)
	e.Declined = true
	return e
}

// With adds a detail for programs.
func (e *Error) With(key string, value any) *Error {
	if e.Details == nil {
		e.Details = map[string]any{}
	}
	e.Details[key] = value
	return e
}

// Is reports whether err has this code.
func Is(err error, code string) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.Code == code
}

// Public returns what a user may see of err. An error without a code is logged and hidden.
func Public(err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	if !errors.Is(err, context.Canceled) {
		slog.Error("internal error", "error", err)
	}
	if e, ok := errors.AsType[sqlite3.Error](err); ok && (e.Code == sqlite3.ErrFull || e.Code == sqlite3.ErrIoErr) {
		return New(Unavailable, "the server's disk is full or failing")
	}
	return New(Internal, "internal error; the server's log has the cause")
}

var statuses = map[string]int{
	Unauthorized:   http.StatusUnauthorized,
	Forbidden:      http.StatusForbidden,
	UnknownNetwork: http.StatusNotFound,
	NotFound:       http.StatusNotFound,
	Conflict:       http.StatusConflict,
	Throttled:      http.StatusTooManyRequests,
	Unavailable:    http.StatusServiceUnavailable,
	Internal:       http.StatusInternalServerError,
}

// HTTPStatus returns the status that fits the code.
func (e *Error) HTTPStatus() int {
	if status, ok := statuses[e.Code]; ok {
		return status
	}
	return http.StatusBadRequest
}
