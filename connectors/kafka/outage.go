package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/windrowml/windrow/internal/observe"
)

// reminderInterval is how often a lasting problem is logged again.
const reminderInterval = 30 * time.Second

var errNoAnswer = errors.New("no answer")

// reminder spaces out the log lines about one problem.
type reminder struct{ last time.Time }

func (r *reminder) due() bool {
	if time.Since(r.last) < reminderInterval {
		return false
	}
	r.last = time.Now()
	return true
}

// outage follows one activity that may fail for a while, and says when to give up on it.
type outage struct {
	conn     connection
	activity string // completes "cannot ..."

	mu       sync.Mutex
	since    time.Time // zero while all is well
	cause    error     // of the last try that had more to say than a timeout
	reminder reminder
}

func (c connection) newOutage(activity string) *outage { return &outage{conn: c, activity: activity} }

// failed notes a try that failed, and returns an error if there should be no other.
func (o *outage) failed(began time.Time, cause error) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if cause = o.conn.security.advise(cause); permanent(cause) {
		return fmt.Errorf("kafka at %s: cannot %s: %w", o.conn, o.activity, cause)
	}
	if errors.Is(cause, context.DeadlineExceeded) {
		cause = cmp.Or(o.cause, errNoAnswer)
	}
	o.cause = cause
	if o.since.IsZero() {
		o.since = began
	}
	if time.Since(o.since) >= o.conn.retryTimeout {
		return fmt.Errorf("kafka at %s: cannot %s, gave up after %s (retry_timeout): %w", o.conn, o.activity, o.conn.retryTimeout, cause)
	}
	// A moment's trouble is usual: a topic is being created, or a leader or coordinator has moved.
	if time.Since(o.since) >= min(o.conn.retryTimeout/4, time.Second) && o.reminder.due() {
		o.conn.log.Warn("cannot "+o.activity+"; retrying", "brokers", o.conn.String(), "retry_timeout", o.conn.retryTimeout, "cause", cause)
	}
	return nil
}

func (o *outage) succeeded() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.conn.security.proven.Store(true)
	if o.reminder != (reminder{}) {
		o.conn.log.Info("can "+o.activity+" again", "brokers", o.conn.String())
	}
	o.since, o.cause, o.reminder = time.Time{}, nil, reminder{}
}

// retry calls try until it succeeds, fails for good or has failed for retry_timeout.
func (c connection) retry(ctx context.Context, activity string, try func(context.Context) error) error {
	o := c.newOutage(activity)
	defer awaitBrokers(observe.From(ctx))()
	for {
		began := time.Now()
		// Half the time, so that one dead connection does not use up all of it.
		tryCtx, cancel := context.WithTimeout(ctx, c.retryTimeout/2)
		err := try(tryCtx)
		cancel()
		if err == nil {
			o.succeeded()
			return nil
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err := o.failed(began, err); err != nil {
			return err
		}
		if err := sleep(ctx, retryPause); err != nil {
			return err
		}
	}
}

// unsuitable is a fault of a topic, a group or the cluster that waiting will not mend.
type unsuitable struct{ error }

// permanent reports whether the broker has refused something that waiting will not change.
func permanent(err error) bool {
	refusal, ok := errors.AsType[*kerr.Error](err)
	_, unfit := errors.AsType[unsuitable](err)
	return unfit || untrusted(err) || ok && !refusal.Retriable && !outOfGeneration(refusal) && !errors.Is(refusal, kerr.UnknownServerError)
}

// outOfGeneration reports whether the group has moved on, which joining it again mends.
func outOfGeneration(err error) bool {
	return errors.Is(err, kerr.RebalanceInProgress) || errors.Is(err, kerr.IllegalGeneration) || errors.Is(err, kerr.UnknownMemberID)
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
