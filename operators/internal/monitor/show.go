package monitor

import "github.com/windrowml/windrow/internal/observe"

// Show passes reports on to whoever observes the job.
func Show(to *observe.Reporter, reports []Report) {
	for len(reports) > 0 && to != nil {
		first, round := reports[0], 1
		for round < len(reports) && reports[round].Trigger == first.Trigger && reports[round].Seen == first.Seen {
			round++
		}
		switch first.Trigger {
		case byEviction: // that version has had no rows for long
		case byDrift:
			showAlarms(to, reports[:round])
		default:
			showRound(to, reports[:round])
		}
		reports = reports[round:]
	}
}

func showAlarms(to *observe.Reporter, reports []Report) {
	for _, r := range reports {
		switch {
		case r.Role != Live || !*r.Drifted:
		case r.Feature == "":
			to.ErrorRose()
		default:
			to.Drifted(r.drift())
		}
	}
}

// showRound takes the features of the live version that has the most rows, and of several such the newest.
func showRound(to *observe.Reporter, reports []Report) {
	var quality []observe.Quality
	var drift []observe.Drift
	var rows int64
	for _, r := range reports {
		switch {
		case r.Role == "": // a count of rows that could not be measured
		case r.Feature == "":
			if r.Detail == "" { // which would say why there is no value
				quality = append(quality, observe.Quality{Version: r.Version, Role: r.Role, Metric: r.Metric, Value: r.Value, Rows: r.Rows})
			}
		case r.Role == Live && r.Rows >= rows:
			if len(drift) > 0 && drift[0].Version != r.Version {
				drift = nil
			}
			drift, rows = append(drift, r.drift()), r.Rows
		}
	}
	to.Measured(quality, drift)
}

func (r Report) drift() observe.Drift {
	return observe.Drift{Version: r.Version, Feature: r.Feature, PSI: r.Value, Drifted: *r.Drifted, Detail: r.Detail}
}
