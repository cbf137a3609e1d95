package arrowio

import (
	"errors"
	"fmt"
	"strings"
)

// CSVOptions adjusts CSV and TSV. The zero value suits most data.
type CSVOptions struct {
	// Separator stands between fields. By default it is detected in a file, and else a comma, or a tab for TSV.
	Separator byte
	// NoHeader says that a file has no row of names, or is to get none. Its fields are read in the schema's order,
	// or without a schema as f0, f1 and so on. Messages never have a header.
	NoHeader bool
	// DecimalComma reads and writes 12,5 for twelve and a half. In a file with semicolons it is also detected.
	DecimalComma bool
	// DecimalPoint states the opposite for a file, so that 1,234 has a thousands separator even if no other number
	// shows that.
	DecimalPoint bool
	// KeepEmptyRows reads rows of bare separators at a file's end as rows of nulls, like those that data follows. By
	// default they are skipped with a note, as spreadsheets leave them there.
	KeepEmptyRows bool
	// KeepSpaces keeps the spaces around unquoted text, which are dropped by default. Set it if a model was trained
	// on categories that have them.
	KeepSpaces bool
	// AllowFormulas writes text as it is. By default, text that a spreadsheet would run as a formula gets an
	// apostrophe before it, which other programs then see as part of the value.
	AllowFormulas bool
}

// SeparatorFor returns the separator that is written in the format, and that messages are read with.
func (o CSVOptions) SeparatorFor(f Format) byte {
	switch {
	case o.Separator != 0:
		return o.Separator
	case f == TSV:
		return '\t'
	case o.DecimalComma:
		return ';'
	}
	return ','
}

func (o CSVOptions) check() error {
	if o.DecimalComma && o.DecimalPoint {
		return errors.New("the decimal mark cannot be both a comma and a point")
	}
	if c := o.Separator; c >= 0x80 || strings.IndexByte("\"\r\n0123456789.-", c) >= 0 {
		return fmt.Errorf("%q cannot separate CSV fields", c)
	}
	return nil
}
