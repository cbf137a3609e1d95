package drift_test

import (
	"encoding/json"
	"math"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/model/drift"
)

// series is one case of testdata/river_adwin.py.
type series struct {
	Name, Shape string
	// Runs have their rows, and their first and last mean.
	Runs [][3]float64
	// Detections has River's, for each seed.
	Detections [][]int
}

func readSeries(t *testing.T) []series {
	content, err := os.ReadFile("testdata/river.json")
	require.NoError(t, err)
	var file struct{ Series []series }
	require.NoError(t, json.Unmarshal(content, &file))
	require.NotEmpty(t, file.Series)
	return file.Series
}

// detect empties the window after each detection if it is to do as River does.
func (s series) detect(seed int, asRiver bool) (rows []int, changes []drift.Change) {
	var detector drift.ADWIN
	state, seen := uint64(seed), 0
	for _, run := range s.Runs {
		for row := range int(run[0]) {
			state = state*6364136223846793005 + 1442695040888963407
			uniform, mean, x := float64(state>>11)/(1<<53), run[1]+(run[2]-run[1])*float64(row)/run[0], 0.0
			if s.Shape != "coin" {
				x = -mean * math.Log(1-uniform)
			} else if uniform < mean {
				x = 1
			}
			seen++
			if change := detector.Add(x); change.Direction != drift.Steady {
				if rows, changes = append(rows, seen), append(changes, change); asRiver {
					detector.Reset()
				}
			}
		}
	}
	return rows, changes
}

func TestZerosAndOnesGiveRiversDetections(t *testing.T) {
	for _, s := range readSeries(t) {
		for seed, want := range s.Detections {
			if s.Shape == "coin" {
				got, _ := s.detect(seed, true)
				assert.ElementsMatch(t, want, got, "%s, seed %d", s.Name, seed)
			}
		}
	}
}

// outcome sums up the runs of a series, whose change comes after a row.
type outcome struct{ falseAlarms, found, delays int }

func (o *outcome) add(detections []int, changeAfter int) {
	for _, row := range detections {
		if row > changeAfter {
			o.found, o.delays = o.found+1, o.delays+row-changeAfter
			return
		}
		o.falseAlarms++
	}
}

func TestChangesAreFoundWithNoMoreFalseAlarmsThanRivers(t *testing.T) {
	for _, s := range readSeries(t) {
		var ours, rivers outcome
		first, last := s.Runs[0], s.Runs[len(s.Runs)-1]
		for seed, theirs := range s.Detections {
			rows, changes := s.detect(seed, false)
			ours.add(rows, int(first[0]))
			rivers.add(theirs, int(first[0]))
			if len(changes) > 0 && len(s.Runs) > 1 {
				assert.Equal(t, last[2] > first[1], changes[0].Direction == drift.Rose, "%s, seed %d", s.Name, seed)
			}
		}
		t.Logf("%-22s ours %+v, River's %+v", s.Name, ours, rivers)
		assert.LessOrEqual(t, ours.falseAlarms, rivers.falseAlarms, s.Name)
		if len(s.Runs) > 1 {
			assert.Equal(t, len(s.Detections), ours.found, s.Name)
		}
	}
}
