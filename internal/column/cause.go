package column

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/windrowml/windrow/internal/scalar"
)

var (
	errCellFault = fmt.Errorf("%w but a spreadsheet's error, like #DIV/0!; mend the formula, or empty the cell", scalar.ErrNotNumber)
	errPercent   = fmt.Errorf("%w: 12%% may stand for 12 or for 0.12; save it as a plain number", scalar.ErrNotNumber)
	errUnit      = fmt.Errorf("%w: it has a unit or a currency sign; save it as a plain number", scalar.ErrNotNumber)
	errDressed   = fmt.Errorf("%w: it has thousands separators, another decimal mark, an accountant's minus or wide digits; "+
		"save it as a plain number", scalar.ErrNotNumber)
	errSerial = errors.New("a count of days, like a spreadsheet's serial date, which may start in 1900, 1904 or 1970; " +
		"format the cells as dates before saving")
)

// IsSerialDate reports whether f is what a spreadsheet stores for a day from 1954 to 2064.
func IsSerialDate(f float64) bool { return f >= 20_000 && f < 60_000 }

// explain replaces the error for a text that did not convert by a more telling one, if there is any.
func (c *Column) explain(b []byte, err error) error {
	if c.Kind == Timestamp || c.Kind == Date {
		if c.dressed.ParseEither(b) && c.dressed.Unit == nil {
			if f, _ := scalar.ParseFloat(c.dressed.Plain); IsSerialDate(f) {
				return errSerial
			}
		}
		return err
	}
	switch {
	case !errors.Is(err, scalar.ErrNotNumber):
		return err
	case b[0] == '#' && (bytes.ContainsAny(b[len(b)-1:], "!?") || bytes.HasPrefix(b, []byte("###"))):
		return errCellFault
	case !c.dressed.ParseEither(b):
		return err
	case string(c.dressed.Unit) == "%":
		return errPercent
	case c.dressed.Unit != nil:
		return errUnit
	}
	return errDressed
}
