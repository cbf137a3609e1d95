package main

import (
	"os"
	"runtime"
	"slices"

	"github.com/windrowml/windrow/pipeline"
)

// garbageRoom is about what two or three checkpoints allocate, with the default window.
const garbageRoom = 128 << 20

// backtestGarbage is less, as there each new page costs more than a pause.
const backtestGarbage = 32 << 20

// makeRoomForTraining keeps a job's train node from slowing its workers through the Go runtime, unless the environment
// says how that is to run. The result is called when the job has ended.
func makeRoomForTraining(plan *pipeline.Plan) (done func()) {
	if !slices.ContainsFunc(plan.Nodes(), func(n pipeline.NodeInfo) bool { return n.Kind == "train" }) {
		return func() {}
	}
	// Go lets a busy goroutine keep its place for 10 ms, where the system lets a waking thread in far sooner.
	if os.Getenv("GOMAXPROCS") == "" {
		runtime.GOMAXPROCS(runtime.GOMAXPROCS(0) + 1)
	}
	return putOffCollections(garbageRoom) // each slows the workers
}

// putOffCollections lets so many more bytes of garbage gather, unless the environment says how many. Bytes that are
// never touched do that by a fixed amount, where a higher GOGC would multiply a large window.
func putOffCollections(bytes int) (done func()) {
	var ballast []byte
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		ballast = make([]byte, bytes)
	}
	return func() { runtime.KeepAlive(ballast) }
}
