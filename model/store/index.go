package store

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
)

const (
	indexFormat   = 1
	maxIndexBytes = 64 << 20
	// maxNumber keeps a number shorter than a model_version, and within an int everywhere.
	maxNumber = 1<<31 - 2
)

var sha256Digits = regexp.MustCompile(`^[0-9a-f]{64}$`)

type storedIndex struct {
	Format int `json:"format"`
	State
}

func encodeIndex(state State) ([]byte, error) {
	if err := state.check(); err != nil {
		return nil, err
	}
	data, err := json.Marshal(storedIndex{indexFormat, state})
	if len(data) >= maxIndexBytes {
		return nil, errors.New("the index would be over the limit of 64 MiB: keep fewer versions")
	}
	return append(data, '\n'), err
}

// decodeIndex takes nil for an empty store.
func decodeIndex(data []byte) (State, error) {
	if data == nil {
		return State{}, nil
	}
	if len(data) > maxIndexBytes {
		return State{}, errors.New("the index is over the limit of 64 MiB")
	}
	var index storedIndex
	err := json.Unmarshal(data, &index) // it goes on past a field of another type, so a newer format is still seen
	switch {
	case index.Format > indexFormat:
		return State{}, fmt.Errorf("the index has format %d, and this Windrow reads up to %d: upgrade it", index.Format, indexFormat)
	case err == nil && index.Format < 1:
		return State{}, errors.New("the index is not that of a model store")
	case err == nil:
		err = index.check()
	}
	if err != nil {
		return State{}, fmt.Errorf("the index is damaged: %w", err)
	}
	return index.State, nil
}

// check holds what the rest of the package relies on, not least that a file's name is only digits.
func (s State) check() error {
	if s.Last < 0 || s.Last > maxNumber {
		return fmt.Errorf("the last number, %d, is out of range", s.Last)
	}
	before := 0
	for _, v := range s.Versions {
		switch {
		case v.Number <= before || v.Number > s.Last:
			return fmt.Errorf("version %d is out of order", v.Number)
		case !slices.Contains([]Status{Promoted, Refused, Awaiting, Blocked, RolledBack}, v.Status):
			return fmt.Errorf("version %d has the status %.40q", v.Number, v.Status)
		case v.ID == "" && v.Status == Refused:
		case !sha256Digits.MatchString(v.SHA256) || v.ID != v.SHA256[:idDigits]:
			return fmt.Errorf("version %d has no proper checksum", v.Number)
		}
		before = v.Number
	}
	for _, number := range s.Line {
		if v, _ := s.Numbered(number); v.Status != Promoted {
			return fmt.Errorf("version %d is in line to serve, but is not listed as promoted", number)
		}
	}
	return nil
}
