//go:build linux

package main

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strconv"
)

// tolerance is relative. It leaves room for XGBoost's float32 link function, and none for a wrong leaf.
const tolerance = 1e-6

// audit checks that each message is scored once, and as XGBoost scores it.
type audit struct {
	want []float64
	seen []bool
	left int
}

func newAudit(want []float64, messages int) *audit {
	return &audit{want: want, seen: make([]bool, messages), left: messages}
}

// message checks one output message, and returns its id.
func (a *audit) message(key, value []byte) (int, error) {
	rest, opened := bytes.CutPrefix(value, []byte(`{"id":`))
	rest, closed := bytes.CutSuffix(rest, []byte(`}`))
	idText, predictionText, _ := bytes.Cut(rest, []byte(`,"prediction":`))
	id, idErr := strconv.Atoi(string(idText))
	prediction, predictionErr := strconv.ParseFloat(string(predictionText), 64)
	if !opened || !closed || idErr != nil || predictionErr != nil {
		return 0, fmt.Errorf("the output %q is not an id and a prediction", value)
	}
	if !bytes.Equal(key, idText) {
		return 0, fmt.Errorf("message %d has the key %q", id, key)
	}
	return id, a.prediction(id, prediction)
}

func (a *audit) prediction(id int, got float64) error {
	if id < 0 || id >= len(a.seen) {
		return fmt.Errorf("message %d was never sent", id)
	}
	if a.seen[id] {
		return fmt.Errorf("message %d was scored twice", id)
	}
	if want := a.want[id%len(a.want)]; math.IsNaN(got) || math.Abs(got-want) > tolerance*want {
		return fmt.Errorf("message %d has the prediction %v, and XGBoost's is %v", id, got, want)
	}
	a.seen[id] = true
	a.left--
	return nil
}

func (a *audit) complete() error {
	if a.left > 0 {
		return fmt.Errorf("%d of %d messages are missing, the first being %d", a.left, len(a.seen), slices.Index(a.seen, false))
	}
	return nil
}
