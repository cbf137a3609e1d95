package serve

import (
	"fmt"
	"net/http"
)

// statusHungUp is what proxies record when the client has left. Only the metrics see it.
const statusHungUp = 499

var (
	errHungUp     = refusef(statusHungUp, "the client hung up while its request was waiting")
	errQueueFull  = refusef(http.StatusTooManyRequests, "too many requests are waiting to be scored")
	errMemoryFull = refusef(http.StatusTooManyRequests, "too many large requests are under way")
	errTimeout    = refusef(http.StatusServiceUnavailable, "the request was not scored within the server's timeout")
	errNoModel    = refusef(http.StatusServiceUnavailable, "the store has no model yet")
)

// refusal is an error that is meant for the client. It is never logged, as it may quote the request.
type refusal struct {
	status  int
	message string
}

func (r *refusal) Error() string { return r.message }

func refusef(status int, format string, args ...any) error {
	return &refusal{status, fmt.Sprintf(format, args...)}
}

func badRequestf(format string, args ...any) error {
	return refusef(http.StatusBadRequest, format, args...)
}

// badValue names a row, which counts from 1, and a column unless that is empty.
func badValue(row int, column string, cause error) error {
	if column == "" {
		return badRequestf("row %d: %v", row, cause)
	}
	return badRequestf("row %d, column %q: %v", row, column, cause)
}
