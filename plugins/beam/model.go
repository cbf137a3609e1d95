package windrowbeam

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/apache/beam/sdks/v2/go/pkg/beam/io/filesystem"

	"github.com/windrowml/windrow/operators"
	"github.com/windrowml/windrow/plugins/internal/jsonstep"
)

// loaded holds the steps of this process by identity. They are never closed, as runners make and drop DoFns all the time.
var loaded = struct {
	sync.Mutex
	steps map[string]*jsonstep.Step
}{steps: map[string]*jsonstep.Step{}}

// shared returns the worker's one step for these options. A failure is not kept, so the runner's next try loads again.
func shared(ctx context.Context, o ScoreOptions, identity string) (*jsonstep.Step, error) {
	loaded.Lock()
	defer loaded.Unlock()
	if step := loaded.steps[identity]; step != nil {
		return step, nil
	}
	model, found, err := o.read(ctx)
	if err != nil {
		return nil, err
	}
	if found != identity {
		return nil, fmt.Errorf("%s has changed since the pipeline was built", o.Model)
	}
	step, err := o.open(ctx, model)
	loaded.steps[identity] = step
	return step, err
}

// check finds whatever a worker would fail on, and returns the identity.
func check(ctx context.Context, o ScoreOptions) (string, error) {
	model, identity, err := o.read(ctx)
	if err != nil {
		return "", err
	}
	step, err := o.open(ctx, model)
	if err != nil {
		return "", err
	}
	return identity, step.Close()
}

// read returns the model's bytes, and a digest of those and the options.
func (o ScoreOptions) read(ctx context.Context) (model []byte, identity string, err error) {
	if model, o.ModelBytes = o.ModelBytes, nil; o.Model != "" {
		files, err := filesystem.New(ctx, o.Model)
		if err != nil {
			return nil, "", err
		}
		defer files.Close()
		if model, err = filesystem.Read(ctx, files, o.Model); err != nil {
			return nil, "", fmt.Errorf("reading %s: %w", o.Model, err)
		}
	}
	options, err := json.Marshal(o)
	return model, fmt.Sprintf("%x-%x", sha256.Sum256(model), sha256.Sum256(options)), err
}

// open hands the model to the score node through a temporary file, so that it is read as a job reads it.
func (o ScoreOptions) open(ctx context.Context, model []byte) (*jsonstep.Step, error) {
	dir, err := os.MkdirTemp("", "windrow")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "model")
	if err := os.WriteFile(path, model, 0o600); err != nil {
		return nil, err
	}
	settings := map[string]any{"model": path, "follow": false, "prefix": o.Prefix}
	if len(o.Emit) > 0 {
		settings["emit"] = o.Emit
	}
	if len(o.Features) > 0 {
		settings["features"] = o.Features
	}
	if o.Reasons != 0 {
		settings["reasons"] = o.Reasons
	}
	step, err := jsonstep.Open(ctx, operators.ScoreKind(), jsonstep.Options{Settings: settings, Schema: o.Schema, Keep: o.Keep})
	if err != nil {
		return nil, errors.New(strings.ReplaceAll(err.Error(), path, cmp.Or(o.Model, "ModelBytes")))
	}
	return step, nil
}
