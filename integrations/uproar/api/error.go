package api

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"lurker/internal/irctext"
)

// Error is a request that has failed.
type Error struct {
	Status     int // 0 if no answer came
	Text       string
	RetryAfter time.Duration
	// Sent is set if no answer came to a request that may have reached Uproar.
	Sent bool
}

func (e *Error) Error() string {
	if e.Status == 0 {
		return "no answer from Uproar: " + e.Text
	}
	return fmt.Sprintf("Uproar says: %s (%d)", e.Text, e.Status)
}

var errMalformed = &Error{Text: "what came back is not of the documented form", Sent: true}

// Failure returns the [Error] in err, or an empty one.
func Failure(err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	return new(Error)
}

// Limited returns the error of a request that has to wait too long for its budget.
func Limited(wait time.Duration) *Error {
	return &Error{Status: http.StatusTooManyRequests, Text: "rate limit reached", RetryAfter: wait}
}

// IsLimit reports whether the request was turned away for coming too soon, and may be repeated.
func (e *Error) IsLimit() bool { return e.Status == http.StatusTooManyRequests }

// IsRevoked reports whether Uproar does not take the token.
func (e *Error) IsRevoked() bool { return e.Status == http.StatusUnauthorized }

// IsPaused reports whether the bot has been paused.
func (e *Error) IsPaused() bool {
	return e.Status == http.StatusForbidden && strings.Contains(e.Text, "paused")
}

// IsShutOut reports whether nothing will work until the bot's owner acts.
func (e *Error) IsShutOut() bool { return e.IsRevoked() || e.IsPaused() }

// IsUncertain reports whether the request may have been carried out all the same.
func (e *Error) IsUncertain() bool { return e.Sent || e.Status >= http.StatusInternalServerError }

func (e *Error) isSlowmode() bool { return strings.Contains(e.Text, "slowmode") }

// refusal reads the body of an error.
func refusal(status int, header http.Header, body string) *Error {
	var said struct {
		Error      string  `json:"error"`
		RetryAfter float64 `json:"retry_after"`
	}
	_ = json.Unmarshal([]byte(body), &said) // A proxy's page leaves the status to speak.
	announced, _ := strconv.Atoi(header.Get("Retry-After"))
	const longest = 28 * 24 * 60 * 60 // of a timeout
	return &Error{
		Status: status, Text: irctext.Truncate(irctext.OneLine(cmp.Or(said.Error, http.StatusText(status))), 300),
		RetryAfter: time.Duration(min(max(said.RetryAfter, float64(announced)), longest) * float64(time.Second)),
	}
}
