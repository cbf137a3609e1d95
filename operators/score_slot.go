package operators

import (
	"cmp"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/internal/observe"
	"github.com/windrowml/windrow/model"
)

// runningModel is a model with its scorer open. The last user to let go closes that.
type runningModel struct {
	version  string
	origin   modelOrigin
	scores   scoreColumn
	binding  *model.Binding
	scorer   boost.Scorer
	counters inputCounters
	gaps     *gapWatch
	// users counts the slots that hold the model, and the batches under way.
	users atomic.Int64
}

// modelOrigin is a model's file or its place in a store, and when it was made.
type modelOrigin struct {
	from    string
	created time.Time
}

func (m *runningModel) release() error {
	if m == nil || m.users.Add(-1) > 0 {
		return nil
	}
	return m.scorer.Close()
}

// slot holds the model that plays one role, or none. A swap never waits for a batch, nor a batch for a load.
type slot struct {
	log    *slog.Logger
	report *observe.Role

	mu      sync.Mutex
	current *runningModel
	// isOpen keeps the steps of opening and closing from being reported as swaps.
	isOpen bool
}

// acquire returns the model, or nil, which the caller gives to release.
func (s *slot) acquire() *runningModel {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.current != nil {
		s.current.users.Add(1)
	}
	return s.current
}

// release only logs a failure to close a model that has been replaced, as no row depends on it.
func (s *slot) release(m *runningModel) {
	if err := m.release(); err != nil {
		s.log.Warn("cannot close the scorer of an earlier model", modelVersion, m.version, "cause", err)
	}
}

// replace takes over the caller's use of next, and returns the slot's use of the old model.
func (s *slot) replace(next *runningModel) (old *runningModel) {
	s.mu.Lock()
	defer s.mu.Unlock()
	old, s.current = s.current, next
	s.announce()
	return old
}

func (s *slot) setOpen(isOpen bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.isOpen = isOpen
	s.announce()
}

func (s *slot) announce() {
	if m := cmp.Or(s.current, &runningModel{}); s.isOpen {
		s.report.Fill(m.version, m.origin.from, m.origin.created)
	}
}

func (s *slot) swap(next *runningModel) {
	old := s.replace(next)
	if next != nil {
		s.log.Info("scoring with a new model", modelVersion, next.version, "from", next.origin.from)
	} else if old != nil {
		s.log.Info("no longer scoring with a model", modelVersion, old.version)
	}
	s.release(old)
}

func (s *slot) refuse(from string, cause error) {
	s.report.Refused()
	if version := s.version(); version != "" {
		s.log.Warn("refused a new model, and kept the old", "from", from, "kept", version, "cause", cause)
	} else {
		s.log.Warn("refused a model", "from", from, "cause", cause)
	}
}

func (s *slot) version() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.current == nil {
		return ""
	}
	return s.current.version
}
