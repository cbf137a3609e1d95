package console

import (
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/windrowml/windrow/internal/phrase"
)

func TestStatusStaysBelowTheLogAndFitsTheScreen(t *testing.T) {
	var screen strings.Builder
	c := &Console{out: &screen, height: func() int { return 3 }}
	c.SetStatus("a", "b", "too low")
	fmt.Fprintln(c, "log")
	c.SetStatus()
	c.SetStatus()

	status, erase := wrapOff+"a"+wrapOn+"\n"+wrapOff+"b"+wrapOn+"\n", "\r\x1b[2A\x1b[J"
	assert.Equal(t, status+erase+"log\n"+status+erase, screen.String())
}

func TestAFileGetsNoStatus(t *testing.T) {
	var file strings.Builder
	c := New(&file)
	c.SetStatus("status")
	fmt.Fprintln(c, "log")
	assert.Equal(t, "log\n", file.String())
}

func TestWords(t *testing.T) {
	for n, want := range map[int]string{0: "0", 999: "999", 1000: "1,000", -100: "-100", -1234567: "-1,234,567"} {
		assert.Equal(t, want, phrase.Count(n))
	}
	assert.Equal(t, "1 row", phrase.Counted(1, "row"))
	assert.Equal(t, "0 rows", phrase.Counted(0, "row"))
	assert.Equal(t, "█░░░", Bar(0.3, 4))
	assert.Equal(t, "██", Bar(1.5, 2))
	assert.Equal(t, "民間 sector", phrase.Text("民間 sector"))
	assert.Equal(t, `"\x1b[2J"`, phrase.Text("\x1b[2J"))
}

func TestLogger(t *testing.T) {
	var out strings.Builder
	log := NewLogger(&out, slog.LevelInfo, "node").With("node", "in", "file", "a.csv")
	log.Debug("unseen")
	log.Warn("skipped", "cause", "not a number")
	log.Info("done")
	assert.Equal(t, "warning: skipped (file=a.csv cause=\"not a number\")\ndone (file=a.csv)\n", out.String())
}
