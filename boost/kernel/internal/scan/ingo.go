package scan

import "github.com/windrowml/windrow/boost/kernel/internal/stage"

// inGo is a [Routine] for any CPU. It takes one tree at a time, so it pays only for oblivious or tiny trees.
func inGo(numbers []byte, stride int, rows []Ranks, steps []Step, groups []Group, _ int) {
	for i, g := range groups {
		for row := range rows {
			leaves := (*[Lanes]byte)(numbers[row*stride+i*Lanes:])
			if g.Oblivious != 0 {
				readLevels(leaves, &rows[row], steps[:g.Steps])
			} else {
				readSplits(leaves, &rows[row], steps[:g.Steps])
			}
		}
		steps = steps[g.Steps:]
	}
}

func readLevels(leaves *[Lanes]byte, ranks *Ranks, steps []Step) {
	for lane := 0; lane < Lanes-3; lane += 4 {
		var l0, l1, l2, l3 uint32
		for i := range steps {
			s := &steps[i]
			l0, l1 = 2*l0+s.goesRight(lane, ranks), 2*l1+s.goesRight(lane+1, ranks)
			l2, l3 = 2*l2+s.goesRight(lane+2, ranks), 2*l3+s.goesRight(lane+3, ranks)
		}
		leaves[lane], leaves[lane+1], leaves[lane+2], leaves[lane+3] = byte(l0), byte(l1), byte(l2), byte(l3)
	}
}

// readSplits keeps the first leaf that is not ruled out. A split that goes right, and has that leaf on
// its left, moves it to the first on its right.
func readSplits(leaves *[Lanes]byte, ranks *Ranks, steps []Step) {
	for lane := range leaves {
		var leaf uint32
		for i := range steps {
			s := &steps[i]
			if left := uint32(s.Left[lane]^bias) & -s.goesRight(lane, ranks); uint32(i)-leaf < left {
				leaf = uint32(i + 1)
			}
		}
		leaves[lane] = byte(leaf)
	}
}

// goesRight is 0 or 1.
func (s *Step) goesRight(lane int, ranks *Ranks) uint32 {
	return uint32(int32(int8(s.Rank[lane]))-int32(int8(*stage.At(&ranks[0], uint32(s.Slot[lane]))))) >> 31
}
