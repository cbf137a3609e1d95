package bundler

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/windrowml/windrow/arrowio"
	"github.com/windrowml/windrow/internal/match"
	"github.com/windrowml/windrow/internal/phrase"
)

// readHeader returns the names of a data file's columns, in order.
func readHeader(ctx context.Context, path string) ([]string, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	reader, err := arrowio.NewReader(ctx, file, path, arrowio.ReadOptions{})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	defer reader.Close()
	var names []string
	for _, field := range reader.Schema().Fields() {
		names = append(names, field.Name)
	}
	if len(names) == 0 {
		return nil, fmt.Errorf("%s has no columns", path)
	}
	return names, nil
}

func (m *maker) describeColumns() string {
	count := phrase.Counted(len(m.Columns), "column")
	if m.Sample == "" {
		return "--columns lists " + count
	}
	const most = 30
	names := fmt.Sprintf("%.40q", m.Columns[:min(len(m.Columns), most)])
	return fmt.Sprintf("%s has %s, %s; list those that the model reads under --columns", m.Sample, count, strings.Trim(names, "[]"))
}

// checkColumns refuses the model's own feature names in another order, which would score wrongly in silence.
func (m *maker) checkColumns() error {
	if err := checkNames("--columns", m.Columns); err != nil {
		return err
	}
	e := m.bundle.Ensemble
	own := make([]string, e.NumFeatures())
	for i := range own {
		own[i] = e.Feature(i).Name
	}
	if match.Unnamed(own) || slices.Equal(own, m.Columns) || !slices.Equal(slices.Sorted(slices.Values(own)), slices.Sorted(slices.Values(m.Columns))) {
		return nil
	}
	return fmt.Errorf("the columns are the model's features, but not in its order, which is %.400s", phrase.Text(strings.Join(own, ",")))
}
