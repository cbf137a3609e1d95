package monitor

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"slices"

	"github.com/windrowml/windrow/model/drift"
)

// The stored form is one byte, the format, and then storedMonitor as a gob. So the names of the fields that it reaches
// must never change.
const format = 1

type storedMonitor struct {
	// Meaning holds the settings without which the tracks would be misread.
	Meaning string
	Tally   tally
	// Tracks are gobs of their own, so that those of idle versions need not be encoded again.
	Tracks [][]byte
}

type storedTrack struct {
	Role, Version string
	LastRow       int64
	IsPending     bool

	Target target
	Pairs  pairs
	Losses []byte

	Sources           []source
	Counts            counts
	Baseline, Profile []byte
}

var errMalformed = errors.New("the monitor's state is malformed")

func encode(to []byte, value any) ([]byte, error) {
	buffer := bytes.NewBuffer(to)
	err := gob.NewEncoder(buffer).Encode(value)
	return buffer.Bytes(), err
}

func decode(data []byte, value any) error {
	if err := gob.NewDecoder(bytes.NewReader(data)).Decode(value); err != nil {
		return fmt.Errorf("%w: %w", errMalformed, err)
	}
	return nil
}

func (m *Monitor) meaning() string {
	var columns []string
	for _, index := range []int{m.Label, m.Roles[0].Prediction} {
		if index >= 0 {
			columns = append(columns, m.Schema.Field(index).Name)
		}
	}
	return fmt.Sprintf("%q %q %q %q", columns, m.Task, m.Classes, m.Features)
}

// Save returns all that the monitor has seen.
func (m *Monitor) Save() ([]byte, error) {
	stored := storedMonitor{Meaning: m.meaning(), Tally: m.tally}
	for _, t := range m.tracks {
		if t.saved == nil {
			var err error
			if t.saved, err = t.encode(); err != nil {
				return nil, err
			}
		}
		stored.Tracks = append(stored.Tracks, t.saved)
	}
	return encode([]byte{format}, stored)
}

func (t *track) encode() ([]byte, error) {
	s := storedTrack{Role: t.role, Version: t.version, LastRow: t.lastRow, IsPending: t.isPending}
	var qualityErr, featuresErr error
	if q := t.quality; q != nil {
		s.Target, s.Pairs = q.target, q.last(q.rows())
		s.Losses, qualityErr = q.losses.MarshalBinary()
	}
	if f := t.features; f != nil {
		if s.Sources, s.Counts = f.sources, f.counts; f.baseline != nil {
			s.Baseline, featuresErr = f.baseline.MarshalBinary()
		} else {
			s.Profile, featuresErr = f.profile.MarshalBinary()
		}
	}
	if err := errors.Join(qualityErr, featuresErr); err != nil {
		return nil, err
	}
	return encode(nil, s)
}

// Restore goes on from what Save returned, as far as the settings and the columns are still the same.
func (m *Monitor) Restore(state []byte) error {
	switch {
	case len(state) == 0 || state[0] == 0:
		return errMalformed
	case state[0] > format:
		return fmt.Errorf("the monitor's state has format %d, and %w", state[0], drift.ErrNewer)
	}
	var stored storedMonitor
	if err := decode(state[1:], &stored); err != nil {
		return err
	}
	m.tally, m.tracks = stored.Tally, nil
	for _, data := range stored.Tracks {
		var s storedTrack
		if err := decode(data, &s); err != nil {
			return err
		}
		if stored.Meaning != m.meaning() || !m.findSources(s.Sources) {
			m.warnOnce("the settings or the columns have changed, so the windows start empty")
			continue
		}
		t := &track{role: s.Role, version: s.Version, lastRow: s.LastRow, isPending: s.IsPending}
		if err := errors.Join(m.restoreQuality(t, s), m.restoreFeatures(t, s)); err != nil {
			return err
		}
		m.tracks = append(m.tracks, t)
	}
	return nil
}

func (m *Monitor) findSources(sources []source) bool {
	for i := range sources {
		found := m.Schema.FieldIndices(sources[i].Column)
		if len(found) != 1 {
			return false
		}
		sources[i].index = found[0]
	}
	return true
}

func (m *Monitor) restoreQuality(t *track, s storedTrack) error {
	if s.Target.Task == "" {
		return nil
	}
	if p := s.Pairs; p.Outputs < 0 || p.Outputs > mostValues || len(p.Predictions) != p.Outputs*len(p.Labels) || p.Outputs == 0 && len(p.Labels) > 0 {
		return errMalformed
	}
	t.quality = m.newQuality(s.Target)
	t.quality.pairs = s.Pairs
	return t.quality.losses.UnmarshalBinary(s.Losses)
}

func (m *Monitor) restoreFeatures(t *track, s storedTrack) error {
	if len(s.Sources) == 0 {
		return nil
	}
	f := m.newFeatures()
	t.features, f.sources = f, s.Sources
	if s.Baseline != nil {
		f.baseline = &drift.Baseline{}
		if err := f.baseline.UnmarshalBinary(s.Baseline); err != nil || f.baseline.Inputs() == len(f.sources) {
			return err
		}
		return errMalformed
	}
	profile, err := drift.UnmarshalProfile(s.Profile)
	if err != nil {
		return err
	}
	f.setProfile(profile)
	f.counts = s.Counts
	if len(f.Alarms) != len(f.watched) || slices.ContainsFunc(f.Blocks, func(b block) bool { return len(b.Counts) != f.bins }) {
		return errMalformed
	}
	return nil
}
