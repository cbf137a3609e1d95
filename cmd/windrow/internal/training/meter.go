package training

import (
	"fmt"
	"log/slog"
	"time"

	"github.com/windrowml/windrow/cmd/windrow/internal/progress"
	"github.com/windrowml/windrow/internal/console"
)

const (
	redrawEvery = 100 * time.Millisecond
	logEvery    = 10 * time.Second
	barWidth    = 30
)

// Meter shows how far a run's fits have got: by a bar on the screen or, if that is nil, by a log line now and then.
type Meter struct {
	Screen progress.Screen
	Log    *slog.Logger

	fits, done     int
	place          string
	began, shownAt time.Time
}

func (m *Meter) start(fits int) {
	m.fits, m.began, m.shownAt = fits, time.Now(), time.Now()
	m.place = "featurizing"
	m.draw(0)
}

// begin starts a fit that has done others before it.
func (m *Meter) begin(done int, place string) {
	m.done, m.place = done, place
	m.draw(0)
}

// advance takes the share of the present fit that is done.
func (m *Meter) advance(fraction float64) {
	switch since := time.Since(m.shownAt); {
	case m.Screen != nil && since >= redrawEvery:
		m.draw(fraction)
	case m.Screen == nil && since >= logEvery:
		m.shownAt = time.Now()
		m.Log.Info(fmt.Sprintf("training: %.0f%%, %s", 100*m.overall(fraction), m.place))
	}
}

func (m *Meter) overall(fraction float64) float64 {
	return (float64(m.done) + fraction) / float64(m.fits)
}

func (m *Meter) draw(fraction float64) {
	if m.Screen == nil {
		return
	}
	m.shownAt, fraction = time.Now(), m.overall(fraction)
	m.Screen.SetStatus(fmt.Sprintf("%s %3.0f%%  %s  %v", console.Bar(fraction, barWidth), 100*fraction, m.place, time.Since(m.began).Round(time.Second)))
}

func (m *Meter) stop() {
	if m.Screen != nil {
		m.Screen.SetStatus()
	}
}
