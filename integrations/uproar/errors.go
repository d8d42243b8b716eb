package uproar

import (
	"errors"
	"math"
	"time"

	"lurker/integrations/uproar/api"
	"lurker/internal/fault"
)

// patience is how long a caller is kept waiting for a budget, as for IRC's pacing.
const patience = 20 * time.Second

// explain says why a link does not work, and what to do about it.
func explain(err error) string {
	switch failure := api.Failure(err); {
	case failure.IsRevoked():
		return "Uproar does not take the bot's token; regenerate it there, and link the bot with its new URL"
	case failure.IsPaused():
		return "the bot is paused on Uproar"
	}
	return err.Error()
}

// declined turns the failure of a request into what its caller branches on.
func declined(err error) error {
	failure, ok := errors.AsType[*api.Error](err)
	if !ok {
		return err
	}
	var problem *fault.Error
	switch {
	case failure.IsLimit():
		problem = fault.Decline("rate-limited", "%s; nothing more was sent", failure.Text)
	case failure.IsUncertain():
		problem = fault.Decline("no-reply", "%v; a write may have been carried out, and is not repeated", failure)
	case failure.Status == 0 || failure.IsRevoked():
		problem = fault.Decline("not-connected", "%s", explain(failure))
	default:
		problem = fault.Decline("refused", "%v", failure).With("status", failure.Status).With("text", failure.Text)
	}
	if failure.RetryAfter > 0 {
		return problem.With("retry_after", math.Ceil(failure.RetryAfter.Seconds()))
	}
	return problem
}
