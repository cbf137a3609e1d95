package kernel

import "github.com/windrowml/windrow/boost"

// ForRows is [New] with "auto" for a scorer that will see only so many rows in all. For a few hundred, compiling
// takes longer than it saves.
func ForRows(rows int, e *boost.Ensemble) (boost.Scorer, error) {
	const rowsPerLeaf = 30 // compiling a leaf takes about as long as walking its tree so many times
	leaves := 0
	for i := range e.NumTrees() {
		leaves += e.Tree(i).NumLeaves()
	}
	if rows*e.NumTrees() < rowsPerLeaf*leaves {
		return walk{e}, nil
	}
	return New("auto", e)
}
