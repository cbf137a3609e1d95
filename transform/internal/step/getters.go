package step

import (
	"errors"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/internal/cell"
	"github.com/windrowml/windrow/internal/scalar"
)

// getters read one type of array. Those that do not suit the type are nil.
type getters struct {
	valueType arrow.DataType
	text      func(arrow.Array, int) string
	integer   func(arrow.Array, int) int64
	number    func(arrow.Array, int) float64
	time      func(arrow.Array, int) scalar.Time
}

func newGetters(t arrow.DataType) getters {
	return getters{t, cell.Text(t), cell.Int(t), cell.Float(t), timeGetter(t)}
}

// Accepts says why values of a type cannot be read in this way. The error continues "column "x" has type T, but ".
func (r Reads) Accepts(t arrow.DataType) error {
	switch g := newGetters(t); {
	case r == Anything || t.ID() == arrow.NULL || g.text != nil || g.number != nil:
		return nil
	case r == Numbers:
		return errors.New("a number is needed")
	case g.time != nil:
		return nil
	case r == Times:
		return errors.New("a date or time is needed")
	}
	return errors.New("a string or a number is needed")
}
