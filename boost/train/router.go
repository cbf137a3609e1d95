package train

import (
	"maps"
	"slices"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/internal/trees/grow"
	"github.com/windrowml/windrow/internal/trees/team"
)

// router adds a new tree to the margins of rows that are not binned. It divides a block of rows at
// each node, which is several times faster than walking each row, and has nothing to compile.
type router struct {
	team  *team.Team
	batch boost.Batch
	dense map[int]*boost.Column
	work  []routerWork
}

type routerWork struct {
	rows, spare [blockRows]int32
	values      [blockRows]float32
	stack       []visit
}

type visit struct {
	node int
	rows []int32
}

func newRouter(t *team.Team, batch boost.Batch) *router {
	return &router{team: t, batch: batch, dense: maps.Collect(batch.Dense), work: make([]routerWork, t.Size())}
}

func (r *router) add(nodes []boost.NodeSpec, dst grow.Margins) {
	r.team.Blocks(r.batch.Rows, blockRows, func(worker, from, to int) {
		w := &r.work[worker]
		for i := range to - from {
			w.rows[i] = int32(from + i)
		}
		for w.stack = append(w.stack, visit{0, w.rows[:to-from]}); len(w.stack) > 0; {
			v := w.stack[len(w.stack)-1]
			switch n := &nodes[v.node]; {
			case len(n.Values) > 0 || len(v.rows) == 0:
				w.stack = w.stack[:len(w.stack)-1]
				if len(v.rows) > 0 {
					dst.Add(v.rows, n.Values[0])
				}
			default:
				r.gather(w.values[:], n.Feature, v.rows)
				left := w.divide(n, v.rows)
				w.stack = append(w.stack[:len(w.stack)-1], visit{n.Left, v.rows[:left]}, visit{n.Right, v.rows[left:]})
			}
		}
	})
}

func (r *router) gather(dst []float32, feature int, rows []int32) {
	switch column := r.dense[feature]; {
	case column == nil:
		s := &r.batch.Sparse[slices.IndexFunc(r.batch.Sparse, func(s boost.Sparse) bool { return feature < s.First+s.Width })]
		for i, row := range rows {
			indexes, values := s.Row(int(row))
			if at, found := slices.BinarySearch(indexes, int32(feature-s.First)); found {
				dst[i] = values[at]
			} else {
				dst[i] = s.Absent()
			}
		}
	case column.Float32 != nil:
		for i, row := range rows {
			dst[i] = column.Float32[row]
		}
	default:
		for i, row := range rows {
			dst[i] = float32(column.Float64[row])
		}
	}
}

// divide moves the rows whose gathered values go left to the front, and counts them.
func (w *routerWork) divide(n *boost.NodeSpec, rows []int32) (left int) {
	threshold := float32(n.Threshold)
	for i, row := range rows {
		x := w.values[i]
		goesLeft := x <= threshold
		if x != x {
			goesLeft = n.MissingLeft
		} else if n.Categorical {
			_, member := slices.BinarySearch(n.Categories, int32(x))
			goesLeft = member && x >= 0 && x < boost.MaxCode+1
		}
		rows[left], w.spare[i-left] = row, row
		step := 0
		if goesLeft {
			step = 1
		}
		left += step
	}
	copy(rows[left:], w.spare[:])
	return left
}
