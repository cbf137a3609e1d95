package steps

import (
	"unsafe"

	"github.com/windrowml/windrow/internal/trees/grow"
)

// These mirror train_records.cuh. Every record is a multiple of 16 bytes, which keeps the next aligned.

const (
	// none stands for a histogram or a set that is not there.
	none = 1<<32 - 1

	// RowThreads is the block size of the kernels that move rows, and RowsPerBlock what a block moves.
	RowThreads   = 256
	RowsPerBlock = 8 * RowThreads
)

// The sizes of what only the device reads.
const (
	SumBytes       = 16
	KeyBytes       = 8
	CandidateBytes = 32
)

// column finds a feature's code in row r at byte first + r×stride. A code of bins is a missing value.
type column struct {
	first      uint64
	stride     uint32
	wide, bins uint16
}

// The ways to split a feature.
const (
	threshold = iota
	oneAgainstRest
	twoSets
)

// Feature is known to the kernels by its place in the layout.
type Feature struct {
	column column
	// number is the feature's in the matrix. firstKey is where a twoSets feature sorts its bins.
	number, firstSlot, firstKey uint32
	// few is the most bins in the smaller of two sets.
	few       uint16
	kind      uint8
	direction int8
}

// Group is a run of features whose slots one block fills.
type Group struct{ firstFeature, features, firstSlot, slots uint32 }

// route is a split as rows follow it. Codes from firstRight go right, unless set says where in the
// message's sets those that do are marked. left is the left child in a finished tree, or 0 for a leaf.
type route struct {
	column                              column
	missingRight, firstRight, set, left uint32
}

// Root goes to the device as zeros, and comes back with the sum and the number of the sample's rows.
type Root struct {
	Sum  grow.Sum
	Rows uint32
	_    [3]uint32
}

// leaf is a node to be searched. features is the set that it may split on, or none for all.
type leaf struct {
	sum              grow.Sum
	low, high, score float64
	features         uint32
	_                uint32
}

// job divides a parent and searches its children. The root is the right child of a job that has
// nothing to divide, and no histogram for its part 0.
type job struct {
	route  route
	leaves [2]leaf // by side
	// The parent has so many rows from source in the lists, and its children get them from target.
	source, target uint64
	rows           uint32
	// subtract is 1 if the histogram of part 1 starts as the parent's.
	subtract   uint32
	histograms [2]uint32 // by part
	// The first smallerBlocks of the job's fill blocks are for part 0, and any others for part 1.
	firstDivideBlock, firstFillBlock, smallerBlocks uint32
	// moved counts the rows of each side, as the device divides them.
	moved [2]uint32
	_     [3]uint32
}

// header starts a step's message.
type header struct {
	lambda, alpha, maxDeltaStep, minChildWeight, gainToBeat float64
	// gradUnit and hessUnit are the value of 1 in fixed point.
	gradUnit, hessUnit                  float64
	jobs, features, groups, slots, keys uint32
	// sharedSlots fit a block's shared memory, and fillRows are the most that a block adds up.
	sharedSlots, fillRows, resultBytes uint32
	_                                  [2]uint32
}

// result is the best split of one side of a job, or has no gain. cut is the first bin that goes
// right, or the only one, or the number of them that follow the result as a list.
type result struct {
	left             grow.Sum
	gain             float64
	_                uint32
	cut, missingLeft uint16
	feature, rows    uint32
	_                [2]uint32
}

// Bytes returns the memory of some records.
func Bytes[T any](records []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(records))), len(records)*int(unsafe.Sizeof(records[0])))
}

// Records is the inverse of [Bytes], for memory that is aligned.
func Records[T any](bytes []byte) []T {
	var record T
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(bytes))), len(bytes)/int(unsafe.Sizeof(record)))
}
