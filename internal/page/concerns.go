package page

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/windrowml/windrow/internal/observe"
	"github.com/windrowml/windrow/internal/phrase"
	"github.com/windrowml/windrow/model/store"
)

const (
	// remembered is how long an incident stays among the concerns.
	remembered = 5 * time.Minute
	// trend is the time over which lag is judged. It is long enough for several checkpoints, at which lag falls.
	trend = time.Minute
	// backlog is the lag, in seconds of reading, below which its growth is no concern.
	backlog = 10
	// rejectedShare is the share of a source's records from which bad ones are a warning.
	rejectedShare = 0.01
)

// concern is something that the reader should know before all else.
type concern struct {
	Level level `json:"level"`
	// Node is empty for the job as a whole.
	Node string `json:"node"`
	Text string `json:"text"`
	// Panel is the id of the section that tells more.
	Panel string `json:"panel"`
}

type level int

const (
	notice level = iota
	warning
	fault
)

// The kinds of incident: things that the job counts, and that the history puts a time to.
const (
	restart = iota
	checkpointFailure
	modelRefusal
	trainingFailure
	errorRise
	incidentKinds
)

var incidentConcerns = [incidentKinds]concern{
	restart:           {Level: warning, Text: "The job went back to its last commit", Panel: "nodes"},
	checkpointFailure: {Level: fault, Text: "A checkpoint failed", Panel: "lag"},
	modelRefusal:      {Level: warning, Text: "A new model could not be used, so the old one went on serving", Panel: "scores"},
	trainingFailure:   {Level: warning, Text: "Training was held up by an error", Panel: "versions"},
	errorRise:         {Level: warning, Text: "The error of live predictions rose", Panel: "quality"},
}

func countIncidents(job observe.Snapshot) (counts [incidentKinds]int64) {
	counts[restart], counts[checkpointFailure] = job.Restarts, job.Checkpoints.Failures
	for _, n := range job.Nodes {
		if n.Scoring != nil {
			for _, m := range n.Scoring.Models {
				counts[modelRefusal] += m.Refusals
			}
		}
		if n.Training != nil {
			counts[trainingFailure] += n.Training.Failures
		}
		if n.Monitoring != nil {
			counts[errorRise] += n.Monitoring.ErrorRises
		}
	}
	return counts
}

// concerns puts the gravest first.
func (h *history) concerns(r rates) (found []concern) {
	job := h.latest()
	for kind, c := range incidentConcerns {
		times := h.incidents[kind]
		if len(times) == 0 {
			continue
		}
		last := times[len(times)-1]
		if ago := job.Time.Sub(last); ago < remembered {
			c.Text += fmt.Sprintf(" %s ago", ago.Round(time.Second))
			if kind == errorRise && swappedSince(job, last) {
				c.Level, c.Text = notice, c.Text+", and the model has been replaced since"
			}
			found = append(found, c)
		}
	}
	for i, n := range job.Nodes {
		add := func(l level, panel, text string) { found = append(found, concern{l, n.Name, text, panel}) }
		for _, wait := range n.Waits {
			add(warning, "nodes", wait)
		}
		if l, text := h.judgeLag(n.Name); text != "" {
			add(l, "lag", text)
		}
		if share := r.Nodes[i].Rejected / r.Nodes[i].In; share >= rejectedShare {
			add(warning, "rejected", fmt.Sprintf("%.0f%% of records are being rejected", 100*share))
		} else if share > 0 {
			add(notice, "rejected", "a few records are being rejected")
		}
		if count := driftedFeatures(n); count > 0 {
			add(warning, "drift", "drift in "+phrase.Counted(count, "feature"))
		}
		if n.Training != nil && len(n.Training.Checkpoints) > 0 {
			if last := n.Training.Checkpoints[len(n.Training.Checkpoints)-1]; last.Status == string(store.Awaiting) {
				add(notice, "versions", fmt.Sprintf("version %d awaits approval", last.Number))
			} else if last.Status == string(store.Blocked) {
				add(warning, "versions", fmt.Sprintf("version %d is blocked, by a rollback or a change of the serving version", last.Number))
			}
		}
	}
	slices.SortStableFunc(found, func(a, b concern) int { return cmp.Compare(b.Level, a.Level) })
	return found
}

// judgeLag has nothing to say of a source until it has had partitions for the whole time of a trend.
func (h *history) judgeLag(source string) (level, string) {
	var lags []float64
	var read float64
	for _, p := range h.spans[0].since(h.latest().Time.Add(-trend)) {
		if lag, known := p.values[line{Chart: lagChart, Name: source}]; known {
			lags, read = append(lags, lag), read+p.values[line{Chart: throughputChart, Name: source}]
		}
	}
	if len(lags) < int(trend/sampleEvery)-1 {
		return notice, ""
	}
	third, lag := len(lags)/3, lags[len(lags)-1]
	behind := phrase.Counted(int64(lag), "message") + " behind"
	switch {
	case read == 0 && slices.Min(lags) > 0:
		return fault, behind + ", and no row has passed for a minute"
	case lag <= backlog*read/float64(len(lags)):
	case slices.Min(lags[2*third:]) > slices.Max(lags[:third]):
		return warning, behind + ", and falling further behind"
	case slices.Max(lags[2*third:]) < slices.Min(lags[:third]):
		return notice, behind + ", and catching up"
	case slices.Min(lags) > backlog*read/float64(len(lags)):
		return warning, behind + ", and not catching up"
	}
	return notice, ""
}

func swappedSince(job observe.Snapshot, t time.Time) bool {
	return slices.ContainsFunc(job.Nodes, func(n observe.Node) bool {
		return n.Scoring != nil && slices.ContainsFunc(n.Scoring.Swaps, func(s observe.Swap) bool {
			return s.Role == observe.Serving && s.Time.After(t)
		})
	})
}

func driftedFeatures(n observe.Node) (count int64) {
	if n.Monitoring != nil {
		for _, d := range n.Monitoring.Drift {
			if d.Drifted {
				count++
			}
		}
	}
	return count
}
