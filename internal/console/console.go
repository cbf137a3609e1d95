// Package console writes for people: log lines that scroll above a status which is redrawn in place.
package console

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"sync"

	"golang.org/x/term"
)

// Console is a writer that keeps a status below whatever is written to it. It is safe for concurrent use.
type Console struct {
	mu  sync.Mutex
	out io.Writer
	// height is nil unless out is a terminal.
	height func() int
	status []string
	drawn  int
}

// New returns a console on w.
func New(w io.Writer) *Console {
	c := &Console{out: w}
	if f, ok := w.(*os.File); ok && IsTerminal(f) && os.Getenv("TERM") != "dumb" && enableEscapes(f) {
		c.height = func() int {
			if _, rows, err := term.GetSize(int(f.Fd())); err == nil && rows > 0 {
				return rows
			}
			return 24
		}
	}
	return c
}

// IsTerminal reports whether a stream is a terminal.
func IsTerminal(stream any) bool {
	f, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

// Live reports whether [Console.SetStatus] shows anything.
func (c *Console) Live() bool { return c.height != nil }

// Write puts whole lines above the status.
func (c *Console) Write(lines []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.draw(lines); err != nil {
		return 0, err
	}
	return len(lines), nil
}

// SetStatus replaces the status. With no lines it erases it.
func (c *Console) SetStatus(lines ...string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.Live() && len(lines)+c.drawn > 0 {
		// The cursor cannot go back to a line that has scrolled away.
		c.status = lines[:min(len(lines), c.height()-1)]
		_ = c.draw(nil) // the next Write reports a broken stream
	}
}

const (
	eraseLines = "\r\x1b[%dA\x1b[J"
	// A wrapped line would take more rows than are erased.
	wrapOff, wrapOn = "\x1b[?7l", "\x1b[?7h"
)

// draw makes one write of everything, so that the screen does not flicker.
func (c *Console) draw(above []byte) error {
	var b bytes.Buffer
	if c.drawn > 0 {
		fmt.Fprintf(&b, eraseLines, c.drawn)
	}
	b.Write(above)
	for _, line := range c.status {
		b.WriteString(wrapOff + line + wrapOn + "\n")
	}
	c.drawn = len(c.status)
	_, err := c.out.Write(b.Bytes())
	return err
}
