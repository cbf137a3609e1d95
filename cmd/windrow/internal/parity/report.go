package parity

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/windrowml/windrow/internal/phrase"
)

// Report writes a summary of the finished run. It fails if any row differs, or if none was compared. Rejected is the
// number of input records that never reached the model.
func (c *Check) Report(w io.Writer, rejected int64) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	t, theirs := c.total, phrase.Text(strings.Join(c.Theirs, ", "))
	compared := t.rows - t.blank
	if compared == 0 {
		if t.rows == 0 {
			return errors.New("nothing was compared, as no row was scored")
		}
		return fmt.Errorf("nothing was compared, as %s is empty in every row", theirs)
	}

	var b strings.Builder
	fmt.Fprintf(&b, "%s of %s match %s (rtol %g, atol %g)\nlargest difference: %.2g\n",
		phrase.Count(compared-t.differing), phrase.Counted(compared, "row"), theirs, c.Rtol, c.Atol, t.largest)
	if t.blank > 0 {
		fmt.Fprintf(&b, "not compared: %s with no value of yours\n", phrase.Counted(t.blank, "row"))
	}
	if rejected > 0 {
		fmt.Fprintf(&b, "not compared: %s, which row numbers leave out\n", phrase.Counted(rejected, "bad record"))
	}
	if t.differing > 0 {
		b.WriteString("worst rows, counted from 1 without the header:\n")
	}
	for _, m := range t.worst {
		if fmt.Fprintf(&b, "  row %d", m.row); m.identity != "" {
			fmt.Fprintf(&b, " (%s)", m.identity)
		}
		fmt.Fprintf(&b, ": %s\n", m.problem)
	}
	if _, err := io.WriteString(w, b.String()); err != nil {
		return err
	}
	if t.differing > 0 {
		return fmt.Errorf("the check failed on %s", phrase.Counted(t.differing, "row"))
	}
	return nil
}
