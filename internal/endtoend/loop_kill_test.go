package endtoend

import (
	"archive/zip"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/ipc"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/internal/safefile"
	"github.com/windrowml/windrow/model/store"
)

var kills = flag.Int("kills", 5, "how often to kill the learning job")

// Each life ends at a random time, or as soon as a file of some sort is being written. $WINDROW_SEED picks other moments.
func TestLearningSurvivesKills(t *testing.T) {
	seed, _ := strconv.ParseUint(os.Getenv("WINDROW_SEED"), 10, 64)
	t.Logf("WINDROW_SEED=%d", seed)
	w := newWorld(t, seed)
	moments := []struct{ name, writing string }{
		{"at random", ""},
		{"writing a model", "models/*.windrow*"},
		{"writing the window", "state/learner-*/*"},
		{"writing the index", "models/index*"},
		{"writing the checkpoint", "state/checkpoint*"},
	}
	const burstRows, burstEvery, mostBursts = 50, 10 * time.Millisecond, 200
	var withheld []string
	burst := func() {
		// The pattern keeps changing, so that there is always something to publish.
		events := w.rows(burstRows, []rule{byX, byY}[w.made/2000%2])
		w.send("events", events)
		w.send("labels", withheld)
		withheld = events
	}

	var known []store.Version
	hits := map[string]int{}
	for life := range *kills {
		moment, before := moments[life%len(moments)], len(w.scored("scores"))
		job := w.start("loop.yaml", false, nil)
		// Some lives end while they restore their state or join the group.
		if burst(); moment.writing != "" || life%2 == 0 {
			w.await("output", func() bool { return len(w.scored("scores")) > before })
		}
		if life == *kills/2 { // so that there is something to resume, however slow the machine
			w.await("a checkpoint", func() bool { _, err := os.Stat(filepath.Join(w.dir, "state", "checkpoint")); return err == nil })
		}
		for range w.random.IntN(20) {
			time.Sleep(burstEvery)
			burst()
		}
		left := w.partials(moment.writing) // by earlier lives
		isWriting := func() bool {
			now := w.partials(moment.writing)
			left = slices.DeleteFunc(left, func(name string) bool { return !slices.Contains(now, name) })
			return len(now) > len(left)
		}
	watching:
		for i := 0; i < mostBursts && moment.writing != ""; i++ {
			burst()
			for start := time.Now(); time.Since(start) < burstEvery; time.Sleep(50 * time.Microsecond) {
				if isWriting() {
					break watching
				}
			}
		}
		require.NoError(t, job.Process.Kill())
		require.Error(t, job.Wait())
		require.NotContains(t, job.logged(), "windrow: ", "life %d ended by itself", life)
		if isWriting() {
			hits[moment.name]++
		}
		versions := w.versions().Versions
		require.True(t, slices.EqualFunc(known, versions[:len(known)], func(a, b store.Version) bool { return a.SHA256 == b.SHA256 && a.Created.Equal(b.Created) }))
		known = versions
	}
	w.send("labels", withheld)
	log := w.finish("loop.yaml", "SESSION=1m") // a session that ran out could fail its last commit
	t.Logf("%d kills, %d rows, %d versions; kills that left half a file: %v", *kills, w.made, len(known), hits)

	require.Contains(t, log, "resumed learning", "had no life saved anything, the last would hide every fault")
	require.Regexp(t, fmt.Sprintf(`"stopped learning".* rows=%d malformed=0`, w.made), log)
	serials := w.savedWindow()
	require.Len(t, serials, w.made)
	for i, serial := range slices.Sorted(slices.Values(serials)) {
		require.EqualValues(t, i, serial)
	}

	state := w.versions()
	require.NotEmpty(t, state.Line)
	w.await("every row's score", func() bool {
		ids := map[int]bool{}
		for _, s := range w.scored("scores") {
			ids[s.ID] = true
		}
		return len(ids) == w.made
	})
	for _, s := range w.scored("scores") {
		if s.Version != "" {
			_, err := state.Find(s.Version)
			require.NoError(t, err)
		}
	}
}

// partials lists the unfinished files that match a pattern.
func (w *world) partials(pattern string) []string {
	if pattern == "" {
		return nil
	}
	names, err := filepath.Glob(filepath.Join(w.dir, pattern+safefile.PartialSuffix))
	require.NoError(w, err)
	return names
}

// savedWindow returns the column serial of the rows that the job's checkpoint gives the learner.
func (w *world) savedWindow() (serials []int64) {
	data, err := os.ReadFile(filepath.Join(w.dir, "state", "checkpoint"))
	require.NoError(w, err)
	const headerBytes = 16
	var checkpoint struct {
		Nodes map[string]struct{ State []byte }
	}
	require.NoError(w, json.Unmarshal(data[headerBytes:], &checkpoint))
	var head struct {
		Learner struct{ Segments []struct{ Part string } }
	}
	require.NoError(w, json.Unmarshal(checkpoint.Nodes["learner"].State, &head))

	packs, err := filepath.Glob(filepath.Join(w.dir, "state", "learner-*", "*"))
	require.NoError(w, err)
	parts := map[string]*zip.File{}
	for _, path := range packs {
		pack, err := zip.OpenReader(path)
		require.NoError(w, err, "what a kill left must be gone by now")
		defer pack.Close()
		for _, file := range pack.File {
			parts[file.Name] = file
		}
	}
	for _, segment := range head.Learner.Segments {
		part, err := parts[segment.Part].Open()
		require.NoError(w, err)
		reader, err := ipc.NewReader(part)
		require.NoError(w, err)
		rows, err := reader.Read()
		require.NoError(w, err)
		serials = append(serials, rows.Column(rows.Schema().FieldIndices("serial")[0]).(*array.Int64).Int64Values()...)
	}
	return serials
}
