package drift

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
)

// The stored forms are JSON objects with a key "format".
const (
	adwinFormat    = 1
	profileFormat  = 1
	baselineFormat = 1
)

// ErrNewer is the cause when a stored form is from a later release.
var ErrNewer = errors.New("was written by a later release of Windrow")

func decode(data []byte, what string, newest int, dst any) error {
	var head struct {
		Format int `json:"format"`
	}
	err := json.Unmarshal(data, &head)
	switch {
	case err != nil:
	case head.Format > newest:
		return fmt.Errorf("the %s has format %d, and %w", what, head.Format, ErrNewer)
	case head.Format < 1:
		err = errors.New("it names no format")
	default:
		err = json.Unmarshal(data, dst)
	}
	if err != nil {
		return fmt.Errorf("the %s is malformed: %w", what, err)
	}
	return nil
}

type storedADWIN struct {
	Format    int      `json:"format"`
	Unchecked int      `json:"unchecked"`
	Buckets   []bucket `json:"buckets"`
}

// MarshalBinary returns the state, from which [ADWIN.UnmarshalBinary] goes on exactly.
func (a *ADWIN) MarshalBinary() ([]byte, error) {
	return json.Marshal(storedADWIN{adwinFormat, a.unchecked, a.buckets})
}

// UnmarshalBinary replaces the state, and keeps Delta.
func (a *ADWIN) UnmarshalBinary(data []byte) error {
	var s storedADWIN
	if err := decode(data, "drift detector's state", adwinFormat, &s); err != nil {
		return err
	}
	for i, b := range s.Buckets {
		isSized := b.Count > 0 && b.Count <= mostWidth && b.Count&(b.Count-1) == 0
		isPlaced := (i == 0 || b.Count <= s.Buckets[i-1].Count) && (i < bucketsPerSize || b.Count < s.Buckets[i-bucketsPerSize].Count)
		isBounded := b.Low <= b.High && max(-b.Low, b.High, math.Abs(b.Mean)/2) <= mostMagnitude &&
			b.Squares >= 0 && b.Squares <= 4*mostWidth*mostMagnitude*mostMagnitude
		if !isSized || !isPlaced || !isBounded {
			return fmt.Errorf("the drift detector's state is malformed at bucket %d", i+1)
		}
	}
	all := merged(s.Buckets)
	*a = ADWIN{Delta: a.Delta, buckets: s.Buckets, low: all.Low, high: all.High, unchecked: max(s.Unchecked, 0) % checkEvery}
	return nil
}

type storedProfile struct {
	Format  int            `json:"format"`
	Rows    float64        `json:"rows"`
	Columns []storedColumn `json:"columns"`
}

// MarshalBinary returns the stored form, which [UnmarshalProfile] reads.
func (p *Profile) MarshalBinary() ([]byte, error) {
	s := storedProfile{Format: profileFormat, Rows: p.rows}
	for _, c := range p.columns {
		s.Columns = append(s.Columns, c.stored)
	}
	return json.Marshal(s)
}

// UnmarshalProfile reads what [Profile.MarshalBinary] wrote, in this release or an earlier one.
func UnmarshalProfile(data []byte) (*Profile, error) {
	var s storedProfile
	if err := decode(data, "profile", profileFormat, &s); err != nil {
		return nil, err
	}
	if s.Rows < 1 {
		return nil, errors.New("the profile is malformed: it has no rows")
	}
	p := &Profile{rows: s.Rows}
	for _, stored := range s.Columns {
		c := newColumn(stored, s.Rows)
		if !c.isSound() {
			return nil, fmt.Errorf("the profile is malformed at column %.40q", c.Name())
		}
		p.columns = append(p.columns, c)
	}
	return p, nil
}

func (c *Column) isSound() bool {
	const mostBins = 1000
	total := 0.0
	for _, share := range c.stored.Shares {
		if total += float64(share); share < 0 {
			return false
		}
	}
	return c.Kind().isKnown() && len(c.stored.Shares) == c.Bins() && c.Bins() <= mostBins && math.Abs(total-1) < 1e-3 &&
		slices.IsSorted(c.stored.Edges)
}
