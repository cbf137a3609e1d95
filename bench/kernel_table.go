//go:build linux

package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

const (
	largeBatch = 1024
	// originPeer stands for the library that trained the model.
	originPeer = "origin"
)

// kernelCell is one model at one batch size.
type kernelCell struct {
	model        *kernelModel
	ours         timing
	origin, best timing
	bestPeer     string
}

func (m *kernelModel) cell(shape int) kernelCell {
	c := kernelCell{model: m, ours: m.ours[shape]}
	for _, p := range m.peers {
		t, timed := p.fastest(c.ours.Batch)
		if p.Peer == originPeer {
			c.origin, p.Peer = t, m.Library
		}
		if timed && (c.bestPeer == "" || t.NS < c.best.NS) {
			c.best, c.bestPeer = t, p.Peer
		}
	}
	return c
}

func (c kernelCell) overOrigin() float64 { return c.origin.NS / c.ours.NS }
func (c kernelCell) overBest() float64   { return c.best.NS / c.ours.NS }

func (c kernelCell) String() string {
	return fmt.Sprintf("%s at %s", c.model.Title, count(c.ours.Batch))
}

func (p peerResult) fastest(batch int) (best timing, timed bool) {
	for _, t := range p.Timings {
		if t.Batch == batch && (!timed || t.NS < best.NS) {
			best, timed = t, true
		}
	}
	return best, timed
}

// kernelTarget is a least ratio, in the cells from a batch size up of the models from some libraries, or of all.
type kernelTarget struct {
	text      string
	libraries []string
	from      int
	ratio     func(kernelCell) float64
	least     float64
}

var kernelTargets = []kernelTarget{
	{"from 1,024 rows up, 12 times XGBoost on its models", []string{"XGBoost"}, largeBatch, kernelCell.overOrigin, 12},
	{"from 1,024 rows up, 25 times LightGBM on its models", []string{"LightGBM"}, largeBatch, kernelCell.overOrigin, 25},
	{"from 1,024 rows up, faster than CatBoost on its model", []string{"CatBoost"}, largeBatch, kernelCell.overOrigin, 1},
	{"in every cell, no slower than the fastest peer", nil, 1, kernelCell.overBest, 1},
	{"from 1,024 rows up, twice the fastest peer on XGBoost's and LightGBM's models", []string{"XGBoost", "LightGBM"}, largeBatch, kernelCell.overBest, 2},
}

func (k kernelTarget) covers(c kernelCell) bool {
	return c.ours.Batch >= k.from && (k.libraries == nil || slices.Contains(k.libraries, c.model.Library))
}

func (k kernelTarget) misses(c kernelCell) bool { return k.covers(c) && k.ratio(c) < k.least }

func kernelTable(models []*kernelModel) *table {
	header := []string{"model", "batch", "Windrow"}
	for _, p := range models[0].peers {
		header = append(header, p.Peer)
	}
	t := newTable("Models against their peers: CPU nanoseconds a row on one core", append(header, "over origin", "over fastest", "targets")...)
	var cells []kernelCell
	for _, m := range models {
		for shape := range m.ours {
			c := m.cell(shape)
			cells = append(cells, c)
			missed := slices.ContainsFunc(kernelTargets, func(k kernelTarget) bool { return k.misses(c) })
			t.add(append(c.timings(), times(c.overOrigin()), times(c.overBest()), t.judge(!missed))...)
		}
	}
	t.note("*Origin* is the library that trained the model. The fastest peer is in bold. † includes a call from Python.")
	t.note("%s", judgeKernelTargets(t, cells))
	t.note("Windrow loses in %s.", listCells(cells, func(c kernelCell) (string, bool) {
		return fmt.Sprintf("%s, where %s is %s as fast", c, c.bestPeer, times(1/c.overBest())), c.overBest() < 1
	}))
	t.note("%s", describeKernelModels(models))
	return t
}

// timings returns the cell's row of the table, up to the ratios.
func (c kernelCell) timings() []string {
	row := []string{c.model.Title, count(c.ours.Batch), count(c.ours.NS)}
	for _, p := range c.model.peers {
		text := "–"
		if t, timed := p.fastest(c.ours.Batch); timed {
			if text = count(t.NS); t == c.best {
				text = "**" + text + "**"
			}
			if t.Python {
				text += "†"
			}
		}
		row = append(row, text)
	}
	return row
}

func judgeKernelTargets(t *table, cells []kernelCell) string {
	verdicts := newTable("", "target", "worst cell", "verdict")
	for _, k := range kernelTargets {
		covered := slices.DeleteFunc(slices.Clone(cells), func(c kernelCell) bool { return !k.covers(c) })
		if len(covered) > 0 {
			worst := slices.MinFunc(covered, func(a, b kernelCell) int { return cmp.Compare(k.ratio(a), k.ratio(b)) })
			verdicts.add(k.text, fmt.Sprintf("%s: %s", worst, times(k.ratio(worst))), t.judge(!k.misses(worst)))
		}
	}
	allocates := func(c kernelCell) bool { return c.ours.allocates }
	verdicts.add("no allocation", listCells(cells, func(c kernelCell) (string, bool) { return c.String(), allocates(c) }),
		t.judge(!slices.ContainsFunc(cells, allocates)))
	return verdicts.grid()
}

// describeKernelModels gives each model's size and kernel, and the reason for each gap in the table.
func describeKernelModels(models []*kernelModel) string {
	t := newTable("", "model", "size", "kernel", "peers")
	for _, m := range models {
		var gaps []string
		for _, p := range m.peers {
			if p.Remark != "" {
				gaps = append(gaps, p.Peer+" "+p.Remark)
			}
		}
		t.add(m.Title, describeSize(m.ensemble), m.kernel, strings.Join(gaps, "; "))
	}
	return t.grid()
}

func listCells(cells []kernelCell, describe func(kernelCell) (text string, listed bool)) string {
	var texts []string
	for _, c := range cells {
		if text, listed := describe(c); listed {
			texts = append(texts, text)
		}
	}
	return cmp.Or(strings.Join(texts, "; "), "no cell")
}

// times writes a ratio, with a second decimal where it is near 1.
func times(ratio float64) string {
	if ratio < 2.5 {
		return fmt.Sprintf("%.2f×", ratio)
	}
	return fmt.Sprintf("%.1f×", ratio)
}
