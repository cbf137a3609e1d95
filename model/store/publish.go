package store

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"github.com/windrowml/windrow/boost/format"
	"github.com/windrowml/windrow/model"
)

// DefaultKeep is the usual retention for [Store.Publish].
const DefaultKeep = 20

// Publish adds a version, whole or not at all. A refusal needs no model. The result's status tells what became of it:
// it is the verdict, or [Blocked]. A model that already serves is not added again, so a trainer that repeats its work
// after a crash does no harm.
//
// Retention then leaves the newest keep versions of each of three sorts: those that have served, the refused, and the
// rest. The serving version and the one to roll back to always stay, and with keep 0 everything does.
func (s *Store) Publish(ctx context.Context, m *model.Model, entry Entry, keep int) (Version, error) {
	version, content, err := newVersion(m, entry)
	if err != nil {
		return Version{}, s.named(err)
	}
	written := ""
	state, published, err := s.update(ctx, "publish", "", func(state *State, event *Event) error {
		if serving, ok := state.Serving(); ok && serving.SHA256 == version.SHA256 && entry.Verdict != Refused {
			event.Version = serving.Number
			return errUnchanged
		}
		if state.Last == 0 {
			if err := s.checkNew(ctx); err != nil {
				return err
			}
		}
		version.Number, version.Created = state.Last+1, event.Time
		if name := version.fileName(); m != nil && name != written {
			// A writer that took the number meanwhile may have swept the unfinished file away. The swap then fails too.
			if err := s.backend.Put(ctx, name, content); err == nil {
				written = name
			} else if !s.taken(ctx, version.Number) {
				return err
			}
		}
		event.Version, event.Reason = version.Number, state.add(version)
		state.retain(keep)
		return nil
	})
	if err == nil {
		s.sweep(ctx, state)
	}
	return published, err
}

func newVersion(m *model.Model, entry Entry) (Version, []byte, error) {
	entry.Reason = shorten(entry.Reason)
	v := Version{Status: entry.Verdict, Entry: entry}
	switch {
	case !slices.Contains([]Status{Promoted, Refused, Awaiting}, entry.Verdict):
		return v, nil, fmt.Errorf("the verdict must be %s, %s or %s, not %.40q", Promoted, Refused, Awaiting, entry.Verdict)
	case m == nil && entry.Verdict != Refused:
		return v, nil, errors.New("only a refusal can be recorded without a model")
	case m == nil:
		return v, nil, nil
	}
	content, err := m.MarshalBinary()
	if err == nil {
		_, err = model.Parse(content, format.Options{})
	}
	if err != nil {
		return v, nil, fmt.Errorf("the model cannot be stored: %w", err)
	}
	v.SHA256, v.Size = digest(content), len(content)
	v.ID = v.SHA256[:idDigits]
	return v, content, nil
}

func (s *Store) taken(ctx context.Context, number int) bool {
	_, state, err := s.readIndex(ctx)
	return err == nil && state.Last >= number
}

// checkNew refuses to start again at 1 among the files of a store that has lost its index, as sweeping would delete them.
func (s *Store) checkNew(ctx context.Context) error {
	names, err := s.backend.Names(ctx)
	if i := slices.IndexFunc(names, func(name string) bool { return fileNumber(name) > 1 }); i >= 0 && !s.taken(ctx, 1) {
		return fmt.Errorf("it holds %s but no index: restore the index, or move the files away to start again", names[i])
	}
	return err
}

// add returns the reason for blocking the version, if there is one.
func (s *State) add(v Version) (blocked string) {
	serving, serves := s.Serving()
	switch {
	case v.Verdict == Refused:
	case s.Hold != nil:
		v.Status, blocked = Blocked, "a rollback holds"
	case serves && v.Against != "" && v.Against != serving.ID:
		v.Status, blocked = Blocked, fmt.Sprintf("it was judged against %.40s, but %v serves", v.Against, serving)
	case v.Verdict == Promoted:
		s.Line = append(s.Line, v.Number)
	}
	s.Last, s.Versions = v.Number, append(s.Versions, v)
	return blocked
}

func (s *State) retain(keep int) {
	if keep <= 0 {
		return
	}
	sorts := map[Status]Status{Promoted: Promoted, RolledBack: Promoted, Refused: Refused, Awaiting: Awaiting, Blocked: Awaiting}
	needed := s.Line[max(0, len(s.Line)-2):]
	counts, dropped := map[Status]int{}, map[int]bool{}
	for _, v := range slices.Backward(s.Versions) {
		counts[sorts[v.Status]]++
		dropped[v.Number] = counts[sorts[v.Status]] > keep && !slices.Contains(needed, v.Number)
	}
	s.Versions = slices.DeleteFunc(s.Versions, func(v Version) bool { return dropped[v.Number] })
	s.Line = slices.DeleteFunc(s.Line, func(number int) bool { return dropped[number] })
}

var versionFile = regexp.MustCompile(`^(\d{6,10})-[0-9a-f]{12}` + regexp.QuoteMeta(model.Extension) + `$`)

// fileNumber returns 0 for a file that is not the store's own.
func fileNumber(name string) int {
	match := versionFile.FindStringSubmatch(name)
	if match == nil {
		return 0
	}
	number, _ := strconv.Atoi(match[1])
	return number
}

// sweep deletes what retention has dropped and what dead writers have left. What it cannot delete, the next one will.
func (s *Store) sweep(ctx context.Context, state State) {
	names, _ := s.backend.Names(ctx)
	for _, name := range names {
		number := fileNumber(name)
		if v, _ := state.Numbered(number); number >= 1 && number <= state.Last && name != v.fileName() {
			_ = s.backend.Delete(ctx, name)
		}
	}
}
