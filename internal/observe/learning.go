package observe

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"
)

const (
	mostTrainingCheckpoints = 50
	mostHistory             = 2000
	mostQualities           = 200
	mostFeatures            = 200
)

// Learn marks the node as one that trains. The function is called for each snapshot.
func (r *Reporter) Learn(learner func() Learner) {
	r.locked(func() { r.learner, r.training = learner, cmp.Or(r.training, &Training{Results: map[string]int64{}}) })
}

// Published counts a training checkpoint of this process. It follows Learn, as do HeldUp and Stored.
func (r *Reporter) Published(status string) {
	r.locked(func() {
		r.training.Results = maps.Clone(r.training.Results)
		r.training.Results[status]++
	})
}

// HeldUp counts an error in learning.
func (r *Reporter) HeldUp() { r.locked(func() { r.training.Failures++ }) }

// Stored takes over checkpoints as a store has them. They replace those with the same numbers.
func (r *Reporter) Stored(checkpoints ...TrainingCheckpoint) {
	r.locked(func() {
		all := slices.Clone(checkpoints[max(len(checkpoints)-mostTrainingCheckpoints, 0):])
		for i := range all {
			c := &all[i]
			c.Time, c.Version, c.Status = plausible(c.Time), text(c.Version), text(c.Status)
			c.Reason, c.Candidate, c.Metrics = text(c.Reason), text(c.Candidate), finiteOnly(c.Metrics)
			for j := range c.Folds {
				f := &c.Folds[j]
				f.Candidate, f.Error, f.Metrics = text(f.Candidate), text(f.Error), finiteOnly(f.Metrics)
			}
		}
		all = append(all, r.training.Checkpoints...)
		slices.SortStableFunc(all, func(a, b TrainingCheckpoint) int { return cmp.Compare(a.Number, b.Number) })
		all = slices.CompactFunc(all, func(a, b TrainingCheckpoint) bool { return a.Number == b.Number })
		r.training.Checkpoints = keepLast(all, mostTrainingCheckpoints)
	})
}

func isFinite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }

func finiteOnly(metrics map[string]float64) map[string]float64 {
	finite := map[string]float64{}
	for name, value := range metrics {
		if isFinite(value) {
			finite[text(name)] = value
		}
	}
	return finite
}

// Monitor marks the node as one that monitors, and must come before Measured, Drifted and ErrorRose.
func (r *Reporter) Monitor() { r.locked(func() { r.monitoring = cmp.Or(r.monitoring, &Monitoring{}) }) }

// Measured takes over one round of reports: all that are current, on quality and on one version's features.
// If either list is empty, the one before stands.
func (r *Reporter) Measured(quality []Quality, drift []Drift) {
	r.locked(func() {
		m, now := r.monitoring, time.Now()
		quality = keepLast(slices.DeleteFunc(quality, func(q Quality) bool { return !isFinite(q.Value) }), mostQualities)
		for i := range quality {
			quality[i].Time, quality[i].Version = now, text(quality[i].Version)
		}
		if len(quality) > 0 {
			m.Quality, m.History = quality, keepLast(m.History, mostHistory, quality...)
		}
		if len(drift) > 0 {
			m.Drift = rankDrift(drift, nil)
		}
	})
}

// Drifted takes a feature that has drifted between two rounds.
func (r *Reporter) Drifted(feature Drift) {
	r.locked(func() { r.monitoring.Drift = rankDrift([]Drift{feature}, r.monitoring.Drift) })
}

// rankDrift lets the fresh replace the old of the same feature.
func rankDrift(fresh, old []Drift) (ranked []Drift) {
	now, seen := time.Now(), map[string]bool{}
	for i, d := range slices.Concat(fresh, old) {
		if i < len(fresh) {
			d.Time, d.Version, d.Feature, d.Detail = now, text(d.Version), text(d.Feature), text(d.Detail)
		}
		if isFinite(d.PSI) && !seen[d.Feature] {
			ranked, seen[d.Feature] = append(ranked, d), true
		}
	}
	slices.SortStableFunc(ranked, func(a, b Drift) int { return cmp.Compare(b.PSI, a.PSI) })
	return ranked[:min(len(ranked), mostFeatures)]
}

// ErrorRose counts a rise in the error of live predictions.
func (r *Reporter) ErrorRose() { r.locked(func() { r.monitoring.ErrorRises++ }) }
