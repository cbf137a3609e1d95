package online

import (
	"os"
	"strconv"
	"strings"
)

var knobs = func() map[string]float64 {
	m := map[string]float64{}
	for _, pair := range strings.Fields(os.Getenv("WINDROW_KNOBS")) {
		name, text, _ := strings.Cut(pair, "=")
		m[name], _ = strconv.ParseFloat(text, 64)
	}
	return m
}()

func knob(name string, usual float64) float64 {
	if x, ok := knobs[name]; ok {
		return x
	}
	return usual
}
