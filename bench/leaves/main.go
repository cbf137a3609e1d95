// Command leaves times dmitryikh/leaves for the kernel table. It is a module of its own, so that Windrow does not
// depend on its peer.
//
//	leaves MODEL BATCH < rows > result
//
// Both streams are little-endian float64. The result is the CPU nanoseconds of the fastest pass, then the predictions.
package main

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"io"
	"log"
	"math"
	"os"
	"strconv"
	"syscall"

	"github.com/dmitryikh/leaves"
)

const passes = 2

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: leaves MODEL BATCH < rows > result")
	}
	// It refuses LightGBM 4's version number, though it reads the trees alike. The answers are checked.
	text := bytes.Replace(must(os.ReadFile(os.Args[1])), []byte("version=v4"), []byte("version=v3"), 1)
	model := must(leaves.LGEnsembleFromReader(bufio.NewReader(bytes.NewReader(text)), true))
	batch, features, outputs := must(strconv.Atoi(os.Args[2])), model.NFeatures(), model.NOutputGroups()
	input := must(io.ReadAll(os.Stdin))
	values := make([]float64, len(input)/8)
	must(binary.Decode(input, binary.LittleEndian, values))

	rows := len(values) / features
	predictions, best := make([]float64, rows*outputs), math.Inf(1)
	for range passes {
		start := cpuNanoseconds()
		for at := 0; at < rows; at += batch {
			check(model.PredictDense(values[at*features:], batch, features, predictions[at*outputs:], 0, 1))
		}
		best = min(best, cpuNanoseconds()-start)
	}
	check(binary.Write(os.Stdout, binary.LittleEndian, append([]float64{best}, predictions...)))
}

func cpuNanoseconds() float64 {
	var used syscall.Rusage
	check(syscall.Getrusage(syscall.RUSAGE_SELF, &used))
	return float64(used.Utime.Nano() + used.Stime.Nano())
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
