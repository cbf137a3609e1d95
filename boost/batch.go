package boost

import "fmt"

// Batch holds rows of features. NaN is a missing value.
type Batch struct {
	Rows int
	// Columns has one entry, in order, for each feature that is in no sparse block.
	Columns []Column
	// Sparse lists runs of mostly absent features, in order.
	Sparse []Sparse
}

// NumFeatures counts the dense and the sparse features.
func (b Batch) NumFeatures() int {
	n := len(b.Columns)
	for i := range b.Sparse {
		n += b.Sparse[i].Width
	}
	return n
}

// Dense yields each of Columns with the index of its feature.
func (b Batch) Dense(yield func(feature int, column *Column) bool) {
	feature, blocks := 0, b.Sparse
	for i := range b.Columns {
		for ; len(blocks) > 0 && blocks[0].First == feature; blocks = blocks[1:] {
			feature += blocks[0].Width
		}
		if !yield(feature, &b.Columns[i]) {
			return
		}
		feature++
	}
}

func (b *Batch) at(row, feature int) float64 {
	column := feature
	for i := range b.Sparse {
		s := &b.Sparse[i]
		if feature < s.First {
			break
		}
		if feature < s.First+s.Width {
			return s.at(row, int32(feature-s.First))
		}
		column -= s.Width
	}
	return b.Columns[column].at(row)
}

// Column holds one feature's values in either width, so that callers need not copy them. Float32
// is read if it is not nil. A feature that no tree uses may be left empty.
type Column struct {
	Float32 []float32
	Float64 []float64
}

func (c *Column) at(row int) float64 {
	if c.Float32 != nil {
		return float64(c.Float32[row])
	}
	return c.Float64[row]
}

// Scorer computes the margins of one ensemble. It is safe for concurrent use.
type Scorer interface {
	// Name is the kernel's name, such as "avx2".
	Name() string
	// Margins has the contract of [Ensemble.Margins], and gives the same bits.
	Margins(dst []float64, batch Batch) error
	// Close waits for the calls in progress that need the scorer's resources, then frees them.
	Close() error
}

// Check reports whether a batch, and a destination for its margins, have the shapes that the
// ensemble needs. A [Scorer] calls it once and then trusts the lengths.
func (e *Ensemble) Check(dst []float64, batch Batch) error {
	if err := e.checkBatch(batch); err != nil {
		return err
	}
	if outputs := len(e.base); len(dst)%outputs != 0 || len(dst)/outputs != batch.Rows {
		return fmt.Errorf("the destination holds %d margins, not %d rows of %d", len(dst), batch.Rows, outputs)
	}
	return nil
}

func (e *Ensemble) checkBatch(batch Batch) error {
	if batch.NumFeatures() != len(e.features) {
		return fmt.Errorf("the batch has %d columns, but the model has %d features", batch.NumFeatures(), len(e.features))
	}
	return batch.check(e.Uses)
}

// check tests the shape of every sparse block, and of the columns that will be read.
func (b Batch) check(isRead func(feature int) bool) error {
	if b.Rows < 0 {
		return fmt.Errorf("the batch has %d rows", b.Rows)
	}
	end, features := 0, b.NumFeatures()
	for i := range b.Sparse {
		s := &b.Sparse[i]
		if s.First < end || s.Width < 0 || s.Width > features-s.First {
			return fmt.Errorf("sparse block %d overlaps the one before it, or lies outside the %d features", i, features)
		}
		if err := s.check(b.Rows); err != nil {
			return fmt.Errorf("sparse block %d: %w", i, err)
		}
		end = s.First + s.Width
	}
	for feature, c := range b.Dense {
		length := len(c.Float64)
		if c.Float32 != nil {
			length = len(c.Float32)
		}
		if length < b.Rows && isRead(feature) {
			return fmt.Errorf("column %d has %d values, but the batch has %d rows", feature, length, b.Rows)
		}
	}
	return nil
}
