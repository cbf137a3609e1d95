package dlr

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/windrowml/windrow/internal/testenv"
	"github.com/windrowml/windrow/transform/internal/vocab"
)

func TestMain(m *testing.M) { testenv.RunSeeded(m) }

// The grammars again, slowly and as docs/dlr.md states them, for text in lower case.
var (
	numberPattern = regexp.MustCompile(`^[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf|infinity|nan)$`)
	isoPattern    = regexp.MustCompile(`(?s)^(\d{4})-(\d\d?)-(\d\d?)([ t](.*))?$`)
	namedPattern  = regexp.MustCompile(`(?s)^([a-z]+) (\d\d?)(?:st|nd|rd|th)?, (\d{4})(, (.*))?$`)
	timePattern   = regexp.MustCompile(`^(\d\d?)(?::(\d\d?)(?::(\d\d?)(?:\.\d+)?)?)?(?: ?([ap])m)?(?:z|[+-]\d\d(?::?\d\d)?)?$`)
	tokenPattern  = regexp.MustCompile(`[a-z0-9]+`)
)

func plain(cell string) string {
	lowered := []byte(strings.Trim(cell, " \t\n\v\f\r"))
	for i, c := range lowered {
		if c >= 'A' && c <= 'Z' {
			lowered[i] = c | 0x20
		}
	}
	return string(lowered)
}

func atoi(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}

func slowDateTime(cell string) (parts, bool) {
	clock, timed, date := plain(cell), true, ""
	if m := isoPattern.FindStringSubmatch(clock); m != nil {
		date, timed, clock = m[1]+" "+m[2]+" "+m[3], m[4] != "", m[5]
	} else if m := namedPattern.FindStringSubmatch(clock); m != nil {
		month := 1 + slices.IndexFunc(monthNames[:], func(name string) bool { return m[1] == name || m[1] == name[:3] })
		date, timed, clock = fmt.Sprintf("%s %d %s", m[3], month, m[2]), m[4] != "", m[5]
	}
	p := parts{nan, nan, 0, 0, 0, nan, nan}
	if date != "" {
		day, err := time.Parse("2006 1 2", date)
		if err != nil || day.Year() == 0 {
			return p, false
		}
		_, week := day.ISOWeek()
		p[0], p[1] = float64(1+strings.Index("MonTueWedThuFriSatSun", day.Format("Mon"))/3), float64(day.Year())
		p[5], p[6] = float64(day.Month()), float64(week)
	}
	if !timed {
		return p, true
	}
	m := timePattern.FindStringSubmatch(clock)
	if m == nil {
		return p, false
	}
	hour, minute, second := atoi(m[1]), atoi(m[2]), atoi(m[3])
	ok := m[2] != "" && hour <= 23
	if m[4] != "" {
		ok, hour = hour >= 1 && hour <= 12, hour%12+12*strings.Index("ap", m[4])
	}
	p[2], p[3], p[4] = float64(hour), float64(minute), float64(second)
	return p, ok && minute <= 59 && second <= 59
}

func checkGrammars(t require.TestingT, cell string) {
	f, ok := parseNumber([]byte(cell))
	require.Equal(t, numberPattern.MatchString(plain(cell)), ok, "is %q a number", cell)
	if ok && !strings.HasSuffix(plain(cell), "nan") {
		want, _ := strconv.ParseFloat(plain(cell), 64)
		require.Equal(t, math.Float64bits(want), math.Float64bits(f), "%q", cell)
	} else if ok {
		require.True(t, math.IsNaN(f), "%q", cell)
	}

	want, valid := slowDateTime(cell)
	got, ok := parseDateTime([]byte(cell))
	require.Equal(t, valid, ok, "is %q a date", cell)
	if ok {
		require.Equal(t, fmt.Sprint(want), fmt.Sprint(got), "%q", cell)
	}

	words := []string{"1", "", "mar", "e", "pm", "Z", "12"}
	wantCounts, gotCounts := map[string]int32{}, map[string]int32{}
	for _, token := range tokenPattern.FindAllString(plain(cell), -1) {
		if slices.Contains(words, token) {
			wantCounts[token]++
		}
	}
	counter := wordCounter{words: vocab.NewTable(words...), tally: vocab.NewTally(len(words))}
	found, counts := counter.count([]byte(cell))
	for i, word := range found {
		gotCounts[words[word]] = counts[i]
	}
	require.Equal(t, wantCounts, gotCounts, "%q", cell)
}

var goodCells = []string{
	"-12.5e+3", ".5", "+Infinity", "-nan", "1\x00mar", "2024-02-29", "0001-1-1t0:0", "9999-12-31 23:59:59.999-11:30", "1:2:3.4 PMz",
	"12am+0100", "Mar 3rd, 1900", "DECEMBER 31, 2020, 12:59 pm", "may 01st, 2000, 7:05-03",
}

// Every cell that is one edit from a good one: that is where a grammar's edges are.
func TestGrammarsAtTheirEdges(t *testing.T) {
	for _, cell := range goodCells {
		for at := range len(cell) + 1 {
			rest := cell[min(at+1, len(cell)):]
			checkGrammars(t, cell[:at])
			for _, edit := range strings.Split("|0|1|3|6|9|-|+|:|.|,| |\v|T|e|z|_|x|am|th|\u00a0|\u2212", "|") {
				checkGrammars(t, cell[:at]+edit+rest)
				checkGrammars(t, cell[:at]+edit+cell[at:])
			}
		}
	}
}

func TestWrittenTimesReadBack(t *testing.T) {
	layouts := []string{time.RFC3339Nano, "2006-1-2 3:4:5pm-07", "January 2, 2006, 15:04:05.000-0700", "Jan 02th, 2006, 03:04:05 PM"}
	rapid.Check(t, func(t *rapid.T) {
		at := time.Unix(rapid.Int64Range(-62e9, 253e9).Draw(t, "seconds"), 5e8).In(time.FixedZone("", 3600*rapid.IntRange(-12, 14).Draw(t, "zone")))
		got, ok := parseDateTime([]byte(at.Format(rapid.SampledFrom(layouts).Draw(t, "layout"))))
		require.True(t, ok)
		require.Equal(t, partsOf(at), got)
	})
}

func TestFeaturesReadBackThroughFloat64(t *testing.T) {
	row := []float32{0, float32(math.Copysign(0, -1)), 0.1, 16777216, 1e-45, math.MaxFloat32, math.Float32frombits(0x15ae43fd),
		float32(nan), float32(math.Inf(1)), float32(math.Inf(-1))}
	assert.Equal(t, `[0,-0,0.1,16777216,1e-45,3.4028235e+38,7.038530691851209e-26,"NaN","Inf","-Inf"]`, string(AppendRow(nil, row)))
}

func FuzzGrammars(f *testing.F) {
	for _, cell := range goodCells {
		f.Add(cell)
	}
	f.Fuzz(func(t *testing.T, cell string) { checkGrammars(t, cell) })
}
