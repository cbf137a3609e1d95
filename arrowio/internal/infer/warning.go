package infer

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/apache/arrow/go/v15/arrow"
)

var dateName = regexp.MustCompile(`(?i)date|time|stamp|(^|[^a-z])(day|dt|dob|at|on|created|updated)$`)

// warning says why a column may not have the type that its user expects, if there is a reason to think so. The hint
// has no type if there is none.
func (e *Evidence) warning(name string, hint arrow.Field) string {
	isWanted := hint.Type != nil && !IsOpen(hint)
	wantsDate := isWanted && (hint.Type.ID() == arrow.TIMESTAMP || hint.Type.ID() == arrow.DATE32)
	switch {
	case !e.bare:
	case (wantsDate || !isWanted) && e.looksSerial(name, wantsDate):
		return serialWarning(name)
	case e.texts == 0:
	case e.unordered == e.texts && !wantsDate: // whoever wants dates reads text too, in an order of their own
		return fmt.Sprintf("column %q is read as text, because of line %d: %v", name, e.textLine, e.dateFault)
	case e.formatted == e.texts && !e.isID:
		return fmt.Sprintf("column %q is read as text, since line %d has a number whose unit or separators leave its value "+
			"in doubt; save it as plain numbers, or for the likes of 1,234 set decimal_comma to true or to false", name, e.textLine)
	case e.numbers+e.times >= 3*e.texts:
		return fmt.Sprintf("column %q is read as text, since line %d is not a number or date like "+
			"most of the others; declare its type to have such lines reported", name, e.textLine)
	}
	return ""
}

func (e *Evidence) looksSerial(name string, isDate bool) bool {
	return e.bare && e.serials > 0 && e.serials == e.values() && (isDate || !e.isID && dateName.MatchString(name))
}

func serialWarning(name string) string {
	return fmt.Sprintf("column %q has numbers that look like a spreadsheet's serial dates, and are not read as dates; "+
		"format the cells as dates before saving, or declare the column's type", name)
}

// isQuotedNumbers reports whether the values are JSON strings that hold quantities. Ids are quoted on purpose.
func (e *Evidence) isQuotedNumbers() bool {
	return !e.bare && e.numbers > 0 && e.numbers == e.values() && !e.isID && !e.keepsDigits && e.largest < minLongID
}

// ListColumns names the first few columns, for a warning.
func ListColumns(names []string) string {
	const most = 5
	var quoted []string
	for _, name := range names[:min(len(names), most)] {
		quoted = append(quoted, strconv.Quote(name))
	}
	switch list := strings.Join(quoted, ", "); {
	case len(names) == 1:
		return "column " + list
	case len(names) > most:
		return fmt.Sprintf("columns %s and %d more", list, len(names)-most)
	default:
		return "columns " + list
	}
}
