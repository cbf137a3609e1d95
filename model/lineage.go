package model

import (
	"encoding/json"
	"maps"
	"math"
	"slices"
	"time"
)

// Lineage says where a bundle came from. It has no effect on scores, and every part may be empty.
// Its JSON form is the one that is stored.
type Lineage struct {
	// Version is that of the Windrow that made the bundle, and Command the way it was made, such as "windrow train".
	Version string    `json:"version,omitempty"`
	Command string    `json:"command,omitempty"`
	Created time.Time `json:"created,omitzero"`
	// Parent is the model_version of the model that this one continues or wraps.
	Parent  string   `json:"parent,omitempty"`
	Sources []Source `json:"sources,omitempty"`
	// Recipe is the text of the recipe that the transform was fitted by.
	Recipe   string            `json:"recipe,omitempty"`
	Settings map[string]string `json:"settings,omitempty"`
	// Metrics keeps only finite values.
	Metrics map[string]float64 `json:"metrics,omitempty"`
	// Warnings are doubts about the source of the transform, which [Binding.Warnings] repeats.
	Warnings []string `json:"warnings,omitempty"`
	// Notes holds anything else, as JSON values.
	Notes map[string]json.RawMessage `json:"notes,omitempty"`
}

// Source is a file or a stream that a bundle was made from.
type Source struct {
	// Role is what it gave, such as "data", "model" or "transform".
	Role string `json:"role"`
	Name string `json:"name"`
	Rows int64  `json:"rows,omitempty"`
	// SHA256 is in hexadecimal.
	SHA256 string `json:"sha256,omitempty"`
}

func (l Lineage) clone() Lineage {
	l.Sources, l.Settings, l.Metrics = slices.Clone(l.Sources), maps.Clone(l.Settings), maps.Clone(l.Metrics)
	maps.DeleteFunc(l.Metrics, func(_ string, x float64) bool { return math.IsNaN(x) || math.IsInf(x, 0) })
	l.Warnings, l.Notes = slices.Clone(l.Warnings), maps.Clone(l.Notes)
	for key, note := range l.Notes {
		l.Notes[key] = slices.Clone(note)
	}
	return l
}
