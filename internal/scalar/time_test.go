package scalar

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/internal/testenv"
)

func (t Time) text() string {
	return time.Unix(t.Seconds, t.Nanos).In(time.FixedZone("", t.Offset)).Format(time.RFC3339Nano)
}

var spellings = map[string][]string{
	"2020-04-03T00:00:00Z": {
		"2020-04-03", "2020/04/03", "2020/4/3", "2020.04.03", "20200403", "2020年4月3日", "2020-Apr-03", "2020 April 3",
		"3 Apr 2020", "03-APR-2020", "3-Apr-20", "03APR2020", "3. April 2020", "3rd of April, 2020", "April 3rd, 2020",
		"Apr. 3, 2020", "apr 3 2020", "Friday, April 3, 2020", " 2020-04-03 ", "2020-04-02T24:00:00", "2020-04-03 12:00 AM",
	},
	"2020-04-03T21:30:00Z": {
		"2020-04-03T21:30:00Z", "2020-04-03t21:30z", "2020-04-03 21:30", "2020-04-03 21:30:00 UTC", "20200403T213000Z",
		"April 3, 2020 at 9:30\u202fPM", "3 Apr 2020, 9:30 p.m.", "2020-04-03 09:30:00pm", "Fri, 03 Apr 2020 21:30:00 GMT",
		"Fri Apr  3 21:30:00 2020", "Fri Apr 3 21:30:00 UTC 2020", "Fri Apr 03 21:30:00 +0000 2020", "2020-04-03 21:29:60",
	},
	"2020-04-03T21:30:00+02:00": {
		"2020-04-03T21:30:00+02:00", "2020-04-03 21:30:00+02", "2020-04-03 21:30 +0200", "03/Apr/2020:21:30:00 +0200",
		"2020-04-03 21:30:00 +0200 CEST", "2020-04-03 21:30 CEST", "2020-04-03T21:30+02:00[Europe/Paris]", "3 Apr 2020 21:30 UTC+2",
		"Fri Apr 03 2020 21:30:00 GMT+0200 (Central European Summer Time)",
	},
	"2020-04-03T12:00:00Z":                {"3 Apr 2020 12 pm"},
	"1969-09-30T00:00:00Z":                {"30 Sept 69"},
	"2068-02-29T00:00:00Z":                {"29-Feb-68"},
	"2020-04-03T09:30:00.123456789-05:30": {"2020-04-03T09:30:00.1234567891-05:30", "2020/4/3 9:30:00,123456789 -0530"},
}

func TestTimeSpellings(t *testing.T) {
	for want, texts := range spellings {
		for _, text := range texts {
			for _, order := range []Order{Unstated, DayFirst, MonthFirst} {
				if got, err := ParseTime([]byte(text), order, nil); assert.NoError(t, err, text) {
					assert.Equal(t, want, got.text(), text)
				}
			}
		}
	}
}

func TestNotTimes(t *testing.T) {
	for _, text := range []string{
		"", "2020", "2020-04", "April 2020", "April 3", "3 April", "May", "2021-02-29", "1900-02-29", "2020-13-01", "2020-04-31",
		"2020-00-10", "2020-04/03", "13/13/2020", "1.2.10", "10.0.0.1", "1/2", "12345678", "1700000000", "09:30", "3 4 2020",
		"2020-04-03T", "2020-04-03 9", "2020-04-03 24:01", "2020-04-03 09:60", "2020-04-03 13:00 pm", "2020-04-03 09:3",
		"2020-04-03T09:30:00+24:00", "2020-04-03T09:30:00.Z", "2020-04-03 was fine", "3 Ap 2020", "3 Aprils 2020", "555-12-1234",
		"3 Apr 09:30:00", "Apr 3 09:30:00", "2020-04-03 09:30 +0200 pm",
	} {
		_, err := ParseTime([]byte(text), DayFirst, nil)
		assert.Equal(t, ErrNotTime, err, text)
	}
}

func TestYearLastNeedsAnOrder(t *testing.T) {
	for _, text := range []string{"03/04/2020", "3/4/20", "3.4.2020", "3. 4. 2020", "03-04-20", "03/04/2020 0:00"} {
		_, err := ParseTime([]byte(text), Unstated, nil)
		require.Equal(t, ErrNeedsOrder, err, text)
		for order, want := range map[Order]string{DayFirst: "2020-04-03T00:00:00Z", MonthFirst: "2020-03-04T00:00:00Z"} {
			got, err := ParseTime([]byte(text), order, nil)
			require.NoError(t, err, text)
			require.Equal(t, want, got.text(), text)
		}
	}
	for order, want := range map[Order]error{Unstated: ErrNeedsOrder, DayFirst: nil, MonthFirst: ErrOtherOrder} {
		_, err := ParseTime([]byte("31/01/2020"), order, nil)
		require.Equal(t, want, err)
	}
}

func TestZones(t *testing.T) {
	for _, c := range []struct{ zone, text, want string }{
		{"", "2020-04-03 09:30", "2020-04-03T09:30:00Z"},
		{"+05:30", "2020-04-03", "2020-04-03T00:00:00+05:30"},
		{"Europe/Paris", "2020-04-03 09:30Z", "2020-04-03T09:30:00Z"},
		{"Europe/Paris", "2020-03-29 01:59", "2020-03-29T01:59:00+01:00"},
		{"Europe/Paris", "2020-03-29 02:30", "2020-03-29T02:30:00+01:00"}, // skipped
		{"Europe/Paris", "2020-03-29 03:00", "2020-03-29T03:00:00+02:00"},
		{"Europe/Paris", "2020-10-25 02:30", "2020-10-25T02:30:00+02:00"}, // comes twice
		{"Europe/Paris", "2020-10-25 03:00", "2020-10-25T03:00:00+01:00"},
		{"America/Chicago", "2020-11-01 01:30", "2020-11-01T01:30:00-05:00"},
		{"America/Chicago", "2020-11-01 01:30 CST", "2020-11-01T01:30:00-06:00"},
		{"Asia/Shanghai", "2020-11-01 01:30 CST", "2020-11-01T01:30:00+08:00"},
	} {
		zone, err := LoadZone(c.zone)
		require.NoError(t, err)
		got, err := ParseTime([]byte(c.text), Unstated, zone)
		require.NoError(t, err)
		assert.Equal(t, c.want, got.text(), c.text)
	}
	_, err := ParseTime([]byte("2020-11-01 01:30 CST"), Unstated, nil)
	require.Equal(t, ErrZoneName, err)
	for _, name := range []string{"Local", "Mars/Olympus", "+25:00"} {
		_, err := LoadZone(name)
		require.ErrorContains(t, err, "unknown time zone")
	}
}

func TestTimesReadAsGoWritesThem(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	first := time.Date(0, 1, 2, 0, 0, 0, 0, time.UTC).Unix()
	for range 5000 {
		want := time.Unix(first+random.Int64N(9999*365*SecondsPerDay), 0).In(time.FixedZone("", 900*(random.IntN(97)-48)))
		for _, layout := range []string{time.RFC3339, time.RFC1123Z, time.RubyDate, "1/2/2006 3:04:05 PM -07:00"} {
			got, err := ParseTime([]byte(want.Format(layout)), MonthFirst, nil)
			if err != nil || got.Seconds != want.Unix() {
				t.Fatalf("%s: got %s, %v", want.Format(layout), got.text(), err)
			}
		}
	}
}

func TestParseTimeAllocatesNothing(t *testing.T) {
	zone, err := LoadZone("America/Chicago")
	require.NoError(t, err)
	for _, texts := range spellings {
		for _, text := range texts {
			b := []byte(text)
			require.Zero(t, testenv.Allocations(func() { _, _ = ParseTime(b, DayFirst, zone) }), text)
		}
	}
}

func FuzzTime(f *testing.F) {
	for _, texts := range spellings {
		for _, text := range texts {
			f.Add(text)
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, err := ParseTime([]byte(text), Unstated, nil)
		longWay, longErr := ParseTime([]byte(" "+text), Unstated, nil)
		require.Equal(t, err, longErr)
		require.Equal(t, got, longWay)
		if err == nil {
			stated, _ := ParseTime([]byte(text), MonthFirst, nil)
			require.Equal(t, got, stated)
		}
		want, standardErr := time.Parse(time.RFC3339Nano, text)
		if standardErr != nil {
			return
		}
		_, offset := want.Zone()
		if want.Format(time.RFC3339Nano) == text && max(offset, -offset) < SecondsPerDay {
			require.NoError(t, err)
		}
		if err == nil {
			require.Equal(t, Time{want.Unix(), int64(want.Nanosecond()), offset, true, true}, got)
		}
	})
}

func BenchmarkParseTime(b *testing.B) {
	for _, text := range []string{"2020-04-03T21:30:00.123Z", "03/04/2020 21:30", "April 3rd, 2020 at 9:30 pm"} {
		b.Run(text, func(b *testing.B) {
			raw := []byte(text)
			for b.Loop() {
				_, _ = ParseTime(raw, DayFirst, nil)
			}
		})
	}
}
