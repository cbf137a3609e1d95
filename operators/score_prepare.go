package operators

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/internal/hint"
	"github.com/windrowml/windrow/internal/modelfile"
	"github.com/windrowml/windrow/internal/suggest"
	"github.com/windrowml/windrow/pipeline"
)

// preparedScore is what needs no schema.
type preparedScore struct {
	emit []string
	file *modelfile.File
}

func prepareScore(ctx context.Context, cfg *pipeline.Config) (pipeline.Preparation, error) {
	emit, emitErr := readEmit(cfg)
	file, loadErr := loadModel(ctx, cfg)
	p := preparedScore{emit, file}
	wants := func(later []arrow.Field) []arrow.Field { return p.wants(cfg, later) }
	return pipeline.Preparation{Value: p, Wants: wants}, errors.Join(emitErr, loadErr, checkDevice(cfg))
}

// wants lists the model's inputs, the kept columns, and what later nodes want other than the results.
func (p preparedScore) wants(cfg *pipeline.Config, later []arrow.Field) []arrow.Field {
	inputs := p.file.Inputs()
	wants := renamed(inputs, cfg.Strings("features"))
	if bundle, _ := p.file.Bundle(); bundle.Transform != nil {
		wants = rawWants(cfg, wants)
	} else if len(wants) == len(inputs) {
		for i := range wants {
			// Such names match by value in a column of any type, so the column need not turn 42 into "42".
			if names := p.file.Ensemble().Feature(i).Categories; len(names) > 0 && !slices.ContainsFunc(names, isText) {
				wants[i] = hint.Open(wants[i].Name)
			}
		}
	}
	return append(wants, passedWants(cfg, later, func(name string) bool {
		result, ok := strings.CutPrefix(name, cfg.String("prefix"))
		return ok && slices.Contains(p.emit, result)
	})...)
}

// isText reports whether a category's name is neither a decimal number nor a boolean.
func isText(name string) bool {
	if _, err := strconv.ParseFloat(name, 64); err == nil {
		return strings.Trim(name, "0123456789+-.eE") != ""
	}
	return !strings.EqualFold(name, "true") && !strings.EqualFold(name, "false")
}

func readEmit(cfg *pipeline.Config) ([]string, error) {
	emit := cfg.Strings("emit")
	for i := range emit {
		name := strings.ToLower(strings.TrimSpace(emit[i]))
		switch emit[i] = name; {
		case name == "contributions":
			return nil, cfg.Errorf("emit", "emit: this version of Windrow cannot compute contributions (SHAP values)")
		case !slices.Contains(emittable, name):
			return nil, cfg.Errorf("emit", "emit: %q is not one of %s%s", name, strings.Join(emittable, ", "), suggest.Hint(name, emittable))
		case slices.Contains(emit[:i], name):
			return nil, cfg.Errorf("emit", "emit: %s is listed twice", name)
		}
	}
	if len(emit) == 0 || slices.Equal(emit, []string{modelVersion}) {
		return nil, cfg.Errorf("emit", "emit: list at least one of prediction, margin, label and leaves")
	}
	return emit, nil
}

func loadModel(ctx context.Context, cfg *pipeline.Config) (*modelfile.File, error) {
	file, err := modelfile.Load(ctx, modelfile.Settings{
		Path: cfg.String("model"), Rounds: cfg.String("rounds"),
		Categories: cfg.String("categories"), CategoryColumns: cfg.Strings("category_columns"),
	})
	if failure, ok := errors.AsType[*modelfile.Error](err); ok {
		return nil, cfg.Errorf(failure.Setting, "%w", failure.Err)
	}
	return file, err
}
