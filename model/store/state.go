package store

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// ErrNoVersion is the cause when a store lacks the version that was asked for, or has none that serves.
var ErrNoVersion = errors.New("no such version")

// State is a store at one moment. The zero value is an empty store.
type State struct {
	// Last is the highest number that has been given out.
	Last int `json:"last"`
	// Line has the numbers of the versions that have served and can be rolled back to, and last that of the one that serves.
	Line []int `json:"line,omitempty"`
	// Hold is the rollback that has not been released, if any.
	Hold *Event `json:"hold,omitempty"`
	// Versions and History run from the oldest to the newest. History has the last 200 changes.
	Versions []Version `json:"versions,omitempty"`
	History  []Event   `json:"history,omitempty"`
}

// Event is one change of a store.
type Event struct {
	// ID is random. By it a writer knows its own change.
	ID   string    `json:"id"`
	Time time.Time `json:"time"`
	// Action is "publish", "promote", "reject", "rollback" or "release".
	Action string `json:"action"`
	// Version is the number of the version that was published or rejected, and otherwise of the one that then served.
	Version int `json:"version"`
	// Reason is that of a person, or the store's own for blocking a version.
	Reason string `json:"reason,omitempty"`
}

// Serving returns the version that scorers use.
func (s State) Serving() (Version, bool) { return s.inLine(1) }

// Previous returns the version that a rollback would go to.
func (s State) Previous() (Version, bool) { return s.inLine(2) }

func (s State) inLine(fromEnd int) (Version, bool) {
	if len(s.Line) < fromEnd {
		return Version{}, false
	}
	return s.Numbered(s.Line[len(s.Line)-fromEnd])
}

// Challenger returns the version for shadow and canary scoring: the newest that was published for approval, as long as
// it awaits that, is newer than the serving one, and no rollback holds.
func (s State) Challenger() (Version, bool) {
	serving, _ := s.Serving()
	for _, v := range slices.Backward(s.Versions) {
		if v.Verdict == Awaiting {
			if v.Status == Awaiting && v.Number > serving.Number && s.Hold == nil {
				return v, true
			}
			break
		}
	}
	return Version{}, false
}

// Numbered returns the version with a number.
func (s State) Numbered(number int) (Version, bool) {
	if i, found := s.place(number); found {
		return s.Versions[i], true
	}
	return Version{}, false
}

func (s State) place(number int) (int, bool) {
	return slices.BinarySearchFunc(s.Versions, number, func(v Version, number int) int { return v.Number - number })
}

func (s State) setStatus(number int, status Status) {
	if i, found := s.place(number); found {
		s.Versions[i].Status = status
	}
}

// Find returns a version by its number, by its model_version, or as "serving". Of several with one model_version it
// takes the one that serves, or else the newest.
func (s State) Find(name string) (Version, error) {
	name = strings.ToLower(strings.TrimSpace(name))
	serving, serves := s.Serving()
	switch {
	case serves && (name == "serving" || name == serving.ID):
		return serving, nil
	case name == "serving":
		return Version{}, fmt.Errorf("%w: none has been promoted", ErrNoVersion)
	case len(name) == idDigits:
		for _, v := range slices.Backward(s.Versions) {
			if v.ID == name {
				return v, nil
			}
		}
		return Version{}, fmt.Errorf("%w: %q", ErrNoVersion, name)
	}
	number, err := strconv.Atoi(strings.TrimPrefix(name, "v"))
	if err != nil {
		return Version{}, fmt.Errorf("%w: %.40q is neither a number nor the 12 digits of a model_version", ErrNoVersion, name)
	}
	v, found := s.Numbered(number)
	switch {
	case found:
		return v, nil
	case number >= 1 && number <= s.Last:
		return v, fmt.Errorf("%w: retention has dropped version %d", ErrNoVersion, number)
	case s.Last == 0:
		return v, fmt.Errorf("%w: the store is empty", ErrNoVersion)
	}
	return v, fmt.Errorf("%w: %d; the newest is %d", ErrNoVersion, number, s.Last)
}
