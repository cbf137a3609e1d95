// Package span reads and writes durations as [time.ParseDuration] does, and with days of 24 hours in front: "30d", "1d12h".
package span

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

const day = 24 * time.Hour

// Parse ignores spaces, and refuses a negative duration.
func Parse(text string) (time.Duration, error) {
	text = strings.ReplaceAll(text, " ", "")
	days, rest, hasDays := strings.Cut(text, "d")
	if !hasDays {
		days, rest = "0", text
	} else {
		rest = cmp.Or(rest, "0")
	}
	hours, err := time.ParseDuration(days + "h")
	if err != nil || strings.Trim(days, "0123456789.") != "" {
		return 0, strconv.ErrSyntax
	}
	d, err := time.ParseDuration(rest)
	if err != nil {
		return 0, strconv.ErrSyntax
	}
	if d < 0 || hours > (math.MaxInt64-d)/24 {
		return 0, strconv.ErrRange
	}
	return 24*hours + d, nil
}

// Format writes whole days as such.
func Format(d time.Duration) string {
	if d > 0 && d%day == 0 {
		return fmt.Sprintf("%dd", d/day)
	}
	return d.String()
}
