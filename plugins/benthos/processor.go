package benthos

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"sync"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/windrowml/windrow/pipeline"
	"github.com/windrowml/windrow/plugins/internal/jsonstep"
)

// processor serves all of a pipeline's threads.
type processor struct {
	component
	options   jsonstep.Options
	badValues *service.MetricCounter

	// mu is held to read for a batch, and to write to open or close the step, which is nil while it is closed.
	mu   sync.RWMutex
	step *jsonstep.Step
}

func newProcessor(c component, conf *service.ParsedConfig, res *service.Resources) (*processor, error) {
	options, err := c.readOptions(conf)
	if err != nil {
		return nil, err
	}
	options.Logger = slog.New(logHandler{logger: res.Logger()})
	p := &processor{component: c, options: options, badValues: res.Metrics().NewCounter("windrow_bad_values", "column", "cause")}
	return p, p.open(context.Background())
}

func (p *processor) open(ctx context.Context) (err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.step == nil {
		p.step, err = jsonstep.Open(ctx, p.kind, p.options)
	}
	return err
}

// ProcessBatch opens the step again if it is closed. Each thread calls Close as it ends, and another may yet be on its
// way here with a batch; that thread then calls Close too.
func (p *processor) ProcessBatch(ctx context.Context, batch service.MessageBatch) ([]service.MessageBatch, error) {
	for {
		err := p.apply(ctx, batch)
		if err == nil {
			return []service.MessageBatch{batch}, nil
		}
		if errors.Is(err, pipeline.ErrClosed) {
			err = p.open(ctx)
		} else if p.learns() && ctx.Err() == nil {
			// The learner takes no more after a failure, so the next batch starts it from what was last saved.
			p.options.Logger.Error("cannot learn from a batch", "error", err)
			_ = p.Close(ctx)
		}
		if err != nil {
			return nil, err
		}
	}
}

// apply changes no message if it fails.
func (p *processor) apply(ctx context.Context, batch service.MessageBatch) (err error) {
	p.mu.RLock()
	defer p.mu.RUnlock()
	if p.step == nil {
		return pipeline.ErrClosed
	}
	texts, structured := make([][]byte, len(batch)), make([]bool, len(batch))
	for i, message := range batch {
		structured[i] = !message.HasBytes()
		if texts[i], err = message.AsBytes(); err != nil {
			return err
		}
	}
	outcomes, err := p.step.Apply(ctx, texts)
	if err == nil && p.options.StateDir != "" {
		err = p.step.Checkpoint(ctx)
	}
	if err != nil {
		return err
	}
	for i, outcome := range outcomes {
		switch {
		case outcome.Results == nil:
		case structured[i]:
			outcome.Err = p.mergeStructured(batch[i], texts[i], outcome.Results)
		default:
			batch[i].SetBytes(p.step.Merge(texts[i], outcome.Results))
		}
		if outcome.Err != nil {
			batch[i].SetError(outcome.Err)
		}
	}
	for _, bad := range p.step.NewBadValues() {
		p.badValues.Incr(bad.Count, bad.Column, string(bad.Cause))
	}
	return nil
}

// mergeStructured keeps the types of values that an earlier processor made, which JSON would turn into strings if they
// are times or bytes.
func (p *processor) mergeStructured(message *service.Message, text, results []byte) error {
	value, _ := message.AsStructured()
	fields, isMap := value.(map[string]any)
	if !isMap {
		message.SetBytes(p.step.Merge(text, results))
		return nil
	}
	added, err := service.NewMessage(results).AsStructured()
	if err != nil {
		return err
	}
	merged := maps.Clone(fields)
	maps.DeleteFunc(merged, func(name string, _ any) bool { return !p.step.Keeps(name) })
	maps.Copy(merged, added.(map[string]any))
	message.SetStructured(merged) // read-only, as it shares nested values
	return nil
}

// Close lets a learner use its last rows, as Benthos does not say whether the input has ended.
func (p *processor) Close(ctx context.Context) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.step == nil {
		return nil
	}
	if err := p.step.Finish(ctx); err != nil {
		// Benthos would log nothing, and leave the later processors open.
		p.options.Logger.Error("cannot finish", "error", err)
	}
	p.step = nil
	return nil
}
