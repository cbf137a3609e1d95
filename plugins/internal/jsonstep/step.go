// Package jsonstep runs one operator on messages that are each a JSON object, as both plugins need to.
//
// Only the fields that the operator reads are decoded, and only its results are encoded. The rest of a message is copied
// as text, so large integers, long decimals and the order of keys stay as they were.
//
// The plugins are modules of their own, and a program may pair one with a later release of this module. So what this
// package exports must keep working, as if it were public. It uses nothing of Windrow's that is not.
package jsonstep

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"

	"github.com/windrowml/windrow/arrowio"
	"github.com/windrowml/windrow/pipeline"
)

// Options describe a [Step].
type Options struct {
	// Settings are the node's, as in a job file.
	Settings map[string]any
	// Schema maps the fields to read to their type names. Empty means those that the operator asks for.
	Schema map[string]string
	// Keep lists the top-level fields to pass on. Nil means all.
	Keep     []string
	StateDir string
	Logger   *slog.Logger
}

// Step is an operator that appends columns, or has no main output. It is safe for concurrent use.
type Step struct {
	*pipeline.Step
	merger
	results []string
	codecs  sync.Pool

	counting sync.Mutex
	counted  map[pipeline.BadValueCount]int64 // by column and cause
}

// Open checks the options and opens the operator.
func Open(ctx context.Context, kind pipeline.Kind, o Options) (*Step, error) {
	options := pipeline.StepOptions{Settings: map[string]any{}, StateDir: o.StateDir, Env: pipeline.Env{Logger: o.Logger}, Infer: wantedSchema}
	if maps.Copy(options.Settings, o.Settings); o.Keep != nil {
		options.Settings["keep"] = []string{}
	}
	var err error
	if options.Schema, err = declaredSchema(o.Schema); err != nil {
		return nil, err
	}
	s := &Step{counted: map[pipeline.BadValueCount]int64{}}
	if s.Step, err = pipeline.OpenStep(ctx, kind, options); err != nil {
		return nil, err
	}
	if err := s.planResults(o.Keep); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *Step) planResults(keep []string) error {
	if s.InputSchema().NumFields() == 0 {
		return errors.New("schema is required, as no model is at hand to tell which fields to read")
	}
	if s.Schema() != nil {
		added := s.Schema().Fields()
		if keep == nil {
			added = added[s.InputSchema().NumFields():]
		}
		for _, field := range added {
			if slices.Contains(keep, field.Name) {
				return fmt.Errorf("keep: %q is also a result; set prefix to rename the result", field.Name)
			}
			s.results = append(s.results, field.Name)
		}
	}
	s.merger = newMerger(keep, s.results)
	_, err := s.newCodec()
	return err
}

// Outcome is what became of one message.
type Outcome struct {
	// Results is a JSON object of the new fields. It is nil with an error, and if the operator has no main output.
	Results []byte
	// Err does not quote the message.
	Err error
}

var errLabel = errors.New("the label is missing, or does not suit the task")

// Apply returns an outcome for each message, and keeps no reference to any. An error is about them all.
func (s *Step) Apply(ctx context.Context, messages [][]byte) ([]Outcome, error) {
	c, err := s.takeCodec()
	if err != nil {
		return nil, err
	}
	defer s.codecs.Put(c)
	outcomes := make([]Outcome, len(messages))
	rows := make([]*Outcome, 0, len(messages))
	for i, message := range messages {
		if outcomes[i].Err = c.decode(message); outcomes[i].Err == nil {
			rows = append(rows, &outcomes[i])
		}
	}
	in := c.decoder.NewRecord()
	defer in.Release()
	result, err := s.Process(ctx, in)
	if err != nil {
		return nil, err
	}
	defer result.Release()
	for _, failed := range result.Failed {
		rows[failed.Row].Err = failed.Err
	}
	for _, row := range result.Outputs["malformed_labels"].Origins {
		rows[row].Err = errLabel
	}
	var text []byte
	for i, row := range result.Origins {
		start := len(text)
		if text, err = c.encoder.AppendRow(text, result.Record, i); err != nil {
			return nil, err
		}
		rows[row].Results = slices.Clip(text[start:])
	}
	return outcomes, nil
}

// NewBadValues returns the counts of bad values since the last call, leaving out those that are zero.
func (s *Step) NewBadValues() (added []pipeline.BadValueCount) {
	s.counting.Lock()
	defer s.counting.Unlock()
	for _, total := range s.Stats().BadValues {
		key := pipeline.BadValueCount{Column: total.Column, Cause: total.Cause}
		if more := total.Count - s.counted[key]; more > 0 {
			s.counted[key] = total.Count
			added = append(added, pipeline.BadValueCount{Column: key.Column, Cause: key.Cause, Count: more})
		}
	}
	return added
}

// codec serves one batch at a time.
type codec struct {
	decoder *arrowio.Decoder
	encoder *arrowio.Encoder // nil without a main output
}

func (s *Step) takeCodec() (*codec, error) {
	if c, ok := s.codecs.Get().(*codec); ok {
		return c, nil
	}
	return s.newCodec()
}

func (s *Step) newCodec() (c *codec, err error) {
	c = &codec{}
	if c.decoder, err = arrowio.NewDecoder(arrowio.JSON, s.InputSchema(), arrowio.DecodeOptions{}); err == nil && s.Schema() != nil {
		c.encoder, err = arrowio.NewEncoder(arrowio.JSON, s.Schema(), arrowio.EncodeOptions{Columns: s.results})
	}
	return c, err
}

var errNotOneObject = errors.New("the message is not one JSON object")

// decode adds exactly one row, or none.
func (c *codec) decode(message []byte) error {
	before := c.decoder.Len()
	rows, err := c.decoder.Append(message)
	if _, isObject := inside(message); err == nil && (rows != 1 || !isObject) {
		c.decoder.Truncate(before)
		return errNotOneObject
	}
	return err
}
