package serve

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/arrowio"
	"github.com/windrowml/windrow/internal/modelfile"
	"github.com/windrowml/windrow/internal/phrase"
	"github.com/windrowml/windrow/model"
	"github.com/windrowml/windrow/model/store"
)

// Model holds the flags that say what to score with. An empty one leaves the score node's setting at its default.
type Model struct {
	modelfile.Settings
	Schemes []store.Scheme

	Features, Emit           []string
	Reasons                  int
	Direction, Zeros, Kernel string
	Poll                     time.Duration
	Dates                    arrowio.DateOptions
}

// name returns what the model is called by default: its file, directory or topic, without extension or version.
func (m Model) name() string {
	base, _, _ := strings.Cut(filepath.Base(m.Path), "@")
	if isFile(m.Path) {
		base = strings.TrimSuffix(base, filepath.Ext(base))
	}
	return cmp.Or(strings.Trim(base, `./\`), "model")
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// load returns the model that settles the columns, or nil for a store that has none yet.
func (m Model) load(ctx context.Context) (*modelfile.File, error) {
	file, err := modelfile.Load(ctx, m.Settings, m.Schemes...)
	if err == nil || isFile(m.Path) {
		return file, err
	}
	from, openErr := store.Open(m.Path, m.Schemes...)
	if openErr != nil {
		return nil, err
	}
	defer from.Close()
	state, stateErr := from.State(ctx)
	if stateErr == nil && len(state.Line) == 0 && (state.Last > 0 || m.awaitsFirstVersion()) {
		return nil, nil
	}
	for _, number := range slices.Backward(state.Line) { // as the score node goes back from a damaged version
		earlier := m.Settings
		earlier.Path = fmt.Sprintf("%s@%d", m.Path, number)
		if file, err := modelfile.Load(ctx, earlier, m.Schemes...); err == nil {
			return file, nil
		}
	}
	return nil, err
}

// awaitsFirstVersion tells a store that nobody has written to from a misspelt path.
func (m Model) awaitsFirstVersion() bool {
	entries, err := os.ReadDir(m.Path)
	return !store.IsDirectory(m.Path) || err == nil && len(entries) == 0
}

// await returns once a store that load found empty has a model.
func (m Model) await(ctx context.Context) (*modelfile.File, error) {
	from, err := store.Open(m.Path, m.Schemes...)
	if err != nil {
		return nil, err
	}
	watching, found := context.WithCancel(ctx)
	defer found()
	from.Watch(watching, m.Poll, func(state store.State, _ error) bool {
		if _, serves := state.Serving(); serves {
			found()
		}
		return true
	})
	if err := errors.Join(ctx.Err(), from.Close()); err != nil {
		return nil, err
	}
	return modelfile.Load(ctx, m.Settings, m.Schemes...)
}

// inputs returns the model's columns under the names that requests use.
func (m Model) inputs(file *modelfile.File) ([]arrow.Field, error) {
	inputs := file.Inputs()
	if len(m.Features) > 0 && len(m.Features) != len(inputs) {
		return nil, fmt.Errorf("--features lists %s, but the model reads %d", phrase.Counted(len(m.Features), "column"), len(inputs))
	}
	for i, name := range m.Features {
		inputs[i].Name = name
	}
	return inputs, nil
}

// emit returns the results that a request gets unless it names some.
func (m Model) emit() (names []string) {
	for _, name := range m.Emit {
		names = append(names, strings.ToLower(strings.TrimSpace(name)))
	}
	if m.Reasons != 0 && !slices.Contains(names, string(model.Reasons)) {
		names = append(names, string(model.Reasons))
	}
	return names
}

// settings returns those of the score node.
func (m Model) settings(file *modelfile.File) map[string]any {
	emit := m.emit()
	if !slices.Contains(emit, versionColumn) {
		emit = append(emit, versionColumn)
	}
	settings := map[string]any{"emit": emit, "keep": []string{}, "features": m.Features, "poll": m.Poll.String()}
	for name, value := range map[string]string{"reasons_direction": m.Direction, "zeros": m.Zeros, "kernel": m.Kernel} {
		if value != "" && value != "auto" {
			settings[name] = value
		}
	}
	if m.Reasons != 0 {
		settings["reasons"] = m.Reasons
	}
	if slices.ContainsFunc(emit, explains) {
		settings["explain_where"] = explainColumn
	}
	if file.Store != m.Path {
		settings["model"], settings["rounds"] = m.Path, cmp.Or(m.Rounds, "best")
		settings["categories"], settings["category_columns"] = m.Categories, m.CategoryColumns
		return settings
	}
	types := map[string]any{} // planning does not dial a topic to learn them
	for _, name := range emit {
		if fields, err := file.Fields(model.Output(name)); err == nil {
			types[name] = arrowio.TypeName(fields[0])
		}
	}
	settings["store"], settings["types"] = m.Path, types
	return settings
}

func explains(result string) bool { return model.Output(result).Explains() }
