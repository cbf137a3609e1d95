package trainset

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"os"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/loss"
	"github.com/windrowml/windrow/boost/train"
)

// Task is one fit. bench/peer/train.py takes it as JSON.
type Task struct {
	// Path names a file of little-endian float32s: the labels, and then row after row.
	Path           string
	Rows, Features int
	Categorical    []int
	Objective      string
	Classes        int
	// Settings are by XGBoost's names, and include n_estimators.
	Settings map[string]string
	// Model is where the model is saved.
	Model string
}

// Write saves the rows in a file, and returns a task for them.
func (s Set) Write(path string, settings map[string]string) (Task, error) {
	file, err := os.Create(path)
	if err != nil {
		return Task{}, err
	}
	out := bufio.NewWriter(file)
	put := func(x float32) {
		_, _ = out.Write(binary.LittleEndian.AppendUint32(out.AvailableBuffer(), math.Float32bits(x))) // Flush has the error
	}
	for _, y := range s.Labels {
		put(float32(y))
	}
	for row := range s.Rows {
		for _, c := range s.Columns {
			put(c.Float32[row])
		}
	}
	task := Task{path, s.Rows, len(s.Columns), s.Categorical, s.Loss.Objective(), s.Loss.Classes, maps.Clone(settings), path + ".json"}
	return task, errors.Join(out.Flush(), file.Close())
}

// Read loads the task's rows, with no second copy of them.
func (t Task) Read() (s Set, err error) {
	if s.Loss, err = loss.Parse(t.Objective); err != nil {
		return s, err
	}
	file, err := os.Open(t.Path)
	if err != nil {
		return s, err
	}
	defer file.Close()
	in, word := bufio.NewReader(file), make([]byte, 4)
	next := func() float32 {
		if err == nil {
			_, err = io.ReadFull(in, word)
		}
		return math.Float32frombits(binary.LittleEndian.Uint32(word))
	}
	s.Rows, s.Categorical, s.Loss.Classes, s.Labels = t.Rows, t.Categorical, t.Classes, make([]float64, t.Rows)
	for row := range s.Labels {
		s.Labels[row] = float64(next())
	}
	for range t.Features {
		s.Columns = append(s.Columns, boost.Column{Float32: make([]float32, t.Rows)})
	}
	for row := range t.Rows {
		for _, c := range s.Columns {
			c.Float32[row] = next()
		}
	}
	return s, err
}

// Configure returns the defaults, with some settings changed.
func Configure(settings map[string]string) (train.Config, error) {
	c := train.DefaultConfig()
	for key, value := range settings {
		if err := c.Set(key, value); err != nil {
			return c, fmt.Errorf("settings: %w", err)
		}
	}
	return c, nil
}
