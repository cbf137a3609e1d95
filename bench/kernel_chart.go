//go:build linux

package main

import (
	"bytes"
	"fmt"
	"html"
)

// The chart's layout, in pixels. It has a panel for each batch size, and in each a bar for each model.
const (
	chartMargin, chartTop    = 16, 92
	chartNames, chartPanel   = 180, 200
	chartLongest, chartPitch = 120, 34
	chartBar                 = 20

	chartInk, chartFaint  = "#1f2328", "#656d76"
	chartFaster, chartLag = "#2f6fb3", "#d1600f"
)

// drawKernelChart returns an SVG of Windrow's speed over that of the fastest peer, on one scale throughout.
func drawKernelChart(models []*kernelModel) []byte {
	highest := 1.0
	for _, m := range models {
		for shape := range m.ours {
			highest = max(highest, m.cell(shape).overBest())
		}
	}
	scale, bottom := chartLongest/highest, chartTop+len(models)*chartPitch

	var svg bytes.Buffer
	text := func(x float64, y, size int, colour, weight, words string) {
		fmt.Fprintf(&svg, `<text x="%.1f" y="%d" font-size="%d" fill="%s" font-weight="%s">%s</text>`+"\n",
			x, y, size, colour, weight, html.EscapeString(words))
	}
	width, height := chartMargin+chartNames+len(models[0].ours)*chartPanel, bottom+chartMargin
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" font-family="Helvetica, Arial, sans-serif">
<rect width="%[1]d" height="%[2]d" fill="white"/>
`, width, height)
	text(chartMargin, 28, 17, chartInk, "bold", "Windrow's speed over the fastest peer, on one core")
	text(chartMargin, 48, 13, chartFaint, "normal", "Longer is better. Each bar names that peer, and the vertical lines mark equal speed.")
	for row, m := range models {
		text(chartMargin, chartTop+row*chartPitch+chartBar-5, 13, chartInk, "normal", m.Title)
	}
	for shape, first := range models[0].ours {
		left := float64(chartMargin + chartNames + shape*chartPanel)
		text(left, chartTop-14, 13, chartInk, "bold", "Batches of "+count(first.Batch))
		for row, m := range models {
			c, top, colour := m.cell(shape), chartTop+row*chartPitch, chartFaster
			if c.overBest() < 1 {
				colour = chartLag
			}
			fmt.Fprintf(&svg, `<rect x="%.1f" y="%d" width="%.1f" height="%d" fill="%s"/>`+"\n", left, top, c.overBest()*scale, chartBar, colour)
			label := left + max(c.overBest(), 1)*scale + 5
			text(label, top+9, 12, colour, "bold", times(c.overBest()))
			text(label, top+21, 10, chartFaint, "normal", c.bestPeer)
		}
		fmt.Fprintf(&svg, `<path d="M%.1f %dV%d" stroke="%s"/>`+"\n", left+scale, chartTop-6, bottom-8, chartInk)
	}
	svg.WriteString("</svg>\n")
	return svg.Bytes()
}
